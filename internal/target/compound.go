package target

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// mostWords bounds an expression after its node groups are expanded, and with it the parser's depth.
const mostWords = 100_000

// ExpandNodegroup returns a node group as the words of a compound expression that names no other group.
func ExpandNodegroup(name string, nodegroups *value.Dict) ([]string, error) {
	return ExpandNodegroups([]string{"N@" + name}, nodegroups)
}

// ExpandNodegroups replaces each N@group among the words of a compound expression.
func ExpandNodegroups(words []string, nodegroups *value.Dict) ([]string, error) {
	return expand(nil, words, nodegroups, nil)
}

func expand(out, words []string, nodegroups *value.Dict, open []string) ([]string, error) {
	for _, word := range words {
		name, isGroup := strings.CutPrefix(word, "N@")
		switch {
		case len(out) > mostWords:
			return nil, invalid("the target has more than %d words", mostWords).WithHint("name many minions with L@a,b,c")
		case !isGroup:
			out = append(out, word)
			continue
		case slices.Contains(open, name):
			return nil, invalid("the node group '%s' contains itself", name)
		case !nodegroups.Has(name):
			return nil, invalid("there is no node group '%s'", name).
				WithHint("define it under nodegroups in the master's configuration").Suggest(name, nodegroups.Names())
		}
		members := wordsOf(nodegroups.Get(name))
		if !slices.ContainsFunc(members, isSyntax) {
			out = append(out, "L@"+strings.Join(members, ","))
			continue
		}
		var err error
		if out, err = expand(append(out, "("), members, nodegroups, append(open, name)); err != nil {
			return nil, err
		}
		out = append(out, ")")
	}
	return out, nil
}

// isSyntax tells the words of an expression from plain ids.
func isSyntax(word string) bool { return isOperator(word) || strings.ContainsAny(word, "*?[@") }

func isOperator(word string) bool {
	return word == "and" || word == "or" || word == "not" || word == "(" || word == ")"
}

// parser reads   or: and {"or" and}   and: unit {["and"] unit}   unit: "not" unit | "(" or ")" | term
// where "and" may be left out only before "not".
type parser struct {
	*compiler
	words []string
}

func (c *compiler) compileCompound(words []string) (test, error) {
	words, err := ExpandNodegroups(words, c.Nodegroups)
	if err != nil {
		return nil, err
	}
	p := &parser{compiler: c, words: words}
	whole, err := p.or()
	if err == nil && len(p.words) > 0 {
		err = p.unexpected("'and' or 'or'")
	}
	return whole, err
}

func (p *parser) sees(word string) bool { return len(p.words) > 0 && p.words[0] == word }

func (p *parser) takes(word string) bool {
	seen := p.sees(word)
	if seen {
		p.words = p.words[1:]
	}
	return seen
}

func (p *parser) or() (test, error) {
	left, err := p.and()
	if err != nil || !p.takes("or") {
		return left, err
	}
	right, err := p.or()
	return func(m Minion) bool { return left(m) || right(m) }, err
}

func (p *parser) and() (test, error) {
	left, err := p.unit()
	if err != nil || !p.takes("and") && !p.sees("not") {
		return left, err
	}
	right, err := p.and()
	return func(m Minion) bool { return left(m) && right(m) }, err
}

func (p *parser) unit() (test, error) {
	switch {
	case p.takes("not"):
		inner, err := p.unit()
		return func(m Minion) bool { return !inner(m) }, err
	case p.takes("("):
		inner, err := p.or()
		if err == nil && !p.takes(")") {
			err = p.unexpected("')'")
		}
		return inner, err
	case len(p.words) == 0 || isOperator(p.words[0]):
		return nil, p.unexpected("a target")
	}
	word := p.words[0]
	p.words = p.words[1:]
	return p.term(word)
}

// term reads a glob, "X@pattern", or for grains and pillar "X" + delimiter + "@pattern".
func (p *parser) term(word string) (test, error) {
	prefix, pattern, _ := strings.Cut(word, "@")
	delimiter := ":"
	if len(prefix) == 2 && strings.Contains("GPIJ", prefix[:1]) {
		prefix, delimiter = prefix[:1], prefix[1:]
	}
	kind := map[string]string{
		"G": "grain", "P": "grain_pcre", "I": "pillar", "J": "pillar_pcre",
		"L": "list", "S": "ipcidr", "E": "pcre", "R": "range",
	}[prefix]
	if kind == "" || pattern == "" {
		kind, pattern = "glob", word
	}
	return p.compile(kind, pattern, delimiter)
}

func (p *parser) unexpected(wanted string) error {
	found := "it ends"
	if len(p.words) > 0 {
		found = "it has '" + p.words[0] + "'"
	}
	return invalid("the compound target needs %s where %s", wanted, found).
		WithHint("put spaces around each parenthesis, and join targets with 'and' or 'or'")
}

// ForMinions returns a target as it is published: ids as a list, and node groups spelt out, as minions do not know them.
func ForMinions(kind, text string, nodegroups *value.Dict) (newKind string, expression value.Value, err error) {
	var words []string
	switch kind {
	case "list":
		return kind, value.Strings(IDs(text)), nil
	case "nodegroup":
		words, err = ExpandNodegroup(text, nodegroups)
	case "compound":
		words, err = ExpandNodegroups(strings.Fields(text), nodegroups)
	default:
		return kind, text, nil
	}
	return "compound", strings.Join(words, " "), err
}
