package drift

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/value"
)

// How many edits are kept of one state's diffs, and how many a report shows.
const (
	mostEdits = 100
	mostShown = 10
)

// An edit is a line of a diff with the line that takes its place, each after its - or +. Either may be "".
type edit struct{ removed, added string }

// editsIn returns the edits of the unified diffs in a state's changes, of which file.recurse has one for each file.
func editsIn(changes *value.Dict) (edits []edit) {
	for key, item := range changes.All() {
		if len(edits) >= mostEdits {
			break
		}
		if inner, nested := item.(*value.Dict); nested {
			edits = append(edits, editsIn(inner)...)
		} else if diff, isText := item.(string); isText && key == "diff" {
			edits = append(edits, editsOf(diff)...)
		}
	}
	return edits
}

func editsOf(diff string) (edits []edit) {
	_, hunks, _ := strings.Cut(diff, "\n@@")
	unpaired := 0 // the first edit that still lacks its added line
	for line := range strings.Lines(hunks) {
		switch text := history.Clip(strings.TrimRight(line, "\r\n")); {
		case line[0] == '+' && unpaired < len(edits):
			edits[unpaired].added = text
			unpaired++
		case len(edits) == mostEdits:
			return edits
		case line[0] == '+':
			edits = append(edits, edit{added: text})
			unpaired++
		case line[0] == '-':
			edits = append(edits, edit{removed: text})
		default:
			unpaired = len(edits)
		}
	}
	return edits
}

func sameAdditions(a, b []edit) bool {
	return slices.EqualFunc(a, b, func(x, y edit) bool { return x.added == y.added })
}

// recurring returns the lines of those current edits that replace a line which was edited before too, or that
// add one which differs from an earlier addition only in its digits. Failing any, it returns those of all.
func recurring(before, current []edit) (lines []string) {
	again := slices.DeleteFunc(slices.Clone(current), func(e edit) bool { return !slices.ContainsFunc(before, e.follows) })
	if len(again) == 0 {
		again = current
	}
	for _, e := range again[:min(len(again), mostShown)] {
		lines = append(lines, e.removed, e.added)
	}
	return slices.DeleteFunc(lines, func(line string) bool { return line == "" })
}

func (e edit) follows(earlier edit) bool {
	if e.removed != "" {
		return e.removed == earlier.removed || "+"+e.removed[1:] == earlier.added
	}
	return withoutDigits(e.added) == withoutDigits(earlier.added)
}

func withoutDigits(line string) string {
	return strings.Join(strings.FieldsFunc(line, func(r rune) bool { return '0' <= r && r <= '9' }), "")
}
