package diag

import (
	"strings"
	"unicode/utf8"
)

// NewSource makes a Source of a file's bytes, without a byte order mark. It
// refuses what is not UTF-8, naming the line of the first bad byte.
func NewSource(name string, data []byte) (*Source, error) {
	source := &Source{Name: name, Text: strings.TrimPrefix(string(data), "\ufeff")}
	if utf8.ValidString(source.Text) && !strings.Contains(source.Text, "\x00") {
		return source, nil
	}
	line := 1
	for text := range strings.Lines(source.Text) {
		if !utf8.ValidString(text) || strings.Contains(text, "\x00") {
			break
		}
		line++
	}
	source.Text = ""
	return nil, Errorf(Syntax, source.Locate(line, 0), "the file is not UTF-8 text").
		WithHint("save it as UTF-8, or convert it with iconv -f ITS_ENCODING -t UTF-8")
}
