package devicetest

import (
	"regexp"
	"slices"
	"strings"
)

// A node is a line of configuration and those under it. It shares no code with the product, which it is to judge.
type node struct {
	text     string
	children []*node
}

func (n *node) clone() *node {
	copied := &node{text: n.text}
	for _, child := range n.children {
		copied.children = append(copied.children, child.clone())
	}
	return copied
}

func (n *node) find(text string) *node {
	if i := slices.IndexFunc(n.children, func(child *node) bool { return child.text == text }); i >= 0 {
		return n.children[i]
	}
	return nil
}

func (n *node) child(text string) *node {
	if n.find(text) == nil {
		n.children = append(n.children, &node{text: text})
	}
	return n.find(text)
}

// set replaces the line that begins with name.
func (n *node) set(name, text string) {
	for _, child := range n.children {
		if begins(child.text, name) {
			child.text = text
			return
		}
	}
	n.child(text)
}

func (n *node) remove(start string) {
	n.children = slices.DeleteFunc(n.children, func(child *node) bool { return begins(child.text, start) })
}

func begins(line, words string) bool { return line == words || strings.HasPrefix(line, words+" ") }

// A cursor is where in a configuration the next line goes.
type cursor struct {
	root *node
	path []*node
}

func (c *cursor) here() *node {
	if len(c.path) == 0 {
		return c.root
	}
	return c.path[len(c.path)-1]
}

func (c *cursor) up() { c.path = c.path[:max(len(c.path)-1, 0)] }

var (
	iosSection = regexp.MustCompile(`^(interface|router|line|vlan|vrf|route-map|ip access-list) `)
	iosGlobal  = regexp.MustCompile(`^(no )?(hostname|version|ip (route|domain|name-server|prefix-list)|ipv6 route|route|ntp|snmp-server|logging|username|access-list|banner|service|feature)\b`)
	iosSingle  = regexp.MustCompile(`^(hostname|description|mtu|name|ip address|snmp-server (location|contact)|banner \S+)\b`)
)

// enterIOS falls back to the top for a command that belongs there, as IOS does.
func enterIOS(c *cursor, line string) {
	positive, negated := strings.CutPrefix(line, "no ")
	if iosGlobal.MatchString(line) || iosSection.MatchString(positive) {
		c.path = nil
	} else if begins(line, "address-family") {
		c.path = c.path[:min(len(c.path), 1)]
	}
	switch {
	case line == "exit" || line == "exit-address-family":
		c.up()
	case negated:
		c.here().remove(positive)
	case iosSection.MatchString(line) || begins(line, "address-family"):
		c.path = append(c.path, c.here().child(line))
	case iosSingle.MatchString(line):
		c.here().set(iosSingle.FindString(line), line)
	default:
		c.here().child(line)
	}
}

func showIOS(root *node) string {
	var text strings.Builder
	for _, child := range root.children {
		writeIndented(&text, child, "")
		if iosSection.MatchString(child.text) {
			text.WriteString("!\n")
		}
	}
	return text.String() + "end\n"
}

func writeIndented(text *strings.Builder, n *node, indent string) {
	text.WriteString(indent + n.text + "\n")
	for _, child := range n.children {
		writeIndented(text, child, indent+" ")
	}
}

func enterFortiOS(c *cursor, line string) {
	switch verb, rest, _ := strings.Cut(line, " "); verb {
	case "config":
		c.path = append(c.path, c.here().child(line))
	case "edit":
		c.path = append(c.path, c.here().child(`edit "`+strings.Trim(rest, `"`)+`"`))
	case "set":
		c.here().set("set "+strings.Fields(line + " _")[1], line)
	case "unset":
		c.here().remove("set " + rest)
	case "delete":
		c.here().remove(`edit "` + strings.Trim(rest, `"`) + `"`)
	case "end", "abort":
		if begins(c.here().text, "edit") {
			c.up()
		}
		c.up()
	case "next":
		c.up()
	}
}

func showFortiOS(n *node) (text string) {
	closers := map[string]string{"config": "end\n", "edit": "next\n"}
	for _, child := range n.children {
		verb, _, _ := strings.Cut(child.text, " ")
		text += child.text + "\n" + indented(showFortiOS(child)) + closers[verb]
	}
	return text
}

func indented(text string) (shifted string) {
	for line := range strings.Lines(text) {
		shifted += "    " + line
	}
	return shifted
}

var (
	pathWords  = regexp.MustCompile(`"[^"]*"|\S+`)
	pathSingle = regexp.MustCompile(`^(host-?name|description|location|contact|mtu|domain-name)$`)
)

// enterPath takes the set and delete of Junos and PAN-OS. Each word is a node.
func enterPath(c *cursor, line string) {
	words, at := pathWords.FindAllString(line, -1), c.root
	switch words[0] {
	case "delete":
		at.prune(words[1:])
	case "set":
		for _, word := range words[1:] {
			if pathSingle.MatchString(at.text) {
				at.children = nil
			}
			at = at.child(word)
		}
	}
}

func (n *node) prune(words []string) {
	if len(words) == 0 {
		n.children = nil
	} else if child := n.find(words[0]); child != nil {
		if child.prune(words[1:]); len(child.children) == 0 {
			n.remove(words[0])
		}
	}
}

func showCurly(n *node) (text string) {
	for _, child := range n.children {
		switch {
		case len(child.children) == 0:
			text += child.text + ";\n"
		case len(child.children) == 1 && len(child.children[0].children) == 0:
			text += child.text + " " + child.children[0].text + ";\n"
		default:
			text += child.text + " {\n" + indented(showCurly(child)) + "}\n"
		}
	}
	return text
}

// compare lists what only one side has, under a heading for the place.
func compare(before, after *node, path string, v *vendor) (text string) {
	only := func(sign string, in, other *node) {
		for _, child := range in.children {
			if other.find(child.text) != nil {
				continue
			}
			for line := range strings.Lines(v.show(&node{children: []*node{child}})) {
				if line != "end\n" && line != "!\n" {
					text += sign + "  " + line
				}
			}
		}
	}
	only("-", before, after)
	only("+", after, before)
	if text != "" && path != "" {
		text = strings.ReplaceAll(v.heading, "PATH", path[1:]) + "\n" + text
	}
	for _, child := range after.children {
		if former := before.find(child.text); former != nil {
			text += compare(former, child, path+" "+child.text, v)
		}
	}
	return text
}
