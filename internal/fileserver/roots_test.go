package fileserver_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
	"github.com/rogpeppe/go-internal/txtar"
)

func newRoots(t *testing.T, options ...value.Value) *fileserver.Roots {
	t.Helper()
	dir := t.TempDir()
	in := func(name string) string { return filepath.Join(dir, name) }
	tree := "-- a/web/init.sls --\na\n-- b/web/init.sls --\nb\n-- b/web.bak --\n-- b/db.sls --\n-- envs/qa/x --\nqa\n-- secret --\ns\n"
	err := errors.Join(txtar.Write(txtar.Parse([]byte(tree)), dir), os.Mkdir(in("a/web/empty"), 0o755),
		os.Symlink("..", in("a/web/loop")), os.Symlink("../secret", in("a/out")))
	if err != nil {
		t.Fatal(err)
	}
	opts := value.DictOf(options...)
	opts.Set("file_roots", value.DictOf("base", value.NewList(in("a"), in("b")), "__env__", in("envs/__env__")))
	roots, err := fileserver.NewRoots(opts, "file_roots")
	if err != nil {
		t.Fatal(err)
	}
	return roots
}

func TestTheFirstRootWinsAndNoPathEscapes(t *testing.T) {
	roots := newRoots(t, "fileserver_followsymlinks", false)
	for env, file := range map[string][2]string{"base": {"web/init.sls", "a\n"}, "qa": {"x", "qa\n"}} {
		if data, err := roots.Read(t.Context(), env, file[0]); string(data) != file[1] {
			t.Errorf("%s in %s: got %q, %v", file[0], env, data, err)
		}
	}
	for _, escape := range [][2]string{{"base", "../secret"}, {"base", "out"}, {"..", "secret"}, {"base", "/etc/passwd"}, {"base", "web"}} {
		if _, err := roots.Read(t.Context(), escape[0], escape[1]); !errors.Is(err, fs.ErrNotExist) {
			t.Errorf("%v: got %v", escape, err)
		}
	}
}

func TestListings(t *testing.T) {
	roots, ctx := newRoots(t, "file_ignore_glob", "*.bak"), t.Context()
	files, _ := roots.Files(ctx, "base", "we")
	dirs, _ := roots.Dirs(ctx, "base", "")
	empty, _ := roots.EmptyDirs(ctx, "base", "web/e")
	links, _ := roots.Symlinks(ctx, "base", "")
	names, _ := fileserver.SLSNames(ctx, roots, "base")
	got := fmt.Sprint(files, dirs, empty, links, names)
	if want := "[web/init.sls] [web web/empty web/loop] [web/empty] map[web/loop:..] [db web]"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestAPrefixIsPlainText(t *testing.T) {
	roots := newRoots(t)
	for prefix, want := range map[string]string{
		fileserver.SaltPrefix("/web/"): "[web.bak web/init.sls]", "web/": "[web/init.sls]",
		"web/i": "[web/init.sls]", "web/loop/": "[]", "db.sls/": "[]", "/": "[]", "./": "[]", "../": "[]", "web/../../": "[]",
	} {
		if files, err := roots.Files(t.Context(), "base", prefix); fmt.Sprint(files) != want || err != nil {
			t.Errorf("%s: got %v, %v, want %s", prefix, files, err, want)
		}
	}
}

func TestParseURL(t *testing.T) {
	for url, want := range map[string]string{
		"salt://a/b?saltenv=dev": "dev a/b true", "salt:///a?b": "base a?b true",
		"salt://|a?saltenv=x": "base a?saltenv=x true", "/a": "  false",
	} {
		env, path, ok := fileserver.ParseURL(url, "base")
		if got := fmt.Sprintf("%s %s %t", env, path, ok); got != want {
			t.Errorf("%s: got %q, want %q", url, got, want)
		}
	}
}
