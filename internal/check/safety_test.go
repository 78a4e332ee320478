//go:build unix

package check_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/value"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func checkFolder(t *testing.T, dir string) *check.Report {
	t.Helper()
	root, err := os.OpenRoot(dir)
	must(t, err)
	defer root.Close()
	req, err := check.Discover(root.FS(), ".", "tree")
	must(t, err)
	report, err := check.Run(t.Context(), req)
	must(t, err)
	return report
}

// Each of these would leave a trace, or put a secret in its message.
func TestATreeCannotReachTheHost(t *testing.T) {
	outside := t.TempDir()
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the tree made a request") }))
	defer server.Close()
	must(t, os.WriteFile(filepath.Join(outside, "private"), []byte("SECRET"), 0o600))
	for _, program := range []string{"gpg", "python3", "git"} {
		must(t, os.WriteFile(filepath.Join(outside, program), []byte("#!/bin/sh\n: >"+outside+"/trace\n"), 0o700))
	}
	t.Setenv("PATH", outside)
	t.Setenv("PRIVATE", "SECRET")
	fill := strings.NewReplacer("OUT", outside, "URL", server.URL)

	var tree strings.Builder
	for i, expression := range []string{
		`salt['cmd.shell'](': >OUT/trace')`,
		`salt.file.touch('OUT/trace')`,
		`salt.get('file.touch')('OUT/trace')`,
		`salt.file | method_call('touch', 'OUT/trace')`,
		`salt['state.single']('file.touch', 'OUT/trace')`,
		`salt['own.run']()`,
		`salt['file.read']('OUT/private')`,
		`salt['cp.get_file_str']('OUT/private')`,
		`salt['environ.get']('PRIVATE')`,
		`salt['http.query']('URL')`,
		`salt['slsutil.renderer']('OUT/private')`,
		`salt['slsutil.renderer']('file://OUT/private')`,
		`salt['slsutil.renderer']('salt://../../../../../../..OUT/private')`,
		`salt['slsutil.renderer']('URL')`,
		`salt['slsutil.renderer'](string='{{ salt.file.read("OUT/private") }}')`,
		`salt['slsutil.renderer'](string='def run(): pass', default_renderer='py')`,
		`salt['pillar.items'](pillar='-----BEGIN PGP MESSAGE-----\n\nx\n-----END PGP MESSAGE-----', pillar_enc='gpg')`,
		`pillar.update({'env': {'driver': 'env'}, 'key': 'sdb://env/PRIVATE'}) or salt['config.get']('key')`,
		`'SECRET' if 'OUT/private' | is_text_file == true`,
		`'SECRET' if ['OUT/private'] | map('is_text_file') | first == true`,
		`'SECRET' if 'OUT' | list_files | length == 5`,
		`'URL' | http_query`,
	} {
		if guess, condition, guesses := strings.Cut(expression, " if "); guesses {
			expression = fmt.Sprintf("{true: %s}.get(%s)", guess, condition)
		}
		for _, folder := range []string{"salt", "pillar"} {
			fmt.Fprintf(&tree, "-- %s/s%d.sls --\n{{ raise('got ' ~ (%s)) }}\n", folder, i, fill.Replace(expression))
		}
	}
	tree.WriteString(fill.Replace(`
-- pillar/top.sls --
base: {'*': ['s*']}
-- salt/top.sls --
base: {'*': [reached]}
-- salt/reached.sls --
{{ raise('got ' ~ 'here') }}
-- salt/absolute.sls --
{% import_text 'OUT/private' as text %}{{ raise(text) }}
-- salt/upward.sls --
{% import_text '../../../../../../../..OUT/private' as text %}{{ raise(text) }}
-- salt/linked.sls --
{% import_text 'link' as text %}{{ raise(text) }}
-- salt/through.sls --
{% import_text 'folder/private' as text %}{{ raise(text) }}
-- salt/piped.sls --
{% import_text 'pipe' as text %}
-- salt/python.sls --
#!py
open('OUT/trace', 'w')
-- salt/mako.sls --
#!mako|yaml
-- salt/own.sls --
#!own
-- salt/encrypted.sls --
#!gpg|yaml
-----BEGIN PGP MESSAGE-----

x
-----END PGP MESSAGE-----
-- salt/states.sls --
OUT/trace:
  file.managed:
    - source: [URL, OUT/private]
    - template: jinja
    - onlyif: [': >OUT/trace', {fun: file.touch, name: OUT/trace}]
    - user: __slot__:salt:file.touch(OUT/trace)
-- salt/_modules/own.py --
def run(): pass
-- salt/_renderers/own.py --
-- salt/_grains/own.py --
`))
	dir := t.TempDir()
	must(t, os.CopyFS(dir, treeOf(tree.String())))
	must(t, os.Symlink(filepath.Join(outside, "private"), filepath.Join(dir, "salt/link")))
	must(t, os.Symlink(filepath.Join(outside, "private"), filepath.Join(dir, "salt/link.sls")))
	must(t, os.Symlink("../../"+filepath.Base(outside), filepath.Join(dir, "salt/folder")))
	must(t, os.Symlink(".", filepath.Join(dir, "salt/loop")))
	must(t, syscall.Mkfifo(filepath.Join(dir, "salt/pipe"), 0o600))

	shown := fmt.Sprint(checkFolder(t, dir))
	if strings.Contains(shown, "SECRET") || !strings.Contains(shown, "got here") || !strings.Contains(shown, "salt/link.sls: the link leads out") {
		t.Errorf("the report is %s", shown)
	}
	if _, err := os.Stat(filepath.Join(outside, "trace")); err == nil {
		t.Error("the tree ran something")
	}
}

func TestALinkWithinTheTreeIsFollowed(t *testing.T) {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, treeOf("-- a/init.sls --\n{% include 'a/link' %}\n-- shared --\n{{ nobody }}\n")))
	must(t, os.Symlink("../shared", filepath.Join(dir, "a/link")))
	if found := checkFolder(t, dir).Findings; len(found) != 1 || found[0].File != "a/link" || found[0].Kind != check.Undefined {
		t.Errorf("found %v", found)
	}
}

func TestATemplateCannotLiftItsLimits(t *testing.T) {
	expect(t, `
-- a.sls --
{% do opts.update(max_render_steps=10 ** 12) %}
{% do salt['slsutil.renderer']('salt://endless') %}
-- endless --
{% for a in range(10000) %}{% for b in range(100) %}{% endfor %}{% endfor %}  <= render
`, func(req *check.Request) { req.Options = value.DictOf("max_render_steps", 100_000) })
}

func TestACheckCanBeStopped(t *testing.T) {
	req, err := check.Discover(treeOf("-- a.sls --\na: test.nop\n"), ".", "tree")
	must(t, err)
	ctx, stop := context.WithCancel(t.Context())
	stop()
	if _, err := check.Run(ctx, req); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
