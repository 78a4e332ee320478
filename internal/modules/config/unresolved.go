package config

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Unresolved returns a config.get that leaves an sdb:// value as it is written.
func Unresolved() *fn.Function {
	return fn.ReadOnly("config.get", func(ctx context.Context, job *fn.Job, a getArgs) (value.Value, error) {
		search := a.first
		if a.Merge != nil {
			search = a.merged
		}
		v, ok, err := search(ctx, job)
		if !ok {
			v = a.Default
		}
		return v, err
	}, fn.Doc{})
}
