package files

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pmezard/go-difflib/difflib"
)

// maxDiffSize is the largest file that is shown line by line.
const maxDiffSize = 8 << 20

// Diff describes the change from one content to another, as Salt's results
// do: a unified diff between texts, and otherwise a fixed phrase.
func Diff(before, after Content) (string, error) {
	if max(before.size, after.size) > maxDiffSize {
		return "Replace large file", nil
	}
	old, err := before.Bytes()
	if err != nil {
		return "", err
	}
	fresh, err := after.Bytes()
	if err != nil {
		return "", err
	}
	switch wasText, isText := IsText(old), IsText(fresh); {
	case wasText && isText:
		return DiffText(string(old), string(fresh)), nil
	case wasText:
		return "Replace text file with binary file", nil
	case isText:
		return "Replace binary file with text file", nil
	}
	return "Replace binary file", nil
}

// DiffText returns a unified diff without file names, or "" for equal texts.
func DiffText(before, after string) string {
	if before == after {
		return ""
	}
	a, b := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	var diff strings.Builder
	diff.WriteString("--- \n+++ \n")
	from, end := differing(a, b)
	for _, to := range cuts(a[:end.a], b[:end.b], from) {
		for _, edits := range difflib.NewMatcher(a[from.a:to.a], b[from.b:to.b]).GetGroupedOpCodes(contextLines) {
			writeHunk(&diff, a, b, from, edits)
		}
		from = to
	}
	return strings.ToValidUTF8(diff.String(), "\uFFFD")
}

// A cut is a line's index in each of two texts.
type cut struct{ a, b int }

// Lengths in lines: a text of more than longestWhole is compared in pieces.
const longestWhole, piece = 2000, 500

const contextLines = 3

// differing returns the stretch to compare, which leaves out the lines that long texts both begin and end with.
func differing(a, b []string) (from, end cut) {
	head, tail := 0, 0
	if shorter := min(len(a), len(b)); len(a) > longestWhole {
		for head < shorter && a[head] == b[head] {
			head++
		}
		for head+tail < shorter && a[len(a)-1-tail] == b[len(b)-1-tail] {
			tail++
		}
	}
	head, tail = max(head-contextLines, 0), max(tail-contextLines, 0)
	return cut{head, head}, cut{len(a) - tail, len(b) - tail}
}

// cuts returns the ends of the pieces in which to compare two texts. Python's method,
// whose diffs users know, takes quadratic time, and so is given no long text whole.
func cuts(a, b []string, from cut) (ends []cut) {
	if len(a)-from.a > longestWhole {
		places := make(map[string][]int, len(b))
		for j, line := range b {
			places[line] = append(places[line], j)
		}
		for at := from; len(a)-at.a > longestWhole; ends = append(ends, at) {
			at = at.next(a, places)
		}
	}
	return append(ends, cut{len(a), len(b)})
}

// next finds where the texts are in step again, a piece further on. places has where each line is in b.
func (c cut) next(a []string, places map[string][]int) cut {
	only := func(i int) (int, bool) {
		if in := places[a[i]]; len(in) == 1 && in[0] >= c.b {
			return in[0], true
		}
		return 0, false
	}
	end, inStep := cut{c.a + piece, c.b}, false
	for i := end.a; i < c.a+2*piece; i++ { // the earliest in b, since any other may have been moved
		if j, ok := only(i); ok && (!inStep || j < end.b) {
			end, inStep = cut{i, j}, true
		}
	}
	if inStep {
		return end
	}
	alike := places[a[end.a]]
	if k, _ := slices.BinarySearch(alike, c.b+piece); k < len(alike) { // the text repeats itself
		return cut{end.a, alike[k]}
	}
	for i := c.a; i < end.a; i++ { // b lacks what follows, so it stops after what it has of this piece
		if j, ok := only(i); ok {
			end.b = max(end.b, j+1)
		}
	}
	return end
}

// writeHunk takes edits whose lines are counted from a cut.
func writeHunk(diff *strings.Builder, a, b []string, from cut, edits []difflib.OpCode) {
	first, last := edits[0], edits[len(edits)-1]
	fmt.Fprintf(diff, "@@ -%s +%s @@\n", lineRange(from.a+first.I1, last.I2-first.I1), lineRange(from.b+first.J1, last.J2-first.J1))
	write := func(sign string, lines []string) {
		for _, line := range lines {
			diff.WriteString(sign + line)
		}
	}
	for _, e := range edits {
		if e.Tag == 'e' {
			write(" ", a[from.a:][e.I1:e.I2])
		} else {
			write("-", a[from.a:][e.I1:e.I2])
			write("+", b[from.b:][e.J1:e.J2])
		}
	}
}

func lineRange(start, count int) string {
	switch count {
	case 0:
		return fmt.Sprint(start, ",0")
	case 1:
		return fmt.Sprint(start + 1)
	}
	return fmt.Sprint(start+1, ",", count)
}

// IsText reports whether data is UTF-8 without a NUL.
func IsText(data []byte) bool {
	return bytes.IndexByte(data, 0) < 0 && utf8.Valid(data)
}
