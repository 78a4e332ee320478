// Package host holds the states that manage names in /etc/hosts.
package host

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/hosts"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{host}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Give a name its addresses.", Example: "db1:\n  host.present:\n    - ip: 10.0.0.7"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Take a name from addresses.", Example: "db1:\n  host.absent:\n    - ip: 10.0.0.7"}),
		state.Declare("only", m.planOnly, fn.Doc{Summary: "Give an address exactly these names.", Example: "127.0.1.1:\n  host.only:\n    - hostnames: [web1.example.com, web1]"}),
	}
}

type pairArgs struct {
	Name string   `arg:"name,required" doc:"The host name."`
	IP   []string `arg:"ip,required" doc:"An address, or a list."`
}

type presentArgs struct {
	pairArgs
	Comment string `arg:"comment" doc:"Text after the names."`
	Clean   bool   `arg:"clean" doc:"Take the name from all other addresses."`
}

func (m module) planPresent(ctx context.Context, run *state.Run, a presentArgs) (state.Plan, error) {
	table, err := hosts.Read(ctx, run.Job, m.host)
	if err != nil {
		return state.Plan{}, err
	}
	changes := &value.Dict{}
	note := func(kind, ip, text string) {
		changes.Merge(value.DictOf(kind, value.DictOf(ip, value.NewList(text))), false)
	}
	for _, ip := range a.IP {
		if added, err := table.Add(ip, a.Name); err != nil {
			return state.Plan{}, err
		} else if added {
			note("added", ip, a.Name)
		}
		if e, comment := table.Entry(ip), strings.TrimSpace(a.Comment); comment != "" && e.Comment != comment {
			e.Comment = comment
			if err := table.Set(e); err != nil {
				return state.Plan{}, err
			}
			note("comment_added", ip, a.Comment)
		}
	}
	var warnings []string
	for _, e := range table.Entries() {
		switch {
		case slices.Contains(a.IP, e.IP) || !slices.Contains(e.Names, a.Name):
		case a.Clean:
			table.Remove(e.IP, a.Name)
			note("removed", e.IP, a.Name)
		default:
			warnings = append(warnings, fmt.Sprintf("%s also has the address %s; add that to ip, or set clean to True to remove it", a.Name, e.IP))
		}
	}
	plan := save(table, a.Name, changes)
	plan.Warnings = warnings
	return plan, nil
}

func (m module) planAbsent(ctx context.Context, run *state.Run, a pairArgs) (state.Plan, error) {
	table, err := hosts.Read(ctx, run.Job, m.host)
	if err != nil {
		return state.Plan{}, err
	}
	for _, ip := range a.IP {
		table.Remove(ip, a.Name)
	}
	return save(table, a.Name, value.DictOf("host", a.Name)), nil
}

type onlyArgs struct {
	Name      string   `arg:"name,required" doc:"The address."`
	Hostnames []string `arg:"hostnames,required" doc:"Its names; with none, it is removed."`
}

func (m module) planOnly(ctx context.Context, run *state.Run, a onlyArgs) (state.Plan, error) {
	table, err := hosts.Read(ctx, run.Job, m.host)
	if err != nil {
		return state.Plan{}, err
	}
	have, want := table.Entry(a.Name).Names, strings.Fields(strings.Join(a.Hostnames, " "))
	if !slices.Equal(have, want) {
		err = table.Set(hosts.Entry{IP: a.Name, Names: want})
	}
	return save(table, a.Name, value.DictOf(a.Name, value.DictOf("old", strings.Join(have, " "), "new", strings.Join(want, " ")))), err
}

func save(table hosts.Table, name string, changes *value.Dict) state.Plan {
	effects := table.Save()
	if effects == nil {
		return state.Settled("%s is right about %s", table.Path, name)
	}
	what := name + " in " + table.Path
	return state.Steps(state.Step{Would: "Would update " + what, Did: "Updated " + what, Effect: effects, Changes: changes})
}
