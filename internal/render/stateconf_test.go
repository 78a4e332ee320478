package render_test

import (
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

func TestStateconf(t *testing.T) {
	renderer, job := render.New(nil, nil), newJob(nil)
	for _, c := range []struct{ sls, text, want string }{
		{
			"site.main",
			"#!stateconf -G\ninclude: [.lib]\nextend:\n  .lib::params:\n    stateconf.set: [{port: 81}]",
			"{'include': [{'base': 'site.lib'}], 'extend': {'site.lib::params': {'stateconf.set': [{'port': 81}]}}}",
		},
		{
			"site.lib",
			"#!stateconf yaml . jinja\n.params:\n  stateconf.set: [{port: 80}, {user: www}]\n# --- end of state config ---\n" +
				".run:\n  cmd.run: [{cwd: '{{ sls_dir }}/{{ params.user }}:{{ params.port }}'}, {watch: [{pkg: .other}]}]",
			"{'site.lib::params': {'stateconf.set': [{'port': 80}, {'user': 'www'}]}, " +
				"'site.lib::run': {'cmd.run': [{'name': 'run'}, {'cwd': 'site/www:81'}, {'watch': [{'pkg': 'site.lib::other'}]}]}, " +
				"'site.lib::goal': {'stateconf.set': [{'require': [{'stateconf': 'site.lib::params'}, {'cmd': 'site.lib::run'}]}]}}",
		},
		{
			"steps",
			"#!yaml | stateconf -Gosp\na: test.nop\nb: pkg.installed",
			"{'a': {'test.nop': []}, 'b': {'pkg.installed': [{'require': [{'test': 'a'}]}]}, 'steps::start': {'stateconf.set': [{'require_in': [{'test': 'a'}]}]}}",
		},
	} {
		got, err := renderer.Data(t.Context(), job, render.Request{Source: &diag.Source{Name: "f.sls", Text: c.text}, SLS: c.sls, Saltenv: "base"})
		if err != nil || value.Repr(got) != c.want {
			t.Errorf("%s\n got %s, %v\nwant %s", c.sls, value.Repr(got), err, c.want)
		}
	}
	for text, want := range map[string]string{
		"#!stateconf yaml . wempy":                     "the renderer 'wempy' is not supported",
		"#!stateconf -x":                               "does not understand '-x'",
		"#!stateconf\n.goal: test.nop":                 "init.sls:2:1: stateconf needs the ID '.goal'",
		"#!stateconf -o\na: {cmd.run: [{names: [b]}]}": "'a' has names",
	} {
		_, err := data(t, treeOf(), nil, text)
		wantError(t, text, err, want)
	}
}
