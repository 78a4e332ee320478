// Package blockdev holds the states for a block device's file system and tuning.
package blockdev

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/disk"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m, doc := module{host}, fn.StateDocs("blockdev")
	return []*state.Function{
		state.Declare("formatted", m.planFormatted, doc("Have a type of file system on a device.", "/dev/sdb", "formatted", "fs_type: xfs")),
		state.Declare("tuned", m.planTuned, doc("Have a device's read-ahead or write protection set.", "/dev/sdb", "tuned", "read-ahead: 1024")),
	}
}

type device struct {
	Name string `arg:"name,required" doc:"The device."`
}

func (m module) require(d device) error {
	info, err := m.host.FS.Stat(d.Name)
	if err == nil && !info.Exists() {
		return state.Missing("%s does not exist", d.Name)
	}
	return err
}

type formattedArgs struct {
	device
	disk.FileSystem
}

func (m module) planFormatted(ctx context.Context, _ *state.Run, a formattedArgs) (state.Plan, error) {
	fact := "the file system on " + a.Name
	current, err := machine.Known(m.host, fact, func() (string, error) { return disk.Signature(ctx, a.Name) })
	formatted := current == a.Type || current == "vfat" && (a.Type == "fat" || a.Type == "msdos") // one file system by three names
	if err = cmp.Or(m.require(a.device), err); err != nil || formatted {
		return state.Settled("%s is already formatted with %s", a.Name, a.Type), served.Awaiting(err)
	}
	if current != "" && !a.Force {
		return state.Plan{}, fmt.Errorf("%s holds %s, which formatting would destroy: that takes force", a.Name, current)
	}
	return state.Steps(state.Step{
		Would:   "Would format " + a.Name + " with " + a.Type,
		Did:     "Formatted " + a.Name + " with " + a.Type,
		Effect:  m.host.Change(fact, a.Type, func(ctx context.Context) error { return a.Make(ctx, a.Name) }),
		Changes: value.DictOf("new", a.Type, "old", current),
		Preview: &value.Dict{},
	}), served.Awaiting(machine.Need(ctx, "mkfs."+a.Type))
}

type tunedArgs struct {
	device
	disk.Tuning
}

func (m module) planTuned(ctx context.Context, _ *state.Run, a tunedArgs) (state.Plan, error) {
	plan := state.Settled("%s is already tuned as declared", a.Name)
	for _, knob := range a.Knobs() {
		fact := "blockdev " + knob.Question + " " + a.Name
		current, err := machine.Known(m.host, fact, func() (string, error) {
			answers, err := disk.Ask(ctx, a.Name, knob.Question)
			return answers.Text(knob.Question), err
		})
		if err = cmp.Or(m.require(a.device), err); err != nil {
			return state.Plan{}, served.Awaiting(err)
		}
		if current != knob.Answer {
			plan.Steps = append(plan.Steps, state.Step{
				Would:   "Would set " + knob.Name + " of " + a.Name,
				Did:     "Set " + knob.Name + " of " + a.Name,
				Effect:  m.host.Change(fact, knob.Answer, func(ctx context.Context) error { return knob.Set(ctx, a.Name) }),
				Changes: value.DictOf(knob.Name, "Changed from "+shown(knob, current)+" to "+shown(knob, knob.Answer)),
			})
		}
	}
	return plan, nil
}

func shown(knob disk.Knob, answer string) string {
	if knob.Question != "getro" {
		return answer
	}
	return value.Str((answer == "1") == (knob.Name == "read-only"))
}
