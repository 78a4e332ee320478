package yaml

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

const typicalState = `---
# The web tier
/etc/web/%d.conf:
  file.managed:   # rendered
    - source: salt://web/site.conf
    - mode: 0644
    - context:
        names: [a, "b\n", 'it''s', {größe: 1.5, "k": null}]
        wrapped: {one: 1,
          two: [yes]}
        empty:
    - contents: |
        first

          second
    - require:
      - pkg: web
      -
        - nested
`

func newDocument(text string, limits Limits) *document {
	return &document{dialect: dialect{ordered: true}, text: text, where: &diag.Source{Name: "t.sls", Text: text}, limits: limits}
}

// withPlaces shows a value with the place of every key and item.
func withPlaces(v value.Value) string {
	var parts []string
	switch v := v.(type) {
	case *value.Dict:
		for e := range v.Entries() {
			parts = append(parts, fmt.Sprint(value.Repr(e.Key), "@", e.Pos, ": ", withPlaces(e.Value)))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case *value.List:
		for i, item := range v.Items {
			parts = append(parts, fmt.Sprint(withPlaces(item), "@", v.Pos(i)))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	}
	return value.Repr(v)
}

// agrees fails if the quick reader accepts text and the library reads it otherwise. It reports whether it was accepted.
func agrees(t *testing.T, text string, limits Limits) bool {
	t.Helper()
	doc := newDocument(text, limits)
	got, ok := doc.loadQuickly()
	if !ok {
		return false
	}
	if want, err := doc.loadTree(); err != nil || withPlaces(got) != withPlaces(want) {
		t.Fatalf("%q\nquick:   %s\nlibrary: %s %v", text, withPlaces(got), withPlaces(want), err)
	}
	return true
}

func TestQuickReadsATypicalState(t *testing.T) {
	if !agrees(t, typicalState, Limits{Nesting: 10, Nodes: 100}) {
		t.Error("it gave up")
	}
}

func TestQuickAgreesWithLibraryOnRandomTokens(t *testing.T) {
	tokens := []string{
		"a", "b", "é", "1", "a: ", "b:", ": ", ":", "- ", "- ", "-", "\n", "\n", "\n ", "\n  ", "\n    ", " ", "#", " # c",
		"[", "]", "{", "}", ", ", ",", "'", "'q'", `"`, `"d"`, `\`, "|\n  ", "|-\n ", "?", "---", "...", "<<", "*", "%",
	}
	random, accepted := rand.New(rand.NewPCG(1, 2)), 0
	for range 100_000 {
		var text strings.Builder
		for range 1 + random.IntN(10) {
			text.WriteString(tokens[random.IntN(len(tokens))])
		}
		if agrees(t, text.String(), Limits{Nesting: 3, Nodes: 8}) {
			accepted++
		}
	}
	if accepted < 10_000 {
		t.Errorf("only %d texts were compared", accepted)
	}
}

func TestWrappedFlowMayStandLeftOfItsKey(t *testing.T) {
	const wrapped = "- deep:\n      key: {a: [x, it's,\n  y], b: '}',\n  c: 1}\n      next: |\n        {text\n"
	if !agrees(t, wrapped, Limits{Nesting: 10, Nodes: 100}) {
		t.Error("the quick reader gave up")
	}
	values := anyValue(3)
	for seed := range 1000 {
		v := value.DictOf("k", values.Example(seed), "z", 1)
		flow, _ := Dump(v, Style{Flow: FlowAlways, Width: 10})
		text := "---\na: &x say {\n  'so\nb: >\n  [\nc:\n  - 'key':\n         - !!map " + flow + "d: *x\n"
		got, err := Load(text, nil, Limits{})
		if inner, _ := value.Traverse(got, "c:0:key:0", ":"); err != nil || !value.Equal(inner, v) {
			t.Fatalf("%s\nreads as %s, %v", text, value.Repr(got), err)
		}
	}
}

func FuzzQuickAgreesWithLibrary(f *testing.F) {
	f.Add(typicalState)
	f.Add("- a: |-\n    x\n  b: [1, {c: d}]\n- - 'e'\n")
	f.Fuzz(func(t *testing.T, text string) { agrees(t, text, Limits{Nesting: 8, Nodes: 60}) })
}

func BenchmarkLoad(b *testing.B) {
	var text strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&text, strings.TrimPrefix(typicalState, "---\n"), i)
	}
	doc := newDocument(text.String(), Limits{defaultNesting, defaultNodes})
	b.Run("quick", func(b *testing.B) {
		b.SetBytes(int64(text.Len()))
		for b.Loop() {
			if _, ok := doc.loadQuickly(); !ok {
				b.Fatal("it gave up")
			}
		}
	})
	b.Run("library", func(b *testing.B) {
		b.SetBytes(int64(text.Len()))
		for b.Loop() {
			if _, err := doc.loadTree(); err != nil {
				b.Fatal(err)
			}
		}
	})
}
