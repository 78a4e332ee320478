package call

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/proc"
)

// box is a masterless minion in a scratch folder, which "@" stands for in files, commands and results.
type box struct {
	*testing.T
	dir string
}

func newBox(t *testing.T, files map[string]string) box {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	b := box{t, dir}
	t.Setenv("HOME", dir)
	b.write("conf/minion", "id: web1\nfile_client: local\nroot_dir: @\nfile_roots: {base: [@/salt]}\npillar_roots: {base: [@/pillar]}\n")
	for name, text := range files {
		b.write(name, text)
	}
	return b
}

func (b box) expand(text string) string {
	return strings.NewReplacer("G@", "G@", "E@", "E@", "@", b.dir).Replace(text)
}

func (b box) write(name, text string) {
	b.Helper()
	path := filepath.Join(b.dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		b.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(b.expand(text)), 0o644); err != nil {
		b.Fatal(err)
	}
}

func (b box) run(command, stdin string) (status int, stdout, stderr string) {
	b.Helper()
	words, err := proc.Split(b.expand("-c @/conf " + command))
	if err != nil {
		b.Fatal(err)
	}
	var out, errs strings.Builder
	status = Main(b.Context(), words, strings.NewReader(stdin), &out, &errs)
	return status, strings.ReplaceAll(out.String(), b.dir, "@"), errs.String()
}

// expect runs lines of "command => result", with each result in Python's notation.
func (b box) expect(script string) {
	b.Helper()
	for line := range strings.Lines(strings.TrimSpace(script)) {
		command, want, _ := strings.Cut(strings.TrimSpace(line), " => ")
		if _, stdout, stderr := b.run("--out=raw "+command, ""); stdout != "{'local': "+want+"}\n" {
			b.Errorf("%s\n got %s%swant %s", command, stdout, stderr, want)
		}
	}
}

func TestStatusAndMessages(t *testing.T) {
	b := newBox(t, map[string]string{"Saltfile": "salt-call: {output: txt, id: other}"})
	for _, c := range []struct {
		command string
		status  int
		shows   string
	}{
		{"test.ping", 0, "local:\n    True\n"},
		{"test.retcode 9", 1, "True"},
		{"test.retcode 9 --retcode-pass", 9, "True"},
		{"test.echo '{success: no}'", 1, "success"},
		{"test.exception boom", 1, "Error running 'test.exception': boom"},
		{"test.echo txet=a", 1, "did you mean 'text'"},
		{"test.pnig", 255, "did you mean 'test.ping'"},
		{"sdb", 1, "sdb.get:"},
		{"test.arg 1 --out=raw", 0, "'__pub_tgt': 'salt-call'"},
		{"test.arg_clean 1 --out=raw", 0, "'kwargs': {}"},
		{"", 64, "name a function"},
		{"--locla test.ping", 64, "did you mean --local"},
		{"--out=jsno test.ping", 64, "did you mean 'json'"},
		{"--return=nosuch test.ping", 1, "there is no returner 'nosuch'"},
		{"--out-file=@/no/such test.ping", 64, "cannot write the output"},
		{"-l loud test.ping", 64, "--log-level"},
		{"--help", 0, "--retcode-passthrough"},
		{"--version", 0, "salt-call 3006.14"},
		{"-d grains.filter_by", 0, "lookup_dict (required)"},
		{"--metadata --set-metadata='{ticket: 7}' --output=yaml test.ping", 0, "ticket: 7"},
		{"--no-parse=v test.kwarg v=1.10 --out=raw", 0, "'1.10'"},
		{"--saltfile=@/Saltfile grains.get id", 0, "local: other"},
		{"--saltfile=@/Saltfile --id=flag grains.get id", 0, "local: flag"},
		{"--args-stdin --out=txt", 0, "local: two words"},
		{"--skip-grains -g --out=raw", 0, "{'local': {}}"},
	} {
		if status, stdout, stderr := b.run(c.command, "test.echo\ntwo words\n"); status != c.status || !strings.Contains(stdout+stderr, c.shows) {
			t.Errorf("salt-call %s: status %d, want %d and %q in:\n%s%s", c.command, status, c.status, c.shows, stdout, stderr)
		}
	}
}

func TestFlagsEarnNoWarnings(t *testing.T) {
	b := newBox(t, nil)
	status, _, stderr := b.run("--local --file-root=@ --pillar-root=@ --no-color --out=json --out-indent=2 --out-file=@/o --out-file-append "+
		"--metadata --no-parse=a --output-diff --no-return-event --retcode-passthrough --state-output=terse -t 3 test.ping", "")
	if status != 0 || stderr != "" {
		t.Errorf("status %d: %s", status, stderr)
	}
}
