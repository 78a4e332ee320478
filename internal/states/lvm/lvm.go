// Package lvm holds the states for physical volumes, volume groups and logical volumes.
package lvm

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/lvm"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m, doc := module{host}, fn.StateDocs("lvm")
	return []*state.Function{
		state.Declare("pv_present", m.planPhysical, doc("Have a device be a physical volume.", "/dev/sdb", "pv_present")),
		state.Declare("pv_absent", m.planNoPhysical, doc("Have a device not be a physical volume.", "/dev/sdb", "pv_absent")),
		state.Declare("vg_present", m.planGroup, doc("Have a volume group that includes some devices.", "data", "vg_present", "devices: /dev/sdb")),
		state.Declare("vg_absent", m.planNoGroup, doc("Have a volume group absent, with its volumes.", "data", "vg_absent")),
		state.Declare("lv_present", m.planLogical, doc("Have a logical volume of some size.", "logs", "lv_present", "vgname: data", "size: 10G")),
		state.Declare("lv_absent", m.planNoLogical, doc("Have a logical volume absent.", "logs", "lv_absent", "vgname: data")),
	}
}

// volume is a thing of one of LVM's layers. Its description is there once it is known to exist.
type volume struct {
	served.Thing
	described *value.Dict
}

func (m module) volume(ctx context.Context, kind lvm.Kind, name string) *volume {
	title := map[lvm.Kind]string{lvm.Physical: "Physical volume ", lvm.Group: "Volume group ", lvm.Logical: "Logical volume "}[kind]
	v := &volume{}
	v.Thing = served.Thing{Host: m.host, Server: "lvm", Title: title + name, Exists: func() (_ bool, err error) {
		v.described, err = kind.Find(ctx, name)
		return v.described != nil, err
	}}
	return v
}

// reporting is a change whose result is reported under key.
func reporting[R any](key string, act func(context.Context) (R, error)) served.Change {
	changes := &value.Dict{}
	return served.Change{Changes: changes, Do: func(ctx context.Context) error {
		result, err := act(ctx)
		changes.Set(key, result)
		return err
	}}
}

type named struct {
	Name string `arg:"name,required" doc:"The device, group or volume."`
}

type physicalArgs struct {
	named
	Force   bool        `arg:"force,keyword" default:"true" doc:"Answer yes to LVM's questions, such as whether to wipe a file system."`
	Options *value.Dict `arg:",extra" doc:"Options of pvcreate, such as metadatasize."`
}

func (m module) planPhysical(ctx context.Context, _ *state.Run, a physicalArgs) (state.Plan, error) {
	device := lvm.Devicewise{Devices: lvm.Devices{a.Name}, Override: true, Force: a.Force, Options: a.Options}
	return m.volume(ctx, lvm.Physical, a.Name).Present(reporting("created", func(ctx context.Context) (bool, error) { return device.Run(ctx, "pvcreate") }), nil)
}

func (m module) planNoPhysical(ctx context.Context, _ *state.Run, a named) (state.Plan, error) {
	device := lvm.Devicewise{Devices: lvm.Devices{a.Name}, Force: true}
	return m.volume(ctx, lvm.Physical, a.Name).Absent(reporting("removed", func(ctx context.Context) (bool, error) { return device.Run(ctx, "pvremove") }))
}

type groupArgs struct {
	named
	Devices lvm.Devices `arg:"devices" doc:"Its physical volumes. Others that it has are left in it."`
	Force   bool        `arg:"force,keyword" doc:"Answer yes to LVM's questions."`
	Options *value.Dict `arg:",extra" doc:"Options of vgcreate, such as physicalextentsize."`
}

func (m module) planGroup(ctx context.Context, _ *state.Run, a groupArgs) (state.Plan, error) {
	create := lvm.Members{Group: a.Name, Devices: a.Devices, Force: a.Force, Options: a.Options}.Create
	return m.volume(ctx, lvm.Group, a.Name).Present(reporting("created", create), func() (served.Change, error) { return m.extension(ctx, a) })
}

// extension adds to a group those of its devices that it lacks.
func (m module) extension(ctx context.Context, a groupArgs) (served.Change, error) {
	more, changes := lvm.Members{Group: a.Name}, &value.Dict{}
	for _, device := range a.Devices {
		physical := m.volume(ctx, lvm.Physical, device)
		exists, err := physical.Exists()
		switch group := physical.described.Text(lvm.GroupName); {
		case err != nil:
			return served.Change{}, err
		case !exists && !physical.Foreseen():
			return served.Change{}, errors.New(device + " is not a physical volume: lvm.pv_present makes it one")
		case group == "" || group == "#orphans_lvm2":
			more.Devices = append(more.Devices, device)
			changes.Set(device, "added to "+a.Name)
		case group != a.Name:
			return served.Change{}, fmt.Errorf("%s belongs to the volume group %s", device, group)
		}
	}
	if len(more.Devices) == 0 {
		return served.Change{}, nil
	}
	return served.Change{Changes: changes, Shown: true, Do: reporting("", more.Extend).Do}, nil
}

func (m module) planNoGroup(ctx context.Context, _ *state.Run, a named) (state.Plan, error) {
	return m.volume(ctx, lvm.Group, a.Name).Absent(reporting("removed", func(ctx context.Context) (string, error) { return lvm.RemoveGroup(ctx, a.Name, true) }))
}

type noLogicalArgs struct {
	named
	Group string `arg:"vgname,required" doc:"Its volume group."`
}

func (m module) planNoLogical(ctx context.Context, _ *state.Run, a noLogicalArgs) (state.Plan, error) {
	remove := func(ctx context.Context) (string, error) { return lvm.RemoveVolume(ctx, a.Group, a.Name, true) }
	return m.volume(ctx, lvm.Logical, lvm.Layout{Group: a.Group}.Path(a.Name)).Absent(reporting("removed", remove))
}
