// Package ipset holds the states for the kernel's sets of addresses and ports.
package ipset

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/ipset"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m, doc := module{host}, fn.StateDocs("ipset")
	return []*state.Function{
		state.Declare("set_present", m.planSet, doc("Have a set.", "office", "set_present", "set_type: hash:net")),
		state.Declare("set_absent", m.planNoSet, doc("Have a set absent.", "office", "set_absent")),
		state.Declare("present", m.planEntries(true), doc("Have entries in a set.", "staff", "present", "set_name: office", "entry: [10.0.0.0/24]")),
		state.Declare("absent", m.planEntries(false), doc("Have entries absent from a set.", "guests", "absent", "set_name: office", "entry: 10.9.0.0/24")),
		state.Declare("flush", m.planFlush, doc("Empty a set, on every run.", "office", "flush")),
	}
}

func change(name, subject, verb string, effect machine.Effect) state.Plan {
	// The key "locale" is Salt's.
	return state.Steps(state.Step{Effect: effect, Would: subject + " would be " + verb, Did: subject + " has been " + verb, Changes: value.DictOf("locale", name)})
}

type named struct {
	Name string `arg:"name,required" doc:"The set."`
}

type newArgs struct {
	named
	ipset.Kind
}

func (m module) planSet(ctx context.Context, _ *state.Run, a newArgs) (state.Plan, error) {
	set, err := ipset.Open(ctx, m.host, a.Name)
	if err != nil || set.Exists {
		return state.Settled("The set %s is already present", a.Name), served.Awaiting(err)
	}
	create, err := set.Create(a.Kind)
	return change(a.Name, "The set "+a.Name, "created", create), err
}

type setArgs struct {
	named
	ipset.AnyFamily
}

func (m module) planNoSet(ctx context.Context, _ *state.Run, a setArgs) (state.Plan, error) {
	set, err := ipset.Open(ctx, m.host, a.Name)
	if err != nil || !set.Exists {
		return state.Settled("The set %s is not present", a.Name), served.Awaiting(err)
	}
	return change(a.Name, "The set "+a.Name, "removed", set.Destroy()), nil
}

func (m module) planFlush(ctx context.Context, _ *state.Run, a setArgs) (state.Plan, error) {
	set, err := ipset.Open(ctx, m.host, a.Name)
	if err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	return change(a.Name, "The set "+a.Name, "emptied", set.Flush()), set.Require()
}

type entryArgs struct {
	Name    string        `arg:"name,required" doc:"Only a label."`
	Entries []ipset.Entry `arg:"entry,required" doc:"A member followed by any options, or a list of them."`
	ipset.AnyFamily
	Set     string      `arg:"set_name,required,keyword" doc:"The set."`
	Options *value.Dict `arg:",extra" doc:"Options for new entries, such as timeout and comment."`
}

func (m module) planEntries(wanted bool) state.Planner[entryArgs] {
	return func(ctx context.Context, _ *state.Run, a entryArgs) (state.Plan, error) {
		set, err := ipset.Open(ctx, m.host, a.Set)
		if err != nil {
			return state.Plan{}, served.Awaiting(err)
		}
		var wrong []ipset.Entry
		for _, entry := range a.Entries {
			if len(entry) == 0 {
				return state.Plan{}, errors.New("an entry is empty")
			}
			held, err := set.Has(ctx, entry)
			if err != nil {
				return state.Plan{}, err
			}
			if held != wanted {
				wrong = append(wrong, entry)
			}
		}
		if len(wrong) == 0 {
			return state.Settled("The set %s is already as %s declares", a.Set, a.Name), nil
		}
		verb := "removed from "
		if wanted {
			verb = "added to "
		}
		return change(a.Name, fmt.Sprint("The list ", wrong), verb+a.Set, set.Change(wanted, wrong, a.Options)), set.Require()
	}
}
