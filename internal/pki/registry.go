package pki

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"
)

// State is where a minion's key stands with a master. Its text names the key's folder.
type State string

// The states of a key.
const (
	Accepted State = "minions"
	Pending  State = "minions_pre"
	Rejected State = "minions_rejected"
	Denied   State = "minions_denied" // it claimed an id that has another key
)

// States returns every State, in the order that Salt reports them.
func States() []State { return []State{Accepted, Pending, Rejected, Denied} }

// CheckID refuses a minion id that is unfit to name a file, or to be shown on a terminal.
func CheckID(id string) error {
	unfit := func(r rune) bool { return r == '/' || r == '\\' || unicode.IsControl(r) }
	if id == "" || id[0] == '.' || len(id) > 255 || !utf8.ValidString(id) || strings.ContainsFunc(id, unfit) {
		return fmt.Errorf("%.80q cannot be a minion id: use 1 to 255 bytes, without a leading dot, slashes or control characters", id)
	}
	return nil
}

// A Registry is a master's pki_dir. The files are its only state, so salt-key
// and a running master can share it.
type Registry struct{ Dir string }

// Prepare makes the registry's folders.
func (r Registry) Prepare() error {
	if err := MakePrivateDir(r.Dir); err != nil {
		return err
	}
	for _, state := range States() {
		if err := os.MkdirAll(filepath.Join(r.Dir, string(state)), 0o755); err != nil {
			return err
		}
	}
	return nil
}

func (r Registry) path(state State, id string) (string, error) {
	return filepath.Join(r.Dir, string(state), id), CheckID(id)
}

// List returns the ids whose keys are in a state, sorted.
func (r Registry) List(state State) ([]string, error) {
	entries, err := os.ReadDir(filepath.Join(r.Dir, string(state)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	ids := make([]string, 0, len(entries))
	for _, entry := range entries {
		if !entry.IsDir() && CheckID(entry.Name()) == nil {
			ids = append(ids, entry.Name())
		}
	}
	return ids, nil
}

// Read returns a key's text, or an fs.ErrNotExist.
func (r Registry) Read(state State, id string) (string, error) {
	path, err := r.path(state, id)
	if err != nil {
		return "", err
	}
	text, err := os.ReadFile(path)
	return string(text), err
}

// Write stores a key's text.
func (r Registry) Write(state State, id, text string) error {
	path, err := r.path(state, id)
	if err != nil {
		return err
	}
	return WriteFile(path, []byte(text), 0o644)
}

// Move changes a key's state.
func (r Registry) Move(id string, from, to State) error {
	path, err := r.path(from, id)
	if err != nil {
		return err
	}
	return os.Rename(path, filepath.Join(r.Dir, string(to), id))
}

// Delete removes a key.
func (r Registry) Delete(state State, id string) error {
	path, err := r.path(state, id)
	if err != nil {
		return err
	}
	return os.Remove(path)
}

// Stat describes a key's file, or returns an fs.ErrNotExist.
func (r Registry) Stat(state State, id string) (fs.FileInfo, error) {
	path, err := r.path(state, id)
	if err != nil {
		return nil, err
	}
	return os.Stat(path)
}

// KeyEventTag is the tag of the event with which salt-key tells the master that a key has changed its state.
const KeyEventTag = "salt/key"
