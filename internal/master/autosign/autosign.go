// Package autosign decides about new keys by the operator's files, which it reads afresh each time.
package autosign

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

// Rules are a master's options on which keys need no salt-key.
type Rules struct {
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

// New reads a master's options.
func New(opts *value.Dict, log *slog.Logger) (*Rules, error) {
	r := &Rules{patience: pyre.TimeoutFrom(opts), log: log}
	return r, bind.Decode(opts, &r.options)
}

// Rejects fails when autoreject_file cannot be read, so that the key is not accepted in its despite.
func (r *Rules) Rejects(id string) (bool, error) { return r.lists(r.options.RejectFile, id) }

// Accepts uses up the id's marker, if that is what admits it. id must have passed pki.CheckID.
func (r *Rules) Accepts(id string, grains *value.Dict) bool {
	if r.options.All {
		return true
	}
	listed, err := r.lists(r.options.SignFile, id)
	if err != nil {
		r.log.Warn("Cannot use autosign_file", "error", err)
	}
	return listed || r.takeMarker(id) || r.knowsGrain(grains)
}

// lists reports whether a line of the file matches id, as a glob or as a regular expression.
func (r *Rules) lists(path, id string) (bool, error) {
	patterns, err := r.entries(path)
	for _, pattern := range patterns {
		if pyre.Fnmatch(pattern, id) {
			return true, nil
		}
		expression, invalid := pyre.Compile(pattern, 0, r.patience)
		if invalid != nil { // most globs are
			continue
		}
		if match, err := expression.FullMatch(id); match != nil || err != nil {
			return err == nil, err
		}
	}
	return false, err
}

func (r *Rules) takeMarker(id string) bool {
	path := filepath.Join(r.options.PKIDir, "minions_autosign", id)
	marker, err := os.Stat(path)
	if err != nil || os.Remove(path) != nil {
		return false
	}
	if r.options.Minutes > 0 && time.Since(marker.ModTime()).Minutes() > r.options.Minutes {
		r.log.Warn("A marker in minions_autosign was older than autosign_timeout", "id", id)
		return false
	}
	return true
}

// knowsGrain goes by the folder's own names, and never makes a path of the minion's.
func (r *Rules) knowsGrain(grains *value.Dict) bool {
	if r.options.GrainsDir == "" || grains.Len() == 0 {
		return false
	}
	files, err := os.ReadDir(r.options.GrainsDir)
	for _, file := range files {
		claimed, isText := grains.Get(file.Name()).(string)
		if !isText {
			continue
		}
		known, unread := r.entries(filepath.Join(r.options.GrainsDir, file.Name()))
		if slices.Contains(known, claimed) {
			return true
		}
		err = errors.Join(err, unread)
	}
	if err != nil {
		r.log.Warn("Cannot use autosign_grains_dir", "error", err)
	}
	return false
}

// entries returns a file's lines, without blanks and comments. A file that is missing, or that others can write, has none.
func (r *Rules) entries(path string) (entries []string, err error) {
	info, err := os.Stat(path)
	if path == "" || errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	if othersCanWrite(info, r.options.Permissive) {
		r.log.Warn("Ignored a file that others can write: run chmod go-w on it", "file", path)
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
