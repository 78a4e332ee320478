//go:build integration

package states_test

import (
	"net/http"
	"net/http/cgi"
	"net/http/httptest"
	"os/exec"
	"testing"

	"github.com/brine-project/brine/internal/modules/acl"
	"github.com/brine-project/brine/internal/modules/git"
)

func TestGit(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const origin = `commit() { echo $2 > $1/f; git -C $1 add f; git -C $1 -c user.name=T -c user.email=t@example.test commit -qm $2; }
git init -qb main up; commit up one; git -C up tag v1; git -C up branch side; commit up two; `
	const clone, rewritten = origin + "git clone -q up c; ", "git -C up reset -q --hard v1; commit up other; "
	const latest, nested = "git.latest {name: '@/up', target: '@/c', ", "git -C up branch -m side side/b; commit up three"
	examples := []example{
		{name: "clone a branch", setup: origin, state: latest + "rev: side, branch: here}", check: "is $(cat c/f) one; is $(git -C c rev-parse --abbrev-ref @{u}) origin/side"},
		{name: "shallow tag", setup: origin, state: "git.latest {name: 'file://@/up', target: '@/c', rev: v1, depth: 1}", check: "is $(cat c/f) one"},
		{name: "forward", setup: clone + "commit up three", state: latest + "}", check: "is $(cat c/f) three"},
		{name: "switch", setup: clone, state: latest + "rev: side, branch: side}", check: "is $(cat c/f) one; is $(git -C c rev-parse main) $(git -C up rev-parse main)"},
		{name: "tags", setup: clone + "git -C up tag v2; git -C up tag -d v1", state: latest + "}", check: "is $(git -C c tag) v2"},
		{name: "a tag has moved", setup: clone + "commit up three; git -C up tag -f v1", state: latest + "}", check: "is $(git -C c show v1:f) three"},
		{name: "the goal's tag has moved", setup: clone + "commit up three; git -C up tag -f v1", state: latest + "rev: v1, fetch_tags: false}", check: "is $(cat c/f) three"},
		{name: "rewritten, without tags", setup: clone + rewritten, state: latest + "force_reset: true, fetch_tags: false}", check: "is $(cat c/f) other"},
		{name: "a branch became a folder", setup: origin + "git -C up branch old; git clone -q up c; git -C c tag mine; git -C up branch -D old; " + nested,
			state: latest + "sync_tags: false}", check: "is $(cat c/f) three; git -C c rev-parse origin/side/b origin/old mine"},
		{name: "a folder became a branch", setup: origin + nested + "; git clone -q up c; git -C up branch -m side/b side; commit up four", state: latest + "}", check: "git -C c rev-parse origin/side"},
		{name: "a mirror's branch became a folder", setup: origin + "git clone -q --mirror up c; " + nested, state: latest + "mirror: true}", check: "git -C c rev-parse side/b"},
		{name: "a bare clone's branch is in the way", setup: origin + "git clone -q --bare up c; " + nested, state: latest + "bare: true}", refusal: "set force_fetch", check: "git -C c rev-parse side"},
		{name: "and may go", setup: origin + "git clone -q --bare up c; " + nested, state: latest + "bare: true, force_fetch: true}", check: "git -C c rev-parse side/b"},
		{name: "edits stay", setup: clone + "echo mine > c/f", state: latest + "}", changes: "{}"},
		{name: "edits block", setup: clone + "echo mine > c/f; commit up three", state: latest + "}", refusal: "uncommitted changes"},
		{name: "edits go", setup: clone + "echo mine > c/f", state: latest + "force_reset: true}", changes: "{forced update: true}", check: "is $(cat c/f) two"},
		{name: "commits block", setup: clone + "commit c mine", state: latest + "}", refusal: "set force_reset"},
		{name: "rewritten", setup: clone + rewritten, state: latest + "force_reset: true, force_fetch: true}", check: "is $(cat c/f) other"},
		{name: "occupied", setup: origin + "mkdir c; touch c/x", state: latest + "}", refusal: "force_clone"},
		{name: "no such rev", setup: origin, state: latest + "rev: nope}", refusal: "no branch or tag 'nope'"},
		{name: "an option as rev", setup: origin, state: latest + "rev: --hard}", refusal: "begins with '-'"},
		{name: "mirror", setup: origin + "git clone -q --mirror up c; commit up three", state: latest + "mirror: true}", check: "is $(git -C c show main:f) three"},
		{name: "detached", setup: clone, state: "git.detached {name: '@/up', target: '@/c', rev: v1}", check: "is $(cat c/f) one; ! git -C c symbolic-ref -q HEAD"},
		{name: "a mirror's tag has moved", setup: origin + "git clone -q --mirror up c; git -C up tag -f v1", state: latest + "mirror: true}", check: "is $(git -C c show v1:f) two"},
		{name: "another remote", setup: clone, state: latest + "remote: theirs}", check: "is $(git -C c rev-parse --abbrev-ref @{u}) theirs/main"},
		{name: "a branch like an id", setup: origin + "git -C up checkout -qb 20240101; git clone -q up c; commit up three",
			state: "git.detached {name: '@/up', target: '@/c', rev: '20240101'}", check: "is $(cat c/f) three"},
		{name: "cloned", setup: clone, state: "git.cloned {name: '@/up', target: '@/c', branch: side}", changes: "{branch: {old: main, new: side}}"},
		{name: "present", state: "git.present {name: '@/r', shared: group}", changes: "{new: '@/r'}"},
		{name: "set", setup: origin, state: "git.config_set {name: a.b, multivar: [x, -y], repo: '@/up'}", changes: "{a.b: {old: null, new: [x, -y]}}"},
		{name: "unset", setup: origin + "git -C up config a.b x", state: `git.config_unset {name: 'a\..*', repo: '@/up'}`, changes: "{a.b: [x]}"},
	}
	for i := range examples {
		examples[i].opaque = true
	}
	run(t, examples)
}

func TestGitOverHTTPS(t *testing.T) {
	program, err := exec.LookPath("git")
	if err != nil {
		t.Fatal(err)
	}
	root := t.TempDir()
	backend := &cgi.Handler{Path: program, Args: []string{"http-backend"}, Env: []string{"GIT_PROJECT_ROOT=" + root, "GIT_HTTP_EXPORT_ALL=1"}}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if user, password, _ := r.BasicAuth(); user != "me" || password != "it's" {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		backend.ServeHTTP(w, r)
	}))
	defer server.Close()
	t.Setenv("GIT_SSL_NO_VERIFY", "1")
	// Before 2.31, git does not read this variable.
	setup := standIns(t, map[string]string{"git": `unset GIT_CONFIG_COUNT; exec ` + program + ` "$@"`}) +
		"git init -q " + root + "/up; git -C " + root + "/up -c user.name=T -c user.email=t@example.test commit -qm one --allow-empty"
	latest := "git.latest {name: '" + server.URL + "/up', target: '@/c', https_user: me, https_pass: "
	run(t, []example{
		{name: "signed in", setup: setup, state: latest + `"it's"}`, opaque: true, check: "! grep -i authorization c/.git/config"},
		{name: "wrong password", setup: setup, state: latest + "other}", refusal: "403"},
	})
	if shown := git.Redact("https://me:100%@git.test/up"); shown != "https://<redacted>@git.test/up" {
		t.Errorf("a URL that does not parse is shown as %s", shown)
	}
}

func TestFileTools(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const diff = `printf -- '--- a/f\n+++ b/f\n@@ -1 +1 @@\n-old\n+new\n' > srv/p; `
	const tree = "mkdir -p app/sub; echo a > app/sub/a; "
	const extracted = "archive.extracted {name: '@/out', source: 'salt://a', user: '12'}"
	const unpacked = "is $(cat out/app/sub/a) a; is $(stat -c %u out/app/sub/a) 12"
	run(t, []example{
		{name: "patch", opaque: true, setup: diff + "echo old > home/f", state: "file.patch {name: '@/home', source: 'salt://p', strip: 1}", check: "is $(cat home/*) new"},
		{name: "misfit", setup: diff + "echo other > f", state: "file.patch {name: '@/f', source: 'salt://p'}", refusal: "does not fit"},
		{name: "pipe", state: "file.mknod {name: '@/f', ntype: p, mode: 640}", check: "is $(mode f) prw-r-----"},
		{name: "xz", setup: tree + "tar cJf srv/a app", state: extracted, check: unpacked},
		{name: "bzip2", setup: tree + "tar cjf srv/a app", state: extracted, check: unpacked},
		{name: "zip", setup: tree + "python3 -m zipfile -c srv/a app", state: extracted, check: unpacked},
		{name: "owner drifted", setup: tree + "tar cf srv/a app; mkdir out; cp -r app out", state: extracted, changes: "{updated ownership: true}", check: unpacked},
		{name: "rsync", opaque: true, setup: tree + "touch home/stray", state: "rsync.synchronized {name: '@/home', source: '@/app/sub/', delete: true}", check: `is "$(ls home)" a`},
		{name: "acl", opaque: true, setup: tree, state: "acl.present {name: '@/app', acl_type: user, acl_name: '12', perms: rX, recurse: true}",
			changes: "{new: {acl_name: '12', acl_type: user, perms: rX}}", check: "getfacl -n app/sub/a | grep -qx user:12:r--"},
		{name: "only acl", opaque: true, setup: tree + "setfacl -m u:13:r app", state: "acl.present {name: '@/app', acl_type: user, acl_name: '12', perms: r, force: true}",
			check: `is "$(getfacl -n app | grep '^user:[0-9]')" user:12:r--`},
		{name: "default acl", opaque: true, setup: tree, state: "acl.present {name: '@/app', acl_type: 'd:group', acl_name: us, perms: rw, recurse: true}", check: "getfacl -n app/sub | grep -qx default:group:0:rw-"},
		{name: "acl list", opaque: true, setup: tree, state: "acl.list_present {name: '@/app', acl_type: user, acl_names: [12, 13], perms: rw}",
			changes: "{new: {acl_name: '12, 13', acl_type: user, perms: rw}}", check: "is $(getfacl -n app | grep -c ':1[23]:rw-') 2"},
		{name: "no acl list", opaque: true, setup: tree + "setfacl -m u:12:r app", state: "acl.list_absent {name: '@/app', acl_type: user, acl_names: [12, 13]}", check: "! getfacl -n app | grep :12"},
		{name: "no acl", opaque: true, setup: tree + "setfacl -m u:12:r app", state: "acl.absent {name: '@/app', acl_type: user, acl_name: '12'}", check: "! getfacl -n app | grep :12:"},
		{name: "no acl for nobody", setup: tree, state: "acl.absent {name: '@/app', acl_type: user, acl_name: departed}", changes: "{}"},
		{name: "openssl opens a sealed key", state: "x509.private_key_managed {name: '@/key', passphrase: sesame}", check: "openssl pkey -in key -passin pass:sesame -noout"},
		{name: "and seals one", setup: "openssl genpkey -algorithm ed25519 -aes256 -pass pass:sesame -out key; chmod 400 key",
			state: "x509.private_key_managed {name: '@/key', algo: ed25519, passphrase: sesame}", changes: "{}"},
		{name: "openssl accepts a certificate", earlier: []string{"x509.private_key_managed {name: '@/ca.key'}", "x509.private_key_managed {name: '@/key', algo: ed25519}",
			"x509.certificate_managed {name: '@/ca', signing_private_key: '@/ca.key', CN: CA, basicConstraints: 'critical, CA:true', keyUsage: 'keyCertSign, cRLSign', subjectKeyIdentifier: hash}"},
			state: `x509.certificate_managed {name: '@/crt', signing_private_key: '@/ca.key', signing_cert: '@/ca', private_key: '@/key', CN: shop, authorityKeyIdentifier: keyid,
  subjectAltName: 'DNS:shop.test', extendedKeyUsage: serverAuth, crlDistributionPoints: 'URI:http://ca.test/crl'}`,
			check: "openssl verify -x509_strict -purpose sslserver -verify_hostname shop.test -CAfile ca crt; openssl x509 -in crt -text | grep -q URI:http://ca.test/crl"},
	})
}

func TestFileFlags(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const locked = "file.managed {name: /run/f, attrs: id, "
	has := func(flags, text string) string {
		return `is "$(lsattr /run/f | cut -d' ' -f1 | tr -d -)" ` + flags + "; is $(cat /run/f) " + text
	}
	run(t, []example{
		{name: "new", state: locked + "contents: a}", opaque: true, changes: "{diff: New file, attrs: {old: '', new: id}}", check: has("id", "a")},
		{name: "replaced though locked", state: locked + "contents: b, show_changes: false}", changes: "{diff: <show_changes=False>}", check: has("id", "b")},
		{name: "a new mode", state: locked + "mode: 600}", changes: "{mode: '0600'}", check: has("id", "b")},
		{name: "a failed check", state: locked + "contents: c, check_cmd: 'false'}", refusal: "check_cmd", check: has("id", "b")},
		{name: "unknown", state: "file.managed {name: /run/f, attrs: +i}", refusal: "not of '+'"},
		{name: "unlocked", state: "file.managed {name: /run/f, attrs: d}", opaque: true, changes: "{attrs: {old: id, new: d}}", check: has("d", "b")},
	})
}

func TestACLFunctions(t *testing.T) {
	newTestHost(t, false).calls(acl.New(), [][2]string{
		{"modfacl ['d:user', 4321, rx, '@/srv']", "True"},
		{"getfacl ['@/srv']", `'defaults': .*\{'4321': \{'permissions': \{'read': True, 'write': False, 'execute': True\}, 'octal': 5`},
		{"delfacl ['d:user', 4321, '@/srv']", "True"},
		{"wipefacls ['@/srv']", "True"},
		{"getfacl ['@/srv']", `'other': \[\{'': \{'permissions': [^}]*\}, 'octal': \d\}\}\]\}\}$`},
		{"modfacl [user, '1:r,u:2', r, '@/srv']", "error: .*more than one"},
	})
}
