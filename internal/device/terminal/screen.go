package terminal

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const escapeKey = 0x1b

// A screen turns a device's output into the text that a person would see: pagers and line editors rub out what they wrote.
type screen struct {
	text []byte
	// lineStart and cursor are places in text; the cursor is never before the last line.
	lineStart, cursor int
	// escape is the unfinished escape sequence.
	escape []byte
}

func (s *screen) write(output []byte) {
	for _, c := range output {
		switch {
		case len(s.escape) > 0 && c != '\n' || c == escapeKey:
			s.continueEscape(c)
		case c == '\n':
			s.text, s.escape = append(s.text, c), nil
			s.lineStart, s.cursor = len(s.text), len(s.text)
		case c == '\r':
			s.cursor = s.lineStart
		case c == '\b':
			s.cursor = max(s.cursor-1, s.lineStart)
		case c == 0x03: // IOS may show a banner's mark as it is
			s.write([]byte("^C"))
		case c < ' ' && c != '\t' || c == 0x7f:
		case s.cursor < len(s.text):
			s.text[s.cursor] = c
			s.cursor++
		default:
			s.text = append(s.text, c)
			s.cursor++
		}
	}
}

func (s *screen) continueEscape(c byte) {
	const longest = 512
	s.escape = append(s.escape, c)
	ended := len(s.escape) > longest
	switch n := len(s.escape); {
	case n == 1:
	case s.escape[1] == '[':
		ended = ended || n > 2 && c >= '@'
	case s.escape[1] == ']': // a window's title
		ended = ended || c == '\a' || c == '\\' && s.escape[n-2] == escapeKey
	default:
		ended = ended || c >= '0'
	}
	if !ended {
		return
	}
	if sequence := string(s.escape[1:]); sequence == "[K" || sequence == "[0K" {
		s.text = s.text[:s.cursor]
	}
	s.escape = s.escape[:0]
}

// lastLine returns the unfinished line if it is short enough for a prompt or a question.
func (s *screen) lastLine() string {
	const longest = 512
	if last := bytes.TrimSpace(s.text[s.lineStart:]); len(last) <= longest {
		return string(last)
	}
	return ""
}

func (s *screen) dropLastLine() { s.text, s.cursor = s.text[:s.lineStart], s.lineStart }

// tidy makes output valid text, without the blanks that rubbing out leaves.
func tidy(output []byte) string {
	var text strings.Builder
	text.Grow(len(output))
	for line := range bytes.Lines(bytes.ToValidUTF8(output, []byte(string(utf8.RuneError)))) {
		text.Write(bytes.TrimRight(line, " \n"))
		text.WriteByte('\n')
	}
	return strings.Trim(text.String(), "\n")
}
