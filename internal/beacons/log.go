package beacons

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// maxLogRead bounds one poll. The rest waits for the next, and a longer line is cut into pieces.
const maxLogRead = 1 << 20

// A logWatch tells of the new lines of a file that match patterns.
type logWatch struct {
	path     string
	tags     []string
	patterns []*pyre.Regexp

	started bool
	file    fs.FileInfo // as last read
	offset  int64
}

func newLog(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		File string      `arg:"file"`
		Tags *value.Dict `arg:"tags"`
	}](c, "file")
	w := &logWatch{path: s.File, tags: s.Tags.Names()}
	for _, tag := range w.tags {
		text := s.Tags.Dict(tag).Text("regex")
		pattern, patternErr := pyre.Compile(text, 0, 0)
		if text == "" {
			patternErr = fmt.Errorf("the tag %s needs a regex", tag)
		}
		w.patterns, err = append(w.patterns, pattern), errors.Join(err, patternErr)
	}
	return beacon.Func(w.poll), err
}

func (w *logWatch) poll(context.Context) (events []*value.Dict, err error) {
	text, err := w.newText()
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		for i, pattern := range w.patterns {
			match, matchErr := pattern.Match(line)
			err = cmp.Or(err, matchErr)
			events = append(events, eventIf(match != nil, "tag", w.tags[i], "match", "yes", "raw", line, "error", "")...)
		}
	}
	return events, err
}

// newText returns the whole lines since the last call. A file that was rotated or emptied is read from its start.
func (w *logWatch) newText() (string, error) {
	first := !w.started
	w.started = true
	file, err := os.Open(w.path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	info, err := file.Stat()
	switch {
	case err != nil:
		return "", err
	case first:
		w.offset = info.Size()
	case !os.SameFile(info, w.file) || info.Size() < w.offset:
		w.offset = 0
	}
	w.file = info
	data, err := io.ReadAll(io.NewSectionReader(file, w.offset, min(maxLogRead, info.Size()-w.offset)))
	if end := bytes.LastIndexByte(data, '\n') + 1; end > 0 || len(data) < maxLogRead {
		data = data[:end]
	}
	w.offset += int64(len(data))
	return string(data), err
}
