package returners

import (
	"context"
	"errors"
	"os"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func openFile(_ context.Context, _ *fn.Job, options *value.Dict) (Sink, error) {
	var o struct {
		Path string `arg:"filename" default:"/var/log/salt/events"`
	}
	return Sink{Batch: 1000, Write: func(_ context.Context, records []Record) error {
		var lines []byte
		for _, r := range records {
			line, err := JSON(r.Data)
			if err != nil {
				return err
			}
			lines = append(append(lines, line...), '\n')
		}
		return appendTo(o.Path, lines)
	}}, bind.Decode(options, &o)
}

// appendTo opens the file each time, as it may have been rotated. One write keeps the lines of several processes apart.
func appendTo(path string, lines []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(lines)
	return errors.Join(err, file.Close())
}
