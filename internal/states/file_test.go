//go:build unix

package states_test

import (
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"
)

func TestFileManaged(t *testing.T) {
	run(t, []example{
		{name: "new, with parents", state: "file.managed {name: '@/a/b/f', contents: [one, 2], mode: 640, makedirs: true, user: me, group: us}",
			changes: "{diff: New file, mode: '0640'}", check: `is "$(cat a/b/f)" "one
2"; is $(mode a) drwxr-x---`},
		{name: "set-id bits are not the parents'", state: "file.managed {name: '@/a/f', mode: 4750, makedirs: true}", check: "is $(mode a) drwxr-x---"},
		{name: "by way of a missing directory", setup: "echo old > f", state: "file.managed {name: '@/gone/../f'}", refusal: "no directory @/gone"},
		{name: "empty", state: "file.managed {name: '@/f'}", changes: "{new: 'file @/f created'}", check: "test -f f -a ! -s f"},
		{name: "drift keeps the mode", setup: "echo old > f; chmod 604 f", state: "file.managed {name: '@/f', contents_pillar: 'tls:key'}",
			changes: `{diff: "--- \n+++ \n@@ -1 +1 @@\n-old\n+secret\n"}`, check: "is $(mode f) -rw----r--"},
		{name: "hidden diff", setup: "echo old > f", state: "file.managed {name: '@/f', contents: new, show_changes: false}", changes: "{diff: <show_changes=False>}"},
		{name: "only the mode", setup: "echo old > f", state: "file.managed {name: '@/f', contents: new, replace: false, mode: '0600'}",
			changes: "{mode: '0600'}", check: "is $(cat f) old"},
		{name: "not created", state: "file.managed {name: '@/f', contents: new, create: false}", changes: "{}"},
		{name: "first source that exists", setup: "echo b > srv/b; chmod 750 srv/b; echo c > srv/c",
			state: "file.managed {name: '@/f', source: ['@/nowhere', 'salt://a', 'salt://b', 'salt://c'], mode: keep}", changes: "{diff: New file, mode: '0750'}", check: "is $(cat f) b"},
		{name: "template", setup: "echo '{{ grains.id }} {{ a }} {{ b }} {{ c }} {{ source }}' > srv/t",
			state: "file.managed {name: '@/f', source: 'salt://t', template: jinja, defaults: {a: 1, b: 1}, context: {b: 2}, c: 3}", check: `is "$(cat f)" "web1 1 2 3 salt://t"`},
		{name: "through a link", setup: "echo old > real; ln -s real f", state: "file.managed {name: '@/f', contents: new}", check: "test -h f; is $(cat real) new"},
		{name: "over a link", setup: "echo old > real; ln -s real f", state: "file.managed {name: '@/f', contents: new, follow_symlinks: false}", check: "test ! -h f; is $(cat real) old"},
		{name: "checked", state: "file.managed {name: '@/f', contents: good, check_cmd: grep -q good, tmp_dir: '@/home'}"},
		{name: "check fails", setup: "echo old > f", state: "file.managed {name: '@/f', contents: bad, check_cmd: grep -q good, tmp_dir: '@/home'}", refusal: "check_cmd refused"},
		{name: "no parent", state: "file.managed {name: '@/a/f'}", refusal: "set makedirs"},
		{name: "no source", state: "file.managed {name: '@/f', source: 'salt://gone'}", refusal: "salt://gone not found in saltenv 'base'"},
		{name: "no user", state: "file.managed {name: '@/f', user: ghost}", refusal: "'ghost' does not exist"},
		{name: "no pillar key", state: "file.managed {name: '@/f', contents_pillar: 'tls:cert'}", refusal: "'tls:cert' does not exist"},
		{name: "bad mode", state: "file.managed {name: '@/f', mode: rwx}", refusal: "octal digits"},
		{name: "a directory", state: "file.managed {name: '@/home', contents: x}", refusal: "is a directory"},
		{name: "bad template", setup: "printf 'ok\\n{{ nope }}' > srv/t", state: "file.managed {name: '@/f', source: 'salt://t', template: jinja}", refusal: "t:2"},
	})
}

func TestFileManagedFromTheWeb(t *testing.T) {
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte("tool")))
	var downloads atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch w.Header().Set("ETag", `"1"`); {
		case r.URL.Path == "/SUMS":
			fmt.Fprintf(w, "%064d  other\n%s *dist/tool\n", 0, digest)
		case r.URL.Path != "/tool":
			http.NotFound(w, r)
		case r.Header.Get("If-None-Match") == `"1"`:
			w.WriteHeader(http.StatusNotModified)
		default:
			downloads.Add(1)
			fmt.Fprint(w, "tool")
		}
	}))
	defer web.Close()
	fetch := "file.managed {name: '@/f', source: '" + web.URL + "/tool', "
	run(t, []example{
		{name: "digest", state: fetch + "source_hash: sha256=" + digest + "}", check: "is $(cat f) tool"},
		{name: "list of digests", state: fetch + "source_hash: '" + web.URL + "/SUMS'}", check: "is $(cat f) tool"},
		{name: "etag", state: fetch + "use_etag: true}", check: "is $(cat f) tool"},
		{name: "already right", setup: "printf tool > f", state: fetch + "source_hash: " + digest + "}", changes: "{}"},
	})
	if downloads.Load() != 3 {
		t.Errorf("%d downloads, want one for each file that was missing", downloads.Load())
	}
	run(t, []example{
		{name: "wrong digest", state: fetch + "source_hash: '" + web.URL + "/SUMS', source_hash_name: other}", refusal: "has the digest sha256=" + digest},
		{name: "a password that is no URL's", state: "file.managed {name: '@/f', source: 'http://me:s3c/ret@127.0.0.1/x', skip_verify: true}", refusal: "http://xxxxx@127.0.0.1/x is not a valid URL"},
		{name: "no digest", state: fetch + "}", refusal: "give its source_hash"},
		{name: "not there", state: "file.managed {name: '@/f', source: '" + web.URL + "/gone', skip_verify: true}", refusal: "/gone not found"},
	})
}

func TestDirectories(t *testing.T) {
	const tree = "mkdir -p srv/t/sub/deep srv/t/empty; echo a > srv/t/a; echo b > srv/t/sub/deep/b.bak; ln -s a srv/t/link; "
	const listing = `is "$(cd d; find . | LC_ALL=C sort | xargs)" `
	run(t, []example{
		{name: "new", state: "file.directory {name: '@/a/b/', makedirs: true, mode: 700}", changes: "{'@/a/b': {directory: new}}", check: "is $(mode a) drwx------"},
		{name: "mode", state: "file.directory {name: '@/home', dir_mode: 711}", changes: "{'@/home': {mode: '0711'}, mode: '0711'}"},
		{name: "spread", setup: "mkdir -p d/s/deep; touch d/f d/s/deep/f outside; chmod 644 outside d/s/deep/f; ln -s ../outside d/link",
			state: "file.directory {name: '@/d', dir_mode: 700, file_mode: 600, recurse: [mode], max_depth: 1}",
			check: "is $(mode d/f) -rw-------; is $(mode d/s) drwx------; is $(mode d/s/deep/f) -rw-r--r--; is $(mode outside) -rw-r--r--"},
		{name: "file moved aside", setup: "echo x > d", state: "file.directory {name: '@/d', backupname: d.old}", check: "test -d d; is $(cat d.old) x"},
		{name: "file in the way", setup: "touch d", state: "file.directory {name: '@/d'}", refusal: "set force"},
		{name: "clean", setup: "mkdir -p d/junk d/sub d/own; touch d/junk/f d/sub/stray d/x.keep d/own/f",
			earlier: []string{"file.managed {name: '@/d/sub/wanted'}", "file.managed {name: '@/d/unrequired'}", "file.directory {name: '@/d/own'}"},
			state:   `file.directory {name: '@/d', clean: true, exclude_pat: 'E@keep$', require: [file: '@/d/sub/wanted', file: '@/d/own', pkg: x]}`,
			changes: "{removed: ['@/d/junk', '@/d/sub/stray', '@/d/unrequired']}", check: listing + "'. ./own ./own/f ./sub ./sub/wanted ./x.keep'"},
		{name: "clean keeps what a skipped state manages", setup: "touch home/f home/g", state: "file.directory {name: '@/home', clean: true, require: [file: '@/home/f']}",
			changes: "{removed: ['@/home/g']}", check: "test -f home/f"},
		{name: "copy", setup: tree, state: "file.recurse {name: '@/d', source: ['salt://no', 'salt://t/'], dir_mode: 750}",
			check: listing + "'. ./a ./link ./sub ./sub/deep ./sub/deep/b.bak'; test ! -h d/link; is $(mode d/sub) drwxr-x---"},
		{name: "copy some", setup: tree, state: "file.recurse {name: '@/d', source: 'salt://t', maxdepth: 0, include_empty: true, keep_symlinks: true}",
			check: listing + "'. ./a ./empty ./link ./sub'; test -h d/link"},
		{name: "copy and clean", setup: tree + "mkdir -p d/a/inside; touch d/sub d/stray", state: "file.recurse {name: '@/d', source: 'salt://t', clean: true}",
			check: listing + "'. ./a ./link ./sub ./sub/deep ./sub/deep/b.bak'"},
		{name: "copy over a dangling link", setup: tree + "mkdir d; ln -s ../elsewhere d/sub", state: "file.recurse {name: '@/d', source: 'salt://t', clean: true}",
			check: "test -f d/sub/deep/b.bak -a ! -e elsewhere"},
		{name: "nothing to copy", setup: "touch home/f", state: "file.recurse {name: '@/home', source: 'salt://t', clean: true}", refusal: "no directory salt://t"},
	})
}

func TestLinksAndPresence(t *testing.T) {
	run(t, []example{
		{name: "link", state: "file.symlink {name: '@/a/l', target: ../x, makedirs: true}", changes: "{new: '@/a/l'}", check: "is $(readlink a/l) ../x"},
		{name: "retarget", setup: "ln -s home l", state: "file.symlink {name: '@/l', target: etc}", check: "is $(readlink l) etc"},
		{name: "forced", setup: "mkdir -p l/inside", state: "file.symlink {name: '@/l', target: etc, force: true}", check: "test -h l"},
		{name: "directory moved aside", setup: "mkdir -p l/inside", state: "file.symlink {name: '@/l', target: etc, backupname: '@/kept'}", check: "test -d kept/inside"},
		{name: "backup name taken", setup: "touch l kept", state: "file.symlink {name: '@/l', target: etc, backupname: kept}", refusal: "set force"},
		{name: "its own backup name", setup: "touch l", state: "file.symlink {name: '@/l', target: etc, backupname: l, force: true}", refusal: "one holds the other"},
		{name: "absent", setup: "mkdir -p d/e; ln -s ../etc d/l", state: "file.absent {name: '@/d'}", changes: "{removed: '@/d'}", check: "test ! -e d -a -f etc/passwd"},
		{name: "absent link with a slash", setup: "ln -s etc l", state: "file.absent {name: '@/l/'}", check: "test -f etc/passwd"},
		{name: "exists", state: "file.exists {name: '@/gone'}", refusal: "does not exist"},
		{name: "missing", state: "file.missing {name: '@/gone'}", changes: "{}"},
		{name: "touch", state: "file.touch {name: '@/f', mtime: 1}", repeats: true, changes: "{new: '@/f'}", check: "test f -ot etc"},
		{name: "relative", state: "file.absent {name: etc}", refusal: "not an absolute path"},
	})
}

func TestEdits(t *testing.T) {
	const conf = `printf 'a = 1\nb  =  2' > f; `
	holds := func(text string) string { return "printf '" + text + "' | cmp - f" }
	run(t, []example{
		{name: "replace", setup: conf, state: `file.replace {name: '@/f', pattern: '^(A) = 1$', repl: '\1 = 9', flags: [i, multiline]}`,
			changes: `{diff: "--- \n+++ \n@@ -1,2 +1,2 @@\n-a = 1\n+a = 9\n b  =  2"}`, check: "grep -q 'a = 1' f.bak"},
		{name: "other bytes survive", setup: `printf 'caf\351\r\na\r\n' > f`, state: "file.replace {name: '@/f', pattern: '^a', repl: b, backup: false}", check: holds(`caf\351\r\nb\r\n`)},
		{name: "added once", setup: conf, state: "file.replace {name: '@/f', pattern: '^zzz', repl: c = 3, append_if_not_found: true}", check: holds(`a = 1\nb  =  2\nc = 3\n`)},
		{name: "no file", state: "file.replace {name: '@/f', pattern: a, repl: b}", refusal: "does not exist"},
		{name: "binary", setup: `printf 'a\0' > f`, state: "file.replace {name: '@/f', pattern: a, repl: b}", refusal: "binary"},
		{name: "append", setup: conf, state: `file.append {name: '@/f', text: [b = 2, a, "x (\ny"]}`, check: holds(`a = 1\nb  =  2\na\nx (\ny\n`)},
		{name: "append a source", setup: "echo '{{ n }}' > srv/t", state: "file.append {name: '@/f', source: 'salt://t', context: {n: 5}}", check: holds(`5\n`)},
		{name: "header", setup: conf, state: "file.prepend {name: '@/f', text: 'b  =  2', header: true}", check: holds(`b  =  2\na = 1\nb  =  2`)},
	})
}
