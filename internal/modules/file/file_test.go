//go:build unix

package file_test

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/value"
)

// TestASession makes calls in order, in a scratch folder that @ stands for.
func TestASession(t *testing.T) {
	dir, _ := filepath.EvalSymlinks(t.TempDir())
	etc := t.TempDir()
	if err := os.WriteFile(etc+"/passwd", fmt.Appendf(nil, "me:x:%d:0::%s:/bin/sh\n", os.Geteuid(), dir), 0o644); err != nil {
		t.Fatal(err)
	}
	err := errors.Join(os.WriteFile(dir+"/binary", []byte("a\x00b"), 0o644), os.Link(dir+"/binary", dir+"/same"), os.Mkdir(dir+"/piped", 0o755), syscall.Mkfifo(dir+"/piped/p", 0o600))
	if err != nil {
		t.Fatal(err)
	}
	functions := fn.NewRegistry(fn.Modules[*fn.Function]{"file": func() []*fn.Function { return file.New(files.New(), accounts.New(etc)) }})
	job := fn.NewJob(functions, fn.Data{}, slog.New(slog.DiscardHandler))
	for _, step := range [][2]string{
		{"join /a b/ c", "/a/b/c"}, {"join a /b", "/b"}, {"dirname /a//b", "/a"}, {"dirname /a", "/"}, {"basename a/", ""},
		{"makedirs @/d/e/f", "None"}, {"directory_exists ~me/d/e", "True"}, {"file_exists @/d", "False"},
		{"write @/d/f one two", `Wrote 2 lines to "@/d/f"`}, {"append @/d/f args=[k=v]", `Wrote 1 lines to "@/d/f"`},
		{"comment_line @/d/f two backup=False", "--- \n+++ \n@@ -1 +1 @@\n-two\n+#two\n"}, {"comment_line @/d/f two", "False"},
		{"replace @/d/f ^o O dry_run=True show_changes=False", "True"}, {"read @/d/f", "one\n#two\nk=v\n"},
		{"search @/d/f '^K=' flags=[I,M]", "True"}, {"contains_regex @/d/f ^ne lchar=o", "True"}, {"contains @/gone x", "False"},
		{"set_mode @/d/f 600", "0600"}, {"get_user @/d/f", "me"}, {"user_to_uid ghost", ""}, {"access @/d/f x", "False"},
		{"symlink f @/d/l", "True"}, {"symlink e @/d/l", "error: @/d/l is a symbolic link already"}, {"readlink @/d/l canonicalize=True", "@/d/f"},
		{"copy @/d @/c", "error: @/d is a directory"}, {"copy @/d @/d/e recurse=True", "error: @/d cannot be copied"}, {"copy @/d @/c recurse=True", "True"},
		{"readdir @/c", "['.', '..', 'e', 'f', 'l']"}, {"get_mode @/c/f", "0600"}, {"is_link @/c/l", "True"},
		{"touch @/c/old mtime=1000", "True"}, {"check_hash @/c/old d41d8cd98f00b204e9800998ecf8427e", "True"},
		{"find @/c mtime=+1w2d print=name,mtime", "[['old', 1000]]"}, {"find @/c type=f size=+10b grep=^k owner=me", "['@/c/f', '@/c/l']"},
		{"find @/[cd] type=d mindepth=1", "['@/c/e', '@/d/e']"}, {"find @/c size=big", "error: 'big' is not a size"},
		{"find @/c size=1kb", "error: '1kb' is not a size"}, {"mkdir @/h/.git", "True"}, {"path_exists_glob @/h/*", "False"}, {"path_exists_glob @/[!c]/.g*", "True"},
		{"contains @/binary b", "True"}, {"append @/binary c", `Wrote 1 lines to "@/binary"`}, {"read @/same", "a\x00b\nc\n"},
		{"copy @/piped @/h recurse=True remove_existing=True", "error: @/piped/p is a special file"}, {"directory_exists @/h/.git", "True"},
		{"diskusage @/c", "13"}, {"get_diff @/c/f @/d/f", ""}, {"get_diff @/c/old @/c/f show_changes=False", "<show_changes=False>"}, {"lstat @/none", "{}"},
		{"is_chrdev /dev/null", "True"}, {"is_fifo @/c/f", "False"}, {"is_hardlink @/c/f", "False"},
		{"move @/c/old @/c/e", `{'result': True, 'comment': "'@/c/old' moved to '@/c/e'"}`}, {"file_exists @/c/e/old", "True"},
		{"rmdir @/c/e", "error: remove @/c/e: directory not empty"}, {"rmdir @/d/e", "True"}, {"rmdir @/c/f", "error: @/c/f is not a directory"},
		{"remove @/c", "True"}, {"remove @/c", "False"}, {"remove c", "error: c is not an absolute path"}, {"get_hash @/c", "error: @/c does not exist"},
	} {
		words, _ := proc.Split(strings.ReplaceAll(step[0], "@/", dir+"/"))
		result, err := job.Call(t.Context(), "file."+words[0], args.Parse(words[1:], nil))
		got := strings.ReplaceAll(value.Str(result), dir, "@")
		if err != nil {
			got = "error: " + strings.ReplaceAll(err.Error(), dir, "@")
		}
		if got != step[1] && (err == nil || !strings.HasPrefix(got, step[1]) || !strings.HasPrefix(step[1], "error")) {
			t.Errorf("%s gave %q, want %q", step[0], got, step[1])
		}
	}
}
