// Package pytext cuts and lays out text as Python does, for templates and outputters alike.
package pytext

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Lines yields the lines that str.splitlines finds, with or without their ends.
func Lines(text string, keepEnds bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		for rest := text; rest != ""; {
			end, next := firstLine(rest)
			if keepEnds {
				end = next
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[next:]
		}
	}
}

// firstLine returns where the first line's text ends, and where the second line begins.
func firstLine(text string) (end, next int) {
	end = strings.IndexFunc(text, endsLine)
	switch {
	case end < 0:
		return len(text), len(text)
	case strings.HasPrefix(text[end:], "\r\n"):
		return end, end + len("\r\n")
	}
	_, size := utf8.DecodeRuneInString(text[end:])
	return end, end + size
}

func endsLine(r rune) bool {
	return '\n' <= r && r <= '\r' || 0x1c <= r && r <= 0x1e || r == 0x85 || r == 0x2028 || r == 0x2029
}

// IsSpace is Python's notion of whitespace, which includes the four separator controls.
func IsSpace(r rune) bool { return unicode.IsSpace(r) || 0x1c <= r && r <= 0x1f }
