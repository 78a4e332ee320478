package beacon

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// own is a beacon in a tree's _beacons. It keeps its interpreter, in which it remembers what it has seen.
type own struct {
	job  *fn.Job
	poll fn.PluginCall
}

func newOwn(ctx context.Context, job *fn.Job, kind string, config Config) (Beacon, error) {
	verdict, err := job.Plugins.Call(scope.Begin(ctx), job, fn.PluginCall{Kind: "beacons", Name: kind + ".validate", Args: bind.Positional(config.Items)})
	if parts := value.Listed(verdict); len(parts) == 2 && !value.Truthy(parts[0]) {
		err = errors.New(value.Str(parts[1]))
	}
	if err != nil && diag.KindOf(err) != diag.Unknown { // validate is optional
		job.Close()
		return nil, err
	}
	items := value.NewList(append(slices.Clone(config.Items.Items), value.DictOf("_beacon_name", config.Name))...)
	return own{job, fn.PluginCall{Kind: "beacons", Name: kind + ".beacon", Args: bind.Positional(items)}}, nil
}

func (o own) Poll(ctx context.Context) (events []*value.Dict, err error) {
	found, err := o.job.Plugins.Call(scope.Begin(ctx), o.job, o.poll)
	for _, item := range value.Listed(found) {
		data, ok := item.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("%s must return a list of dicts, and gave %s", o.poll.Name, value.Describe(item))
		}
		events = append(events, data)
	}
	return events, err
}

func (o own) Close() { o.job.Close() }

// isOwn reports whether an entry's kind is in the tree's _beacons.
func (c Catalog) isOwn(name string, entry value.Value) bool {
	shared, _, readErr := Read(name, entry)
	job, err := c.NewJob()
	if err != nil {
		return false
	}
	defer job.Close()
	return readErr == nil && job.Plugins.Provides("beacons", shared.Kind)
}
