package nornir

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func archiveIn(t *testing.T) (folder string, use func(func(*Archive) error)) {
	folder = filepath.Join(t.TempDir(), "files")
	d := mustLoad(t, fmt.Sprintf("{hosts: {}, proxy: {files_base_path: '%s', files_max_count: 2}}", folder))
	return folder, func(f func(*Archive) error) {
		t.Helper()
		if err := d.Archive(f); err != nil {
			t.Fatal(err)
		}
	}
}

func newest(a *Archive, group, host string) (string, error) {
	v, err := a.Last(group, host, 1)
	if err != nil {
		return "", err
	}
	results, err := a.Read(v)
	return value.Repr((&Visit{Results: results}).byTask(false)), err
}

func TestVersionsArePrivateFewAndInsideTheFolder(t *testing.T) {
	folder, use := archiveIn(t)
	group, host := "../../up", "/etc/"+strings.Repeat("ü", 300)
	for n := range 3 {
		use(func(a *Archive) error {
			return a.Save(group, host, []Result{{Name: "z", Value: "Zürich\n"}, {Name: "a", Value: value.DictOf("n", n)}})
		})
	}
	use(func(a *Archive) error {
		got, err := newest(a, group, host)
		if got != `{'z': 'Zürich\n', 'a': {'n': 2}}` {
			t.Errorf("read %s", got)
		}
		return err
	})
	entries, _ := os.ReadDir(folder)
	if beside, _ := os.ReadDir(filepath.Dir(folder)); len(entries) != 3 || len(beside) != 1 {
		t.Errorf("the folder has %v, and its parent %v", entries, beside)
	}
	for _, entry := range entries {
		if info, _ := entry.Info(); info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has the mode %v", entry.Name(), info.Mode())
		}
	}
	use(func(a *Archive) error { a.Remove(group, host); return nil })
	if entries, _ = os.ReadDir(folder); len(entries) != 1 {
		t.Errorf("after a removal there are %v", entries)
	}
}

func TestAnIndexInSaltNornirsLayoutIsRead(t *testing.T) {
	folder, use := archiveIn(t)
	if err := os.CopyFS(folder, os.DirFS("testdata/archive")); err != nil {
		t.Fatal(err)
	}
	use(func(a *Archive) error {
		got, err := newest(a, "backup", "r1")
		if got != `{'show run': 'hostname Köln', 'facts': {'uptime': 5}}` {
			t.Errorf("read %s", got)
		}
		if _, err := newest(a, "backup", "cut"); err == nil || !strings.Contains(err.Error(), "cut short") {
			t.Errorf("a span past the end gave %v", err)
		}
		return err
	})
}
