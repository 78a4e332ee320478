package napalm

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/draft"
)

// The kinds of pending change, as they are stored.
const (
	laterCommit = "commit"
	proxyRevert = "revert"
	// ownRevert is timed by the device. The file only lets its id be confirmed.
	ownRevert = "device-revert"
)

// A pending change is the file ID.json in the Device's Folder.
type pending struct {
	ID      string    `json:"-"`
	Kind    string    `json:"kind"`
	Host    string    `json:"host"`
	Made    time.Time `json:"made"`
	Due     time.Time `json:"due"`
	Text    string    `json:"text,omitempty"`
	Replace bool      `json:"replace,omitempty"`
}

func (d *Device) fileOf(id string) string { return filepath.Join(d.Folder, id+".json") }

func (d *Device) remove(id string) error { return os.Remove(d.fileOf(id)) }

// note stores a pending change under the job's id, or a new one if a state run has used that already.
func (d *Device) note(jobID string, p pending) (id string, err error) {
	p.Host, p.Made = d.Login.Host, time.Now()
	id = jobID
	if _, err := os.Stat(d.fileOf(id)); err == nil || id == "" || strings.Trim(id, "0123456789") != "" {
		id = strings.Replace(p.Made.UTC().Format("20060102150405.000000"), ".", "", 1)
	}
	if err = os.MkdirAll(d.Folder, 0o700); err == nil {
		err = draft.Create(d.fileOf(id), func(f *os.File) error { return errors.Join(json.NewEncoder(f).Encode(p), f.Sync()) })
	}
	if err != nil {
		return "", fmt.Errorf("the timed change could not be stored: %w", err)
	}
	return id, nil
}

// allPending returns the earliest first. A damaged file does not hold up the others.
func (d *Device) allPending() (all []pending) {
	entries, err := os.ReadDir(d.Folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.Log.Error("The timed commits and reverts cannot be read: " + err.Error())
	}
	for _, entry := range entries {
		id, stored := strings.CutSuffix(entry.Name(), ".json")
		if !stored || strings.HasPrefix(id, ".") {
			continue
		}
		p := pending{ID: id}
		data, err := os.ReadFile(d.fileOf(id))
		if err == nil {
			err = json.Unmarshal(data, &p)
		}
		if err == nil {
			all = append(all, p)
		} else if !errors.Is(err, fs.ErrNotExist) {
			d.setAside(p, err)
		}
	}
	slices.SortFunc(all, func(a, b pending) int { return a.Due.Compare(b.Due) })
	return all
}

func (d *Device) forget(which func(pending) bool) (err error) {
	for _, p := range d.allPending() {
		if which(p) {
			err = errors.Join(err, d.remove(p.ID))
		}
	}
	return err
}

// setAside gives a change up, and keeps its configuration for whoever must now see to it.
func (d *Device) setAside(p pending, cause error) {
	kept := filepath.Join(d.Folder, p.ID+".failed")
	if err := os.Rename(d.fileOf(p.ID), kept); !errors.Is(err, fs.ErrNotExist) {
		cause = errors.Join(cause, err)
	}
	d.Log.Error("A timed change is given up: "+cause.Error(), "kind", p.Kind, "commit_id", p.ID, "file", kept)
}
