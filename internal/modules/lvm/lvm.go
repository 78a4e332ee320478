// Package lvm reads and changes physical volumes, volume groups and logical volumes through LVM's programs.
package lvm

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions. None is read-only, as LVM waits for its locks and for slow devices.
func New() []*fn.Function {
	doc := fn.Docs("lvm")
	return []*fn.Function{
		fn.Acting("version", version, doc("Return the version of LVM.", "version")),
		fn.Acting("fullversion", fullVersion, doc("Return the versions of LVM, its library and its driver.", "fullversion")),
		fn.Acting("pvdisplay", pvDisplay, doc("Describe a physical volume, or all of them.", "pvdisplay /dev/sdb")),
		fn.Acting("vgdisplay", vgDisplay, doc("Describe a volume group, or all of them.", "vgdisplay data")),
		fn.Acting("lvdisplay", lvDisplay, doc("Describe a logical volume, or all of them.", "lvdisplay /dev/data/logs")),
		fn.Acting("pvcreate", onDevices("pvcreate"), doc("Make devices physical volumes.", "pvcreate /dev/sdb,/dev/sdc")),
		fn.Acting("pvremove", onDevices("pvremove"), doc("Take LVM's label off devices.", "pvremove /dev/sdb")),
		fn.Acting("pvresize", onDevices("pvresize"), doc("Fit physical volumes to their devices.", "pvresize /dev/sdb")),
		fn.Acting("vgcreate", onGroup(Members.Create), doc("Create a volume group.", "vgcreate data /dev/sdb")),
		fn.Acting("vgextend", onGroup(Members.Extend), doc("Add devices to a volume group.", "vgextend data /dev/sdc")),
		fn.Acting("vgremove", vgRemove, doc("Remove a volume group.", "vgremove data")),
		fn.Acting("lvcreate", lvCreate, doc("Create a logical volume.", "lvcreate logs data size=10G")),
		fn.Acting("lvresize", resize("lvresize"), doc("Change a logical volume's size.", "lvresize 12G /dev/data/logs")),
		fn.Acting("lvextend", resize("lvextend"), doc("Make a logical volume larger.", "lvextend +2G /dev/data/logs")),
		fn.Acting("lvremove", lvRemove, doc("Remove a logical volume.", "lvremove logs data")),
	}
}

func fullVersion(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	out, err := proc.Tool("lvm", "version").Output(ctx)
	versions := &value.Dict{}
	for line := range strings.Lines(out) {
		part, number, _ := strings.Cut(line, ":")
		versions.Set(strings.TrimSpace(part), strings.TrimSpace(number))
	}
	return versions, err
}

func version(ctx context.Context, job *fn.Job, a fn.NoArgs) (string, error) {
	versions, err := fullVersion(ctx, job, a)
	return versions.Text("LVM version"), err
}

type quietly struct {
	Quiet bool `arg:"quiet" doc:"Has no effect: absence is never logged."`
}

type pvArgs struct {
	Name string `arg:"pvname" doc:"The device."`
	Real bool   `arg:"real" doc:"Name devices by where their links lead."`
	quietly
}

func pvDisplay(ctx context.Context, _ *fn.Job, a pvArgs) (*value.Dict, error) {
	found, err := Physical.Display(ctx, a.Name)
	if err != nil || !a.Real {
		return found, err
	}
	resolved := &value.Dict{}
	for _, device := range found.Names() {
		found.Dict(device).Set("Real Physical Volume Device", RealPath(device))
		resolved.Set(RealPath(device), found.Dict(device))
	}
	return resolved, nil
}

type vgArgs struct {
	Name string `arg:"vgname" doc:"The volume group."`
	quietly
}

func vgDisplay(ctx context.Context, _ *fn.Job, a vgArgs) (*value.Dict, error) {
	return Group.Display(ctx, a.Name)
}

type lvArgs struct {
	Name string `arg:"lvname" doc:"The volume's path."`
	quietly
}

func lvDisplay(ctx context.Context, _ *fn.Job, a lvArgs) (*value.Dict, error) {
	return Logical.Display(ctx, a.Name)
}

func onDevices(program string) fn.Body[Devicewise, bool] {
	return func(ctx context.Context, _ *fn.Job, a Devicewise) (bool, error) { return a.Run(ctx, program) }
}

func onGroup(change func(Members, context.Context) (*value.Dict, error)) fn.Body[Members, *value.Dict] {
	return func(ctx context.Context, _ *fn.Job, a Members) (*value.Dict, error) { return change(a, ctx) }
}

func resize(program string) fn.Body[Resizing, *value.Dict] {
	return func(ctx context.Context, _ *fn.Job, a Resizing) (*value.Dict, error) { return a.Run(ctx, program) }
}

type vgRemoveArgs struct {
	Group string `arg:"vgname,required" doc:"The volume group."`
	Force bool   `arg:"force" default:"true" doc:"Answer yes to LVM's questions."`
}

func vgRemove(ctx context.Context, _ *fn.Job, a vgRemoveArgs) (string, error) {
	return RemoveGroup(ctx, a.Group, a.Force)
}

type volumeName struct {
	Name string `arg:"lvname,required" doc:"The logical volume."`
}

type lvCreateArgs struct {
	volumeName
	Layout
}

func lvCreate(ctx context.Context, _ *fn.Job, a lvCreateArgs) (*value.Dict, error) {
	return a.Create(ctx, a.Name)
}

type lvRemoveArgs struct {
	volumeName
	vgRemoveArgs
}

func lvRemove(ctx context.Context, _ *fn.Job, a lvRemoveArgs) (string, error) {
	return RemoveVolume(ctx, a.Group, a.Name, a.Force)
}
