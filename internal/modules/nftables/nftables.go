// Package nftables reads and changes the packet filter through nft.
package nftables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m, doc := module{host}, fn.Docs("nftables")
	const rule = " rule='tcp dport 22 accept'"
	return []*fn.Function{
		fn.ReadOnly("version", version, doc("Return the version of nft.", "version")),
		fn.ReadOnly("build_rule", buildRule, doc("Write a rule from the keywords that the states take.", "build_rule proto=tcp dport=22 jump=accept")),
		fn.ReadOnly("list_tables", listTables, doc("Describe a family's tables.", "list_tables")),
		fn.ReadOnly("get_rules", getRules, doc("Return the text of each of a family's tables.", "get_rules")),
		fn.ReadOnly("get_rules_json", getRulesJSON, doc("Return a family's rules as data.", "get_rules_json inet")),
		fn.ReadOnly("get_saved_rules", m.getSavedRules, doc("Return the lines of the saved rules.", "get_saved_rules")),
		fn.ReadOnly("check_table", m.checkTable, doc("Report whether a table exists.", "check_table filter")),
		fn.ReadOnly("check_chain", m.checkChain, doc("Report whether a chain exists.", "check_chain filter input")),
		fn.ReadOnly("check", m.check, doc("Report whether a chain holds a rule.", "check filter input"+rule)),
		fn.ReadOnly("get_rule_handle", m.getRuleHandle, doc("Return a rule's handle.", "get_rule_handle filter input"+rule)),
		fn.ReadOnly("get_policy", m.getPolicy, doc("Return a chain's policy.", "get_policy filter input")),
		fn.Acting("set_policy", m.setPolicy, doc("Set a chain's policy.", "set_policy filter forward drop")),
		fn.Acting("new_table", m.newTable, doc("Create a table.", "new_table filter")),
		fn.Acting("delete_table", m.deleteTable, doc("Delete a table.", "delete_table filter")),
		fn.Acting("new_chain", m.newChain, doc("Create a chain.", "new_chain filter input filter input 0")),
		fn.Acting("delete_chain", m.deleteChain, doc("Delete a chain.", "delete_chain filter web")),
		fn.Acting("flush", m.flush, doc("Empty a chain, or with none given the whole table.", "flush filter web")),
		fn.Acting("append", m.appendRule, doc("Add a rule at the end of a chain, unless it is there.", "append filter input"+rule)),
		fn.Acting("insert", m.onRule(Table.Insert, "already exists"), doc("Add a rule before another, or first, unless it is there.", "insert filter input"+rule)),
		fn.Acting("delete", m.onRule(Table.Remove, "does not exist"), doc("Delete a rule, or the one with a handle.", "delete filter input"+rule)),
		fn.Acting("save", m.save, doc("Save the running rules, and return them.", "save")),
	}
}

type inFamily struct {
	Family string `arg:"family" default:"ipv4" doc:"ipv4, ipv6, inet, arp, bridge or netdev."`
}

type inChain struct {
	Table string `arg:"table" default:"filter" doc:"The table."`
	Chain string `arg:"chain,required" doc:"The chain."`
}

// verdict is how Salt's functions report both an answer and a failure.
func verdict(success string, err error) (*value.Dict, error) {
	if err != nil {
		return value.DictOf("comment", err.Error(), "result", false), nil
	}
	return value.DictOf("comment", success, "result", true), nil
}

// change makes the edit that decide finds needed. If there is none, needless is the reason.
func (m module) change(ctx context.Context, family, name, needless string, decide func(Table) (Edit, error)) (*value.Dict, error) {
	table, err := Open(ctx, m.host, family, name)
	if err != nil {
		return nil, err
	}
	edit, err := decide(table)
	if err != nil || edit.Effect == nil {
		return verdict("", cmp.Or(err, errors.New(needless)))
	}
	return verdict("Ran "+edit.Command, edit.Apply(ctx))
}

type tableArgs struct {
	Table string `arg:"table,required" doc:"The table."`
	inFamily
}

func (m module) checkTable(ctx context.Context, job *fn.Job, a tableArgs) (*value.Dict, error) {
	return m.checkChain(ctx, job, chainArgs{inChain{Table: a.Table}, a.inFamily})
}

func (m module) newTable(ctx context.Context, _ *fn.Job, a tableArgs) (*value.Dict, error) {
	if found, err := m.checkTable(ctx, nil, a); err != nil || found.Get("result") == true {
		return found, err
	}
	return m.change(ctx, a.Family, a.Table, "The table already exists", Table.Create)
}

func (m module) deleteTable(ctx context.Context, _ *fn.Job, a tableArgs) (*value.Dict, error) {
	return m.change(ctx, a.Family, a.Table, "The table does not exist", Table.Delete)
}

type chainArgs struct {
	inChain
	inFamily
}

func (m module) checkChain(ctx context.Context, _ *fn.Job, a chainArgs) (*value.Dict, error) {
	table, err := Open(ctx, m.host, a.Family, a.Table)
	if err != nil {
		return nil, err
	}
	return verdict(strings.TrimSpace(table.path()+" "+a.Chain)+" exists", table.Require(a.Chain))
}

type newChainArgs struct {
	inChain
	Hook
	inFamily
}

func (m module) newChain(ctx context.Context, _ *fn.Job, a newChainArgs) (*value.Dict, error) {
	return m.change(ctx, a.Family, a.Table, "The chain already exists", func(t Table) (Edit, error) { return t.CreateChain(a.Chain, a.Hook) })
}

func (m module) deleteChain(ctx context.Context, _ *fn.Job, a chainArgs) (*value.Dict, error) {
	return m.change(ctx, a.Family, a.Table, "The chain does not exist", func(t Table) (Edit, error) { return t.DeleteChain(a.Chain) })
}

type flushArgs struct {
	Table string `arg:"table" default:"filter" doc:"The table."`
	Chain string `arg:"chain" doc:"The chain. By default, all those of the table."`
	inFamily
}

func (m module) flush(ctx context.Context, _ *fn.Job, a flushArgs) (*value.Dict, error) {
	return m.change(ctx, a.Family, a.Table, "", func(t Table) (Edit, error) { return t.Flush(a.Chain) })
}

func (m module) getPolicy(ctx context.Context, _ *fn.Job, a chainArgs) (value.Value, error) {
	table, err := Open(ctx, m.host, a.Family, a.Table)
	if policy := table.chains[a.Chain].Policy; policy != "" {
		return policy, err
	}
	return nil, err
}

type policyArgs struct {
	inChain
	Policy string `arg:"policy,required" doc:"accept or drop."`
	inFamily
}

func (m module) setPolicy(ctx context.Context, _ *fn.Job, a policyArgs) (bool, error) {
	table, err := Open(ctx, m.host, a.Family, a.Table)
	if err != nil {
		return false, err
	}
	edit, err := table.SetPolicy(a.Chain, a.Policy)
	if err != nil || edit.Effect == nil {
		return true, err
	}
	return true, edit.Apply(ctx)
}

// ruleText is a rule in nft's language. Salt takes off one layer of the shell's quoting, so users write \" and \;.
type ruleText string

func (r *ruleText) UnmarshalValue(v value.Value) error {
	text := strings.TrimSpace(value.Str(v))
	if *r = ruleText(text); !strings.ContainsAny(text, `\'`) {
		return nil
	}
	words, err := proc.Split(text)
	*r = ruleText(strings.Join(words, " "))
	return err
}

type ruleArgs struct {
	inChain
	Rule ruleText `arg:"rule,required" doc:"The rule, in nft's language."`
	inFamily
}

// handle returns a rule's handle, or the verdict on why it has none.
func (m module) handle(ctx context.Context, a ruleArgs) (int, error) {
	table, err := Open(ctx, m.host, a.Family, a.Table)
	if err = cmp.Or(err, table.Require(a.Chain)); err != nil {
		return 0, err
	}
	at, err := table.find(ctx, Placed{Chain: a.Chain, Rule: string(a.Rule)})
	if err != nil || at < 0 {
		return 0, cmp.Or(err, fmt.Errorf("the chain %s has no rule '%s'", a.Chain, a.Rule))
	}
	return table.chains[a.Chain].rules[at].handle, nil
}

func (m module) check(ctx context.Context, _ *fn.Job, a ruleArgs) (*value.Dict, error) {
	_, err := m.handle(ctx, a)
	return verdict("The rule exists", err)
}

func (m module) getRuleHandle(ctx context.Context, _ *fn.Job, a ruleArgs) (*value.Dict, error) {
	handle, err := m.handle(ctx, a)
	if err != nil {
		return verdict("", err)
	}
	return value.DictOf("result", true, "handle", strconv.Itoa(handle)), nil
}

type placedArgs struct {
	inChain
	Position int      `arg:"position" doc:"A rule's handle."`
	Rule     ruleText `arg:"rule" doc:"The rule, in nft's language."`
	inFamily
}

func (m module) onRule(decide func(Table, context.Context, Placed) (Edit, error), needless string) fn.Body[placedArgs, *value.Dict] {
	return func(ctx context.Context, _ *fn.Job, a placedArgs) (*value.Dict, error) {
		return m.change(ctx, a.Family, a.Table, "The rule "+needless, func(t Table) (Edit, error) {
			return decide(t, ctx, Placed{a.Chain, string(a.Rule), a.Position})
		})
	}
}

func (m module) appendRule(ctx context.Context, job *fn.Job, a ruleArgs) (*value.Dict, error) {
	return m.onRule(Table.Append, "already exists")(ctx, job, placedArgs{a.inChain, 0, a.Rule, a.inFamily})
}

type buildArgs struct {
	Table    string `arg:"table" doc:"The table, for full."`
	Chain    string `arg:"chain" doc:"The chain, for full."`
	Command  string `arg:"command" doc:"add or insert, for full."`
	Position int    `arg:"position" doc:"The handle to insert before, for full."`
	Full     bool   `arg:"full" doc:"Give the whole command line."`
	inFamily
	Keywords *value.Dict `arg:",extra" doc:"The rule, as the states take it."`
}

func buildRule(_ context.Context, _ *fn.Job, a buildArgs) (*value.Dict, error) {
	family, familyErr := nftFamily(a.Family)
	rule, unknown, err := Rule(a.Family, a.Keywords)
	switch err = cmp.Or(familyErr, err); {
	case err != nil:
		return nil, err
	case len(unknown) > 0:
		return nil, fmt.Errorf("a rule has no keyword '%s'", unknown[0])
	case a.Full && (a.Table == "" || a.Chain == "" || a.Command == ""):
		return nil, errors.New("full needs table, chain and command")
	case a.Full:
		rule = "nft " + Placed{a.Chain, rule, a.Position}.command(strings.ToLower(a.Command), Table{family: family, name: a.Table})
	}
	return value.DictOf("comment", "Successfully built rule", "rule", rule, "result", true), nil
}
