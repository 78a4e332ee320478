package args

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestValue(t *testing.T) {
	for word, want := range map[string]string{
		"0755": "755", "off": "False", "None": "None", "2.50": "2.5", "'7'": "'7'", "[x, 1]": "['x', 1]", "{k: v}": "{'k': 'v'}",
		"k: v": "'k: v'", "- x": "'- x'", "x # y": "'x # y'", "7 # y": "7", "*.log": "'*.log'", "2031_04": "'2031_04'",
		"[open": "'[open'", " ": "' '", "|": "'|'", "!": "'!'", "1\n": `'1\n'`, "!!binary eA==": "'!!binary eA=='",
	} {
		if got := value.Repr(Value(word)); got != want {
			t.Errorf("Value(%q) = %s, want %s", word, got, want)
		}
	}
}

func TestParse(t *testing.T) {
	got := Parse([]string{"n=1", "x==y", "v=1.10", "a.b-c=[1]", "2=x", "ls -l=1", "s=a\nb", "n=2"}, []string{"v"})
	text := value.Repr(value.Tuple{value.Tuple(got.Positional), got.Keywords})
	if want := `(('x==y', '2=x', 'ls -l=1', 's=a\nb'), {'n': 2, 'v': '1.10', 'a.b-c': [1]})`; text != want {
		t.Errorf("got %s", text)
	}
}

// FuzzParse checks that every word gives exactly one argument, and that a word is a collection only if it looks like one.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a=1", "{a: [1]}", "a: b", "é-x='y'", "&a [*a]", "5 # c"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, word string) {
		if got := Parse([]string{word}, nil); len(got.Positional)+got.Keywords.Len() != 1 {
			t.Fatalf("%q gave %v", word, got)
		}
		if !value.Hashable(Value(word)) && !strings.ContainsAny(word[:1], "[{") && !strings.Contains(word, "#") {
			t.Fatalf("%q became %s", word, value.Repr(Value(word)))
		}
	})
}
