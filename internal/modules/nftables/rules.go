package nftables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

// Placed is a rule in a chain.
type Placed struct {
	Chain  string
	Rule   string
	Handle int // of the rule to insert before, or of the one to delete; 0 for none
}

// oneStatement refuses a text in which nft would find the start of another command.
func oneStatement(text string) error {
	for i, part := range strings.Split(text, `"`) {
		if i%2 == 0 && strings.Contains(part, ";") {
			return fmt.Errorf("%q must be one statement, with no ';'", text)
		}
	}
	return machine.OneLine(text)
}

// find returns a rule's index in its chain, or -1.
func (t Table) find(ctx context.Context, p Placed) (int, error) {
	if p.Rule == "" {
		return -1, errors.New("the rule is empty")
	}
	if err := cmp.Or(identifier("a chain", p.Chain), oneStatement(p.Rule)); err != nil {
		return -1, err
	}
	rules := t.chains[p.Chain].rules
	index := func(text string) int {
		return slices.IndexFunc(rules, func(r listedRule) bool { return r.text == text })
	}
	if at := index(p.Rule); at >= 0 || len(rules) == 0 {
		return at, nil
	}
	listed, err := t.asListed(ctx, p)
	return index(listed), err
}

// asListed returns a rule as nft would list it, which is seldom as it was written. Only nft knows how,
// so the rule is added to an outline of the table in a network namespace that ends with the command.
// A rule that cannot stand there, such as one that names a device by its index, is returned as it is.
func (t Table) asListed(ctx context.Context, p Placed) (string, error) {
	outline := slices.Concat([]string{"table " + t.path() + " {"}, t.objects)
	for name := range t.chains {
		outline = append(outline, "chain "+name+" {", "}")
	}
	trial := proc.Tool("unshare", "--net", "sh", "-c", `"$0" -f - && "$0" --handle --stateless list ruleset`, proc.Which(ctx, "nft"))
	trial.Stdin = machine.Text(append(outline, "}", "add rule "+t.path()+" "+p.Chain+" "+p.Rule))
	result, err := trial.Run(ctx)
	if strings.Contains(result.Stderr, "syntax error") {
		return "", &proc.ExitError{Program: "nft", Result: result}
	}
	tried := Table{chains: map[string]Chain{}}
	tried.parse(result.Stdout)
	if rules := tried.chains[p.Chain].rules; len(rules) == 1 {
		return rules[0].text, nil
	}
	return p.Rule, err
}

// Append adds a rule at the end of its chain, unless the chain has it.
func (t Table) Append(ctx context.Context, p Placed) (Edit, error) {
	return t.add(ctx, "add", Placed{Chain: p.Chain, Rule: p.Rule})
}

// Insert adds a rule before another, or at the start of its chain, unless the chain has it.
func (t Table) Insert(ctx context.Context, p Placed) (Edit, error) { return t.add(ctx, "insert", p) }

func (t Table) add(ctx context.Context, verb string, p Placed) (Edit, error) {
	at, err := t.find(ctx, p)
	if err = cmp.Or(err, t.Require(p.Chain)); err != nil || at >= 0 {
		return Edit{}, err
	}
	chain := t.chains[p.Chain]
	chain.rules = append(slices.Clip(chain.rules), listedRule{text: p.Rule})
	return t.editChain(p.command(verb, t), p.Chain, chain), nil
}

func (p Placed) command(verb string, t Table) string {
	command := verb + " rule " + t.path() + " " + p.Chain
	if p.Handle != 0 {
		command += fmt.Sprint(" position ", p.Handle)
	}
	return command + " " + p.Rule
}

// Remove deletes a rule, or with no rule given the one that has the handle.
func (t Table) Remove(ctx context.Context, p Placed) (_ Edit, err error) {
	chain := t.chains[p.Chain]
	at := slices.IndexFunc(chain.rules, func(r listedRule) bool { return r.handle == p.Handle })
	if p.Rule != "" || p.Handle == 0 {
		at, err = t.find(ctx, p)
	}
	if err != nil || at < 0 {
		return Edit{}, err
	}
	command := fmt.Sprintf("delete rule %s %s handle %d", t.path(), p.Chain, chain.rules[at].handle)
	chain.rules = slices.Delete(slices.Clone(chain.rules), at, at+1)
	return t.editChain(command, p.Chain, chain), nil
}
