//go:build unix

package files

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/scope"
)

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func realTempDir(t *testing.T) string {
	dir, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	return dir
}

func TestPathsResolveAsTheKernelResolvesThem(t *testing.T) {
	dir := realTempDir(t)
	must(t, os.MkdirAll(dir+"/a/b", 0o755), os.WriteFile(dir+"/a/f", nil, 0o644),
		os.Symlink("a/b", dir+"/deep"), os.Symlink(dir+"/a/f", dir+"/abs"), os.Symlink("gone", dir+"/dangling"), os.Symlink("loop", dir+"/loop"))
	view := New()
	for _, c := range []struct {
		path, want string
		follow     bool
		kind       Kind
	}{
		{"/a/b/", "/a/b", false, Dir},
		{"/deep/../f", "/a/f", false, File}, // ".." applies after the link
		{"//a/./f", "/a/f", true, File},
		{"/abs", "/abs", false, Link},
		{"/abs", "/a/f", true, File},
		{"/dangling", "/gone", true, Missing},
		{"/deep/x/y", "/a/b/x/y", true, Missing},
		{"/a/f/below", "/a/f/below", true, Missing},
	} {
		if got, err := view.Lookup(dir+c.path, c.follow); err != nil || got.Path != dir+c.want || got.Kind != c.kind {
			t.Errorf("Lookup(%s, %t) = %s at %s, %v; want %s at %s", c.path, c.follow, got.Kind, got.Path, err, c.kind, c.want)
		}
	}
	for _, path := range []string{dir + "/loop", "relative"} {
		if _, err := view.Stat(path); err == nil {
			t.Errorf("Stat(%s) succeeded", path)
		}
	}
}

func TestAUsersLinkLeadsOnlyToWhatTheUserOwns(t *testing.T) {
	dir, view, stranger := realTempDir(t), New(), os.Geteuid()+1
	must(t, os.WriteFile(dir+"/secret", nil, 0o600))
	theirs := Attrs{UID: &stranger}
	MakeDir{FS: view, Path: dir + "/home", Attrs: theirs}.Assume()
	Write{FS: view, Path: dir + "/home/own", Attrs: theirs}.Assume()
	Symlink{FS: view, Path: dir + "/trusted", Target: "secret"}.Assume()
	for target, safe := range map[string]bool{"own": true, "not-yet": true, "../secret": false, "../trusted": false, "../not/yet": false, "..": false} {
		Symlink{FS: view, Path: dir + "/home/link", Target: target, Attrs: theirs}.Assume()
		for _, path := range []string{"/home/link", "/home/link/below"} {
			if _, err := view.Stat(dir + path); errors.Is(err, ErrUnsafeLink) == safe {
				t.Errorf("%s, leading to %s: %v", path, target, err)
			}
		}
	}
}

func TestALinkPlantedAfterTheCheckIsNotFollowed(t *testing.T) {
	dir, view := realTempDir(t), New()
	must(t, os.Mkdir(dir+"/home", 0o755), os.Mkdir(dir+"/etc", 0o755), os.WriteFile(dir+"/home/f", nil, 0o644), os.WriteFile(dir+"/etc/f", []byte("secret"), 0o600))
	content, err := view.Open(dir + "/home/f")
	must(t, err, os.RemoveAll(dir+"/home"), os.Symlink("etc", dir+"/home"))

	if data, err := content.Bytes(); err == nil {
		t.Errorf("read %q", data)
	}
	if _, err := openStepwise(dir+"/home/f", os.O_RDONLY); err == nil {
		t.Error("opened it step by step")
	}
	for _, effect := range []interface{ Apply(context.Context) error }{
		Write{FS: view, Path: dir + "/home/f"}, Remove{FS: view, Path: dir + "/home/f"},
		SetAttrs{FS: view, Path: dir + "/home/f", Attrs: Attrs{Mode: new(Mode(0o666))}},
	} {
		if effect.Apply(t.Context()) == nil {
			t.Errorf("%T went through the link", effect)
		}
	}
}

func TestAFailedWriteLeavesTheOldFileAndNothingElse(t *testing.T) {
	dir, view := realTempDir(t), New()
	must(t, os.WriteFile(dir+"/f", []byte("old"), 0o644))
	err := Write{FS: view, Path: dir + "/f", Content: Content{path: dir + "/vanished", size: 1}}.Apply(t.Context())
	data, _ := os.ReadFile(dir + "/f")
	if entries, _ := os.ReadDir(dir); !errors.Is(err, fs.ErrNotExist) || string(data) != "old" || len(entries) != 1 {
		t.Errorf("error %v, content %q, entries %v", err, data, entries)
	}
}

func TestAReaderOfAReplacedFileStillSeesTheOldOneWhole(t *testing.T) {
	dir := realTempDir(t)
	must(t, os.WriteFile(dir+"/f", []byte("old"), 0o604), os.Chmod(dir+"/f", 0o604), os.Link(dir+"/f", dir+"/reader"))
	must(t, Write{FS: New(), Path: dir + "/f", Content: Text("new")}.Apply(t.Context()))
	old, _ := os.ReadFile(dir + "/reader")
	if info, _ := New().Stat(dir + "/f"); string(old) != "old" || info.Mode != 0o604 {
		t.Errorf("the reader sees %q, and the new file has the mode %s", old, info.Mode)
	}
}

func TestNewEntriesFollowTheJobsUmask(t *testing.T) {
	for _, umask := range []fs.FileMode{0o077, 0o002} {
		dir, view := realTempDir(t), New()
		ctx := scope.With(t.Context(), scope.Scope{Umask: &umask})
		must(t, MakeDir{FS: view, Path: dir + "/d"}.Apply(ctx), Write{FS: view, Path: dir + "/d/f"}.Apply(ctx))
		d, _ := view.Stat(dir + "/d")
		f, _ := view.Stat(dir + "/d/f")
		if d.Mode != 0o777&^Mode(umask) || f.Mode != 0o666&^Mode(umask) {
			t.Errorf("umask %o gave %s and %s", umask, d.Mode, f.Mode)
		}
	}
}

func TestRemoveStopsAtLinks(t *testing.T) {
	dir := realTempDir(t)
	must(t, os.MkdirAll(dir+"/tree/sub", 0o755), os.MkdirAll(dir+"/kept/inside", 0o755), os.Symlink("../../kept", dir+"/tree/sub/link"))
	must(t, Remove{FS: New(), Path: dir + "/tree"}.Apply(t.Context()))
	if left, _ := filepath.Glob(dir + "/*/*"); !slices.Equal(left, []string{dir + "/kept/inside"}) {
		t.Errorf("left %v", left)
	}
}

func TestAssumptionsStack(t *testing.T) {
	dir, view := realTempDir(t), New()
	must(t, os.MkdirAll(dir+"/old/sub", 0o755), os.WriteFile(dir+"/old/sub/disk", []byte("on disk"), 0o644), os.MkdirAll(dir+"/redone/stale", 0o755))
	Write{FS: view, Path: dir + "/old/sub/new", Content: Text("assumed")}.Assume()
	SetAttrs{FS: view, Path: dir + "/old", Attrs: Attrs{Mode: new(Mode(0o700))}}.Assume()
	Rename{FS: view, From: dir + "/old", To: dir + "/moved"}.Assume()
	Remove{FS: view, Path: dir + "/redone"}.Assume()
	MakeDir{FS: view, Path: dir + "/redone/fresh"}.Assume()
	view.Forget()

	var seen []string
	top, err := view.Stat(dir)
	must(t, err, view.Walk(top, func(relative string, entry Info) (bool, error) {
		data, _ := view.Read(entry.Path)
		seen = append(seen, strings.TrimSpace(relative+" "+string(data)))
		return true, nil
	}))
	if want := []string{"moved", "moved/sub", "moved/sub/disk on disk", "moved/sub/new assumed", "redone", "redone/fresh"}; !slices.Equal(seen, want) {
		t.Errorf("the view shows %q, want %q", seen, want)
	}
	view.Reset()
	if info, _ := view.Stat(dir + "/redone/stale"); info.Kind != Dir {
		t.Error("the disk was changed, or the assumptions outlived Reset")
	}
}

func TestDiff(t *testing.T) {
	for _, c := range [][3]string{
		{"a\nb\n", "a\nc", "--- \n+++ \n@@ -1,2 +1,2 @@\n a\n-b\n+c"},
		{"", "x\n", "--- \n+++ \n@@ -0,0 +1 @@\n+x\n"},
		{"text", "\x00", "Replace text file with binary file"},
		{"\xff", "\xfe", "Replace binary file"},
	} {
		if got, err := Diff(Text(c[0]), Text(c[1])); err != nil || got != c[2] {
			t.Errorf("Diff(%q, %q) = %q, %v", c[0], c[1], got, err)
		}
	}
}

func TestAPathThroughAMissingDirectoryNeverHidesAFile(t *testing.T) {
	dir := realTempDir(t)
	must(t, os.WriteFile(dir+"/f", nil, 0o644))
	if info, err := New().Stat(dir + "/gone/../f"); err == nil {
		t.Errorf("found %s at %s", info.Kind, info.Path)
	}
	if info, err := New().Stat(dir + "/gone/../new"); err != nil || info.Exists() {
		t.Errorf("found %s, %v", info.Kind, err)
	}
}

func TestADirectoryThatHasGoneIsEmpty(t *testing.T) {
	if entries, err := New().List(Info{Path: realTempDir(t) + "/gone", Kind: Dir}); err != nil || len(entries) > 0 {
		t.Errorf("listed %v, %v", entries, err)
	}
}

func TestAFileThatMisstatesItsSizeStillEqualsItsText(t *testing.T) {
	path := realTempDir(t) + "/f"
	must(t, os.WriteFile(path, []byte("1\n"), 0o644))
	for _, size := range []int64{0, 4096} { // as in /proc and /sys
		if same, err := (Content{path: path, size: size}).Equal(Text("1\n")); !same || err != nil {
			t.Errorf("with the size %d: %t, %v", size, same, err)
		}
	}
}

func TestWritingInPlaceKeepsAFileThatIsItsOwnSource(t *testing.T) {
	path, view := realTempDir(t)+"/f", New()
	must(t, os.WriteFile(path, []byte("kept"), 0o644))
	content, err := view.Open(path)
	must(t, err, inParent("write", path, func(dir int, name string) error { return writeInPlace(dir, name, Info{Path: path}, content, Attrs{}) }))
	if data, _ := os.ReadFile(path); string(data) != "kept" {
		t.Errorf("it holds %q", data)
	}
}
