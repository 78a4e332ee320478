// Package nftables holds the states for nft's tables, chains, rules and policies.
package nftables

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/nftables"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m, doc := module{host}, fn.StateDocs("nftables")
	rule := []string{"chain: input", "proto: tcp", "dport: 22", "jump: accept", "save: true"}
	return []*state.Function{
		state.Declare("table_present", m.planTable(nftables.Table.Create), doc("Have a table.", "filter", "table_present")),
		state.Declare("table_absent", m.planTable(nftables.Table.Delete), doc("Have a table absent, with all that it holds.", "nat", "table_absent")),
		state.Declare("chain_present", m.planChain, doc("Have a chain.", "input", "chain_present", "table_type: filter", "hook: input", "priority: 0")),
		state.Declare("chain_absent", m.planNoChain, doc("Have a chain absent, with its rules.", "web", "chain_absent")),
		state.Declare("append", m.planAppend, doc("Have a rule in a chain; a new one goes last.", "ssh", "append", rule...)),
		state.Declare("insert", m.planRule(nftables.Table.Insert), doc("Have a rule in a chain; a new one goes first, or before another.", "ssh", "insert", rule...)),
		state.Declare("delete", m.planRule(nftables.Table.Remove), doc("Have a rule absent.", "ssh", "delete", rule...)),
		state.Declare("set_policy", m.planPolicy, doc("Have a chain with a hook end in a policy.", "closed", "set_policy", "chain: forward", "policy: drop")),
		state.Declare("flush", m.planFlush, doc("Empty a chain or a table, on every run.", "fresh", "flush", "chain: web")),
	}
}

type tableArgs struct {
	Name     string `arg:"name,required" doc:"The table or chain, for the states that make or remove one; otherwise only a label."`
	Family   string `arg:"family,keyword" default:"ipv4" doc:"ipv4, ipv6, inet, arp, bridge or netdev."`
	Save     bool   `arg:"save,keyword" doc:"After a change, save the running rules."`
	SaveFile string `arg:"save_filename,keyword" doc:"The file or folder to save them in; by default /etc/nftables."`
}

type inTable struct {
	tableArgs
	Table string `arg:"table" default:"filter" doc:"The table."`
}

// plan makes a plan of the edit that decide finds needed, and of saving its result.
func (m module) plan(ctx context.Context, a inTable, decide func(nftables.Table) (nftables.Edit, error)) (state.Plan, error) {
	table, err := nftables.Open(ctx, m.host, a.Family, a.Table)
	if err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	edit, err := decide(table)
	if err != nil || edit.Effect == nil {
		return state.Settled("The %s table for %s is already as %s declares", a.Table, a.Family, a.Name), err
	}
	// The key "locale" is Salt's.
	plan := state.Steps(state.Step{Effect: edit, Would: "Would run " + edit.Command, Did: "Ran " + edit.Command, Changes: value.DictOf("locale", a.Name)})
	if a.Save {
		plan.Steps = append(plan.Steps, state.Step{Would: "Would save the rules", Did: "Saved the rules", Effect: machine.Do(func(ctx context.Context) error {
			_, err := nftables.Save(ctx, m.host, a.SaveFile)
			return err
		})})
	}
	return plan, nil
}

func (m module) planTable(decide func(nftables.Table) (nftables.Edit, error)) state.Planner[tableArgs] {
	return func(ctx context.Context, _ *state.Run, a tableArgs) (state.Plan, error) {
		return m.plan(ctx, inTable{a, a.Name}, decide)
	}
}

type chainArgs struct {
	inTable
	nftables.Hook
}

func (m module) planChain(ctx context.Context, _ *state.Run, a chainArgs) (state.Plan, error) {
	return m.plan(ctx, a.inTable, func(t nftables.Table) (nftables.Edit, error) { return t.CreateChain(a.Name, a.Hook) })
}

func (m module) planNoChain(ctx context.Context, _ *state.Run, a inTable) (state.Plan, error) {
	return m.plan(ctx, a, func(t nftables.Table) (nftables.Edit, error) { return t.DeleteChain(a.Name) })
}

type ruleArgs struct {
	inTable
	Chain    string      `arg:"chain,required,keyword" doc:"The chain."`
	Position int         `arg:"position,keyword" doc:"The handle of the rule to insert before, or of one to delete without describing it."`
	Keywords *value.Dict `arg:",extra" doc:"The rule: if, of, connstate, icmp-type, pkttype, counter, source, destination, proto, dport(s), sport(s), jump, to-port, to-source, to-destination, reject-with and comment."`
}

func (m module) planRule(decide func(nftables.Table, context.Context, nftables.Placed) (nftables.Edit, error)) state.Planner[ruleArgs] {
	return func(ctx context.Context, _ *state.Run, a ruleArgs) (state.Plan, error) {
		rule, unknown, err := nftables.Rule(a.Family, a.Keywords)
		if err != nil {
			return state.Plan{}, err
		}
		plan, err := m.plan(ctx, a.inTable, func(t nftables.Table) (nftables.Edit, error) {
			return decide(t, ctx, nftables.Placed{Chain: a.Chain, Rule: rule, Handle: a.Position})
		})
		for _, key := range unknown {
			plan.Warnings = append(plan.Warnings, "'"+key+"' is no part of an nftables rule, and was left out")
		}
		return plan, err
	}
}

func (m module) planAppend(ctx context.Context, run *state.Run, a ruleArgs) (state.Plan, error) {
	plan, err := m.planRule(nftables.Table.Append)(ctx, run, a)
	if a.Position != 0 {
		plan.Warnings = append(plan.Warnings, "nftables.append takes no position: use nftables.insert")
	}
	return plan, err
}

type policyArgs struct {
	inTable
	Chain  string `arg:"chain,required,keyword" doc:"A chain with a hook."`
	Policy string `arg:"policy,required,keyword" doc:"accept or drop."`
}

func (m module) planPolicy(ctx context.Context, _ *state.Run, a policyArgs) (state.Plan, error) {
	return m.plan(ctx, a.inTable, func(t nftables.Table) (nftables.Edit, error) { return t.SetPolicy(a.Chain, a.Policy) })
}

type flushArgs struct {
	inTable
	Chain         string `arg:"chain,keyword" doc:"The chain. By default, all those of the table."`
	IgnoreAbsence bool   `arg:"ignore_absence,keyword" doc:"Succeed if there is no such table or chain."`
}

func (m module) planFlush(ctx context.Context, _ *state.Run, a flushArgs) (state.Plan, error) {
	return m.plan(ctx, a.inTable, func(t nftables.Table) (nftables.Edit, error) {
		if absent := !t.Exists || a.Chain != "" && !t.HasChain(a.Chain); absent && a.IgnoreAbsence {
			return nftables.Edit{}, nil
		}
		return t.Flush(a.Chain)
	})
}
