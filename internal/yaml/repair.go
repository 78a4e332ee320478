package yaml

import "strings"

// repairer rewrites, without a change of meaning, what libyaml reads and our
// library refuses. It scans just enough to find three things:
//   - a line that continues a [flow] collection from left of its key, as
//     `key: {{ data | yaml }}` gives once its output wraps;
//   - a comment that touches the quote or bracket before it;
//   - a lone dash in brackets, as in [cat, -].
type repairer struct {
	parent   int  // the column of the latest key or dash
	inText   bool // deeper lines continue a plain or block scalar
	quote    byte // of the scalar that is open
	brackets int
	inWord   bool // inside a plain scalar in brackets, where a quote is ordinary
}

// repair returns the new text, and the spaces that each moved line gained, by line number.
func repair(text string) (string, map[int]int) {
	const mostGrowth = 64
	r, padding := repairer{parent: -1}, map[int]int{}
	var repaired strings.Builder
	number := 0
	for line := range strings.Lines(text) {
		number++
		indent := len(line) - len(strings.TrimLeft(line, " "))
		if r.brackets > 0 && indent <= r.parent && repaired.Len()/mostGrowth < len(text) {
			padding[number] = r.parent + 1 - indent
			repaired.WriteString(strings.Repeat(" ", padding[number]))
		}
		done := 0
		if content := strings.TrimRight(line, " \t\r\n"); content != "" && (!r.inText || indent <= max(r.parent, 0)) {
			r.inText = false
			r.scan(content+" ", func(at int, insertion string) {
				repaired.WriteString(line[done:at] + insertion)
				done = at
			})
		}
		repaired.WriteString(line[done:])
	}
	return repaired.String(), padding
}

// scan follows one line, which ends in a space.
func (r *repairer) scan(line string, insert func(at int, text string)) {
	nodeStart := -1
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case r.quote != 0:
			if c == r.quote { // a doubled quote closes and opens again
				r.quote = 0
			} else if c == '\\' && r.quote == '"' {
				i++
			}
		case c == ' ' || c == '\t':
		case c == '#' && (i == 0 || isBlank(line[i-1])):
			r.inWord = false
			return
		case c == '#' && !r.inWord:
			insert(i, " ")
			return
		case r.brackets > 0 && !r.inWord && c == '-' && strings.IndexByte(",]}", line[i+1]) >= 0:
			insert(i, "'")
			insert(i+1, "'")
		case r.brackets > 0:
			i = r.flowToken(line, i)
		case (c == '-' || c == '?' || c == ':') && isBlank(line[i+1]):
			if r.parent = i; nodeStart >= 0 {
				r.parent = nodeStart
			}
			nodeStart, r.inText = -1, false
		case r.inText:
		case c == '|' || c == '>':
			if rest := strings.TrimLeft(line[i+1:], "+-123456789"); rest[0] == '#' {
				insert(len(line)-len(rest), " ")
			}
			r.inText = true
			return
		default:
			if nodeStart < 0 {
				nodeStart = i
			}
			if i = r.flowToken(line, i); r.inWord {
				r.inWord, r.inText = false, true
				i = plainEnd(line, i) - 1
			}
		}
	}
}

// flowToken takes in the token at line[i], and returns the index of its last byte.
func (r *repairer) flowToken(line string, i int) int {
	switch c := line[i]; {
	case c == '[' || c == '{':
		r.brackets++
	case r.brackets > 0 && (c == ']' || c == '}'):
		r.brackets--
	case c == ',' || c == ':' && (!r.inWord || isBlank(line[i+1])):
	case r.inWord:
		return i
	case c == '\'' || c == '"':
		r.quote = c
	case c == '&' || c == '!' || c == '*':
		return i + strings.IndexAny(line[i:], " \t,]}") - 1
	case c != '?' || !isBlank(line[i+1]):
		r.inWord = true
		return i
	}
	r.inWord = false
	return i
}

// plainEnd finds the colon or comment that ends the plain scalar at line[i], outside brackets.
func plainEnd(line string, i int) int {
	for i++; i < len(line)-1; i++ {
		if line[i] == ':' && isBlank(line[i+1]) || line[i] == '#' && isBlank(line[i-1]) {
			break
		}
	}
	return i
}

func isBlank(c byte) bool { return c == ' ' || c == '\t' }
