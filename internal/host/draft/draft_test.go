package draft_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/host/draft"
)

func TestAnErrorNamesTheFileThatWasWanted(t *testing.T) {
	path := filepath.Join(t.TempDir(), "absent", "key")
	if fault, ok := errors.AsType[*fs.PathError](draft.Write(path, nil)); !ok || fault.Path != path || !errors.Is(fault, fs.ErrNotExist) {
		t.Errorf("got %v", fault)
	}
}

func TestAFileIsWholeOrUntouched(t *testing.T) {
	dir := t.TempDir()
	path, errFull := filepath.Join(dir, "key"), errors.New("full")
	for _, step := range []struct {
		put          func(string, func(*os.File) error) error
		text, holds  string
		fails, wants error
	}{
		{draft.Create, "one", "one", nil, nil},
		{draft.Create, "two", "one", nil, fs.ErrExist},
		{draft.Replace, "thr", "one", errFull, errFull},
		{draft.Replace, "four", "four", nil, nil},
	} {
		err := step.put(path, func(file *os.File) error {
			_, err := file.WriteString(step.text)
			return errors.Join(err, step.fails)
		})
		held, _ := os.ReadFile(path)
		entries, _ := os.ReadDir(dir)
		if !errors.Is(err, step.wants) || string(held) != step.holds || len(entries) != 1 {
			t.Errorf("writing %q gave %v, and left %q among %v", step.text, err, held, entries)
		}
	}
}
