package render_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

func data(t testing.TB, files tree, opts *value.Dict, text string) (value.Value, error) {
	req := render.Request{Source: &diag.Source{Name: "shop/web/init.sls", Text: text}, SLS: "shop.web", Saltenv: "prod"}
	return render.New(files, nil).Data(t.Context(), newJob(opts), req)
}

func wantError(t *testing.T, input string, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("%q: want an error with %q, got %v", input, part, err)
		}
	}
}

func TestData(t *testing.T) {
	files := treeOf("shop/map.jinja", "{% set at = tpldir %}", "shop/web/bom.yaml", "\ufeffk: v\r\n")
	for text, want := range map[string]string{
		"":                                     "{}",
		"{# nothing #}":                        "{}",
		"a: {{ 1 + 1 }}":                       "{'a': 2}",
		"#!yaml\r\na: '{{ b }}'\r\n":           "{'a': '{{ b }}'}",
		"#!/bin/sh\na: {{ 1 }}":                "{'a': 1}",
		"#!json_jinja\n{\"a\": {{ 1 }}}":       "{'a': 1}",
		"#!json\n":                             "{}",
		"#!jinja\n{{ saltenv }}\n":             "'#!jinja\\nprod\\n'",
		"#!jinja|jinja|yaml\na: {{ '{{1}}' }}": "{'a': 1}",

		"#!jinja | toml\nz = {{ 0o17 }}\n[a.b]\nc = [1.5, {d = true}]\n[[e]]\n[[e]]\nf = 2024-03-05": "{'z': 15, 'a': {'b': {'c': [1.5, {'d': True}]}}, 'e': [{}, {'f': datetime.date(2024, 3, 5)}]}",

		"{{ [sls, slspath, slsdotpath, slscolonpath, sls_path, tpldir, tpldot, tplfile] }}": "['shop.web', 'shop/web', 'shop.web', 'shop:web', 'shop_web', 'shop/web', 'shop.web', 'shop/web/init.sls']",
		"{% from 'shop/map.jinja' import at %}[{{ at }}, {{ tpldir }}]":                     "['shop', 'shop/web']",
		"{% from 'shop/map.jinja' import at with context %}{{ at }}":                        "'shop/web'",
		"{% import_yaml './bom.yaml' as d %}{{ d }}":                                        "{'k': 'v'}",

		"[{{ salt['probe.repr'](1) }}, {{ salt.probe.repr(value=2) }}, {{ salt.get('probe.repr')(3) }}]": "[1, 2, 3]",
		"{{ ['probe.repr' in salt, 'probe.no' in salt, salt.no is defined, salt['no.no'] is defined] }}": "[True, False, False, False]",
		"{{ salt.probe.repr(['a' | e, range(2), {'k': 1}.keys(), [1] | select]) }}":                      "['a', [0, 1], ['k'], [1]]",
		"{% set d = {'a': 1 | json} %}{% do salt.probe.mark(d) %}{{ d }}":                                "{'a': '1', 'marked': True}",
	} {
		if got, err := data(t, files, nil, text); err != nil || value.Repr(got) != want {
			t.Errorf("%q\n got %s, %v\nwant %s", text, value.Repr(got), err, want)
		}
	}
}

func TestDataErrors(t *testing.T) {
	files := treeOf("bad.yaml", "{% for i in [1, 2] %}\nk{{ i }}: 1\n{% endfor %}\nk1: 2", "latin.jinja", "ok\ncaf\xe9")
	for text, parts := range map[string][]string{
		"{% for i in range(9) %}\nk{{ i }}: 1\n{% endfor %}\nbad: *x": {"shop/web/init.sls:4"},
		"\n{% import_yaml 'bad.yaml' as d %}":                         {"bad.yaml:4", "from shop/web/init.sls:2"},
		"{% load_yaml as d %}\na: 1\na: 2\n{% endload %}":             {"shop/web/init.sls:3"},
		"{% include 'latin.jinja' %}":                                 {"latin.jinja:2", "UTF-8", "from shop/web/init.sls:1"},
		"{% include 'map.jinja' %}":                                   {"no template 'map.jinja' in the environment 'prod'", "./map.jinja"},
		"{% include '../../../x' %}":                                  {"cannot lead out"},
		"#!wempy\ntext":                                               {"init.sls:1: the renderer 'wempy' is not supported"},
		"#!jinja|yml\n":                                               {"did you mean 'yaml'?"},
		"#!yaml|jinja\na: 1":                                          {"init.sls: the renderer jinja needs text"},
		"#!json\n\n{,}":                                               {"init.sls:3"},
		"#!toml\na = 1\n\na = 2":                                      {"init.sls:4: the key 'a' is defined twice"},
		"#!toml\n[a]\n[a]":                                            {"init.sls:3"},
		"#!toml\na = 1\nb: 2\nc = 3":                                  {"init.sls:3: this is not TOML"},
		"\n{{ salt['probe.rep'](1) }}":                                {"init.sls:2", "did you mean 'probe.repr'?"},
		"{{ salt.prob.repr(1) }}":                                     {"did you mean 'probe'?"},
		"{{ salt.probe.fail('on purpose') }}":                         {"init.sls:1: probe.fail failed: on purpose"},
		"{{ salt.probe.fail(nope) }}":                                 {"'nope' is undefined"},
		"{{ raise('no such platform') }}":                             {"init.sls:1: no such platform"},
		"{{ salt.probe.render('{{ salt.probe.render(me) }}') }}":      {"max_nesting"},
		"{{ '::/0' | network_hosts }}":                                {"max_render_memory"},
		"{{ ('x' * 99999) | regex_replace('', 'y' * 99999) }}":        {"max_render_"},
	} {
		_, err := data(t, files, value.DictOf("max_render_steps", 1_000_000), text)
		wantError(t, text, err, parts...)
	}
}

func TestValuesKnowTheirPlaces(t *testing.T) {
	files := treeOf("more.sls", "\n\nincluded: 1")
	got, err := data(t, files, nil, "{% for i in [1, 2] %}\nk{{ i }}:\n  - item\n{% endfor %}\n{% include 'more.sls' %}")
	if err != nil {
		t.Fatal(err)
	}
	d := got.(*value.Dict)
	places := fmt.Sprint(d.Pos("k2"), d.Get("k2").(*value.List).Pos(0), d.Pos("included"))
	if want := "shop/web/init.sls:2:1 shop/web/init.sls:3:5 more.sls:3:1"; places != want {
		t.Errorf("got %s, want %s", places, want)
	}
}

func TestText(t *testing.T) {
	opts := value.DictOf("jinja_env", value.DictOf("trim_blocks", true), "jinja_sls_env", value.DictOf("variable_start_string", "<<"))
	renderer, job := render.New(treeOf("app/part", "beside"), nil), newJob(opts)
	for _, c := range []struct {
		text    string
		context *value.Dict
		want    string
	}{
		{"#!yaml\n{% if 1 %}\n{{ sls is defined }}{% endif %} << {{ saltenv }}\n", nil, "#!yaml\nFalse << base\n"},
		{"{{ grains }} {{ empty }}", value.DictOf("grains", "mine", "empty", nil), "mine None"},
		{"<< slspath }} {{", value.DictOf("sls", "a.b"), "a/b {{"},
		{"{% include './part' %}", nil, "beside"},
	} {
		got, err := renderer.Text(t.Context(), job, render.Request{Source: &diag.Source{Name: "app/conf", Text: c.text}, Context: c.context})
		if err != nil || got != c.want {
			t.Errorf("%q: got %q, %v; want %q", c.text, got, err, c.want)
		}
	}
	_, err := renderer.Text(t.Context(), job, render.Request{Source: &diag.Source{Name: "app/conf"}, Pipeline: "wempy"})
	wantError(t, "wempy", err, "app/conf: the template engine 'wempy' is not supported")
}

func TestEnvironmentOptionsAreChecked(t *testing.T) {
	_, err := data(t, treeOf(), value.DictOf("jinja_sls_env", value.DictOf("block_start_string", "{{")), "a: 1")
	wantError(t, "a clash of delimiters", err, "jinja_sls_env: blocks, variables and comments")

	var log strings.Builder
	job := newJob(value.DictOf("jinja_env", value.DictOf("trim_block", true)))
	job.Log = slog.New(slog.NewTextHandler(&log, nil))
	if _, err := render.New(nil, nil).Text(t.Context(), job, render.Request{Source: &diag.Source{}}); err != nil {
		t.Fatal(err)
	}
	if !strings.Contains(log.String(), "did you mean 'trim_blocks'?") {
		t.Errorf("the log has %q", log.String())
	}
}

func TestPillarIsFetchedOnlyWhenRead(t *testing.T) {
	unreachable := errors.New("the master does not answer")
	job := fn.NewJob(nil, fn.Data{Pillar: func(context.Context) (*value.Dict, error) { return nil, unreachable }}, nil)
	for text, want := range map[string]error{"{{ grains }}": nil, "{{ pillar }}": unreachable} {
		if _, err := render.New(nil, nil).Text(t.Context(), job, render.Request{Source: &diag.Source{Text: text}}); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", text, err, want)
		}
	}
}

func TestSharedCacheFollowsContent(t *testing.T) {
	cache := render.NewCache()
	padding := "{#" + strings.Repeat(" ", 1<<20) + "#}" // a few of these fill the cache
	for _, version := range "abcdefa" {
		got, err := render.New(treeOf("part", padding+string(version)), cache).
			Text(t.Context(), newJob(nil), render.Request{Source: &diag.Source{Text: "{% include 'part' %}"}})
		if err != nil || got != string(version) {
			t.Errorf("got %q, %v; want %c", got, err, version)
		}
	}
}

func TestFiltersThatReadFiles(t *testing.T) {
	got, err := render.New(nil, nil).Text(t.Context(), newJob(nil), render.Request{Source: &diag.Source{Text: `
		{%- set dir = 'testdata/corpus/files/lib/sub' %}{% set file = dir ~ '/leaf.j2' -%}
		{{ dir | list_files | length }} {{ file | is_text_file }} {{ file | is_bin_file }} {{ file | is_empty }} {{ dir | is_text_file }}
		{{- ' ' ~ file | file_hashsum('md5') | length }} {{ 'no-such-program' | which }}`}})
	if want := "2 True False False False 32 None"; err != nil || got != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func BenchmarkText(b *testing.B) {
	renderer, job := render.New(nil, nil), newJob(nil)
	req := render.Request{
		Source:  &diag.Source{Text: "host = {{ grains['id'] }}\n{% for k, v in app | dictsort %}{{ k }} = {{ v }}\n{% endfor %}port = {{ pillar.app.port }}\n"},
		Context: value.DictOf("app", value.DictOf("port", 9000, "owner", "team", "tags", value.NewList("a", "b"))),
	}
	b.ReportAllocs()
	for b.Loop() {
		if _, err := renderer.Text(b.Context(), job, req); err != nil {
			b.Fatal(err)
		}
	}
}

// BenchmarkColdData includes all that the first render of a process sets up.
func BenchmarkColdData(b *testing.B) {
	for _, states := range []int{1, 1000} {
		text := fmt.Sprintf("{%% for n in range(%d) %%}{%% set home = '/srv/' ~ grains.id ~ n %%}\ns{{ n }}:\n  file.managed:\n"+
			"    - name: {{ home }}\n    - context: {{ pillar.get('app') | json }}\n{%% endfor %%}", states)
		b.Run(fmt.Sprint(states), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := data(b, tree{}, nil, text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
