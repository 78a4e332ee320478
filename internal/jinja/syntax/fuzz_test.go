package syntax_test

import (
	"errors"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jinja/syntax"
)

// FuzzParse checks that any text gives a tree or an error with a line, under each kind of option.
func FuzzParse(f *testing.F) {
	for i, seed := range []string{
		"a {{- b.c[1:2] | f(x=1, *y) is not odd if 0x1F else {'k': (1e3,)} }} {# c -#}",
		"{% for a, b in c if d recursive %}\n  {% set x | trim %}{{ 'é\\u00e9\\18' }}{% endset %}{% else %}{% break %}{% endfor %}",
		"# if a:\n<%= b %> ## c\n# endif\n<% raw -%> x <%+ endraw %>",
		"{% macro m(a, b=1) %}{% call(c) m() %}{% endcall %}{% endmacro %}{% from 'x' import a as b, c with context %}",
		"{% extends a %}{% block b scoped required %}{% endblock b %}{% load as x %}{% with a=1 %}{% endwith %}{% endload %}",
	} {
		f.Add(seed, uint8(i))
	}
	options := []syntax.Options{
		{},
		{TrimBlocks: true, LstripBlocks: true, Newline: "\r\n", KeepTrailingNewline: true},
		{LineStatementPrefix: "#", LineCommentPrefix: "##", BlockStart: "<%", BlockEnd: "%>", VariableStart: "<%=", VariableEnd: "%>"},
	}
	tags := map[string]syntax.Tag{"load": {Form: syntax.CaptureForm, End: "endload"}}
	f.Fuzz(func(t *testing.T, text string, choice uint8) {
		_, err := syntax.Parse(&diag.Source{Name: "fuzz", Text: text}, options[int(choice)%len(options)], tags, 50)
		if problem, ok := errors.AsType[*diag.Error](err); err != nil && (!ok || problem.Pos.Line < 1 || problem.Hint == "") {
			t.Errorf("the error has no line or no hint: %v", err)
		}
	})
}
