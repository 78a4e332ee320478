package library

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/pytext"
)

// wrapper fills lines as Python's textwrap does.
type wrapper struct {
	*py.Thread
	width                int
	breakLong, onHyphens bool
}

func wordWrap(c *py.Call) py.Value {
	w := wrapper{Thread: c.Thread, width: c.IntOr(0, 79), breakLong: c.Flag(1, true), onHyphens: c.Flag(3, true)}
	if w.width <= 0 {
		c.Refuse(0, "a number above zero")
	}
	c.AllocEach(len(c.SelfText()), 2*py.ItemSize)
	var lines []string
	for _, paragraph := range c.SplitLines(c.SelfText(), false) {
		filled := w.fill(w.chunks([]rune(paragraph)))
		if len(filled) == 0 {
			filled = []string{""}
		}
		lines = append(lines, filled...)
	}
	return c.Join(lines, c.TextOr(2, cmp.Or(c.Newline, "\n")))
}

func isGap(r rune) bool { return r == ' ' || r == '\t' }

// chunks cuts text at every place where a line may end.
func (w wrapper) chunks(text []rune) [][]rune {
	var chunks [][]rune
	start := 0
	for i := 1; i <= len(text); i++ {
		if i == len(text) || isGap(text[i]) != isGap(text[i-1]) || w.onHyphens && breaksAtHyphen(text, i) {
			chunks, start = append(chunks, text[start:i]), i
		}
	}
	return chunks
}

// breaksAtHyphen reports whether a line may end before text[i]: after the
// hyphen of a compound word, or on either side of a dash written as "--".
func breaksAtHyphen(text []rune, i int) bool {
	const longestDash = 80
	at := func(offset int) rune {
		if i+offset < 0 || i+offset >= len(text) {
			return ' '
		}
		return text[i+offset]
	}
	letter := func(offset int) bool { return py.IsWordChar(at(offset)) && !unicode.IsDigit(at(offset)) }
	if at(-1) == '-' && letter(-2) && (letter(-3) || at(-3) == '-' && letter(-4)) && letter(0) && (letter(1) || at(1) == '-' && letter(2)) {
		return true
	}
	before, after := 0, 0
	for at(-before-1) == '-' && before < longestDash {
		before++
	}
	for at(after) == '-' && after < longestDash {
		after++
	}
	lead := at(-before - 1)
	return before+after >= 2 && before*after == 0 && py.IsWordChar(at(after)) && (py.IsWordChar(lead) || strings.ContainsRune(`!"'&.,?`, lead))
}

func isBlank(chunk []rune) bool {
	return !slices.ContainsFunc(chunk, func(r rune) bool { return !pytext.IsSpace(r) })
}

func (w wrapper) fill(chunks [][]rune) []string {
	var lines []string
	for len(chunks) > 0 {
		if len(lines) > 0 && isBlank(chunks[0]) {
			chunks = chunks[1:]
		}
		var line [][]rune
		room := w.width
		for ; len(chunks) > 0 && len(chunks[0]) <= room; chunks = chunks[1:] {
			line, room = append(line, chunks[0]), room-len(chunks[0])
		}
		if len(chunks) > 0 && len(chunks[0]) > w.width {
			if w.breakLong {
				cut := w.cutLongWord(chunks[0], room)
				line, chunks[0] = append(line, chunks[0][:cut]), chunks[0][cut:]
			} else if len(line) == 0 {
				line, chunks = chunks[:1], chunks[1:]
			}
		}
		if len(line) > 0 && isBlank(line[len(line)-1]) {
			line = line[:len(line)-1]
		}
		if w.Step(1); len(line) > 0 {
			lines = append(lines, string(slices.Concat(line...)))
		}
	}
	return lines
}

// cutLongWord returns how much of word goes on a line with that much room: up to a hyphen, if it can.
func (w wrapper) cutLongWord(word []rune, room int) int {
	for end := room; w.onHyphens && end > 1; end-- {
		if word[end-1] == '-' && slices.ContainsFunc(word[:end], func(r rune) bool { return r != '-' }) {
			return end
		}
	}
	return room
}
