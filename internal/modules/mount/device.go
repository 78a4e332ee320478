package mount

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

func tagged(spec string) bool {
	tag, _, _ := strings.Cut(spec, "=")
	return tag != spec && slices.Contains([]string{"UUID", "LABEL", "PARTUUID", "PARTLABEL"}, tag)
}

// Device returns the kernel's name for what a table calls spec: it looks up a tag such as UUID=, and follows links.
func Device(ctx context.Context, spec string) (string, error) {
	if tagged(spec) {
		path, err := proc.Tool("findfs", spec).Output(ctx)
		if err != nil {
			return "", fmt.Errorf("no device has %s: %w", spec, err)
		}
		return resolve(strings.TrimSpace(path)), nil
	}
	if strings.HasPrefix(spec, "/") && !strings.HasPrefix(spec, "//") {
		return resolve(spec), nil
	}
	return spec, nil
}

// Rename returns the name of the given kind (device, uuid, label, partuuid or partlabel) for spec's device.
func Rename(ctx context.Context, spec, kind string) (string, error) {
	tag := strings.ToUpper(kind)
	if kind == "" || strings.HasPrefix(spec, tag+"=") || kind == "device" && strings.HasPrefix(spec, "/") {
		return spec, nil
	}
	if kind != "device" && !tagged(tag+"=") {
		return "", fmt.Errorf("mount_by takes device, uuid, label, partuuid or partlabel, not '%s'", kind)
	}
	device, err := Device(ctx, spec)
	if err != nil || kind == "device" {
		return device, err
	}
	text, err := proc.Tool("blkid", "-s", tag, "-o", "value", "--", device).Output(ctx)
	if text = strings.TrimSpace(text); err != nil || text == "" {
		return "", fmt.Errorf("blkid finds no %s for %s", tag, spec)
	}
	return tag + "=" + text, nil
}

// Defaults lists the options of an ext file system with those that the table of mounts leaves out, such as data=ordered.
func (m Mounts) Defaults(a *Active) []string {
	data, _ := os.ReadFile(m.Host.Path("/proc/fs/ext4/" + filepath.Base(a.block()) + "/options")) // other types have no such file
	return machine.Lines(string(data))
}

// block returns where sysfs describes the mounted device.
func (a *Active) block() string { return resolve("/sys/dev/block/" + a.number) }

// IsOf reports whether a is a mount of e's device.
func (a *Active) IsOf(ctx context.Context, e Entry) (bool, error) {
	if a.Assumed {
		return a.Device == e.Device || a.Device == "", nil
	}
	if slices.Contains(e.Options, "bind") || slices.Contains(e.Options, "rbind") {
		source, err := os.Stat(e.Device)
		target, _ := os.Stat(a.Point)
		return os.SameFile(source, target), err
	}
	want, err := Device(ctx, e.Device)
	if _, remote, isFuse := strings.Cut(want, "#"); isFuse && strings.HasPrefix(a.Type, "fuse") {
		want = remote
	}
	// The kernel may know it as /dev/root, or as the loop device over a file.
	block := a.block()
	backing, _ := os.ReadFile(block + "/loop/backing_file")
	have, _ := Device(ctx, a.Device)
	return slices.ContainsFunc([]string{have, "/dev/" + filepath.Base(block), strings.TrimSpace(string(backing))}, func(name string) bool {
		return name != "" && strings.TrimRight(name, "/") == strings.TrimRight(want, "/")
	}), err
}
