package lvm

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Devices are given as a list, or between commas.
type Devices []string

// UnmarshalValue implements bind.Unmarshaler.
func (d *Devices) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		*d = append(*d, strings.FieldsFunc(value.Str(item), func(r rune) bool { return r == ',' || r == ' ' })...)
	}
	return nil
}

// run runs one of LVM's programs. With nothing to read, it takes no for the answer to its questions, unless yes is set.
func run(ctx context.Context, program string, yes bool, options *value.Dict, operands ...string) error {
	args := []string{program}
	if yes {
		args = append(args, "--yes")
	}
	for _, name := range options.Names() {
		switch setting := options.Get(name); {
		case setting == nil || setting == "" || isSwitch(name) && !value.Truthy(setting):
		case isSwitch(name):
			args = append(args, "--"+name)
		case setting == true:
			args = append(args, "--"+name+"=y")
		case setting == false:
			args = append(args, "--"+name+"=n")
		default:
			args = append(args, "--"+name+"="+value.Str(setting))
		}
	}
	return proc.Tool(slices.Concat(args, []string{"--"}, operands)...).Do(ctx)
}

func isSwitch(option string) bool {
	return slices.Contains([]string{"force", "ignoremonitoring", "norestorefile", "nosync", "noudevsync", "resizefs", "snapshot", "thin"}, option)
}

// Devicewise is the arguments of a change to physical volumes.
type Devicewise struct {
	Devices  Devices     `arg:"devices,required" doc:"The devices."`
	Override bool        `arg:"override" default:"true" doc:"Pass over a device that this does not apply to."`
	Force    bool        `arg:"force" default:"true" doc:"Answer yes to LVM's questions."`
	Options  *value.Dict `arg:",extra" doc:"Options of the program, such as metadatasize."`
}

// Run runs pvcreate on those of the devices that are not physical volumes, or another program on those that are.
func (a Devicewise) Run(ctx context.Context, program string) (bool, error) {
	var devices []string
	for _, device := range a.Devices {
		found, err := Physical.Find(ctx, device)
		switch {
		case err != nil:
			return false, err
		case (found == nil) == (program == "pvcreate"):
			devices = append(devices, device)
		case !a.Override:
			return false, fmt.Errorf("%s does not apply to %s", program, device)
		}
	}
	if len(devices) == 0 {
		return true, nil
	}
	return true, run(ctx, program, a.Force, a.Options, devices...)
}

// Members is the arguments of giving devices to a group.
type Members struct {
	Group   string      `arg:"vgname,required" doc:"The volume group."`
	Devices Devices     `arg:"devices,required" doc:"The devices."`
	Force   bool        `arg:"force" doc:"Answer yes to LVM's questions."`
	Options *value.Dict `arg:",extra" doc:"Options of the program, such as physicalextentsize."`
}

// Create makes the group, and describes it.
func (a Members) Create(ctx context.Context) (*value.Dict, error) {
	if err := run(ctx, "vgcreate", a.Force, a.Options, append([]string{a.Group}, a.Devices...)...); err != nil {
		return nil, err
	}
	return Group.announce(ctx, a.Group, fmt.Sprintf("Volume group %q successfully created", a.Group))
}

func (k Kind) announce(ctx context.Context, name, message string) (*value.Dict, error) {
	described, err := k.Display(ctx, name)
	if err == nil {
		described.Set("Output from "+string(k)+"create", message)
	}
	return described, err
}

// Extend adds the devices to the group.
func (a Members) Extend(ctx context.Context) (*value.Dict, error) {
	return value.DictOf("Output from vgextend", fmt.Sprintf("Volume group %q successfully extended", a.Group)),
		run(ctx, "vgextend", a.Force, a.Options, append([]string{a.Group}, a.Devices...)...)
}

// RemoveGroup removes a volume group, and with force its volumes.
func RemoveGroup(ctx context.Context, name string, force bool) (string, error) {
	return fmt.Sprintf("Volume group %q successfully removed", name), run(ctx, "vgremove", force, nil, name)
}

// RemoveVolume removes a logical volume.
func RemoveVolume(ctx context.Context, group, name string, force bool) (string, error) {
	return fmt.Sprintf("Logical volume %q successfully removed", name), run(ctx, "lvremove", force, nil, group+"/"+name)
}

// Layout describes a logical volume.
type Layout struct {
	Group      string      `arg:"vgname,required" doc:"The volume group; for a thin volume, GROUP/POOL."`
	Size       string      `arg:"size" doc:"Its size, such as 10G; a bare number is in MiB."`
	Extents    string      `arg:"extents" doc:"Its size in extents, or such as 100%FREE."`
	Snapshot   string      `arg:"snapshot" doc:"For lvcreate, the volume to take a snapshot of. For lv_present, the name of a snapshot to take of name."`
	On         Devices     `arg:"pv" doc:"The physical volumes to put it on."`
	ThinVolume bool        `arg:"thinvolume" doc:"Make a thin volume."`
	ThinPool   bool        `arg:"thinpool" doc:"Make a pool for thin volumes."`
	Force      bool        `arg:"force" doc:"Answer yes to LVM's questions, and let lv_present shrink the volume."`
	Options    *value.Dict `arg:",extra" doc:"Options of lvcreate, such as stripes."`
}

// Path returns the device of the volume of that name.
func (l Layout) Path(name string) string {
	group, _, _ := strings.Cut(l.Group, "/")
	return "/dev/" + group + "/" + name
}

func oneSize(size, extents string) error {
	if (size == "") == (extents == "") {
		return errors.New("give either size or extents")
	}
	return nil
}

// Check refuses a layout that cannot be created.
func (l Layout) Check() error {
	if l.ThinVolume && (l.ThinPool || l.Extents != "") {
		return errors.New("a thin volume is not a pool, and has a size rather than extents")
	}
	return oneSize(l.Size, l.Extents)
}

// Create makes a logical volume, and describes it.
func (l Layout) Create(ctx context.Context, name string) (*value.Dict, error) {
	options, within := value.DictOf("name", name, "size", l.Size, "extents", l.Extents), l.Group
	switch {
	case l.ThinVolume:
		options = value.DictOf("thin", true, "name", name, "virtualsize", l.Size)
	case l.ThinPool:
		options = value.DictOf("thinpool", name, "size", l.Size, "extents", l.Extents)
	}
	if l.Snapshot != "" {
		options.Set("snapshot", true)
		within += "/" + l.Snapshot
	}
	options.Update(l.Options)
	if err := l.Check(); err != nil {
		return nil, err
	}
	if err := run(ctx, "lvcreate", l.Force, options, append([]string{within}, l.On...)...); err != nil {
		return nil, err
	}
	return Logical.announce(ctx, l.Path(name), fmt.Sprintf("Logical volume %q created.", name))
}

// Resizing is the arguments of changing a logical volume's size.
type Resizing struct {
	Size     string `arg:"size" doc:"The new size, such as 12G or +2G."`
	Path     string `arg:"lvpath,required" doc:"The volume, such as /dev/data/logs."`
	Extents  string `arg:"extents" doc:"The new size in extents."`
	Force    bool   `arg:"force" doc:"Do not ask, even to shrink it."`
	ResizeFS bool   `arg:"resizefs" doc:"Resize its file system too."`
}

// Run runs lvresize or lvextend.
func (a Resizing) Run(ctx context.Context, program string) (*value.Dict, error) {
	if err := oneSize(a.Size, a.Extents); err != nil {
		return nil, err
	}
	done := cmp.Or(map[string]string{"lvextend": "extended"}[program], "resized")
	return value.DictOf("Output from "+program, fmt.Sprintf("Logical volume %q successfully %s.", a.Path, done)),
		run(ctx, program, false, value.DictOf("force", a.Force, "resizefs", a.ResizeFS, "size", a.Size, "extents", a.Extents), a.Path)
}
