package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// This file reads the entries of an ACL:
//
//	entry     = PATTERN | "@SCOPE" | {TARGET or "@SCOPE": grants}
//	grant     = PATTERN | {PATTERN: conditions}
//	condition = {args: [PATTERN or None], kwargs: {NAME: PATTERN or None}}
//
// A part that cannot be read allows nothing.

// A rule is one entry. With neither target nor scope, it holds for every minion.
type rule struct {
	target string
	scope  string // runner, wheel, or one module of either
	grants []grant
}

// A grant allows functions, with any arguments or with those that meet one of the conditions.
type grant struct {
	function    pattern
	conditional bool
	conditions  []condition
}

type condition struct {
	args   []pattern
	kwargs map[string]pattern
}

// A pattern must match the start of a text, as in Salt. The zero pattern matches all.
type pattern struct{ re *pyre.Regexp }

func (p pattern) matches(text string) bool {
	if p.re == nil {
		return true
	}
	match, _ := p.re.Match(text) // one that runs out of time allows nothing
	return match != nil
}

func (r rule) allows(function string, args bind.Args) bool {
	return slices.ContainsFunc(r.grants, func(g grant) bool {
		return g.function.matches(function) &&
			(!g.conditional || slices.ContainsFunc(g.conditions, func(c condition) bool { return c.holds(args) }))
	})
}

func (c condition) holds(args bind.Args) bool {
	if len(args.Positional) < len(c.args) {
		return false
	}
	for i, p := range c.args {
		if !p.matches(value.Str(args.Positional[i])) {
			return false
		}
	}
	for name, p := range c.kwargs {
		if given, ok := args.Keywords.Lookup(name); !ok || !p.matches(value.Str(given)) {
			return false
		}
	}
	return true
}

// readEach returns what read makes of each item that is sound, and the faults of the others.
func readEach[T any](items []value.Value, read func(value.Value) (T, bool, error)) (sound []T, faults error) {
	for _, item := range items {
		one, ok, err := read(item)
		if faults = errors.Join(faults, err); ok {
			sound = append(sound, one)
		}
	}
	return sound, faults
}

func (rules Rules) read() ([]rule, error) { return readEach(rules, readRule) }

func readRule(entry value.Value) (r rule, ok bool, err error) {
	if text, isText := entry.(string); isText {
		if scope, scoped := strings.CutPrefix(text, "@"); scoped {
			return rule{scope: scope, grants: []grant{{}}}, scope != "", nil
		}
		g, ok, err := readGrant(text)
		return rule{grants: []grant{g}}, ok, err
	}
	sole, ok := value.Sole(entry)
	where := value.Str(sole.Key)
	if !ok || strings.Trim(where, "@ ") == "" {
		return r, false, fmt.Errorf("%s is neither a function nor one target with its functions", value.Repr(entry))
	}
	if scope, scoped := strings.CutPrefix(where, "@"); scoped {
		r.scope = scope
	} else {
		r.target = where
	}
	r.grants, err = readEach(value.Listed(sole.Value), readGrant)
	return r, true, err
}

func readGrant(item value.Value) (g grant, ok bool, err error) {
	function, isText := item.(string)
	sole, isSole := value.Sole(item)
	if isSole {
		function, isText = sole.Key.(string)
	}
	if !isText {
		return g, false, fmt.Errorf("%s is neither a function nor one function with its arguments", value.Repr(item))
	}
	if g.function, err = readPattern(function); err != nil || !isSole {
		return g, err == nil, err
	}
	g.conditional = true
	g.conditions, err = readEach(value.Listed(sole.Value), readCondition)
	return g, true, err
}

func readCondition(item value.Value) (c condition, ok bool, err error) {
	fields, ok := item.(*value.Dict)
	for name, field := range fields.All() {
		_, isDict := field.(*value.Dict)
		ok = ok && (name == "args" && !isDict || name == "kwargs" && isDict)
	}
	if !ok {
		return c, false, fmt.Errorf("%s must have only the list args and the mapping kwargs", value.Repr(item))
	}
	for _, source := range value.Listed(fields.Get("args")) {
		p, fault := readPattern(source)
		c.args, err = append(c.args, p), errors.Join(err, fault)
	}
	c.kwargs = map[string]pattern{}
	for name, source := range fields.Dict("kwargs").All() {
		p, fault := readPattern(source)
		c.kwargs[value.Str(name)], err = p, errors.Join(err, fault)
	}
	return c, err == nil, err
}

func readPattern(source value.Value) (pattern, error) {
	if source == nil {
		return pattern{}, nil
	}
	re, err := pyre.Compile(value.Str(source), 0, 0)
	if source == "*" {
		err = errors.New("'*' is no regular expression: write '.*'")
	}
	return pattern{re}, err
}
