// Package mount holds the states that manage mounts, swap and /etc/fstab.
package mount

import (
	"context"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/mount"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ mount.Mounts }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{mount.Mounts{Host: host}}
	return []*state.Function{
		state.Watchable("mounted", m.planMounted, m.planRemount, fn.Doc{
			Summary: "Mount a file system, now and at boot. A watch remounts it.",
			Example: "/srv:\n  mount.mounted:\n    - device: /dev/vdb1\n    - fstype: ext4\n    - opts: noatime",
		}),
		state.Declare("unmounted", m.planUnmounted, fn.Doc{Summary: "Have nothing mounted on a folder.", Example: "/mnt/old:\n  mount.unmounted:\n    - persist: true"}),
		state.Declare("swap", m.planSwap, fn.Doc{Summary: "Swap to a device or file.", Example: "/swapfile:\n  mount.swap"}),
		state.Declare("fstab_present", m.planFstabPresent, fn.Doc{Summary: "Have an entry in a table of file systems.", Example: "/dev/vdb1:\n  mount.fstab_present:\n    - fs_file: /srv\n    - fs_vfstype: ext4"}),
		state.Declare("fstab_absent", m.planFstabAbsent, fn.Doc{Summary: "Remove an entry from a table of file systems.", Example: "/dev/vdb1:\n  mount.fstab_absent:\n    - fs_file: /srv"}),
	}
}

// record returns the step, if one is needed, that puts e in the table. changed is the state's word for a rewritten entry.
func record(table mount.Fstab, e mount.Entry, matchOn []string, keep bool, changed string) (_ []state.Step, isNew bool, _ error) {
	if !table.Exists() {
		return nil, false, state.Missing("the table %s does not exist", table.Path)
	}
	outcome, err := table.Set(e, matchOn, keep)
	if err != nil || outcome == "present" {
		return nil, false, err
	}
	if isNew = outcome == "new"; !isNew {
		outcome = changed
	}
	what := e.Device + " in " + table.Path
	return []state.Step{{Would: "Would record " + what, Did: "Recorded " + what, Effect: table.Save(), Changes: value.DictOf("persist", outcome)}}, isNew, nil
}

// erase returns the step, if one is needed, that takes a mount point out of a table.
func (m module) erase(config, point, device, word string) ([]state.Step, error) {
	table, err := m.Fstab(config)
	table.Remove(point, device)
	effects := table.Save()
	if effects == nil {
		return nil, err
	}
	what := point + " from " + config
	return []state.Step{{Would: "Would remove " + what, Did: "Removed " + what, Effect: effects, Changes: value.DictOf("persist", word)}}, err
}

func (m module) unmountStep(point, user string, change value.Value) state.Step {
	return state.Step{Would: "Would unmount " + point, Did: "Unmounted " + point, Effect: m.Unmount(point, user), Changes: value.DictOf("umount", change), Sweeping: true}
}

type unmountedArgs struct {
	Name   string `arg:"name,required" doc:"The mount point."`
	Device string `arg:"device" doc:"Remove only this device's entry from the table."`
	mount.Table
	Persist bool        `arg:"persist" doc:"Remove it from the table too."`
	User    string      `arg:"user" doc:"Whom to unmount it as."`
	Extra   *value.Dict `arg:",extra"`
}

func (m module) planUnmounted(_ context.Context, _ *state.Run, a unmountedArgs) (state.Plan, error) {
	plan := state.Settled("%s is not mounted", a.Name)
	active, err := m.At(a.Name)
	if active != nil {
		plan.Steps = append(plan.Steps, m.unmountStep(a.Name, a.User, true))
	}
	if err != nil || !a.Persist {
		return plan, err
	}
	steps, err := m.erase(a.Config, a.Name, a.Device, "purged")
	plan.Steps = append(plan.Steps, steps...)
	return plan, err
}

type swapArgs struct {
	Name    string `arg:"name,required" doc:"The device or file, which mkswap has prepared."`
	Persist bool   `arg:"persist" default:"true" doc:"Record it in the table."`
	mount.Table
}

func (m module) planSwap(ctx context.Context, _ *state.Run, a swapArgs) (state.Plan, error) {
	plan := state.Settled("%s is in use as swap", a.Name)
	stats, err := m.Swap(ctx, a.Name)
	if stats == nil {
		plan.Steps = append(plan.Steps, state.Step{
			Would: "Would swap to " + a.Name, Did: "Now swapping to " + a.Name, Effect: m.SwapOn(a.Name),
		}, state.Step{Report: func(ctx context.Context) (state.Outcome, error) {
			stats, err := m.Swap(ctx, a.Name)
			return state.Outcome{Changes: stats}, err
		}})
	}
	if err != nil || !a.Persist {
		return plan, err
	}
	table, err := m.Fstab(a.Config)
	if err != nil {
		return plan, err
	}
	steps, _, err := record(table, mount.Entry{Device: a.Name, Point: "none", Type: "swap", Dump: "0", Pass: "0"}, nil, false, "update")
	plan.Steps = append(plan.Steps, steps...)
	return plan, err
}

type entryArgs struct {
	Name   string `arg:"name,required" doc:"The device, or a tag such as UUID=..."`
	FsFile string `arg:"fs_file,required" doc:"The mount point."`
}

type placeArgs struct {
	MountBy string `arg:"mount_by" doc:"Name the device in the table by its device, uuid, label, partuuid or partlabel."`
	mount.Table
}

type fstabPresentArgs struct {
	entryArgs
	FsVfstype string   `arg:"fs_vfstype,required" doc:"The file system's type."`
	FsMntops  []string `arg:"fs_mntops" default:"defaults" doc:"Options: a list, or text with commas."`
	FsFreq    string   `arg:"fs_freq" default:"0" doc:"The fifth field."`
	FsPassno  string   `arg:"fs_passno" default:"0" doc:"The order in which it is checked."`
	placeArgs
	Mount     bool     `arg:"mount" default:"true" doc:"Mount it when its entry is new."`
	MatchOn   []string `arg:"match_on" default:"auto" doc:"The fields by which the entry is found."`
	NotChange bool     `arg:"not_change" doc:"Leave an entry that is there."`
	FsMount   bool     `arg:"fs_mount" default:"true" doc:"For AIX; it changes nothing elsewhere."`
}

func (m module) planFstabPresent(ctx context.Context, _ *state.Run, a fstabPresentArgs) (state.Plan, error) {
	plan := state.Settled("%s is in %s", a.FsFile, a.Config)
	device, err := mount.Rename(ctx, a.Name, a.MountBy)
	if err != nil {
		return plan, state.Missing("%v", err)
	}
	table, err := m.Fstab(a.Config)
	if err != nil {
		return plan, err
	}
	e := mount.Entry{Device: device, Point: filepath.Clean(a.FsFile), Type: a.FsVfstype, Options: mount.Options(a.FsMntops), Dump: a.FsFreq, Pass: a.FsPassno}
	var isNew bool
	if plan.Steps, isNew, err = record(table, e, a.MatchOn, a.NotChange, "change"); !isNew || !a.Mount || e.Type == "swap" {
		return plan, err
	}
	active, err := m.At(e.Point)
	if active == nil {
		plan.Steps = append(plan.Steps, m.mountStep(e, "", nil))
	}
	return plan, err
}

type fstabAbsentArgs struct {
	entryArgs
	placeArgs
}

func (m module) planFstabAbsent(ctx context.Context, _ *state.Run, a fstabAbsentArgs) (state.Plan, error) {
	plan := state.Settled("%s has no entry for %s on %s", a.Config, a.Name, a.FsFile)
	device, err := mount.Rename(ctx, a.Name, a.MountBy)
	if err != nil {
		device = "" // the device is gone, so the mount point must tell
	}
	plan.Steps, err = m.erase(a.Config, a.FsFile, device, "removed")
	return plan, err
}
