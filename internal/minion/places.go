package minion

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// places bounds how many jobs that act run at once, by process_count_max. Nil sets no bound.
type places chan struct{}

func placesOf(opts *value.Dict) places {
	if most, _ := opts.Get("process_count_max").(int); most > 0 {
		return make(places, most)
	}
	return nil
}

// enter waits for a place, or for ctx to end. saltutil needs none, as it must be able to end the jobs that have them.
func (p places) enter(ctx context.Context, load *value.Dict) (leave func(), entered bool) {
	if p == nil || strings.HasPrefix(jobs.FunctionNames(load), "saltutil.") {
		return func() {}, true
	}
	select {
	case p <- struct{}{}:
		return func() { <-p }, true
	case <-ctx.Done():
		return nil, false
	}
}
