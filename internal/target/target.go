// Package target decides which minions an expression means. The master, the
// minion and top files all use it, so they cannot disagree.
package target

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Minion is what a target is matched against. Its dicts may be nil.
type Minion struct {
	ID             string
	Grains, Pillar *value.Dict
}

// Options are the settings that an expression is read with.
type Options struct {
	Delimiter    string      // between the keys of a grain or pillar path; "" means ":"
	Nodegroups   *value.Dict // the option nodegroups
	RegexTimeout time.Duration
	// RegexBudget, unless 0, bounds the time of all the Matcher's regular expressions over all minions. See GaveUp.
	RegexBudget time.Duration
}

// Matcher is a compiled expression. It is safe for concurrent use.
type Matcher struct {
	// ReadsGrains and ReadsPillar say what Matches needs to know besides the id.
	ReadsGrains, ReadsPillar bool
	// ProbesPillar says that it holds the pillar to a pattern, and not only to whole values.
	ProbesPillar bool

	test       test
	regexSpent atomic.Int64 // nanoseconds
	gaveUp     atomic.Bool
}

type test func(Minion) bool

// Matches reports whether the expression means this minion.
func (m *Matcher) Matches(minion Minion) bool { return m.test(minion) }

// GaveUp reports whether a regular expression has run out of time, so that an answer of Matches may be wrong.
func (m *Matcher) GaveUp() bool { return m.gaveUp.Load() }

// Kinds returns the values that tgt_type, or `match` in a top file, may have.
func Kinds() []string {
	return []string{
		"glob", "pcre", "list", "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact",
		"ipcidr", "nodegroup", "compound", "compound_pillar_exact",
	}
}

// Compile reads an expression of one of the Kinds: text or, for list and compound, also a list.
func Compile(kind string, expression value.Value, options Options) (*Matcher, error) {
	options.Delimiter = cmp.Or(options.Delimiter, ":")
	c := &compiler{Options: options}
	var err error
	c.matcher.test, err = c.compile(kind, expression, options.Delimiter)
	if err != nil {
		return nil, err
	}
	return &c.matcher, nil
}

type compiler struct {
	Options
	matcher     Matcher
	exactPillar bool
}

func (c *compiler) compile(kind string, expression value.Value, delimiter string) (test, error) {
	text := value.Str(expression)
	switch kind {
	case "glob":
		return func(m Minion) bool { return pyre.Fnmatch(text, m.ID) }, nil
	case "pcre":
		re, err := pyre.Compile(text, 0, c.RegexTimeout)
		return func(m Minion) bool { return c.matchesStart(re, m.ID) }, err
	case "list":
		ids := map[string]bool{}
		for _, id := range IDs(expression) {
			ids[id] = true
		}
		return func(m Minion) bool { return ids[m.ID] }, nil
	case "grain", "grain_pcre", "pillar", "pillar_pcre", "pillar_exact":
		return c.compileData(kind, text, delimiter), nil
	case "ipcidr":
		return c.compileSubnet(text)
	case "nodegroup":
		return c.compileCompound([]string{"N@" + text})
	case "compound", "compound_pillar_exact":
		c.exactPillar = kind == "compound_pillar_exact"
		return c.compileCompound(wordsOf(expression))
	}
	return nil, invalid("'%s' is not a kind of target", kind).
		WithHint("use one of %s", strings.Join(Kinds(), ", ")).Suggest(kind, Kinds())
}

// IDs reads a list target: a list, or ids with commas between them.
func IDs(expression value.Value) []string {
	if expression == nil {
		return nil
	}
	if _, isList := value.Sequence(expression); isList {
		return wordsOf(expression)
	}
	return strings.FieldsFunc(value.Str(expression), func(r rune) bool { return r == ',' })
}

func wordsOf(expression value.Value) []string {
	items, isList := value.Sequence(expression)
	if !isList {
		return strings.Fields(value.Str(expression))
	}
	words := make([]string, len(items))
	for i, item := range items {
		words[i] = value.Str(item)
	}
	return words
}

func (c *compiler) compileSubnet(text string) (test, error) {
	subnet, err := netip.ParsePrefix(text)
	if address, addressErr := netip.ParseAddr(text); addressErr == nil {
		subnet, err = address.Prefix(address.BitLen())
	}
	if err != nil {
		return nil, invalid("'%s' is neither an address nor a subnet", text).WithHint("write it as 192.0.2.7 or 192.0.2.0/24")
	}
	c.matcher.ReadsGrains = true
	grain := "ipv6"
	if subnet.Addr().Is4() {
		grain = "ipv4"
	}
	return func(m Minion) bool {
		return slices.ContainsFunc(value.Listed(m.Grains.Get(grain)), func(v value.Value) bool {
			address, err := netip.ParseAddr(value.Str(v))
			return err == nil && subnet.Contains(address.WithZone(""))
		})
	}, nil
}

// matchesStart takes a match that ran out of time as none: a minion in doubt is left alone.
func (c *compiler) matchesStart(re *pyre.Regexp, text string) bool {
	hasBudget := c.RegexBudget > 0
	if hasBudget && c.matcher.GaveUp() {
		return false
	}
	began := time.Now()
	match, err := re.Match(text)
	if err != nil || hasBudget && c.matcher.regexSpent.Add(int64(time.Since(began))) > int64(c.RegexBudget) {
		c.matcher.gaveUp.Store(true)
	}
	return match != nil
}

func invalid(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, args...)
}
