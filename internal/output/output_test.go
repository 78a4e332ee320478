package output

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func data(t *testing.T, text string) *value.Dict {
	t.Helper()
	v, err := yaml.LoadPlain(text, nil, yaml.Limits{})
	if err != nil {
		t.Fatal(err)
	}
	d, _ := v.(*value.Dict)
	return d
}

func TestOutputters(t *testing.T) {
	for _, c := range []struct{ format, data, opts, want string }{
		{"nested", `m: {z: "a\nb", k: [1, [x], {}]}`, "", "m:\n    ----------\n    k:\n        - 1\n        |_\n          - x\n        |_\n          ----------\n    z:\n        a\n        b"},
		{"nested", "m: 1", "force_color: true", "\x1b[0;36mm\x1b[0;0m:\n    \x1b[0;1;33m1\x1b[0;0m"},
		{"nested", `"\e[2J": "\e]0;x"`, "", "?[2J:\n    ?]0;x"},
		{"nested", `m: "\e[1m"`, "strip_colors: false", "m:\n    \x1b[1m"},
		{"json", "m: [é]", "output_indent: -1", `{"m": ["é"]}`},
		{"yaml", "m: {b: [1], a: no}", "", "m:\n  a: false\n  b:\n  - 1"},
		{"txt", `{m: "a\nb", n: [1]}`, "", "m: a\nm: b\nn: [1]"},
		{"newline_values_only", "{m: [a, b], n: 1}", "", "a\nb\n1"},
		{"pprint", "m: [" + strings.Repeat("x", 40) + ", " + strings.Repeat("y", 40) + "]", "", "{'m': ['" + strings.Repeat("x", 40) + "',\n       '" + strings.Repeat("y", 40) + "']}"},
		{"key", "{minions_pre: [b, a], local: {master.pub: ab}}", "", "Local Keys:\nmaster.pub:  ab\nUnaccepted Keys:\na\nb"},
		{"no_return", "m: gone", "", "m:\n    gone"},
		{"table", "m: [{up_time: 5}]", "", "m:\n----------\n    -----------\n    | Up Time |\n    -----------\n    |    5    |\n    -----------"},
		{"highstate", `m: ["bad\nhint"]`, "", "m:\n    Data failed to compile:\n----------\n    bad\n    hint"},
		{"highstate", "m: {not: states}", "", "m:\n    ----------\n    not:\n        states"},
		{"quiet", "m: 1", "", ""},
	} {
		if got, err := Format(c.format, data(t, c.data), data(t, c.opts)); err != nil || got != c.want {
			t.Errorf("%s of %s = %q, %v; want %q", c.format, c.data, got, err, c.want)
		}
	}
}

const run = `web1:
  cmd_|-load_|-a_|-b_|-run: {result: false, comment: "no\nluck", changes: {}, __run_num__: 2, warnings: [careful]}
  pkg_|-tools_|-git_|-installed: {result: true, comment: ok, changes: {}, __run_num__: 0, duration: 700.0}
  pkg_|-tools_|-vim_|-installed: {result: true, comment: ok, changes: {vim: new}, __run_num__: 1, duration: 800.5, start_time: "10:00"}
`

func TestHighstate(t *testing.T) {
	want := `web1:
  Name: git - Function: pkg.installed - Result: Clean
----------
          ID: tools
    Function: pkg.installed
        Name: vim
      Result: True
     Comment: ok
     Started: 10:00
    Duration: 800.5 ms
     Changes:   ` + `
              ----------
              vim:
                  new
----------
          ID: load
    Function: cmd.run
        Name: a_|-b
      Result: False
     Comment: no
              luck
     Changes:   ` + `
    Warnings: careful

Summary for web1
------------
Succeeded: 2 (changed=1)
Failed:    1
Warnings:  1
------------
Total states run:     3
Total run time:   1.500 s`
	if got, err := Format("highstate", data(t, run), data(t, "state_output: changes")); err != nil || got != want {
		t.Errorf("got %v\n%s", err, got)
	}
}

func TestHighstateOptions(t *testing.T) {
	for _, c := range []struct{ opts, has, lacks string }{
		{"state_verbose: false", "Name: vim", "Name: git"},
		{"state_output: mixed_id", "Name: tools - Function", "Name: vim"},
		{"{state_output: filter, state_output_exclude: 'True'}", "ID: load", "ID: tools"},
		{"state_compress_ids: true", "ID: tools (2)", "Name: git"},
		{"{state_output: terse, state_tabular: true}", "       pkg.installed  Clean     Name: git", "Function"},
		{"{state_output_pct: true, state_output_profile: false}", "Failure %: 33.33", "Total run time"},
	} {
		if got, _ := Format("highstate", data(t, run), data(t, c.opts)); !strings.Contains(got, c.has) || strings.Contains(got, c.lacks) {
			t.Errorf("with %s:\n%s", c.opts, got)
		}
	}
}

func TestWriteFollowsTheOptions(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var screen strings.Builder
	for range 2 {
		if err := Write(&screen, "nested", data(t, "m: 1"), value.DictOf("output", "txt", "output_file", path)); err != nil {
			t.Fatal(err)
		}
	}
	if got, _ := os.ReadFile(path); string(got) != "m: 1\nm: 1\n" || screen.Len() > 0 {
		t.Errorf("the file has %q, the screen %q", got, screen.String())
	}
}

func TestDataInsideItselfIsRefused(t *testing.T) {
	loop := &value.Dict{}
	loop.Set("again", loop)
	for _, format := range Names() {
		if _, err := Format(format, loop, nil); err == nil {
			t.Errorf("%s showed it", format)
		}
	}
}

func BenchmarkTenThousandStates(b *testing.B) {
	states := &value.Dict{}
	for i := range 10_000 {
		states.Set(fmt.Sprintf("file_|-f%d_|-/srv/f%[1]d_|-managed", i), value.DictOf("result", true, "comment", "Written",
			"changes", value.DictOf("diff", "New file"), "__run_num__", i, "start_time", "10:00:00.000001", "duration", 0.25))
	}
	for _, format := range []string{"highstate", "json"} {
		b.Run(format, func(b *testing.B) {
			for b.Loop() {
				if err := Write(io.Discard, format, value.DictOf("local", states), nil); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
