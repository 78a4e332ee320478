package iptables

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// ruleBuilder uses up a rule's keywords as it writes their options.
type ruleBuilder struct {
	left  *value.Dict
	words []string
	err   error
}

// Rule turns keywords such as dport and jump into arguments of iptables. Two rules are equal
// to iptables only if their matches come in the same order, so that order is Salt's.
func Rule(matches value.Value, keywords *value.Dict) ([]string, error) {
	b := &ruleBuilder{left: keywords.Clone()}
	b.take("if", "-i")
	b.take("of", "-o")
	b.take("protocol", "-p")
	if commaJoined(matches) != "policy" { // that match has a --proto of its own
		b.take("proto", "-p")
	}
	b.matches(commaJoined(matches))
	b.takeWith("state", "connstate", "--state")
	b.take("dport", "--dport")
	b.take("sport", "--sport")
	b.takeWith("multiport", "dports", "--dports")
	b.takeWith("multiport", "sports", "--sports")
	b.takeWith("comment", "comment", "--comment")
	if value.Truthy(b.left.Get("set")) { // with no value it is the flag of the match recent
		b.take("set", "--match-set")
	}
	// The target must be named before its options. Those of the matches may come anywhere, and the common ones read better first.
	common := strings.Fields(`s d i o source destination in-interface out-interface source-port destination-port
		ctstate icmp-type icmpv6-type tcp-flags syn limit limit-burst mac-source uid-owner gid-owner`)
	for _, key := range b.left.Names() {
		if slices.Contains(common, key) {
			b.take(key, flagFor(key))
		}
	}
	for _, key := range []string{"j", "jump", "target"} {
		b.take(key, "--jump")
	}
	for _, key := range b.left.Names() {
		b.take(key, flagFor(key))
	}
	return b.words, b.err
}

func flagFor(key string) string {
	if len(key) == 1 {
		return "-" + key
	}
	return "--" + strings.TrimSuffix(key, "_") // name_ stands for name, which is the state's
}

func (b *ruleBuilder) matches(names string) {
	if names != "" {
		for name := range strings.SplitSeq(names, ",") {
			b.option("-m", name)
			if slices.Contains([]string{"pknock", "quota2", "recent"}, strings.TrimSpace(name)) {
				b.take("name_", "--name")
			}
		}
	}
	if sets, ok := b.left.Delete("match-set"); ok {
		for _, set := range value.Listed(sets) {
			b.option("-m", "set")
			b.option("--match-set", value.Str(set))
		}
	}
}

// takeWith is take for an option that belongs to a match, which it loads if the rule has not.
func (b *ruleBuilder) takeWith(match, key, flag string) {
	if b.left.Has(key) && !b.loads(match) {
		b.option("-m", match)
	}
	b.take(key, flag)
}

func (b *ruleBuilder) loads(match string) bool {
	for i := 1; i < len(b.words); i++ {
		if b.words[i-1] == "-m" && b.words[i] == match {
			return true
		}
	}
	return false
}

func (b *ruleBuilder) take(key, flag string) {
	given, ok := b.left.Delete(key)
	switch {
	case !ok:
	case key == "comment" || strings.HasSuffix(key, "log-prefix"):
		b.words = append(b.words, flag, strings.Trim(value.Str(given), `"`))
	default:
		b.option(flag, commaJoined(given))
	}
}

// option writes a flag and the words of its value. One negated item negates a whole list.
func (b *ruleBuilder) option(flag, text string) {
	items, negated := strings.Split(text, ","), false
	for i, item := range items {
		for _, not := range []string{"!", "not "} {
			if rest, found := strings.CutPrefix(item, not); found {
				items[i], negated = strings.TrimSpace(rest), true
			}
		}
	}
	if negated {
		b.words = append(b.words, "!")
	}
	words, err := proc.Split(strings.Join(items, ","))
	if err != nil {
		b.err = errors.Join(b.err, fmt.Errorf("the value of %s: %w", flag, err))
	}
	b.words = append(append(b.words, flag), words...)
}

func commaJoined(v value.Value) string {
	if v == nil {
		return ""
	}
	var texts []string
	for _, item := range value.Listed(v) {
		texts = append(texts, value.Str(item))
	}
	return strings.Join(texts, ",")
}
