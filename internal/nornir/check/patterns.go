package check

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

func (t *Test) equal(output value.Value) ([]finding, error) {
	var f finding
	if text, ok := t.Pattern.(string); ok {
		f.criteria = t.abridged(text)
	}
	if same := value.Equal(t.Pattern, output); same && t.Negated {
		f.complaint = "Pattern and output equal"
	} else if !same && !t.Negated {
		f.complaint = "Pattern and output not equal"
	}
	return []finding{f}, nil
}

func (t *Test) abridged(pattern string) string {
	return strings.ReplaceAll(fmt.Sprintf("%.24s", t.masked(pattern)), "\n", `\n`)
}

// A needle is a text to look for, or a regular expression if it has one.
type needle struct {
	text string
	re   *pyre.Regexp
}

func (t *Test) searcher(byLine bool) (_ func(value.Value) ([]finding, error), err error) {
	needles := []needle{{text: value.Str(t.Pattern)}}
	if byLine {
		needles = linesOf(t.Pattern)
	}
	for i := 0; i < len(needles) && t.Regexp; i++ {
		if needles[i].re, err = pyre.Compile(needles[i].text, 0, 0); err != nil {
			return nil, err
		}
	}
	return func(output value.Value) ([]finding, error) {
		for _, n := range needles {
			if f, err := t.search(n, output); err != nil || f.complaint != nil || !byLine {
				return []finding{f}, err
			}
		}
		return []finding{{}}, nil
	}, nil
}

// linesOf leaves out blank lines, which any output contains.
func linesOf(pattern value.Value) (needles []needle) {
	for _, item := range value.Listed(pattern) {
		for line := range strings.Lines(value.Str(item)) {
			if line = strings.TrimRight(line, "\r\n"); line != "" {
				needles = append(needles, needle{text: line})
			}
		}
	}
	return needles
}

func (t *Test) search(n needle, output value.Value) (finding, error) {
	count, err := n.countIn(output)
	found, often := t.enough(count)
	f, what := finding{criteria: t.abridged(n.text)}, "Pattern"
	if t.Regexp {
		what = "Regex pattern"
	}
	if found && t.Negated {
		f.complaint = what + " in output" + often
	} else if !found && !t.Negated {
		f.complaint = what + " not in output" + often
	}
	return f, err
}

// countIn looks in a text, or among a list's items or a mapping's keys.
func (n needle) countIn(output value.Value) (count int, err error) {
	text, isText := output.(string)
	items, isList := value.Sequence(output)
	if mapping, ok := output.(*value.Dict); ok {
		items, isList = mapping.Keys(), true
	}
	switch {
	case isText && n.re != nil:
		matches, err := n.re.FindAll(text)
		return len(matches), err
	case isText:
		return strings.Count(text, n.text), nil
	case !isList || n.re != nil:
		return 0, fmt.Errorf("the result is %s, and cannot be searched so", value.Describe(output))
	}
	for _, item := range items {
		if value.Str(item) == n.text {
			count++
		}
	}
	return count, nil
}

// enough also says in words how often the pattern should occur.
func (t *Test) enough(count int) (bool, string) {
	switch {
	case t.Count != nil:
		return count == *t.Count, fmt.Sprintf(" %d times", *t.Count)
	case t.AtLeast != nil && t.AtMost != nil:
		return count >= *t.AtLeast && count <= *t.AtMost, fmt.Sprintf(" between %d and %d times", *t.AtLeast, *t.AtMost)
	case t.AtLeast != nil:
		return count >= *t.AtLeast, fmt.Sprintf(" greater or equal %d times", *t.AtLeast)
	case t.AtMost != nil:
		return count <= *t.AtMost, fmt.Sprintf(" lower or equal %d times", *t.AtMost)
	}
	return count > 0, ""
}
