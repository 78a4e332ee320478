package nr

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

type (
	watcherKey   struct{}
	rehearsalKey struct{}
)

// Seen is what a function returned, and each host's results before they were given that shape.
type Seen struct {
	Returned value.Value
	Visits   []*nornir.Visit
}

// Watch calls any function, and gathers the results of all the tasks that it runs.
func Watch(ctx context.Context, job *fn.Job, function string, args bind.Args) (Seen, error) {
	var seen Seen
	returned, err := job.Call(context.WithValue(ctx, watcherKey{}, &seen), function, args)
	seen.Returned = returned
	return seen, err
}

func showWatcher(ctx context.Context, visits []*nornir.Visit) {
	if seen, ok := ctx.Value(watcherKey{}).(*Seen); ok {
		seen.Visits = append(seen.Visits, visits...)
	}
}

// Rehearse is Watch that changes nothing. Where the effect cannot be foreseen, the error, or a host's, wraps device.ErrNoDryRun.
func Rehearse(ctx context.Context, job *fn.Job, function string, args bind.Args) (Seen, error) {
	args.Keywords = args.Keywords.Clone()
	plugin := args.Keywords.Text("plugin")
	if function == "nr.task" && len(args.Positional) > 0 {
		plugin = value.Str(args.Positional[0])
	}
	if function == "nr.cfg" { // its diff is worth more than a saved version of nothing
		args.Keywords.Update(value.DictOf("tf", "", "dump", ""))
	}
	switch {
	case value.Truthy(args.Keywords.Get("tf")) || value.Truthy(args.Keywords.Get("dump")):
		return Seen{}, mistake("the call of %s saves its results, %w", function, device.ErrNoDryRun)
	case function == "nr.task" && (isURL(plugin) || strings.HasSuffix(plugin, ".files")):
		return Seen{}, mistake("the task %s may change anything, %w", plugin, device.ErrNoDryRun)
	case slices.Contains([]string{"nr.cli", "nr.cfg", "nr.task", "nr.nc", "nr.http", "nr.snmp", "nr.gnmi"}, function):
		args.Keywords.Set("dry_run", true)
	case !slices.Contains([]string{"nr.test", "nr.tping", "nr.cfg_gen"}, function):
		return Seen{}, mistake("the call of %s may change anything, %w", function, device.ErrNoDryRun)
	}
	return Watch(context.WithValue(ctx, rehearsalKey{}, true), job, function, args)
}
