package check

import (
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/diag"
)

// silenced reports whether a comment "brine: ignore[kind, ...]" covers a place: on its line, alone on
// the line above, or likewise at the ID that stands right above. "brine: ignore-file" covers the whole file.
func silenced(kind Kind, pos diag.Pos) bool {
	if !pos.Known() || !strings.Contains(pos.Source.Text, "brine:") {
		return false
	}
	lines := strings.Split(pos.Source.Text, "\n")
	if slices.ContainsFunc(lines, func(text string) bool { return says(text, "ignore-file", kind) }) {
		return true
	}
	own := min(max(int(pos.Line), 1), len(lines)) - 1
	first := own
	if first > 0 && isID(lines[first-1]) && !isID(lines[own]) {
		first--
	}
	for first > 0 && strings.HasPrefix(strings.TrimLeft(lines[first-1], " \t{"), "#") {
		first--
	}
	return slices.ContainsFunc(lines[first:own+1], func(text string) bool { return says(text, "ignore", kind) })
}

func isID(text string) bool {
	code, _, _ := strings.Cut(text, " #")
	return strings.HasSuffix(strings.TrimSpace(code), ":") && !unicode.IsSpace(rune(code[0]))
}

func says(text, verb string, kind Kind) bool {
	before, rest, _ := strings.Cut(text, "brine:")
	rest, ok := strings.CutPrefix(strings.TrimSpace(rest), verb)
	if !ok || !strings.Contains(before, "#") {
		return false
	}
	list, named := strings.CutPrefix(strings.TrimSpace(rest), "[")
	if !named {
		return rest == "" || rest[0] == ' '
	}
	list, _, _ = strings.Cut(list, "]")
	return slices.Contains(strings.Fields(strings.ReplaceAll(list, ",", " ")), string(kind))
}
