package outline

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/device/platform"
)

// Diff shows the lines that go, with -, and come, with +, under the lines that they are in. It is "" for no difference.
func Diff(before, after *Node) string { return strings.Join(diff(before, after, ""), "\n") }

func diff(before, after *Node, indent string) (lines []string) {
	paired, next := inOrder(pair(before, after)), 0
	removeUpTo := func(end int) {
		for ; next < end; next++ {
			lines = mark(lines, "-"+indent, before.Children[next])
		}
	}
	var added []string
	for i, child := range after.Children {
		if paired[i] < 0 {
			added = mark(added, "+"+indent, child)
			continue
		}
		removeUpTo(paired[i])
		lines, added = append(lines, added...), nil
		if within := diff(before.Children[next], child, indent+" "); within != nil {
			lines = append(append(lines, " "+indent+child.Text), within...)
		}
		next++
	}
	removeUpTo(len(before.Children))
	return append(lines, added...)
}

func mark(lines []string, prefix string, n *Node) []string {
	for text := range strings.SplitSeq(n.Text, "\n") {
		lines = append(lines, prefix+text)
	}
	for _, child := range n.Children {
		lines = mark(lines, prefix+" ", child)
	}
	return lines
}

// inOrder keeps the longest rising run of pairs, so that a line that moved goes and comes.
func inOrder(paired []int) []int {
	var ends []int // of the best run of each length
	previous := make([]int, len(paired))
	for i, place := range paired {
		if place < 0 {
			continue
		}
		length, _ := slices.BinarySearchFunc(ends, place, func(end, place int) int { return paired[end] - place })
		if previous[i] = -1; length > 0 {
			previous[i] = ends[length-1]
		}
		if length == len(ends) {
			ends = append(ends, i)
		}
		ends[length] = i
	}
	kept := slices.Repeat([]int{-1}, len(paired))
	if len(ends) > 0 {
		for i := ends[len(ends)-1]; i >= 0; i = previous[i] {
			kept[i] = paired[i]
		}
	}
	return kept
}

// Steps returns the commands that turn one configuration into another.
func Steps(p *platform.Platform, from, to *Node) (commands []string) {
	paired, stays, settings := pair(from, to), map[int]bool{}, map[string]bool{}
	if p.Ordered.Matches(to.Text) && !slices.ContainsFunc(to.Children, placesItself) {
		keepCommonStart(paired)
	}
	for i, child := range to.Children {
		if stays[paired[i]] = true; paired[i] < 0 {
			settings[setting(p, child.Text)] = true
		}
	}
	// Backwards, since later lines refer to earlier ones.
	for i, child := range slices.Backward(from.Children) {
		if name := setting(p, child.Text); stays[i] || name != "" && settings[name] {
			continue
		}
		if undo, _ := p.Undo.For(child.Text); undo != "" {
			commands = append(commands, undo)
		} else {
			commands = append(commands, within(p, child, Steps(p, child, &Node{}))...)
		}
	}
	for i, child := range to.Children {
		switch {
		case paired[i] >= 0:
			commands = append(commands, within(p, child, Steps(p, from.Children[paired[i]], child))...)
		case len(child.Children) > 0:
			commands = append(commands, within(p, child, Steps(p, &Node{}, child))...)
		case p.Bracketed && p.Sections.Matches(child.Text):
			commands = append(commands, child.Text, closer(p, child))
		default:
			commands = append(commands, child.Text)
		}
	}
	return commands
}

// placesItself reports whether a line has a sequence number, or is an entry too weighty to remove for the sake of order.
func placesItself(n *Node) bool { return len(n.Children) > 0 || n.Text[0] >= '0' && n.Text[0] <= '9' }

// keepCommonStart has all after the first line that is new or out of order entered afresh, since a device adds at the end.
func keepCommonStart(paired []int) {
	for i, place := range paired {
		if place < 0 || i > 0 && (paired[i-1] < 0 || place < paired[i-1]) {
			paired[i] = -1
		}
	}
}

func within(p *platform.Platform, section *Node, commands []string) []string {
	if len(commands) == 0 {
		return nil
	}
	commands = slices.Insert(commands, 0, section.Text)
	if end := closer(p, section); end != "" {
		commands = append(commands, end)
	}
	return commands
}

func closer(p *platform.Platform, section *Node) string {
	command, _ := p.Close.For(section.Text)
	return command
}

// setting names what a line sets, if it can have only one value.
func setting(p *platform.Platform, text string) string {
	_, name, _ := p.Single.Find(text)
	return name
}
