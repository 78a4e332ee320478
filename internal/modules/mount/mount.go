// Package mount is the execution module for Linux's mounts, swap and /etc/fstab.
package mount

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m := Mounts{host}
	doc := fn.Docs("mount")
	return []*fn.Function{
		fn.ReadOnly("active", m.listActive, doc("Describe what is mounted, by mount point.", "active")),
		fn.ReadOnly("is_mounted", m.isMounted, doc("Report whether anything is mounted on a folder.", "is_mounted /srv")),
		fn.ReadOnly("fstab", m.listFstab, doc("Describe a table's entries, by mount point.", "fstab")),
		fn.ReadOnly("swaps", func(context.Context, *fn.Job, fn.NoArgs) (*value.Dict, error) { return m.swaps() }, doc("Describe the swap in use.", "swaps")),
		fn.Acting("set_fstab", m.setFstab, doc("Add or change an entry of a table.", "set_fstab /srv /dev/vdb1 ext4")),
		fn.Acting("rm_fstab", m.removeFstab, doc("Remove an entry from a table.", "rm_fstab /srv /dev/vdb1")),
		fn.Acting("mount", m.mount, doc("Mount a file system.", "mount /srv /dev/vdb1")),
		fn.Acting("remount", m.remount, doc("Give a file system new options, or else mount it.", "remount /srv /dev/vdb1 opts=ro")),
		fn.Acting("umount", m.unmount, doc("Unmount a file system.", "umount /srv")),
		fn.Acting("swapon", m.swapOn, doc("Start swapping to a device or file.", "swapon /swapfile")),
		fn.Acting("swapoff", m.swapOff, doc("Stop swapping to a device or file.", "swapoff /swapfile")),
	}
}

type activeArgs struct {
	Extended bool `arg:"extended" doc:"Add ids, device numbers and the file system's own options."`
}

func (m Mounts) listActive(_ context.Context, _ *fn.Job, a activeArgs) (*value.Dict, error) {
	mounts, err := m.active()
	all := &value.Dict{}
	for _, e := range mounts {
		about := value.DictOf("device", e.Device, "alt_device", e.Device, "fstype", e.Type, "opts", value.Strings(e.Options))
		if major, minor, _ := strings.Cut(e.number, ":"); a.Extended {
			about.Update(value.DictOf("mountid", e.id, "parentid", e.parent, "major", major, "minor", minor, "root", e.root, "superopts", value.Strings(e.SuperOptions)))
		} else if len(e.SuperOptions) > 0 { // the first repeats ro or rw
			about.Set("opts", value.Strings(slices.Concat(e.Options, e.SuperOptions[1:])))
		}
		all.Set(escape(e.Point), about)
	}
	return all, err
}

type pointArg struct {
	Name string `arg:"name,required" doc:"The mount point."`
}

func (m Mounts) isMounted(_ context.Context, _ *fn.Job, a pointArg) (bool, error) {
	active, err := m.At(a.Name)
	return active != nil, err
}

// Table is the argument that names a table of file systems.
type Table struct {
	Config string `arg:"config" default:"/etc/fstab" doc:"The table."`
}

func (m Mounts) listFstab(_ context.Context, _ *fn.Job, a Table) (*value.Dict, error) {
	table, err := m.Fstab(a.Config)
	all := &value.Dict{}
	for _, e := range table.Entries() {
		key := escape(e.Point)
		for all.Has(key) { // several swap areas are all on "none"
			key += "_"
		}
		all.Set(key, value.DictOf("device", escape(e.Device), "fstype", e.Type, "opts", value.Strings(e.Options), "dump", e.Dump, "pass", e.Pass))
	}
	return all, err
}

type deviceArgs struct {
	pointArg
	Device string `arg:"device,required" doc:"The device, or a tag such as UUID=..."`
}

type setArgs struct {
	deviceArgs
	Fstype  string   `arg:"fstype,required" doc:"The file system's type."`
	Opts    []string `arg:"opts" default:"defaults" doc:"Options: a list, or text with commas."`
	Dump    string   `arg:"dump" default:"0" doc:"The fifth field."`
	PassNum string   `arg:"pass_num" default:"0" doc:"The order in which it is checked."`
	Table
	Test      bool        `arg:"test" doc:"Only say what would happen."`
	MatchOn   []string    `arg:"match_on" default:"auto" doc:"The fields by which the entry is found."`
	NotChange bool        `arg:"not_change" doc:"Leave an entry that is there."`
	Extra     *value.Dict `arg:",extra"`
}

func (m Mounts) setFstab(ctx context.Context, _ *fn.Job, a setArgs) (string, error) {
	table, err := m.Fstab(a.Config)
	if err != nil {
		return "", err
	}
	outcome, err := table.Set(Entry{a.Device, a.Name, a.Fstype, Options(a.Opts), a.Dump, a.PassNum}, a.MatchOn, a.NotChange)
	if err != nil || a.Test {
		return outcome, err
	}
	return outcome, table.Save().Apply(ctx)
}

type removeArgs struct {
	deviceArgs
	Table
}

func (m Mounts) removeFstab(ctx context.Context, _ *fn.Job, a removeArgs) (bool, error) {
	table, err := m.Fstab(a.Config)
	table.Remove(a.Name, a.Device)
	return true, cmp.Or(err, table.Save().Apply(ctx))
}

type howArgs struct {
	User string `arg:"user" doc:"Whom to do it as."`
	Util string `arg:"util,unsupported" default:"mount"`
}

type mountArgs struct {
	pointArg
	Device string   `arg:"device" doc:"The device; by default the one in /etc/fstab."`
	Mkmnt  bool     `arg:"mkmnt" doc:"Create the mount point."`
	Fstype string   `arg:"fstype" doc:"The file system's type."`
	Opts   []string `arg:"opts" default:"defaults" doc:"Options: a list, or text with commas."`
	howArgs
}

func (m Mounts) mount(ctx context.Context, _ *fn.Job, a mountArgs) (_ bool, err error) {
	var effects machine.Effects
	if a.Mkmnt {
		if effects, err = m.MakePoint(ctx, a.Name, a.User); err != nil {
			return false, err
		}
	}
	defer m.Host.FS.Forget()
	return true, append(effects, m.Mount(Entry{Device: a.Device, Point: a.Name, Type: a.Fstype, Options: Options(a.Opts)}, a.User)).Apply(ctx)
}

func (m Mounts) remount(ctx context.Context, job *fn.Job, a mountArgs) (bool, error) {
	if active, err := m.At(a.Name); err != nil {
		return false, err
	} else if active != nil {
		a.Device, a.Opts = cmp.Or(a.Device, active.Device), append(a.Opts, "remount")
	}
	return m.mount(ctx, job, a)
}

type unmountArgs struct {
	pointArg
	Device string `arg:"device" doc:"Unmount this device, wherever it was last mounted."`
	howArgs
}

func (m Mounts) unmount(ctx context.Context, _ *fn.Job, a unmountArgs) (value.Value, error) {
	if active, err := m.At(a.Name); active == nil {
		return a.Name + " does not have anything mounted", err
	}
	defer m.Host.FS.Forget()
	return true, m.Unmount(cmp.Or(a.Device, a.Name), a.User).Apply(ctx)
}

type swapArg struct {
	Name string `arg:"name,required" doc:"The device or file."`
}

type swapOnArgs struct {
	swapArg
	Priority string `arg:"priority" doc:"Areas with a higher one are used first."`
}

func (m Mounts) swapOn(ctx context.Context, _ *fn.Job, a swapOnArgs) (*value.Dict, error) {
	stats, err := m.Swap(ctx, a.Name)
	if stats != nil || err != nil {
		return value.DictOf("stats", stats.Clone(), "new", false), err
	}
	var options []string
	if a.Priority != "" {
		options = []string{"-p", a.Priority}
	}
	if err := m.SwapOn(a.Name, options...).Apply(ctx); err != nil {
		return nil, err
	}
	stats, err = m.Swap(ctx, a.Name)
	return value.DictOf("stats", stats.Clone(), "new", true), err
}

func (m Mounts) swapOff(ctx context.Context, _ *fn.Job, a swapArg) (value.Value, error) {
	if stats, err := m.Swap(ctx, a.Name); stats == nil {
		return nil, err
	}
	return true, proc.Tool("swapoff", "--", a.Name).Do(ctx)
}
