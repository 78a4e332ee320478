package jinja_test

import (
	"context"
	"errors"
	"io/fs"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja"
	"github.com/brine-project/brine/internal/jinja/library"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// The language itself is tested against Salt's results, in package render. These
// tests cover what Salt has no answer for: errors, places, limits and sharing.

// site is a jinja.Host over a few templates.
type site struct {
	language *jinja.Language
	files    map[string]string
	limits   py.Limits
}

func newSite(limits py.Limits) *site {
	return &site{language: &jinja.Language{Library: library.New()}, limits: limits, files: map[string]string{
		"macros": "{% set port = 80 %}\n{% macro half(n) %}\n{{ n / 2 }}\n{% endmacro %}\n{% macro pair(k) -%}\n{{ k }}:\n  fixed: 1\n{%- endmacro %}",
		"outer":  "\n{% include 'inner' %}",
		"inner":  "first\n{{ config.prot }}",
		"plain":  "p1\np2",
		"again":  "{% include 'again' %}",
		"heir":   "{% extends 'heir' %}",
		"cycle":  "{% import 'cycle' as me %}",
	}}
}

func (s *site) compile(name, text string) (*jinja.Template, error) {
	return s.language.Compile(&diag.Source{Name: name, Text: text}, syntax.Options{}, s.limits)
}

func (s *site) Load(name string) (*jinja.Template, error) {
	text, ok := s.files[name]
	if !ok {
		return nil, fs.ErrNotExist
	}
	return s.compile(name, text)
}

func (s *site) Variables() jinja.Variables { return s }
func (s *site) Names() []string            { return []string{"config"} }

func (s *site) Lookup(name string) (value.Value, bool, error) {
	return value.DictOf("port", 80), name == "config", nil
}

func (s *site) render(ctx context.Context, text string) (*jinja.Output, error) {
	template, err := s.compile("main", text)
	if err != nil {
		return nil, err
	}
	return template.Render(ctx, s, jinja.Settings{Limits: s.limits, SourceMap: true})
}

func TestErrorsNamePlaceAndCure(t *testing.T) {
	for _, c := range []struct {
		template string
		kind     diag.Kind
		want     []string
	}{
		{"a\n{{ confg }}", diag.Render, []string{"main:2: 'confg' is undefined", "2 | {{ confg }}", "did you mean 'config'?"}},
		{"{% for item in [1] %}{{ itm }}{% endfor %}", diag.Render, []string{"did you mean 'item'?"}},
		{"{% include 'outer' %}", diag.Render, []string{"inner:2: the dict has no key 'prot'", "from outer:2\n  from main:1", "did you mean 'port'?"}},
		{"{% from 'macros' import half %}\n\n{{ half('x') }}", diag.Render, []string{"macros:3: cannot apply / to 'str' and 'int'", "from main:3"}},
		{"{% from 'macros' import half %}\n{{ half(m=1) }}", diag.Render, []string{"main:2: the macro 'half' has no argument 'm'", "(n)"}},
		{"{% from 'macros' import prt %}{{ prt }}", diag.Render, []string{"macros does not export 'prt'", "did you mean 'port'?"}},
		{"{% set d = {\n'a': 1,\n'b': 1 + none,\n} %}", diag.Render, []string{"main:3: cannot apply +"}},
		{"{% if false %}\n{% elif nope %}\n{% endif %}", diag.Render, []string{"main:2: 'nope' is undefined"}},
		{"{{ 'a'.uper() }}", diag.Render, []string{"the str has no attribute 'uper'", "did you mean 'upper'?"}},
		{"{{ 'a' | indent(widht=2) }}", diag.Render, []string{"did you mean 'width'?"}},
		{"{{ [1] | select | length }}", diag.Render, []string{"put '| list' before it"}},
		{"\n{{ 1 | lenght }}", diag.Syntax, []string{"main:2: there is no filter named 'lenght'", "did you mean 'length'?"}},
		{"{% for x in y %}\n\n", diag.Syntax, []string{"main:1: this 'for' is never closed", "{% endfor %}"}},
		{"{% if x %}\n{% endfor %}", diag.Syntax, []string{"main:2: unexpected 'endfor'", "the 'if' of line 1"}},
		{"{% inclde 'x' %}", diag.Syntax, []string{"did you mean 'include'?"}},
		{"{% set x = [1,\n2 %}", diag.Syntax, []string{"main:2: expected ']'", "line 1"}},
		{"{% if x = 1 %}{% endif %}", diag.Syntax, []string{"compare with =="}},
		{"{% set x = {{ y }} %}", diag.Syntax, []string{"without braces"}},
		{"\necho ${#array}", diag.Syntax, []string{"main:2: this comment is never closed", "raw"}},
	} {
		_, err := newSite(py.Limits{}).render(t.Context(), c.template)
		if err == nil || diag.KindOf(err) != c.kind {
			t.Errorf("%q: got %v, want an error of kind %d", c.template, err, c.kind)
			continue
		}
		for _, want := range c.want {
			if !strings.Contains(err.Error(), want) {
				t.Errorf("%q: the error lacks %q:\n%v", c.template, want, err)
			}
		}
	}
}

func TestSourceMap(t *testing.T) {
	output, err := newSite(py.Limits{}).render(t.Context(), `{% from 'macros' import pair -%}
{# a comment
   of two lines #}
{% for i in [1, 2] -%}
  n{{ i }}: x
{% endfor -%}
{{ 'a\nb' }}
{% include 'plain' %}
{{ pair('k') }}
  {{ 'v' }}
  last: {{ 1 }} tail`)
	if err != nil {
		t.Fatal(err)
	}
	want := []string{"main:3", "main:5", "main:5", "main:7", "main:7", "plain:1:1", "plain:2:1", "macros:6", "macros:7:1", "main:10", "main:11:1"}
	if lines := strings.Split(output.String(), "\n"); len(lines) != len(want) {
		t.Fatalf("got the lines %q", lines)
	}
	for i := range want {
		if got := output.Locate(i+1, 1).String(); got != want[i] {
			t.Errorf("line %d is from %s, want %s", i+1, got, want[i])
		}
	}
	if got := output.Locate(len(want), 11).String(); got != "main:11" {
		t.Errorf("a column after an expression is %s, want it left out", got)
	}
}

func TestRunawaysAreRefused(t *testing.T) {
	const (
		doubled = "{% set ns = namespace(a=[1], b=[1]) %}{% for i in range(80) %}{% set ns.a = [ns.a, ns.a] %}{% set ns.b = [ns.b, ns.b] %}{% endfor %}"
		looped  = "{% set a = [] %}{% do a.append(a) %}{% set b = [] %}{% do b.append(b) %}"
	)
	limits := py.Limits{TemplateSize: 1 << 16, Output: 1 << 16, Steps: 200_000, Memory: 1 << 28, Nesting: 100}
	for option, templates := range map[string][]string{
		"max_template_size": {strings.Repeat("x", 1<<16+1)},
		"max_render_output": {"{% for i in range(9999) %}0123456789{% endfor %}"},
		"max_render_steps": {
			"{% for i in range(10 ** 12) %}{% endfor %}",
			"{% set l = [1] %}{% for i in l %}{% do l.append(i) %}{% endfor %}",
			"{% for i in range(999) %}{% for j in range(999) if false %}{% endfor %}{% endfor %}",
			"{% macro f(n) %}{% if n %}{{ f(n - 1) }}{{ f(n - 1) }}{% endif %}{% endmacro %}{{ f(60) }}",
			"{{ 7 ** (10 ** 7) }}", "{{ [1] | slice(10 ** 12) | last }}", "{{ lipsum(10 ** 12) }}",
			doubled + "{{ ns.a }}", doubled + "{{ ns }}", doubled + "{{ ns.a == ns.b }}", doubled + "{{ ns.a | tojson }}", doubled + "{{ ns.a | pprint }}",
			"{% set ns = namespace(s='x') %}{% for i in range(99) %}{% set ns.s = ns.s ~ ns.s %}{% endfor %}",
			"{% set l = [1] %}{% for i in range(99) %}{% do l.extend(l) %}{% endfor %}",
		},
		"max_render_memory": {
			"{{ 'x' * 10 ** 12 }}", "{{ [0] * 10 ** 30 }}", "{{ 9 ** (9 ** 11) }}", "{{ 'x'.center(10 ** 12) }}", "{{ '%2000000000d' % 1 }}",
			"{{ '{:.2000000000f}'.format(1) }}", "{{ ('x' * 99999).replace('x', 'y' * 99999) }}", "{{ ('x' * 99999).join('y' * 9999) }}",
			"{{ 'a\nb' | indent(10 ** 12) }}", "{{ '\t'.expandtabs(10 ** 12) }}", "{{ 1 | round(10 ** 12, 'ceil') }}",
		},
		"max_nesting": {
			"{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", "{% include 'again' %}", "{% extends 'heir' %}", "{% import 'cycle' as c %}",
			"{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}", "{% block b %}{{ self.b() }}{% endblock %}",
			looped + "{{ a }}", looped + "{{ a == b }}", looped + "{{ a < b }}", looped + "{{ a | tojson }}",
			"{% set ns = namespace(g=[1]) %}{% for i in range(999) %}{% set ns.g = ns.g | select %}{% endfor %}{{ ns.g | list }}",
			"{{ " + strings.Repeat("(", 9999), "{{ " + strings.Repeat("not ", 9999), "{{ " + strings.Repeat("-", 9999),
			"{{ 1" + strings.Repeat("+1", 9999) + " }}", strings.Repeat("{% if 1 %}", 999),
		},
	} {
		for _, template := range templates {
			_, err := newSite(limits).render(t.Context(), template)
			problem, _ := errors.AsType[*diag.Error](err)
			if problem == nil || problem.Kind != diag.Limit || !problem.Pos.Known() || !strings.Contains(problem.Hint, option) {
				t.Errorf("%.200s\ngot %.300v, want a refusal that names %s", template, err, option)
			}
		}
	}
}

func TestGarbageIsNotHeldAgainstARender(t *testing.T) {
	const rebuilds = "{% set ns = namespace(s='') %}{% for i in range(2000) %}{% set ns.s = ns.s ~ 'x' * 100 %}{% endfor %}{{ ns.s | length }}"
	output, err := newSite(py.Limits{Memory: 64 << 20}).render(t.Context(), rebuilds)
	if err != nil || output.String() != "200000" {
		t.Errorf("got %v, %v", output, err)
	}
	const keeps = "{% set l = [] %}{% for i in range(2000) %}{% do l.append('x' * 100000) %}{% endfor %}"
	if _, err := newSite(py.Limits{Memory: 64 << 20}).render(t.Context(), keeps); diag.KindOf(err) != diag.Limit {
		t.Errorf("keeping 200 MB gave %v", err)
	}
}

func TestCancellation(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	s := newSite(py.Limits{})
	s.language.Library.Globals["cancel"] = py.Named("cancel", "", func(*py.Call) value.Value { cancel(); return nil })
	if _, err := s.render(ctx, "{% do cancel() %}{% for i in range(10 ** 6) %}{% endfor %}"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestTemplateIsSharedBetweenRenders(t *testing.T) {
	s := newSite(py.Limits{})
	template, err := s.compile("main", "{% set l = [] %}{% macro m(a=[]) %}{% do a.append(1) %}{{ a }}{% endmacro %}{% do l.append(m()) %}{{ l }}")
	if err != nil {
		t.Fatal(err)
	}
	var renders sync.WaitGroup
	for range 8 {
		renders.Go(func() {
			if output, err := template.Render(t.Context(), s, jinja.Settings{}); err != nil || output.String() != "['[1]']" {
				t.Errorf("got %v, %v", output, err)
			}
		})
	}
	renders.Wait()
}

func TestEngineFaultCostsOnlyTheRender(t *testing.T) {
	s := newSite(py.Limits{})
	s.language.Library.Globals["faulty"] = py.Named("faulty", "*", func(c *py.Call) value.Value { return c.Rest[0] })
	_, err := s.render(t.Context(), "{{ faulty() }}")
	if _, ok := errors.AsType[runtime.Error](err); !ok || !strings.Contains(err.Error(), "main:1: internal error") {
		t.Errorf("got %v", err)
	}
}

// Salt replaces these filters, so its recorded results cannot cover them.
func TestFiltersThatSaltReplaces(t *testing.T) {
	output, err := newSite(py.Limits{}).render(t.Context(),
		`{{ ['b', 'A', 'a'] | unique | list }} {{ ['a', 'B'] | max }} {{ [{'n': 2}, {'n': 1}] | min(attribute='n') }} {{ {'b': '<', 'a': 1} | tojson }}`)
	if want := `['b', 'A'] B {'n': 1} {"a": 1, "b": "\u003c"}`; err != nil || output.String() != want {
		t.Errorf("got %v, %v; want %s", output, err, want)
	}
}

// Python's templates get at the interpreter through these attributes, and Go's through a value's methods and fields.
func TestTemplatesCannotReachTheRuntime(t *testing.T) {
	s := newSite(py.Limits{})
	for _, subject := range []string{"''", "[]", "{}", "1", "range", "cycler(1)", "namespace()", "m", "''.join", "loop"} {
		render := func(expression string) (*jinja.Output, error) {
			return s.render(t.Context(), "{% macro m() %}{% endmacro %}{% for _ in [1] %}{% set x = "+subject+" %}{{ "+expression+" }}{% endfor %}")
		}
		if _, err := render("x is defined or absent.name"); err != nil {
			t.Fatalf("%s: %v", subject, err)
		}
		for _, name := range strings.Fields("__class__ __init__ __globals__ __builtins__ __self__ __reduce__ gi_frame Items Clone String") {
			for _, way := range []string{"x.NAME", "x['NAME']", "x | attr('NAME')", "[x] | map(attribute='NAME') | first", "'{0.NAME}'.format(x)"} {
				if out, err := render(strings.ReplaceAll(way, "NAME", name)); err == nil {
					t.Errorf("%s of %s, by %s, gives %v", name, subject, way, out)
				}
			}
		}
	}
}
