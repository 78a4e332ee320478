package mount

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/mount"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type mountedArgs struct {
	Name    string   `arg:"name,required" doc:"The mount point."`
	Device  string   `arg:"device,required" doc:"The device, or a tag such as UUID=..."`
	Fstype  string   `arg:"fstype,required" doc:"The file system's type."`
	Mkmnt   bool     `arg:"mkmnt" doc:"Create the mount point."`
	Opts    []string `arg:"opts" default:"defaults" doc:"Options: a list, or text with commas."`
	Dump    string   `arg:"dump" default:"0" doc:"The table's fifth field."`
	PassNum string   `arg:"pass_num" default:"0" doc:"The order in which it is checked."`
	mount.Table
	Persist         bool     `arg:"persist" default:"true" doc:"Record it in the table."`
	Mount           bool     `arg:"mount" default:"true" doc:"Mount it now."`
	User            string   `arg:"user" doc:"Whom to mount it as."`
	MatchOn         []string `arg:"match_on" default:"auto" doc:"The fields by which its entry in the table is found."`
	DeviceNameRegex []string `arg:"device_name_regex" doc:"Patterns for other names that the mounted device may have."`
	comparisonArgs
	Extra *value.Dict `arg:",extra"`
}

func (a mountedArgs) entry() mount.Entry {
	return mount.Entry{Device: a.Device, Point: filepath.Clean(a.Name), Type: a.Fstype, Options: mount.Options(a.Opts), Dump: a.Dump, Pass: a.PassNum}
}

func (m module) planMounted(ctx context.Context, _ *state.Run, a mountedArgs) (state.Plan, error) {
	plan := state.Settled("%s is as declared", a.Name)
	var recording []state.Step
	var dropped []string
	if a.Persist {
		table, err := m.Fstab(a.Config)
		if err != nil {
			return plan, err
		}
		dropped = droppedOptions(table, a.entry())
		if recording, _, err = record(table, a.entry(), a.MatchOn, false, "update"); err != nil {
			return plan, err
		}
	}
	active, err := m.At(a.Name)
	switch {
	case err != nil:
	case active == nil:
		plan.Steps, err = m.mountSteps(ctx, a)
	case a.Mount:
		plan.Steps, err = m.correctionSteps(ctx, a, active, dropped)
	}
	plan.Steps = append(plan.Steps, recording...) // last, so that what cannot be mounted does not stop the next boot
	return plan, err
}

// droppedOptions returns the options that the table has for want's mount point, and want has not.
func droppedOptions(table mount.Fstab, want mount.Entry) (dropped []string) {
	for _, old := range table.Entries() {
		if filepath.Clean(old.Point) == want.Point {
			dropped = slices.DeleteFunc(old.Options, func(option string) bool {
				key, _, _ := strings.Cut(option, "=")
				return slices.ContainsFunc(want.Options, func(kept string) bool { return kept == key || strings.HasPrefix(kept, key+"=") })
			})
		}
	}
	return dropped
}

func (m module) mountSteps(ctx context.Context, a mountedArgs) (steps []state.Step, _ error) {
	creation, err := m.MakePoint(ctx, a.Name, a.User)
	switch {
	case creation != nil && a.Mkmnt:
		steps = append(steps, state.Step{Would: "Would create " + a.Name, Did: "Created " + a.Name, Effect: creation})
	case creation != nil && a.Mount:
		return nil, state.Missing("the mount point %s does not exist; set mkmnt to True to create it", a.Name)
	}
	if a.Mount {
		steps = append(steps, m.mountStep(a.entry(), a.User, value.DictOf("mount", true)))
	}
	return steps, err
}

func (m module) mountStep(e mount.Entry, user string, changes *value.Dict) state.Step {
	return state.Step{Would: "Would mount " + e.Point, Did: "Mounted " + e.Point, Effect: m.Mount(e, user), Changes: changes, Sweeping: true}
}

func (m module) correctionSteps(ctx context.Context, a mountedArgs, active *mount.Active, dropped []string) ([]state.Step, error) {
	same, err := active.IsOf(ctx, a.entry())
	if err != nil {
		return nil, state.Missing("%v", err)
	}
	for _, pattern := range a.DeviceNameRegex {
		expression, err := pyre.Compile(pattern, 0, 0)
		if err != nil {
			return nil, err
		}
		match, err := expression.Match(active.Device)
		if err != nil {
			return nil, err
		}
		same = same || match != nil
	}
	if !same {
		why := "Forced unmount because devices don't match. Wanted: " + a.Device + ", current: " + active.Device
		return []state.Step{m.unmountStep(a.Name, a.User, why), m.mountStep(a.entry(), a.User, value.DictOf("mount", true))}, nil
	}
	drifted := m.drift(ctx, a.comparisonArgs, active, a.entry(), dropped)
	if drifted == nil {
		return nil, nil
	}
	why := " because options (" + strings.Join(drifted, ",") + ") changed"
	if strings.HasPrefix(a.Fstype, "nfs") || strings.HasPrefix(a.Fstype, "fuse") || a.Fstype == "cvfs" { // these cannot change in place
		return []state.Step{m.unmountStep(a.Name, a.User, "Forced unmount and mount"+why), m.mountStep(a.entry(), a.User, nil)}, nil
	}
	return []state.Step{remountStep(a, m.Mount(a.entry(), a.User, "remount"), value.DictOf("umount", "Forced remount"+why))}, nil
}

func remountStep(a mountedArgs, effect machine.Effect, changes *value.Dict) state.Step {
	return state.Step{Would: "Would remount " + a.Name, Did: "Remounted " + a.Name, Effect: effect, Changes: changes}
}

func (m module) planRemount(_ context.Context, _ *state.Run, a mountedArgs) (state.Plan, error) {
	if active, err := m.At(a.Name); active == nil {
		return state.Settled("%s is not mounted", a.Name), err
	}
	return state.Steps(remountStep(a, m.Mount(a.entry(), a.User, "remount"), nil)), nil
}
