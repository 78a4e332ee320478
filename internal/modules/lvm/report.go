package lvm

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Kind is one of LVM's three layers, by the prefix of its programs.
type Kind string

// The layers.
const (
	Physical Kind = "pv"
	Group    Kind = "vg"
	Logical  Kind = "lv"
)

// The columns that the states read.
const (
	GroupName = "Volume Group Name"
	Sectors   = "Logical Volume Size"
	Extents   = "Current Logical Extents Associated"
	ExtentKiB = "Physical Extent Size (kB)"
)

// columns gives Salt's names to the fields of `pvdisplay --colon` and its kin.
func (k Kind) columns() []string {
	switch k {
	case Physical:
		return []string{"Physical Volume Device", GroupName, "Physical Volume Size (kB)", "Internal Physical Volume Number",
			"Physical Volume Status", "Physical Volume (not) Allocatable", "Current Logical Volumes Here", ExtentKiB,
			"Total Physical Extents", "Free Physical Extents", "Allocated Physical Extents"}
	case Group:
		return []string{GroupName, "Volume Group Access", "Volume Group Status", "Internal Volume Group Number",
			"Maximum Logical Volumes", "Current Logical Volumes", "Open Logical Volumes", "Maximum Logical Volume Size",
			"Maximum Physical Volumes", "Current Physical Volumes", "Actual Physical Volumes", "Volume Group Size (kB)", ExtentKiB,
			"Total Physical Extents", "Allocated Physical Extents", "Free Physical Extents", "UUID"}
	}
	return []string{"Logical Volume Name", GroupName, "Logical Volume Access", "Logical Volume Status", "Internal Logical Volume Number",
		"Open Logical Volumes", Sectors, Extents, "Allocated Logical Extents", "Allocation Policy", "Read Ahead Sectors",
		"Major Device Number", "Minor Device Number"}
}

// Display describes the volume or group of that name, or with "" all of them. It is empty if there is none.
func (k Kind) Display(ctx context.Context, name string) (*value.Dict, error) {
	args := []string{string(k) + "display", "--colon"}
	if err := machine.Need(ctx, args[0]); err != nil {
		return nil, err
	}
	if name != "" {
		args = append(args, "--", name)
	}
	out, err := proc.Tool(args...).Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && saysAbsent(exit.Stderr) {
		err = nil
	}
	found, columns := &value.Dict{}, k.columns()
	for line := range strings.Lines(out) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= len(columns) {
			row := &value.Dict{}
			for i, column := range columns {
				row.Set(column, fields[i])
			}
			found.Set(fields[0], row)
		}
	}
	return found, err
}

// saysAbsent tells absence from a failure to look, such as a lock that cannot be taken: both have the same status.
func saysAbsent(complaint string) bool {
	for _, phrase := range []string{"not found", "Failed to find", "Cannot use", "No device found"} {
		if strings.Contains(complaint, phrase) {
			return true
		}
	}
	return false
}

// Find describes one volume or group, or returns nil.
func (k Kind) Find(ctx context.Context, name string) (*value.Dict, error) {
	if err := machine.Word("a name for LVM", name); err != nil {
		return nil, err
	}
	found, err := k.Display(ctx, name)
	for _, key := range found.Names() {
		return found.Dict(key), err
	}
	return nil, err
}

// RealPath returns the device that a link such as /dev/disk/by-id/... leads to.
func RealPath(device string) string {
	if resolved, err := filepath.EvalSymlinks(device); err == nil {
		return resolved
	}
	return device
}
