//go:build unix

package states_test

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// packed writes an archive whose members are "dir/", "link -> target", "link => target" or a file that holds its own name.
func packed(t *testing.T, members ...string) string {
	var data bytes.Buffer
	compressed := gzip.NewWriter(&data)
	archive := tar.NewWriter(compressed)
	for _, member := range members {
		header := &tar.Header{Name: member, Mode: 0o750, Uid: os.Geteuid(), Gid: os.Getegid(), Size: int64(len(member))}
		if words := strings.Fields(member); len(words) == 3 {
			header.Name, header.Linkname, header.Size = words[0], words[2], 0
			header.Typeflag = map[string]byte{"->": tar.TypeSymlink, "=>": tar.TypeLink}[words[1]]
		} else if strings.HasSuffix(member, "/") {
			header.Typeflag, header.Size = tar.TypeDir, 0
		}
		if err := archive.WriteHeader(header); err != nil {
			t.Fatal(err)
		}
		fmt.Fprint(archive, member[:header.Size])
	}
	path := filepath.Join(t.TempDir(), "a.tgz")
	if err := errors.Join(archive.Close(), compressed.Close(), os.WriteFile(path, data.Bytes(), 0o600)); err != nil {
		t.Fatal(err)
	}
	return "cp " + path + " srv/a; "
}

func TestArchive(t *testing.T) {
	const extracted = "archive.extracted {name: '@/out', source: 'salt://a', "
	app := packed(t, "app/", "app/bin/run", "app/doc", "app/now -> bin", "app/same => app/doc")
	run(t, []example{
		{name: "whole", setup: app, state: extracted + "trim_output: 2}", changes: "{directories_created: ['@/out/'], extracted_files: [app, app/bin/run]}",
			check: "is $(cat out/app/now/run) app/bin/run; is $(mode out/app/doc) -rwxr-x---; test out/app/same -ef out/app/doc"},
		{name: "part", setup: app, state: extracted + "options: 'z --strip-components 1 --exclude=bin', enforce_toplevel: false}", check: "test -f out/doc -a ! -e out/bin"},
		{name: "cleaned", setup: app + "mkdir -p out/app/doc; touch out/app/stray out/other", state: extracted + "clean: true}", check: "test -f out/app/doc -a ! -e out/app/stray -a -f out/other"},
		{name: "a directory after its files", setup: packed(t, "app/sub/f", "app/sub/", "app/"), state: extracted + "}", check: "is $(mode out/app/sub) drwxr-x---"},
		{name: "cleaned away itself", setup: app + "mkdir out; mv srv/a out", state: "archive.extracted {name: '@/out', source: '@/out/a', clean_parent: true}", refusal: "keep it elsewhere"},
		{name: "in the way", setup: app + "mkdir -p out/app/doc", state: extracted + "}", refusal: "set force"},
		{name: "marker", state: extracted + "if_missing: '@/home'}", changes: "{}"},
		{name: "loose", setup: packed(t, "a", "b"), state: extracted + "}", refusal: "enforce_toplevel"},
		{name: "upwards", setup: packed(t, "app/ok", "app/../../x"), state: extracted + "}", refusal: "leads out"},
		{name: "through its own link", setup: packed(t, "app/l -> ../../home", "app/l/x"), state: extracted + "}", refusal: "through the link"},
		{name: "through a link that is there", setup: packed(t, "app/x") + "mkdir out; ln -s ../home out/app", state: extracted + "}", refusal: "escapes"},
		{name: "hard link outwards", setup: packed(t, "app/x => ../etc/passwd"), state: extracted + "}", refusal: "leads out"},
		{name: "cut short", setup: app + "head -c 120 srv/a > srv/b; mv srv/b srv/a", state: extracted + "}", refusal: "cannot be unpacked"},
		{name: "a web page", setup: "echo '<html>' > srv/a", state: extracted + "}", refusal: "not a zip file"},
		{name: "wrong digest", setup: app, state: extracted + "source_hash: md5=0cc175b9c0f1b6a831c399e269772661}", refusal: "does not have the digest"},
		{name: "unknown option", setup: app, state: extracted + "options: --to-command=sh}", refusal: "--to-command"},
	})
}

func TestArchiveLimitsAndUpdates(t *testing.T) {
	const extracted = "archive.extracted {name: '@/out', source: 'salt://a', source_hash_update: true}"
	h := newTestHost(t, false)
	for _, members := range [][]string{{"app/a", "app/b"}, {"app/b", "app/a"}} {
		h.sh(packed(t, members...))
		h.keepsTheContract(example{state: extracted})
	}
	for _, option := range []string{"max_archive_bytes", "max_archive_members"} {
		h.job.Opts().Set(option, 1)
		h.refuses(example{state: extracted, refusal: option})
		h.job.Opts().Delete(option)
	}
}
