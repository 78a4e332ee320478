// Package iptables holds the states for the packet filter's chains, rules and policies.
package iptables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/iptables"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{host}
	doc := func(summary, id, rest string) fn.Doc {
		return fn.Doc{Summary: summary, Example: id + ":\n  iptables." + rest}
	}
	const rule = ":\n    - chain: INPUT\n    - proto: tcp\n    - dport: 22\n    - jump: ACCEPT\n    - save: true"
	return []*state.Function{
		state.Declare("append", m.planRule(iptables.Append), doc("Have a rule in a chain; a new one goes last.", "ssh", "append"+rule)),
		state.Declare("insert", m.planRule(iptables.Insert), doc("Have a rule in a chain; a new one goes at a position.", "ssh", "insert"+rule+"\n    - position: 1")),
		state.Declare("delete", m.planRule(iptables.Delete), doc("Have a rule absent, or delete the one at a position.", "ssh", "delete"+rule)),
		state.Declare("chain_present", m.planChain(true), doc("Have a chain.", "web", "chain_present")),
		state.Declare("chain_absent", m.planChain(false), doc("Have a chain absent, with its rules.", "web", "chain_absent")),
		state.Declare("set_policy", m.planPolicy, doc("Have a built-in chain end in a policy.", "closed", "set_policy:\n    - chain: FORWARD\n    - policy: DROP")),
		state.Declare("flush", m.planFlush, doc("Empty a chain or a table, on every run.", "fresh", "flush:\n    - chain: web")),
	}
}

type tableArgs struct {
	Name   string      `arg:"name,required" doc:"The chain, for chain_present and chain_absent; otherwise only a label."`
	Table  string      `arg:"table" default:"filter" doc:"The table."`
	Family string      `arg:"family" default:"ipv4" doc:"ipv4 or ipv6."`
	Save   value.Value `arg:"save,keyword" doc:"True to save the running rules for the next boot, or the file to save them in."`
}

// plan makes a plan of the edits that decide finds needed, and of saving their result.
func (m module) plan(ctx context.Context, run *state.Run, a tableArgs, decide func(iptables.Table) ([]iptables.Edit, error)) (state.Plan, error) {
	table, err := iptables.Open(ctx, m.host, a.Family, a.Table)
	if err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	edits, err := decide(table)
	if err != nil {
		return state.Plan{}, err
	}
	plan := state.Settled("The %s table for %s is already as %s declares", a.Table, a.Family, a.Name)
	for _, edit := range edits {
		effect, err := table.Effect(edit)
		if err != nil {
			return state.Plan{}, err
		}
		command := table.Describe(edit)
		// The key "locale" is Salt's.
		plan.Steps = append(plan.Steps, state.Step{Effect: effect, Would: "Would run " + command, Did: "Ran " + command, Changes: value.DictOf("locale", a.Name)})
	}
	if !value.Truthy(a.Save) {
		return plan, nil
	}
	return withSaving(ctx, run, plan, table, a.Save)
}

func withSaving(ctx context.Context, run *state.Run, plan state.Plan, table iptables.Table, save value.Value) (state.Plan, error) {
	path, _ := save.(string)
	store, err := table.Store(ctx, run.Job, path)
	if err != nil {
		return state.Plan{}, err
	}
	if len(plan.Steps) == 0 {
		if current, err := store.Current(ctx); current || err != nil {
			return plan, err
		}
	}
	plan.Steps = append(plan.Steps, state.Step{Effect: store.Save(), Would: "Would save the rules in " + store.Path, Did: "Saved the rules in " + store.Path})
	return plan, nil
}

type ruleArgs struct {
	tableArgs
	Chain    string        `arg:"chain,keyword" doc:"The chain."`
	Rules    []*value.Dict `arg:"rules,keyword" doc:"Several rules instead of one, each with all the arguments of such a state."`
	Position position      `arg:"position,keyword" doc:"For insert and delete, the rule's number, from 1. Negative ones count from the end."`
	Match    value.Value   `arg:"match,keyword" doc:"The match extensions to load, such as conntrack."`
	Options  *value.Dict   `arg:",extra" doc:"The rule: options of iptables without their dashes, and if, of, proto and connstate. A leading ! negates."`
}

// position is a rule's number. Trees also give append, which has no use for one, the word last.
type position int

// UnmarshalValue implements bind.Unmarshaler.
func (p *position) UnmarshalValue(v value.Value) error {
	if v == "last" {
		v = -1
	}
	n, err := strconv.Atoi(strings.TrimSpace(value.Str(v)))
	if err != nil {
		return fmt.Errorf("must be a whole number, not %s", value.Repr(v))
	}
	*p = position(n)
	return nil
}

func (m module) planRule(verb iptables.Verb) func(context.Context, *state.Run, ruleArgs) (state.Plan, error) {
	return func(ctx context.Context, run *state.Run, a ruleArgs) (state.Plan, error) {
		if len(a.Rules) > 0 {
			return m.planRules(ctx, run, verb, a)
		}
		if a.Chain == "" {
			return state.Plan{}, errors.New("give the chain, or a list of rules")
		}
		var warnings []string
		if verb == iptables.Append && a.Position != 0 {
			a.Position, warnings = 0, []string{"iptables.append takes no position: use iptables.insert"}
		}
		plan, err := m.plan(ctx, run, a.tableArgs, func(table iptables.Table) ([]iptables.Edit, error) {
			return ruleEdits(ctx, table, verb, a)
		})
		plan.Warnings = warnings
		return plan, err
	}
}

// planRules plans each rule as a state of its own, and saves once they are all in place.
func (m module) planRules(ctx context.Context, run *state.Run, verb iptables.Verb, a ruleArgs) (state.Plan, error) {
	plan, changed, savers := state.Settled("The rules of %s are already as declared", a.Name), []string{}, []tableArgs{a.tableArgs}
	for _, given := range a.Rules {
		keywords := value.DictOf("name", a.Name, "table", a.Table, "family", a.Family)
		keywords.Update(given)
		var rule ruleArgs
		if err := bind.SignatureOf[ruleArgs]().Bind("a rule", bind.Args{Keywords: keywords, Pos: run.Pos}, &rule); err != nil {
			return state.Plan{}, err
		}
		savers, rule.Save = append(savers, rule.tableArgs), nil
		own, err := m.planRule(verb)(ctx, run, rule)
		if err != nil {
			return state.Plan{}, err
		}
		for _, step := range own.Steps {
			if !slices.ContainsFunc(plan.Steps, func(earlier state.Step) bool { return earlier.Would == step.Would }) {
				changed = append(changed, rule.Name)
				step.Changes = value.DictOf("locale", value.Strings(changed))
				plan.Steps = append(plan.Steps, step)
			}
		}
		plan.Warnings = append(plan.Warnings, own.Warnings...)
	}
	saved := map[string]bool{}
	for _, saver := range savers {
		if file := saver.Family + value.Str(saver.Save); value.Truthy(saver.Save) && !saved[file] {
			table, err := iptables.Open(ctx, m.host, saver.Family, saver.Table)
			if saved[file] = true; err == nil {
				plan, err = withSaving(ctx, run, plan, table, saver.Save)
			}
			if err != nil {
				return state.Plan{}, err
			}
		}
	}
	return plan, nil
}

func ruleEdits(ctx context.Context, table iptables.Table, verb iptables.Verb, a ruleArgs) ([]iptables.Edit, error) {
	position, err := table.Place(ctx, a.Chain, int(a.Position))
	edit := iptables.Edit{Verb: verb, Chain: a.Chain, Position: position}
	if err != nil || verb == iptables.Delete && position != 0 {
		return []iptables.Edit{edit}, err
	}
	if edit.Words, err = iptables.Rule(a.Match, a.Options); err != nil {
		return nil, err
	}
	present, err := table.HasRule(ctx, a.Chain, edit.Words)
	if wanted := verb != iptables.Delete; present == wanted {
		return nil, err
	}
	return []iptables.Edit{edit}, err
}

func (m module) planChain(wanted bool) func(context.Context, *state.Run, tableArgs) (state.Plan, error) {
	return func(ctx context.Context, run *state.Run, a tableArgs) (state.Plan, error) {
		return m.plan(ctx, run, a, func(table iptables.Table) ([]iptables.Edit, error) {
			chain, err := table.Chain(ctx, a.Name)
			switch {
			case err != nil || chain.Exists == wanted:
				return nil, err
			case wanted:
				return []iptables.Edit{{Verb: iptables.NewChain, Chain: a.Name}}, nil
			case chain.Policy != "":
				return nil, fmt.Errorf("the chain %s is built in: iptables.flush empties it", a.Name)
			}
			return []iptables.Edit{{Verb: iptables.Flush, Chain: a.Name}, {Verb: iptables.DeleteChain, Chain: a.Name}}, nil
		})
	}
}

type policyArgs struct {
	tableArgs
	Chain  string `arg:"chain,required,keyword" doc:"A built-in chain."`
	Policy string `arg:"policy,required,keyword" doc:"ACCEPT or DROP."`
}

func (m module) planPolicy(ctx context.Context, run *state.Run, a policyArgs) (state.Plan, error) {
	return m.plan(ctx, run, a.tableArgs, func(table iptables.Table) ([]iptables.Edit, error) {
		chain, err := table.Chain(ctx, a.Chain)
		if chain.Policy == a.Policy {
			return nil, err
		}
		return []iptables.Edit{{Verb: iptables.SetPolicy, Chain: a.Chain, Words: []string{a.Policy}}}, err
	})
}

type flushArgs struct {
	tableArgs
	Chain string `arg:"chain,keyword" doc:"The chain. By default, all those of the table."`
}

func (m module) planFlush(ctx context.Context, run *state.Run, a flushArgs) (state.Plan, error) {
	return m.plan(ctx, run, a.tableArgs, func(iptables.Table) ([]iptables.Edit, error) {
		return []iptables.Edit{{Verb: iptables.Flush, Chain: a.Chain}}, nil
	})
}
