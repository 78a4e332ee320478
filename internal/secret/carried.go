package secret

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

type carriedKey struct{}

// Carry lets the jobs that are started under ctx know the secrets of the job that starts them. s may be nil.
func Carry(ctx context.Context, s *Set) context.Context {
	if s == nil {
		return ctx
	}
	outer, _ := ctx.Value(carriedKey{}).([]*Set)
	return context.WithValue(ctx, carriedKey{}, append(slices.Clip(outer), s))
}

// CarriedIn returns those of the secrets of ctx that occur in v.
func CarriedIn(ctx context.Context, v value.Value) (found []string) {
	sets, _ := ctx.Value(carriedKey{}).([]*Set)
	for _, s := range sets {
		s.mu.Lock()
		found = slices.AppendSeq(found, maps.Keys(s.texts))
		s.mu.Unlock()
	}
	return slices.DeleteFunc(found, func(text string) bool { return value.Equal(mask(strings.NewReplacer(text, Mask), v), v) })
}
