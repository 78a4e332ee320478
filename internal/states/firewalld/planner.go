package firewalld

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/firewalld"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// planner gathers the steps for one zone or service. After an error it asks nothing more.
type planner struct {
	host       *machine.View
	kind, name string
	scope      firewalld.Scope
	unborn     bool // the daemon does not have it yet
	steps      []state.Step
	err        error
}

func (p *planner) fact(what string) string {
	return fmt.Sprintf("firewalld %s %s: %s", p.kind, p.name, what)
}

// known is what a dry run takes a fact to be, or else what ask finds. Of something unborn, nothing is true.
func known[T any](p *planner, key string, ask func() (T, error)) (fact T) {
	if p.err == nil {
		fact, p.err = machine.Known(p.host, key, func() (nothing T, _ error) {
			if p.unborn && strings.HasPrefix(key, p.fact("")) {
				return nothing, nil
			}
			return ask()
		})
	}
	return fact
}

func (p *planner) add(key string, fact any, scope firewalld.Scope, options []string, changes *value.Dict) {
	command := "firewall-cmd " + strings.Join(slices.Concat(scope, options), " ")
	p.steps = append(p.steps, state.Step{Would: "Would run " + command, Did: "Ran " + command, Effect: p.host.Change(key, fact, scope.Do(options...)), Changes: changes})
}

func changed(key string, before, after any) *value.Dict {
	return value.DictOf(key, value.DictOf("old", value.From(before), "new", value.From(after)))
}

func (p *planner) define(ctx context.Context) {
	permanent := firewalld.Zone("", true)
	var names []string
	names, p.err = permanent.List(ctx, "--get-"+p.kind+"s")
	p.unborn = !slices.Contains(names, p.name)
	if _, foreseen := machine.Assumed[bool](p.host, p.fact("defined")); !p.unborn || foreseen {
		return
	}
	var changes *value.Dict
	if p.kind == "zone" {
		changes = changed(p.name, names, p.name)
	}
	p.add(p.fact("defined"), true, permanent, []string{"--new-" + p.kind + "=" + p.name}, changes)
}

func (p *planner) masquerade(ctx context.Context, wanted bool) {
	key := p.fact("masquerade")
	if known(p, key, func() (bool, error) { return p.scope.Masquerades(ctx) }) == wanted {
		return
	}
	option, report := "--remove-masquerade", "Masquerading successfully disabled."
	if wanted {
		option, report = "--add-masquerade", "Masquerading successfully set."
	}
	p.add(key, wanted, p.scope, []string{option}, changed("masquerade", "", report))
}

func (p *planner) makeDefault(ctx context.Context) {
	const key = "firewalld's default zone"
	if current := known(p, key, func() (string, error) { return firewalld.Scope{}.Ask(ctx, "--get-default-zone") }); current != p.name {
		p.add(key, p.name, nil, []string{"--set-default-zone=" + p.name}, changed("default", current, p.name))
	}
}

// list is one of the lists that a zone or service has.
type list struct {
	key    string // in the changes
	item   string // as firewall-cmd's options name it
	wanted []string
	prune  bool
}

// lacking returns those of items that are not among others. firewalld lists a rich rule with quotes that users may leave out.
func lacking(items, others []string) []string {
	plain := func(text string) string { return strings.Join(strings.Fields(strings.ReplaceAll(text, `"`, "")), " ") }
	there := map[string]bool{}
	for _, other := range others {
		there[plain(other)] = true
	}
	return slices.DeleteFunc(slices.Clone(items), func(item string) bool { return there[plain(item)] })
}

func (p *planner) list(ctx context.Context, verb string, l list) {
	if len(l.wanted) == 0 && !l.prune {
		return
	}
	key := p.fact(l.key)
	current := known(p, key, func() ([]string, error) { return p.scope.List(ctx, verb+l.item+"s") })
	missing := lacking(l.wanted, current)
	after, surplus := slices.Concat(current, missing), []string(nil)
	if l.prune {
		after, surplus = l.wanted, lacking(current, l.wanted)
	}
	// Removals come first, as an item that is spelt in two ways is in both lists.
	for i, items := range [][]string{surplus, missing} {
		var options []string
		for _, item := range items {
			options = append(options, []string{"--remove-", "--add-"}[i]+l.item+"="+item)
		}
		if len(options) > 0 {
			p.add(key, after, p.scope, options, changed(l.key, l.shown(current), l.shown(after)))
		}
	}
}

func (l list) shown(items []string) any {
	if l.key != "port_fwd" {
		return items
	}
	described := value.NewList()
	for _, item := range items {
		described.Append(firewalld.DescribeForward(item))
	}
	return described
}

func (p *planner) reload() {
	if len(p.steps) > 0 {
		p.add("firewalld reloaded", true, nil, []string{"--reload"}, nil)
	}
}

func (p *planner) result() (state.Plan, error) {
	if p.err != nil {
		return state.Plan{}, served.Awaiting(p.err)
	}
	return state.Plan{Comment: fmt.Sprintf("The %s %s is already as declared", p.kind, p.name), Steps: p.steps}, nil
}
