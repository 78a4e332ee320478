// Package disk reports how full the file systems are, as df does, and prepares block devices.
package disk

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions. None is read-only, as df waits for ever on a network mount that is away.
func New() []*fn.Function {
	doc := fn.Docs("disk")
	return append(deviceFunctions(),
		fn.Acting("usage", usage, doc("Return each mount point's size and use, in KiB.", "usage")),
		fn.Acting("inodeusage", inodeUsage, doc("Return each mount point's use of inodes.", "inodeusage")),
		fn.Acting("percent", percent, doc("Return how full a mount point is, or each of them.", "percent /var")),
	)
}

type flagArgs struct {
	Flags string `arg:"args" doc:"Letters for df: a for all file systems, l for local ones alone."`
}

func usage(ctx context.Context, _ *fn.Job, a flagArgs) (*value.Dict, error) {
	return df(ctx, "k", a.Flags, "1K-blocks", "used", "available", "capacity")
}

func inodeUsage(ctx context.Context, _ *fn.Job, a flagArgs) (*value.Dict, error) {
	return df(ctx, "i", a.Flags, "inodes", "used", "free", "use")
}

type percentArgs struct {
	Mount string `arg:"args" doc:"A mount point."`
}

func percent(ctx context.Context, job *fn.Job, a percentArgs) (value.Value, error) {
	mounts, err := usage(ctx, job, flagArgs{})
	percents := &value.Dict{}
	for _, mount := range mounts.Names() {
		percents.Set(mount, mounts.Dict(mount).Get("capacity"))
	}
	switch {
	case a.Mount == "" || err != nil:
		return percents, err
	case !percents.Has(a.Mount):
		return nil, fmt.Errorf("%s is not a mount point", a.Mount)
	}
	return percents.Get(a.Mount), nil
}

func df(ctx context.Context, unit, flags string, columns ...string) (*value.Dict, error) {
	if strings.Trim(flags, "al") != "" {
		return nil, fmt.Errorf("of df's flags Brine takes only a and l, not '%s'", flags)
	}
	// df fails if any one mount point is closed to it, and still reports the rest.
	result, err := proc.Tool("df", "-P"+unit+flags).Run(ctx)
	if err == nil && result.Stdout == "" {
		err = &proc.ExitError{Program: "df", Result: result}
	}
	row := regexp.MustCompile(`(?m)^(.+?) +([\d-]+) +([\d-]+) +([\d-]+) +(\d+%|-) +(/.*)$`) // either end may hold spaces
	mounts := &value.Dict{}
	for _, cells := range row.FindAllStringSubmatch(result.Stdout, -1) {
		figures := value.DictOf("filesystem", cells[1])
		for i, column := range columns {
			figures.Set(column, cells[2+i])
		}
		mounts.Set(cells[len(cells)-1], figures)
	}
	return mounts, err
}
