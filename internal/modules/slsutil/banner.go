package slsutil

import (
	"context"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/fn"
)

// The default title and text are Salt's, so that moving to Brine changes no managed file.
type bannerArgs struct {
	Width      int     `arg:"width" default:"72" doc:"The box's width."`
	Comment    string  `arg:"commentchar" default:"#" doc:"What begins and ends each line."`
	Border     string  `arg:"borderchar" default:"#" doc:"What the top and bottom are drawn with."`
	BlockStart *string `arg:"blockstart" doc:"A line before the box, such as /*."`
	BlockEnd   *string `arg:"blockend" doc:"A line after the box."`
	Title      string  `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT" doc:"The centred heading."`
	Text       string  `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning." doc:"The text under it."`
	Newline    bool    `arg:"newline" doc:"End with a line break."`
}

func banner(_ context.Context, _ *fn.Job, a bannerArgs) (string, error) {
	const widest = 10_000
	width := utf8.RuneCountInString
	left, right := strings.TrimRight(a.Comment, " \t"), strings.TrimSpace(a.Comment)
	room := a.Width - width(left) - width(right) - 2
	if room <= 0 || a.Width > widest {
		return "", fmt.Errorf("width must be from %d to %d", a.Width-room+1, widest)
	}
	border := a.Comment + strings.Repeat(fmt.Sprintf("%.1s", a.Border), room+2) + right
	spacer := a.Comment + strings.Repeat(" ", max(0, a.Width-2*width(a.Comment))) + a.Comment
	row := func(text string) string { return fmt.Sprintf("%s %-*s %s", left, room, text, right) }

	var lines []string
	if a.BlockStart != nil {
		lines = append(lines, *a.BlockStart)
	}
	lines = append(lines, border, spacer)
	for _, line := range wrap(a.Title, room) {
		spare := room - width(line)
		lines = append(lines, row(strings.Repeat(" ", spare/2+spare&room&1)+line)) // as Python centres
	}
	lines = append(lines, spacer)
	for _, line := range wrap(a.Text, room) {
		lines = append(lines, row(line))
	}
	lines = append(lines, border)
	if a.BlockEnd != nil {
		lines = append(lines, *a.BlockEnd)
	}
	if a.Newline {
		lines = append(lines, "")
	}
	return strings.Join(lines, "\n"), nil
}

// wrap fills lines as Python's textwrap does: it breaks at spaces, after the
// hyphen of a compound word, and inside a word that no line could hold.
func wrap(text string, room int) (lines []string) {
	rest := []rune(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) {
			return ' '
		}
		return r
	}, text))
	for len(rest) > 0 {
		end := lineEnd(rest, room)
		if line := strings.TrimRight(string(rest[:end]), " "); line != "" {
			lines = append(lines, line)
		}
		for rest = rest[end:]; len(rest) > 0 && rest[0] == ' '; {
			rest = rest[1:]
		}
	}
	return lines
}

func lineEnd(text []rune, room int) int {
	letter := func(i int) bool { return i >= 0 && i < len(text) && unicode.IsLetter(text[i]) }
	breaksAt := func(i int) bool {
		return i >= len(text) || text[i] == ' ' || text[i-1] == ' ' ||
			text[i-1] == '-' && letter(i-3) && letter(i-2) && letter(i) && letter(i+1)
	}
	end := min(room, len(text))
	for end > 0 && !breaksAt(end) {
		end--
	}
	for next := end + 1; next <= end+room; next++ {
		if breaksAt(next) {
			return end
		}
	}
	return room
}
