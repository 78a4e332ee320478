// Package minions is the wheel module that lists who is connected.
package minions

import (
	"context"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/fn"
)

// New returns the module's functions. connected gives the address of each minion that is.
func New(connected func(ctx context.Context) (map[string]string, error)) []*fn.Function {
	list := func(ctx context.Context, _ *fn.Job, _ fn.NoArgs) ([]string, error) {
		addresses, err := connected(ctx)
		return slices.Sorted(maps.Keys(addresses)), err
	}
	return []*fn.Function{fn.ReadOnly("connected", list, fn.WheelDocs("minions")("List the minions that are connected.", "connected"))}
}
