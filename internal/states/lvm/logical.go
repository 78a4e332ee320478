package lvm

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/modules/lvm"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type logicalArgs struct {
	named
	lvm.Layout
	ResizeFS bool `arg:"resizefs" doc:"When the volume is resized, resize its file system too."`
}

func (m module) planLogical(ctx context.Context, _ *state.Run, a logicalArgs) (state.Plan, error) {
	if a.Size != "" && a.Extents != "" {
		return state.Plan{}, a.Check()
	}
	if a.Snapshot != "" {
		a.Name, a.Snapshot = a.Snapshot, a.Name
	}
	v := m.volume(ctx, lvm.Logical, a.Path(a.Name))
	create := reporting("created", func(ctx context.Context) (*value.Dict, error) { return a.Create(ctx, a.Name) })
	return v.Present(create, func() (served.Change, error) { return resizing(ctx, a, v.described) })
}

func resizing(ctx context.Context, a logicalArgs, described *value.Dict) (served.Change, error) {
	// A share such as 100%FREE describes the moment of creation, and a snapshot is listed with the size of its origin.
	if a.Size+a.Extents == "" || strings.Contains(a.Extents, "%") || a.Snapshot != "" {
		return served.Change{}, nil
	}
	has, _ := strconv.Atoi(described.Text(lvm.Extents))
	wants, err := a.extents(ctx, described.Text(lvm.GroupName))
	if stripes, ok := a.Options.Get("stripes").(int); ok && stripes > 0 {
		wants = (wants + stripes - 1) / stripes * stripes
	}
	if err != nil || wants == has {
		return served.Change{}, err
	}
	if wants < has && !a.Force {
		return served.Change{}, fmt.Errorf("%s would shrink from %d extents to %d, and lose what is in the rest: that takes force", a.Path(a.Name), has, wants)
	}
	resize := lvm.Resizing{Size: a.Size, Extents: a.Extents, Path: a.Path(a.Name), Force: a.Force, ResizeFS: a.ResizeFS}
	return reporting("resized", func(ctx context.Context) (*value.Dict, error) { return resize.Run(ctx, "lvresize") }), nil
}

// extents returns the declared size as LVM would round it.
func (a logicalArgs) extents(ctx context.Context, group string) (int, error) {
	if a.Size == "" {
		return strconv.Atoi(a.Extents)
	}
	size := strings.ToLower(a.Size)
	digits := strings.TrimRight(size, "bskmgtpi")
	unit, known := map[string]float64{"b": 1.0 / 1024, "s": 0.5, "k": 1, "m": 1 << 10, "g": 1 << 20, "t": 1 << 30, "p": 1 << 40}[(size[len(digits):] + "m")[:1]]
	number, err := strconv.ParseFloat(digits, 64)
	if err != nil || !known || number <= 0 || digits[0] == '+' {
		return 0, fmt.Errorf("%q is not a size such as 512M or 1.5G", a.Size)
	}
	described, err := lvm.Group.Find(ctx, group)
	if err != nil {
		return 0, err
	}
	extent, err := strconv.ParseFloat(described.Text(lvm.ExtentKiB), 64)
	return int(math.Ceil(number * unit / extent)), err
}
