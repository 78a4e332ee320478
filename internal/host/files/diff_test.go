package files

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/pmezard/go-difflib/difflib"
)

func numbered(count int, change func(i int, line string) string) string {
	var text strings.Builder
	for i := range count {
		text.WriteString(change(i, fmt.Sprintln("line", i)))
	}
	return text.String()
}

func unchanged(_ int, line string) string { return line }

func TestDiffsAreThoseOfPython(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	edit := func(_ int, line string) string {
		return []string{"", "new\n", line + "\n", line, line, line, line, line}[random.IntN(8)]
	}
	pairs := [][2]string{{"", "a"}}
	for i := range 50 {
		pairs = append(pairs, [2]string{numbered(i, edit), numbered(i, edit) + "end"})
	}
	pairs = append(pairs, [2]string{numbered(9000, unchanged), strings.Replace(numbered(9000, unchanged), "line 4321\n", numbered(1500, func(int, string) string { return "more\n" }), 1)})
	for _, at := range []int{0, 499, 500, 2999} { // at the ends, and where a piece would end
		pairs = append(pairs, [2]string{numbered(3000, unchanged), strings.Replace(numbered(3000, unchanged), fmt.Sprintln("line", at), "new\n", 1)})
	}
	for _, pair := range pairs {
		want, _ := difflib.GetUnifiedDiffString(difflib.UnifiedDiff{A: slices.Collect(strings.Lines(pair[0])), B: slices.Collect(strings.Lines(pair[1])), Context: 3})
		if got := DiffText(pair[0], pair[1]); got != "--- \n+++ \n"+want {
			t.Errorf("got\n%.400s\nwant\n%.400s", got, want)
		}
	}
}

func everyThird(i int, line string) string { return strings.Repeat("x", i%3/2) + line }

func TestALongTextIsComparedInPiecesAndStaysInStep(t *testing.T) {
	const lines = 9000
	whole := numbered(lines, unchanged)
	same := strings.Repeat("same\n", lines)
	for name, c := range map[string]struct {
		before, after  string
		removed, added int
	}{
		"many edits":   {whole, numbered(lines, everyThird), lines / 3, lines / 3},
		"a long gap":   {whole, numbered(lines, func(i int, line string) string { return map[bool]string{true: line}[i < 100 || i >= 4100] }), 4000, 0},
		"a moved line": {whole, strings.Replace(whole, "line 500\n", "", 1) + "line 500\n", 1, 1},
		"all alike":    {same, same + "end\n", 0, 1},
	} {
		hunks := strings.TrimPrefix(DiffText(c.before, c.after), "--- \n+++ \n")
		if removed, added := strings.Count(hunks, "\n-"), strings.Count(hunks, "\n+"); removed != c.removed || added != c.added {
			t.Errorf("%s: %d lines removed and %d added", name, removed, added)
		}
		if pieces := cuts(slices.Collect(strings.Lines(c.before)), slices.Collect(strings.Lines(c.after)), cut{}); len(pieces) < 5 {
			t.Errorf("%s: cut at %v", name, pieces)
		}
	}
}

func BenchmarkDiffOfManyEdits(b *testing.B) {
	before, after := numbered(30_000, unchanged), numbered(30_000, everyThird)
	for b.Loop() {
		DiffText(before, after)
	}
}
