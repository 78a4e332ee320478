package nftables

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

// Table is one table as it was when it was opened, under what a dry run has assumed.
type Table struct {
	Exists bool

	host         *machine.View
	family, name string
	chains       map[string]Chain
	objects      []string // the lines that declare its sets, maps, counters and the like
}

// Chain is one of a table's chains.
type Chain struct {
	Hook   string // such as "type filter hook input priority filter"; "" for a chain that is only jumped to
	Policy string
	rules  []listedRule
}

type listedRule struct {
	text   string
	handle int
}

// Edit is one command of nft. The zero Edit says that nothing needs to change.
type Edit struct {
	machine.Effect
	Command string
}

func nft(args ...string) proc.Command { return proc.Tool(append([]string{"nft"}, args...)...) }

func families() []string { return []string{"ip", "ip6", "inet", "arp", "bridge", "netdev"} }

// nftFamily returns nft's own name for an address family.
func nftFamily(family string) (string, error) {
	own := cmp.Or(map[string]string{"ipv4": "ip", "ip4": "ip", "ipv6": "ip6"}[family], family)
	if !slices.Contains(families(), own) {
		return "", fmt.Errorf("the family is ipv4, ipv6, inet, arp, bridge or netdev, not %q", family)
	}
	return own, nil
}

// identifier refuses a name that nft, which joins its arguments into one text, would read as more than a name.
func identifier(what, name string) error {
	if strings.ContainsFunc(name, func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./", r)
	}) {
		return fmt.Errorf("%q is not %s: use letters, digits and _-./", name, what)
	}
	return machine.Word(what, name)
}

// Open reads a table, which need not exist.
func Open(ctx context.Context, host *machine.View, family, name string) (Table, error) {
	family, err := nftFamily(family)
	if err = cmp.Or(err, identifier("a table", name)); err != nil {
		return Table{}, err
	}
	t := Table{host: host, family: family, name: name, chains: map[string]Chain{}}
	if assumed, ok := machine.Assumed[Table](host, t.fact()); ok {
		return assumed, nil
	}
	if err := machine.Need(ctx, "nft"); err != nil {
		return t, err
	}
	listing, err := nft("--handle", "--stateless", "--terse", "list table "+t.path()).Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && strings.Contains(exit.Stderr, "No such file or directory") {
		return t, nil
	}
	t.parse(listing)
	return t, err
}

func (t Table) path() string { return t.family + " " + t.name }
func (t Table) fact() string { return "nftables " + t.path() }

// parse reads a listing, in which a table's members are indented by one tab and their contents by two.
func (t *Table) parse(listing string) {
	t.Exists = true
	var kind, name string
	for _, line := range machine.Lines(listing) {
		if !strings.HasPrefix(line, "\t") {
			continue
		}
		if words := strings.Fields(line); line[1] != '\t' && words[0] != "}" {
			kind, name = words[0], words[1]
		}
		switch kind {
		case "chain":
			t.chains[name] = t.chains[name].with(line)
		case "flowtable": // it names devices, which no other namespace has
		default:
			t.objects = append(t.objects, line)
		}
	}
}

func (c Chain) with(line string) Chain {
	text, inside := strings.CutPrefix(line, "\t\t")
	if at := strings.LastIndex(text, " # handle "); inside && at >= 0 {
		handle, _ := strconv.Atoi(text[at+len(" # handle "):])
		c.rules = append(c.rules, listedRule{text[:at], handle})
	} else if hook, policy, found := strings.Cut(text, "; policy "); inside && found {
		c.Hook, c.Policy = hook, strings.TrimSuffix(policy, ";")
	}
	return c
}

// HasChain reports whether the table has a chain of that name.
func (t Table) HasChain(name string) bool {
	_, ok := t.chains[name]
	return ok
}

// Require returns an error unless the table exists, and in it the chain if that is not "".
func (t Table) Require(chain string) error {
	if !t.Exists {
		return fmt.Errorf("there is no table %s: nftables.table_present makes one", t.path())
	}
	if chain != "" && !t.HasChain(chain) {
		return fmt.Errorf("the table %s has no chain %s: nftables.chain_present makes one", t.path(), chain)
	}
	return nil
}

// edit pairs a command with what it does to the table.
func (t Table) edit(command string, change func(*Table)) Edit {
	t.chains = maps.Clone(t.chains)
	change(&t)
	return Edit{t.host.Change(t.fact(), t, nft("--", command).Do), "nft " + command}
}

func (t Table) editChain(command, name string, chain Chain) Edit {
	return t.edit(command, func(t *Table) { t.chains[name] = chain })
}

// Create adds the table.
func (t Table) Create() (Edit, error) {
	if t.Exists {
		return Edit{}, nil
	}
	return t.edit("add table "+t.path(), func(t *Table) { t.Exists = true }), nil
}

// Delete removes the table, with all that it holds.
func (t Table) Delete() (Edit, error) {
	if !t.Exists {
		return Edit{}, nil
	}
	return t.edit("delete table "+t.path(), func(t *Table) { t.Exists, t.chains, t.objects = false, map[string]Chain{}, nil }), nil
}

// Hook attaches a chain to the path of packets.
type Hook struct {
	Type     string `arg:"table_type" doc:"filter, nat or route, for a chain with a hook."`
	Hook     string `arg:"hook" doc:"Where packets enter the chain, such as input."`
	Priority string `arg:"priority" doc:"Its turn among the chains of that hook."`
}

// CreateChain adds a chain.
func (t Table) CreateChain(name string, h Hook) (Edit, error) {
	if err := cmp.Or(identifier("a chain", name), t.Require("")); err != nil || t.HasChain(name) {
		return Edit{}, err
	}
	command := "add chain " + t.path() + " " + name
	if h.Type == "" && h.Hook == "" {
		return t.editChain(command, name, Chain{}), nil
	}
	if h.Type == "" || h.Hook == "" || h.Priority == "" {
		return Edit{}, errors.New("a chain with a hook needs table_type, hook and priority")
	}
	chain := Chain{Hook: fmt.Sprintf("type %s hook %s priority %s", h.Type, h.Hook, h.Priority), Policy: "accept"}
	return t.editChain(command+" { "+chain.Hook+"; }", name, chain), oneStatement(chain.Hook)
}

// DeleteChain removes a chain, with its rules.
func (t Table) DeleteChain(name string) (Edit, error) {
	if !t.HasChain(name) {
		return Edit{}, nil
	}
	chain := "chain " + t.path() + " " + name
	return t.edit("flush "+chain+"; delete "+chain, func(t *Table) { delete(t.chains, name) }), nil
}

// Flush empties a chain, or all of them if its name is "".
func (t Table) Flush(chain string) (Edit, error) {
	command := "flush table " + t.path()
	if chain != "" {
		command = "flush chain " + t.path() + " " + chain
	}
	return t.edit(command, func(t *Table) {
		for name, c := range t.chains {
			if chain == "" || chain == name {
				t.chains[name] = Chain{Hook: c.Hook, Policy: c.Policy}
			}
		}
	}), t.Require(chain)
}

// SetPolicy decides what becomes of the packets that reach the end of a chain.
func (t Table) SetPolicy(name, policy string) (Edit, error) {
	chain, policy := t.chains[name], strings.ToLower(policy)
	switch err := t.Require(name); {
	case err != nil || chain.Policy == policy:
		return Edit{}, err
	case chain.Hook == "":
		return Edit{}, fmt.Errorf("the chain %s has no hook, and so no policy", name)
	case policy != "accept" && policy != "drop":
		return Edit{}, fmt.Errorf("the policy is accept or drop, not %q", policy)
	}
	chain.Policy = policy
	return t.editChain(fmt.Sprintf("add chain %s %s { %s; policy %s; }", t.path(), name, chain.Hook, policy), name, chain), nil
}
