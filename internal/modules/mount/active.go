package mount

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Mounts reads and changes what Linux has mounted, and what it swaps to.
type Mounts struct{ Host *machine.View }

// Active is a mounted file system. Its Options are the mount's own.
type Active struct {
	Entry
	SuperOptions []string
	// Assumed says that only a dry run has mounted it, so that it is as its state spelled it.
	Assumed bool

	id, parent, number, root string
}

func (m Mounts) active() (all []Active, _ error) {
	data, err := os.ReadFile(m.Host.Path("/proc/self/mountinfo"))
	if err != nil {
		return nil, fmt.Errorf("mounts are managed only on Linux, with /proc mounted: %w", err)
	}
	for _, line := range machine.Lines(string(data)) {
		left, right, _ := strings.Cut(line, " - ")
		if own, super := strings.Fields(left), strings.Split(right, " "); len(own) >= 6 && len(super) >= 3 {
			all = append(all, Active{
				Entry:        Entry{Device: unescape(super[1]), Point: unescape(own[4]), Type: super[0], Options: Options(own[5:6])},
				SuperOptions: Options([]string{unescape(super[2])}), id: own[0], parent: own[1], number: own[2], root: own[3],
			})
		}
	}
	return all, nil
}

// resolve gives a path as the kernel shows it.
func resolve(path string) string {
	if resolved, err := filepath.EvalSymlinks(path); err == nil {
		return resolved
	}
	return filepath.Clean(path)
}

// At returns the uppermost file system that is mounted on point, or nil.
func (m Mounts) At(point string) (*Active, error) {
	point = resolve(point)
	if assumed, ok := machine.Assumed[*Active](m.Host, "mount "+point); ok {
		return assumed, nil
	}
	all, err := m.active()
	for i, a := range slices.Backward(all) {
		if a.Point == point {
			return &all[i], nil
		}
	}
	return nil, err
}

// run is a command after which a dry run takes the fact called key to be fact.
func (m Mounts) run(key string, fact any, user string, args ...string) machine.Effect {
	return m.Host.Change(key, fact, func(ctx context.Context) error {
		command, err := m.Host.As(ctx, user, proc.Tool(args...))
		if err != nil {
			return err
		}
		return command.Do(ctx)
	})
}

// Mount mounts e, with any further options. If it has no device, /etc/fstab supplies the rest.
func (m Mounts) Mount(e Entry, user string, more ...string) machine.Effect {
	args := []string{"mount"}
	if options := slices.Concat(e.Options, more); len(options) > 0 && e.Device != "" {
		args = append(args, "-o", strings.Join(options, ","))
	}
	if e.Type != "" {
		args = append(args, "-t", e.Type)
	}
	if args = append(args, "--"); e.Device != "" {
		args = append(args, e.Device)
	}
	return m.run("mount "+resolve(e.Point), &Active{Entry: e, Assumed: true}, user, append(args, e.Point)...)
}

// Unmount unmounts what is on point.
func (m Mounts) Unmount(point, user string) machine.Effect {
	return m.run("mount "+resolve(point), (*Active)(nil), user, "umount", "--", point)
}

// MakePoint returns what it takes for point to exist. A new folder is the user's, if there is one.
func (m Mounts) MakePoint(ctx context.Context, point, user string) (machine.Effects, error) {
	if info, err := m.Host.FS.Stat(point); err != nil || info.Exists() {
		return nil, err
	}
	folder := files.MakeDir{FS: m.Host.FS, Path: point}
	if user != "" {
		owner, err := m.Host.Accounts.User(ctx, user)
		if err != nil {
			return nil, err
		} else if owner != nil {
			folder.Attrs.UID = &owner.UID
		}
	}
	return machine.Effects{folder}, nil
}

func (m Mounts) swaps() (*value.Dict, error) {
	data, err := os.ReadFile(m.Host.Path("/proc/swaps"))
	all := &value.Dict{}
	for i, line := range machine.Lines(string(data)) {
		if f := strings.Fields(line); i > 0 && len(f) >= 5 {
			all.Set(unescape(f[0]), value.DictOf("type", f[1], "size", f[2], "used", f[3], "priority", f[4]))
		}
	}
	return all, err
}

// Swap describes a device or file that is being swapped to, or returns nil.
func (m Mounts) Swap(ctx context.Context, name string) (*value.Dict, error) {
	if assumed, ok := machine.Assumed[*value.Dict](m.Host, "swap "+name); ok {
		return assumed, nil
	}
	all, err := m.swaps()
	device, _ := Device(ctx, name) // one that is not there is not in use
	return all.Dict(device), err
}

// SwapOn starts swapping to a device or file. options are swapon's.
func (m Mounts) SwapOn(name string, options ...string) machine.Effect {
	return m.run("swap "+name, &value.Dict{}, "", slices.Concat([]string{"swapon"}, options, []string{"--", name})...)
}
