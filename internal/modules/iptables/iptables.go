// Package iptables reads and changes the packet filter through iptables and ip6tables.
package iptables

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m, doc := module{host}, fn.Docs("iptables")
	const rule = " rule='-p tcp --dport 22 -j ACCEPT'"
	return []*fn.Function{
		fn.ReadOnly("version", m.version, doc("Return the version of iptables.", "version")),
		fn.ReadOnly("build_rule", buildRule, doc("Write a rule from the keywords that the states take.", "build_rule proto=tcp dport=22 jump=ACCEPT")),
		fn.ReadOnly("get_rules", m.getRules, doc("Describe the running tables, chains and rules.", "get_rules")),
		fn.ReadOnly("get_saved_rules", m.getSavedRules, doc("Describe the saved tables, chains and rules.", "get_saved_rules")),
		fn.ReadOnly("get_saved_policy", m.getSavedPolicy, doc("Return a chain's saved policy.", "get_saved_policy filter INPUT")),
		fn.ReadOnly("check", m.check, doc("Report whether a chain holds a rule.", "check filter INPUT"+rule)),
		fn.ReadOnly("check_chain", m.checkChain, doc("Report whether a chain exists.", "check_chain filter web")),
		fn.ReadOnly("get_policy", m.getPolicy, doc("Return a built-in chain's policy.", "get_policy filter INPUT")),
		fn.Acting("set_policy", m.setPolicy, doc("Set a built-in chain's policy.", "set_policy filter FORWARD DROP")),
		fn.Acting("new_chain", m.onChain(NewChain, true), doc("Create a chain.", "new_chain filter web")),
		fn.Acting("delete_chain", m.onChain(DeleteChain, true), doc("Delete an empty chain.", "delete_chain filter web")),
		fn.Acting("flush", m.onChain(Flush, ""), doc("Empty a chain, or with none given the whole table.", "flush filter web")),
		fn.Acting("append", m.appendRule, doc("Add a rule at the end of a chain, unless it is there.", "append filter INPUT"+rule)),
		fn.Acting("insert", m.insertRule, doc("Add a rule at a position, unless it is there.", "insert filter INPUT 1"+rule)),
		fn.Acting("delete", m.deleteRule, doc("Delete a rule, or the one at a position.", "delete filter INPUT"+rule)),
		fn.Acting("save", m.save, doc("Save the running rules for the next boot.", "save")),
	}
}

type inChain struct {
	Table string `arg:"table" default:"filter" doc:"The table."`
	Chain string `arg:"chain" doc:"The chain."`
}

type inFamily struct {
	Family string `arg:"family" default:"ipv4" doc:"ipv4 or ipv6."`
}

type chainArgs struct {
	inChain
	inFamily
}

func (m module) chain(ctx context.Context, a chainArgs) (Chain, error) {
	table, err := Open(ctx, m.host, a.Family, a.Table)
	if err != nil {
		return Chain{}, err
	}
	return table.Chain(ctx, a.Chain)
}

func (m module) checkChain(ctx context.Context, _ *fn.Job, a chainArgs) (bool, error) {
	chain, err := m.chain(ctx, a)
	return chain.Exists, err
}

func (m module) getPolicy(ctx context.Context, _ *fn.Job, a chainArgs) (value.Value, error) {
	chain, err := m.chain(ctx, a)
	if chain.Policy == "" {
		return nil, err
	}
	return chain.Policy, err
}

func (m module) edit(ctx context.Context, family, name string, e Edit) error {
	table, err := Open(ctx, m.host, family, name)
	if err != nil {
		return err
	}
	if e.Position, err = table.Place(ctx, e.Chain, e.Position); err != nil {
		return err
	}
	effect, err := table.Effect(e)
	if err != nil {
		return err
	}
	return effect.Apply(ctx)
}

// onChain makes a function that returns success as Salt's does: for some that is True, for others no text.
func (m module) onChain(verb Verb, success value.Value) func(context.Context, *fn.Job, chainArgs) (value.Value, error) {
	return func(ctx context.Context, _ *fn.Job, a chainArgs) (value.Value, error) {
		return success, m.edit(ctx, a.Family, a.Table, Edit{Verb: verb, Chain: a.Chain})
	}
}

type policyArgs struct {
	inChain
	Policy string `arg:"policy,required" doc:"ACCEPT or DROP."`
	inFamily
}

func (m module) setPolicy(ctx context.Context, _ *fn.Job, a policyArgs) (string, error) {
	return "", m.edit(ctx, a.Family, a.Table, Edit{Verb: SetPolicy, Chain: a.Chain, Words: []string{a.Policy}})
}

type ruleText struct {
	Rule string `arg:"rule" doc:"The rule, as options of iptables."`
}

func (r ruleText) words() ([]string, error) {
	if strings.TrimSpace(r.Rule) == "" {
		return nil, errors.New("give a rule, such as rule='-p tcp --dport 22 -j ACCEPT'")
	}
	return proc.Split(r.Rule)
}

type ruleArgs struct {
	inChain
	ruleText
	inFamily
}

// find reports whether a rule is there, and returns its words.
func (m module) find(ctx context.Context, a ruleArgs) ([]string, bool, error) {
	words, ruleErr := a.words()
	table, err := Open(ctx, m.host, a.Family, a.Table)
	if err = errors.Join(ruleErr, err); err != nil {
		return nil, false, err
	}
	present, err := table.HasRule(ctx, a.Chain, words)
	return words, present, err
}

func (m module) check(ctx context.Context, _ *fn.Job, a ruleArgs) (bool, error) {
	_, present, err := m.find(ctx, a)
	return present, err
}

// add reports whether the rule was new.
func (m module) add(ctx context.Context, a ruleArgs, verb Verb, position int) (bool, error) {
	words, present, err := m.find(ctx, a)
	if present || err != nil {
		return false, err
	}
	return true, m.edit(ctx, a.Family, a.Table, Edit{verb, a.Chain, position, words})
}

func (m module) appendRule(ctx context.Context, _ *fn.Job, a ruleArgs) (bool, error) {
	return m.add(ctx, a, Append, 0)
}

type placedArgs struct {
	inChain
	Position int `arg:"position" doc:"The rule's number, from 1. Negative ones count from the end."`
	ruleText
	inFamily
}

func (m module) insertRule(ctx context.Context, _ *fn.Job, a placedArgs) (value.Value, error) {
	added, err := m.add(ctx, ruleArgs{a.inChain, a.ruleText, a.inFamily}, Insert, a.Position)
	if !added {
		return false, err
	}
	return "", err
}

func (m module) deleteRule(ctx context.Context, _ *fn.Job, a placedArgs) (string, error) {
	if (a.Position == 0) == (a.Rule == "") {
		return "", errors.New("give either a rule or a position")
	}
	words, err := proc.Split(a.Rule)
	if err != nil {
		return "", err
	}
	return "", m.edit(ctx, a.Family, a.Table, Edit{Delete, a.Chain, a.Position, words})
}

type saveArgs struct {
	Filename string `arg:"filename" doc:"Where to save them, if not in the distribution's usual file."`
	inFamily
}

func (m module) save(ctx context.Context, job *fn.Job, a saveArgs) (string, error) {
	table, err := Open(ctx, m.host, a.Family, "filter")
	if err != nil {
		return "", err
	}
	store, err := table.Store(ctx, job, a.Filename)
	if err != nil {
		return "", err
	}
	return "Saved the rules in " + store.Path, store.Save().Apply(ctx)
}
