package iptables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

// Table is one table of one address family.
type Table struct {
	host          *machine.View
	program, name string
}

func programOf(family string) (string, error) {
	program, known := map[string]string{"ipv4": "iptables", "ipv6": "ip6tables"}[family]
	if !known {
		return "", fmt.Errorf("the family is ipv4 or ipv6, not %q", family)
	}
	return program, nil
}

// Open checks that a family's program is installed.
func Open(ctx context.Context, host *machine.View, family, table string) (Table, error) {
	program, err := programOf(family)
	if err != nil {
		return Table{}, err
	}
	if err := machine.Need(ctx, program); err != nil {
		return Table{}, err
	}
	return Table{host, program, table}, machine.Word("a table", table)
}

// Verb is the option that tells iptables what to do.
type Verb string

// The verbs that change a table.
const (
	Append      Verb = "-A"
	Insert      Verb = "-I"
	Delete      Verb = "-D"
	Flush       Verb = "-F"
	NewChain    Verb = "-N"
	DeleteChain Verb = "-X"
	SetPolicy   Verb = "-P"
)

// Edit is one change to a table.
type Edit struct {
	Verb     Verb
	Chain    string   // "" flushes them all
	Position int      // from 1; 0 for none
	Words    []string // the rule, or the policy
}

func (t Table) command(e Edit) proc.Command {
	args := []string{t.program, "--wait", "-t", t.name, string(e.Verb)}
	if e.Chain != "" {
		args = append(args, e.Chain)
	}
	if e.Position != 0 {
		args = append(args, strconv.Itoa(e.Position))
	}
	return proc.Tool(append(args, e.Words...)...)
}

// Describe gives the command that makes an edit.
func (t Table) Describe(e Edit) string { return shellLine(t.command(e).Args) }

// shellLine joins words with double quotes where they need any, as those are the only ones that iptables-restore reads.
func shellLine(words []string) string {
	words = slices.Clone(words)
	for i, word := range words {
		if word != "!" && proc.Quote(word) != word {
			words[i] = `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "$", `\$`, "`", "\\`").Replace(word) + `"`
		}
	}
	return strings.Join(words, " ")
}

// Effect returns what it takes to make an edit.
func (t Table) Effect(e Edit) (machine.Effect, error) {
	if e.Chain != "" || e.Verb != Flush {
		if err := machine.Word("a chain", e.Chain); err != nil {
			return nil, err
		}
	}
	return pending{t, e}, nil
}

type pending struct {
	table Table
	edit  Edit
}

func (p pending) Apply(ctx context.Context) error { return p.table.command(p.edit).Do(ctx) }

// Assume adds to the history as it is by now, since one plan may hold several edits.
func (p pending) Assume() { p.table.host.Assume(p.table.fact(), &history{p.edit, p.table.assumed()}) }

func (t Table) fact() string { return t.program + " " + t.name }

// history holds the edits that a dry run has assumed, the latest first.
type history struct {
	Edit
	earlier *history
}

func (t Table) assumed() *history {
	latest, _ := machine.Assumed[*history](t.host, t.fact())
	return latest
}

// HasRule reports whether a chain holds a rule.
func (t Table) HasRule(ctx context.Context, chain string, rule []string) (bool, error) {
	if err := machine.Word("a chain", chain); err != nil {
		return false, err
	}
	for h := t.assumed(); h != nil; h = h.earlier {
		if h.Verb == Flush && (h.Chain == "" || h.Chain == chain) {
			return false, nil
		}
		if h.Chain == chain && slices.Equal(h.Words, rule) {
			return h.Verb == Append || h.Verb == Insert, nil
		}
	}
	err := t.command(Edit{Verb: "-C", Chain: chain, Words: rule}).Do(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && saysAbsent(exit) {
		return false, nil
	}
	return err == nil, err
}

// saysAbsent tells an absent rule from a wrong one. A rule that names an absent chain or set has the status of a wrong one.
func saysAbsent(exit *proc.ExitError) bool {
	return exit.Code == 1 || slices.ContainsFunc([]string{"does not exist", "doesn't exist", "Couldn't load target"},
		func(phrase string) bool { return strings.Contains(exit.Stderr, phrase) })
}

// Chain is what a table says of one of its chains.
type Chain struct {
	Exists bool
	Policy string // "" for a user's chain
	Rules  int    // how many the kernel has
}

// Chain looks a chain up.
func (t Table) Chain(ctx context.Context, name string) (Chain, error) {
	listing, err := t.command(Edit{Verb: "-S"}).Output(ctx)
	var chain Chain
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) > 1 && words[1] == name {
			chain.note(Verb(words[0]), words[2:])
		}
	}
	for h := t.assumed(); h != nil; h = h.earlier {
		if h.Chain == name && (h.Verb == NewChain || h.Verb == DeleteChain || h.Verb == SetPolicy) {
			chain.note(h.Verb, h.Words)
			break
		}
	}
	return chain, err
}

func (c *Chain) note(verb Verb, words []string) {
	c.Exists = verb != DeleteChain
	if verb == SetPolicy {
		c.Policy = strings.Join(words, " ")
	}
	if verb == Append {
		c.Rules++
	}
}

// Place turns a position that may count from the end, where -1 is the last rule's, into one that counts from 1.
func (t Table) Place(ctx context.Context, chain string, position int) (int, error) {
	if position >= 0 {
		return position, nil
	}
	found, err := t.Chain(ctx, chain)
	return max(1, found.Rules+position+1), err
}
