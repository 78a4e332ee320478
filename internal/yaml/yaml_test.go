package yaml

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func TestLoadTypesAsSaltDoes(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "None",
		"[0755, 000, -0755, 019, 0x_, 0b11]": "[755, 0, -493, '019', '0x_', 3]",
		"[2:03, 2:03.5, 2:60, 0:10, 2_5]":    "[123, 123.5, '2:60', '0:10', 25]",
		"[2e5, 2.e+5, -.inf, .25, 1.2.3]":    "['2e5', 200000.0, -inf, 0.25, '1.2.3']",
		"[On, oFF, n, ~, None, 2031-04-05]":  "[True, 'oFF', 'n', None, 'None', '2031-04-05']",
		"a: |\n  unended":                    "{'a': 'unended'}",
		"a: >\n  unended":                    "{'a': 'unended'}",
		"a: 'x'#y\nb: [cat, -]#z\nc: d#e":    "{'a': 'x', 'b': ['cat', '-'], 'c': 'd#e'}",
		"18446744073709551616":               "18446744073709551616",
		"[!!str 1, !!float 2, !!binary aGk=, !!set {a}, !!pairs [k: v]]": "['1', 2.0, b'hi', {'a'}, [('k', 'v')]]",
		"\ufeffa: |\r\n  x\r\nb: 1":                                      "{'a': 'x\\n', 'b': 1}",
		"- &a {x: 1, y: 2}\n- {w: 0, <<: [*a, {z: 3}], x: 9}":            "[{'x': 1, 'y': 2}, {'z': 3, 'y': 2, 'w': 0, 'x': 9}]",
	} {
		if got, err := Load(text, nil, Limits{}); err != nil || value.Repr(got) != want {
			t.Errorf("Load(%q) = %s, %v; want %s", text, value.Repr(got), err, want)
		}
	}
}

func TestLoadStandard(t *testing.T) {
	got, err := LoadStandard("{a: 1, a: 0755, d: 2031-04-05, t: 2031-04-05T10:00:00-01:30}", nil, Limits{})
	want := "{'a': 493, 'd': datetime.date(2031, 4, 5), 't': datetime.datetime(2031, 4, 5, 11, 30)}"
	if err != nil || value.Repr(got) != want {
		t.Errorf("got %s, %v", value.Repr(got), err)
	}
}

func TestErrorsGiveTheLineAndACure(t *testing.T) {
	for _, c := range []struct {
		text string
		line int32
		want string
	}{
		{"a:\n\tb: 1", 2, "indent with spaces"},
		{"a: 1\nb: *.log", 2, "starts with '*'"},
		{"a: 1\nb: *", 2, "starts with '*'"},
		{"a: @daily", 1, "starts with '@'"},
		{"a: !secret x", 1, "starts with '!'"},
		{"a: echo x: y", 1, "contains ': '"},
		{"a: 'open\nb: 1\nc: 2", 1, "close the quote"},
		{"a: [1, 2\nb: 1", 1, "close this bracket"},
		{`a: "C:\dir"`, 1, "backslash"},
		{"a: 1\nb\nc: 2", 2, "space after the colon"},
		{"a:\n    b: 1\n  c: 2", 3, "line up"},
		{"a: {{ x }}", 1, "Jinja"},
		{"{% if x %}\na: 1", 1, "Jinja"},
		{"a: 1\nb: 2\na: 3", 3, "t.sls:1:1"},
		{"a: 1\n---\nb: 2", 2, "one document"},
		{"a: 1\nb: \x1b", 2, "control character"},
		{"a: &x [*x]", 1, "contain itself"},
		{"a: {<<: 3}", 1, "merges mappings"},
		{"a: !!int x", 1, "not a valid !!int"},
	} {
		_, err := Load(c.text, &diag.Source{Name: "t.sls", Text: c.text}, Limits{})
		if e, ok := errors.AsType[*diag.Error](err); !ok || e.Pos.Line != c.line || !strings.Contains(e.Error(), c.want) {
			t.Errorf("Load(%q): want line %d and %q, got: %v", c.text, c.line, c.want, err)
		}
	}
}

func TestErrorQuotesARenderedLine(t *testing.T) {
	_, err := Load("a: x: y", &diag.Source{Name: "t.sls", Text: "a: {{ v }}"}, Limits{})
	if err == nil || !strings.Contains(err.Error(), "a: x: y") || !strings.Contains(err.Error(), "a: {{ v }}") {
		t.Errorf("got %v", err)
	}
}

func TestLimitsNameTheirOption(t *testing.T) {
	bomb, tower := "l0: &l0 [x, x]\n", "l0: &l0 []\n"
	for i := 1; i < 600; i++ {
		bomb += fmt.Sprintf("l%d: &l%[1]d [*l%d, *l%[2]d]\n", i, i-1)
		tower += fmt.Sprintf("l%d: &l%[1]d [*l%d]\n", i, i-1)
	}
	for text, option := range map[string]string{
		bomb: "max_yaml_nodes", tower: "max_nesting",
		strings.Repeat("[", 100_000): "max_nesting", strings.Repeat("- ", 100_000) + "x": "max_nesting",
	} {
		if _, err := Load(text, nil, Limits{}); diag.KindOf(err) != diag.Limit || !strings.Contains(err.Error(), option) {
			t.Errorf("%.20q: want %s, got %v", text, option, err)
		}
	}
}

// The wanted texts are PyYAML's.
func TestDump(t *testing.T) {
	shared := value.NewList(1)
	ordered := value.DictOf("z", 1, "a", 2)
	ordered.Ordered = true
	for _, c := range []struct {
		v     value.Value
		style Style
		want  string
	}{
		{value.DictOf("z", ordered, "a", value.Tuple{}), Style{}, "a: []\nz: {z: 1, a: 2}\n"},
		{ordered, Style{Sort: SortAll, Flow: FlowNever, ExplicitStart: true}, "---\na: 2\nz: 1\n"},
		{value.DictOf("b", 1, 2, 1), Style{}, "{b: 1, 2: 1}\n"},
		{value.NewList("off", "0755", "x:y", "", "ü", 1e22, nil), Style{}, "['off', '0755', 'x:y', '', \"\\xFC\", 1.0e+22, null]\n"},
		{value.NewList(shared, value.DictOf("k", shared)), Style{Flow: FlowNever, Indent: 4}, "- &id001\n    - 1\n-   k: *id001\n"},
		{value.DictOf("k", "one two three\nfour"), Style{Flow: FlowNever, Width: 8}, "k: 'one two\n  three\n\n  four'\n"},
		{value.DictOf("k", value.Bytes("\xff")), Style{}, "k: !!binary |\n  /w==\n"},
	} {
		if got, err := Dump(c.v, c.style); err != nil || got != c.want {
			t.Errorf("Dump(%s) = %q, %v; want %q", value.Repr(c.v), got, err, c.want)
		}
	}
	shared.Append(shared)
	if _, err := Dump(shared, Style{}); err == nil {
		t.Error("a list inside itself was written")
	}
}

func TestQuotingFilters(t *testing.T) {
	if got := DoubleQuote("ü\"\n") + SingleQuote("o'clock"); got != `"\xFC\"\n"'o''clock'` {
		t.Errorf("got %s", got)
	}
	if _, err := Encode(value.NewList()); err == nil {
		t.Error("Encode took a list")
	}
}

func anyValue(depth int) *rapid.Generator[value.Value] {
	pieces := []string{"word", " ", "\n", ": ", " #", "- ", "'", `"`, "no", "07", ".", "é", "\t", "{", ",", "<<", "\u2028"}
	scalar := rapid.OneOf(
		rapid.Map(rapid.SliceOf(rapid.SampledFrom(pieces)), func(p []string) value.Value { return strings.Join(p, "") }),
		rapid.String().AsAny(), rapid.Int().AsAny(), rapid.Bool().AsAny(), rapid.Float64().AsAny(),
		rapid.SampledFrom([]value.Value{nil, math.Inf(-1), value.Bytes("\x00\xff"), new(big.Int).Lsh(big.NewInt(1), 70)}),
	)
	if depth == 0 {
		return scalar
	}
	return rapid.OneOf(scalar, rapid.Custom(func(t *rapid.T) value.Value {
		items := rapid.SliceOfN(anyValue(depth-1), 0, 4).Draw(t, "items")
		if rapid.Bool().Draw(t, "list") {
			return value.NewList(items...)
		}
		d := &value.Dict{}
		for _, item := range items {
			d.Set(scalar.Draw(t, "key"), item)
		}
		return d
	}))
}

func TestDumpReadsBackEqual(t *testing.T) {
	values := anyValue(3)
	for seed := range 3000 {
		v := values.Example(seed)
		style := Style{Flow: Flow(seed % 3), Indent: 2 + seed%4, Width: 10 * (seed % 7), AllowUnicode: seed%5 > 0}
		text, err := Dump(v, style)
		if err != nil {
			t.Fatal(err)
		}
		if back, err := Load(text, nil, Limits{}); err != nil || !value.Equal(v, back) {
			t.Fatalf("%s was written as %q, which reads as %s, %v", value.Repr(v), text, value.Repr(back), err)
		}
	}
}

// FuzzTyping checks that no text is mistaken for another type once written, and that whatever loads can be written again.
func FuzzTyping(f *testing.F) {
	for _, seed := range []string{"0644", "1:20.5", "-0x1_f", "2031-04-05 1:02:03Z", "a: &x [1]\nb: *x", "!!float 1"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		values := []value.Value{text}
		if v, err := Load(text, nil, Limits{Nodes: 1000}); err == nil && !strings.Contains(value.Repr(v), "nan") && !strings.Contains(text, "!!") {
			values = append(values, v)
		} else if _, placed := errors.AsType[*diag.Error](err); err != nil && !placed {
			t.Fatalf("a bare error: %v", err)
		}
		if !utf8.ValidString(text) {
			return
		}
		written, err := Dump(value.NewList(values...), Style{Flow: FlowNever})
		if back, loadErr := Load(written, nil, Limits{}); err != nil || !value.Equal(back, value.NewList(values...)) {
			t.Fatalf("%q became %q, %v, %v", text, written, err, loadErr)
		}
	})
}
