package master_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/fileserver"
)

func TestWithAManifestAJobAsksForNothingMore(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	for _, name := range []string{"top.sls", "web/a", "web/b"} {
		f.Write("salt/"+name, name)
	}
	f.Check(os.Chmod(f.Path("salt/web/b"), 0o750), os.Mkdir(f.Path("salt/bare"), 0o755), os.Symlink("a", f.Path("salt/web/link")))
	ctx, a := t.Context(), signedIn(t, f, "web", "brine_link: true")
	begin := func() fileserver.Client {
		files := a.Files()
		must(files.Read(ctx, "base", "top.sls"))
		must(files.Read(ctx, "base", "web/a"))
		return files
	}
	must(begin().Read(ctx, "base", "web/b"))
	files := begin()
	f.Daemon(fleettest.Master).Stop()
	_, err := files.Read(ctx, "base", "web.sls")
	got := fmt.Sprint(string(must(files.Read(ctx, "base", "web/./b"))), must(files.Files(ctx, "base", "web/")), must(files.Dirs(ctx, "base", "w")),
		must(files.EmptyDirs(ctx, "base", "")), must(files.Symlinks(ctx, "base", "")), must(files.Mode(ctx, "base", "web/b")), errors.Is(err, fs.ErrNotExist))
	if want := "web/b[web/a web/b web/link] [web] [bare] map[web/link:a] -rwxr-x--- true"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestWhatAManifestLeavesOutIsAskedFor(t *testing.T) {
	f := fleettest.New(t, autoAccept+"fileserver_followsymlinks: false")
	want := map[string]string{"first": "1", "large": strings.Repeat("x", 2<<20), "dir/f": "f", "edited": "before"}
	for name, text := range want {
		f.Write("salt/"+name, text)
	}
	f.Check(os.Symlink("dir", f.Path("salt/link")))
	ctx, a := t.Context(), signedIn(t, f, "web", "brine_link: true")
	check := func(files fileserver.Client) {
		t.Helper()
		for name, text := range want {
			if got, err := files.Read(ctx, "base", name); string(got) != text {
				t.Errorf("%s is %.20q, %v", name, got, err)
			}
		}
	}
	files := a.Files()
	must(files.Read(ctx, "base", "first"))
	kept := f.Options("web").Text("cachedir") + "/manifests"
	if _, err := os.Stat(kept); err == nil {
		t.Error("a job that read one file was sent a manifest")
	}
	must(files.Files(ctx, "base", ""))
	must(os.Stat(kept))
	f.Write("salt/edited", "after")
	want["edited"], want["link/f"] = "after", "f"
	check(files)

	f.Check(os.RemoveAll(kept))
	for i := range 10_000 {
		f.Check(os.Link(f.Path("salt/first"), f.Path(fmt.Sprint("salt/dir/", i))))
	}
	check(a.Files())
	if _, err := os.Stat(kept); err == nil {
		t.Error("a huge tree had a manifest")
	}
}
