package outline

import (
	"cmp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/device/platform"
)

// Merged foresees the configuration after typed is entered. Neither is changed.
func Merged(p *platform.Platform, running, typed *Node) *Node {
	if len(typed.Children) == 0 {
		return running
	}
	s := &section{platform: p, places: map[string]int{}, settings: map[string]int{}, starts: map[string][]int{}}
	for _, child := range running.Children {
		s.add(child)
	}
	for _, child := range typed.Children {
		s.enter(child)
	}
	return &Node{running.Text, slices.DeleteFunc(s.lines, func(n *Node) bool { return n == nil })}
}

// A section is being edited. A line that is removed leaves nil.
type section struct {
	platform         *platform.Platform
	lines            []*Node
	places, settings map[string]int
	starts           map[string][]int // by a line's first words
}

func (s *section) add(n *Node) {
	k, place := key(n.Text), len(s.lines)
	s.lines, s.places[k] = append(s.lines, n), place
	if name := setting(s.platform, n.Text); name != "" {
		s.settings[name] = place
	}
	for i, c := range k + " " {
		if c == ' ' {
			s.starts[k[:i]] = append(s.starts[k[:i]], place)
		}
	}
}

func (s *section) find(index map[string]int, k string) (place int, found bool) {
	place, found = index[k]
	return place, found && s.lines[place] != nil
}

func (s *section) enter(typed *Node) {
	p, k := s.platform, key(typed.Text)
	if place, found := s.find(s.places, k); found {
		s.lines[place] = Merged(p, s.lines[place], typed)
		return
	}
	if positive, negated := p.Negations.For(k); negated {
		s.remove(positive)
		if p.OnByDefault.Matches(positive) {
			s.add(typed)
		}
		return
	}
	if undo, _ := p.Undo.For(k); undo != "" {
		if place, found := s.find(s.places, undo); found {
			s.lines[place] = nil
		}
	}
	if place, found := s.find(s.settings, setting(p, typed.Text)); found {
		s.lines[place] = nil
	}
	if !p.OnByDefault.Matches(k) {
		s.add(Merged(p, &Node{Text: typed.Text}, typed))
	}
}

func (s *section) remove(start string) {
	for _, place := range s.starts[start] {
		s.lines[place] = nil
	}
	delete(s.starts, start)
}

// Replaced foresees the configuration after wanted has replaced it: what cannot be removed stays, and the device keeps its order.
func Replaced(p *platform.Platform, running, wanted *Node) *Node {
	wanted = joined(wanted)
	paired, result := pair(wanted, running), &Node{Text: running.Text}
	ranks, placed := map[*Node]int{}, map[int]bool{}
	keep := func(n *Node, rank int) { result.Children, ranks[n] = append(result.Children, n), rank }
	for i, child := range running.Children {
		if placed[paired[i]] = true; paired[i] >= 0 {
			keep(Replaced(p, child, wanted.Children[paired[i]]), paired[i])
		} else if undo, found := p.Undo.For(child.Text); found && undo == "" {
			keep(Replaced(p, child, &Node{}), -1)
		}
	}
	for i, child := range wanted.Children {
		if positive, negated := p.Negations.For(key(child.Text)); !placed[i] && (!negated || p.OnByDefault.Matches(positive)) {
			keep(Replaced(p, &Node{Text: child.Text}, child), i)
		}
	}
	if p.Ordered.Matches(running.Text) {
		slices.SortStableFunc(result.Children, func(a, b *Node) int { return cmp.Compare(ranks[a], ranks[b]) })
	}
	return result
}

// joined makes one of a section that is written twice.
func joined(n *Node) *Node {
	result, seen := &Node{Text: n.Text}, map[string]*Node{}
	for _, child := range n.Children {
		k := key(child.Text)
		if seen[k] == nil || strings.Contains(k, "remark ") { // an access list may repeat a remark
			seen[k] = &Node{Text: child.Text}
			result.Children = append(result.Children, seen[k])
		}
		seen[k].Children = append(seen[k].Children, child.Children...)
	}
	return result
}
