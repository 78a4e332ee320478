package master

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// The autosigner decides about new keys by the operator's files, which it reads afresh each time.
type autosigner struct {
	options struct {
		PKIDir     string  `arg:"pki_dir,required"`
		All        bool    `arg:"auto_accept"`
		SignFile   string  `arg:"autosign_file"`
		RejectFile string  `arg:"autoreject_file"`
		GrainsDir  string  `arg:"autosign_grains_dir"`
		Minutes    float64 `arg:"autosign_timeout" default:"120"`
		Permissive bool    `arg:"permissive_pki_access"`
	}
	patience time.Duration // with a regular expression
	log      *slog.Logger
}

func newAutosigner(opts *value.Dict, log *slog.Logger) (*autosigner, error) {
	a := &autosigner{patience: pyre.TimeoutFrom(opts), log: log}
	return a, bind.Decode(opts, &a.options)
}

// rejects fails when autoreject_file cannot be read, so that the key is not accepted in its despite.
func (a *autosigner) rejects(id string) (bool, error) { return a.lists(a.options.RejectFile, id) }

// accepts uses up the id's marker, if that is what admits it. id must have passed pki.CheckID.
func (a *autosigner) accepts(id string, grains *value.Dict) bool {
	if a.options.All {
		return true
	}
	listed, err := a.lists(a.options.SignFile, id)
	if err != nil {
		a.log.Warn("Cannot use autosign_file", "error", err)
	}
	return listed || a.takeMarker(id) || a.knowsGrain(grains)
}

// lists reports whether a line of the file matches id, as a glob or as a regular expression.
func (a *autosigner) lists(path, id string) (bool, error) {
	patterns, err := a.entries(path)
	for _, pattern := range patterns {
		if pyre.Fnmatch(pattern, id) {
			return true, nil
		}
		expression, invalid := pyre.Compile(pattern, 0, a.patience)
		if invalid != nil { // most globs are
			continue
		}
		if match, err := expression.FullMatch(id); match != nil || err != nil {
			return err == nil, err
		}
	}
	return false, err
}

func (a *autosigner) takeMarker(id string) bool {
	path := filepath.Join(a.options.PKIDir, "minions_autosign", id)
	marker, err := os.Stat(path)
	if err != nil || os.Remove(path) != nil {
		return false
	}
	if expired(marker.ModTime(), time.Duration(a.options.Minutes*float64(time.Minute))) {
		a.log.Warn("A marker in minions_autosign was older than autosign_timeout", "id", id)
		return false
	}
	return true
}

// knowsGrain goes by the folder's own names, and never makes a path of the minion's.
func (a *autosigner) knowsGrain(grains *value.Dict) bool {
	if a.options.GrainsDir == "" || grains.Len() == 0 {
		return false
	}
	files, err := os.ReadDir(a.options.GrainsDir)
	for _, file := range files {
		claimed, isText := grains.Get(file.Name()).(string)
		if !isText {
			continue
		}
		known, unread := a.entries(filepath.Join(a.options.GrainsDir, file.Name()))
		if slices.Contains(known, claimed) {
			return true
		}
		err = errors.Join(err, unread)
	}
	if err != nil {
		a.log.Warn("Cannot use autosign_grains_dir", "error", err)
	}
	return false
}

// entries returns a file's lines, without blanks and comments. A file that is missing, or that others can write, has none.
func (a *autosigner) entries(path string) (entries []string, err error) {
	info, err := os.Stat(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if othersCanWrite(info, a.options.Permissive) {
		a.log.Warn("Ignored a file that others can write: run chmod go-w on it", "file", path)
		return nil, nil
	}
	text, err := os.ReadFile(path)
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			entries = append(entries, line)
		}
	}
	return entries, err
}
