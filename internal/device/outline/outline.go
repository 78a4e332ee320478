// Package outline reads a device's configuration as nested lines, to compare two and to foresee what a push would do.
package outline

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/device/platform"
)

// BannerMark stands around a banner's text, as IOS shows it.
const BannerMark = "^C"

// A Line is one command of a configuration. A banner is one Line with line breaks in it.
type Line struct {
	Text   string
	Indent int
	// Number counts from 1.
	Number int
	// Unended marks a banner that has no end.
	Unended bool
}

// Lines returns the commands in a text, without blanks, comments, noise and the commands that frame a configuration.
func Lines(p *platform.Platform, text string) (lines []Line) {
	raw := strings.Split(strings.ReplaceAll(strings.TrimPrefix(text, "\ufeff"), "\r\n", "\n"), "\n")
	for i := 0; i < len(raw); i++ {
		trimmed := strings.TrimSpace(raw[i])
		if trimmed == "" || p.Comments.Matches(trimmed) || p.Noise.Matches(trimmed) || p.Frame.Matches(trimmed) {
			continue
		}
		line := Line{Text: trimmed, Indent: strings.Index(raw[i], trimmed), Number: i + 1}
		if head, mark, found := p.Banners.Find(trimmed); found {
			i += line.readBanner(head, mark, p.BannerEnd, raw[i+1:])
		}
		lines = append(lines, line)
	}
	return lines
}

// readBanner returns how many of the following lines belong to the banner. It ends at the mark, or without one at the line end.
func (l *Line) readBanner(head, mark, end string, following []string) (taken int) {
	body := []string{strings.TrimPrefix(l.Text, head)}
	ended := func(last string) bool {
		return mark != "" && strings.Contains(last, mark) || mark == "" && last == end
	}
	for ; !ended(body[taken]); taken++ {
		if taken == len(following) {
			l.Unended = true
			return taken
		}
		body = append(body, strings.TrimRight(following[taken], " \t"))
	}
	if mark == "" {
		l.Text = head + strings.Join(body, "\n")
		return taken
	}
	text, _, _ := strings.Cut(strings.Join(body, "\n"), mark)
	l.Text = strings.TrimSuffix(head, mark) + BannerMark + text + BannerMark
	return taken
}

// A Node is a line and those under it. The root has no Text.
type Node struct {
	Text     string
	Children []*Node
}

// Parse reads a configuration as a device shows it.
func Parse(p *platform.Platform, text string) *Node {
	if p.Bracketed {
		return nest(p, Lines(p, text), byBrackets)
	}
	return nest(p, Lines(p, text), byIndent)
}

// Steady returns a configuration without the lines that the device shows differently each time.
func Steady(p *platform.Platform, n *Node) *Node {
	steady := &Node{Text: n.Text}
	for _, child := range n.Children {
		if !p.Volatile.Matches(child.Text) {
			steady.Children = append(steady.Children, Steady(p, child))
		}
	}
	return steady
}

// ParseTyped reads one as people write it, which may be without indentation.
func ParseTyped(p *platform.Platform, lines []Line) *Node {
	switch {
	case p.Bracketed:
		return nest(p, lines, byBrackets)
	case slices.ContainsFunc(lines, func(l Line) bool { return l.Indent != lines[0].Indent }):
		return nest(p, lines, byIndent)
	}
	return nest(p, lines, byKeywords)
}

// A nesting says how many of the open lines stay open for the next, which may be a closer.
type nesting func(p *platform.Platform, open []Line, next Line) int

func nest(p *platform.Platform, lines []Line, depthOf nesting) *Node {
	path, open := []*Node{{}}, []Line{}
	for _, line := range lines {
		depth := max(depthOf(p, open, line), 0)
		path, open = path[:depth+1], open[:depth]
		if !p.Closers.Matches(line.Text) {
			node := &Node{Text: line.Text}
			path[depth].Children = append(path[depth].Children, node)
			path, open = append(path, node), append(open, line)
		}
	}
	return path[0]
}

func byIndent(_ *platform.Platform, open []Line, next Line) int {
	depth := len(open)
	for depth > 0 && open[depth-1].Indent >= next.Indent {
		depth--
	}
	return depth
}

func byBrackets(p *platform.Platform, open []Line, next Line) int {
	depth := len(open)
	if depth > 0 && !p.Sections.Matches(open[depth-1].Text) {
		depth--
	}
	if !p.Closers.Matches(next.Text) {
		return depth
	}
	for depth--; depth > 0; depth-- { // FortiOS's end also closes an entry
		if closer, _ := p.Close.For(open[depth].Text); closer == next.Text {
			break
		}
	}
	return depth
}

func byKeywords(p *platform.Platform, open []Line, next Line) int {
	positive, negated := p.Negations.For(next.Text)
	if len(open) == 0 || !p.Sections.Matches(open[0].Text) || p.Sections.Matches(next.Text) || p.Globals.Matches(next.Text) ||
		negated && p.Sections.Matches(positive) {
		return 0
	}
	depth := 1
	if len(open) > 1 && p.Subsections.Matches(open[1].Text) && !p.Subsections.Matches(next.Text) {
		depth = 2
	}
	if p.Closers.Matches(next.Text) {
		depth--
	}
	return depth
}

// key is what makes two lines the same: devices add quotes, and take any spacing.
func key(text string) string {
	if strings.Contains(text, "\n") {
		return text
	}
	return strings.Join(strings.Fields(strings.ReplaceAll(text, `"`, "")), " ")
}

// pair returns, for each of b's children, the index of the same line among a's, or -1.
func pair(a, b *Node) []int {
	places := make(map[string][]int, len(a.Children))
	for i, child := range a.Children {
		k := key(child.Text)
		places[k] = append(places[k], i)
	}
	paired := make([]int, len(b.Children))
	for i, child := range b.Children {
		k := key(child.Text)
		if paired[i] = -1; len(places[k]) > 0 {
			paired[i], places[k] = places[k][0], places[k][1:]
		}
	}
	return paired
}
