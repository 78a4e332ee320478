package masking

import (
	"context"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

// Confidences are the results that a job has had from functions whose own are never stored, such as
// key.gen. An orchestration repeats them in its steps, which are stored.
type Confidences struct {
	outer *Confidences // those of the job that called this one

	mu      sync.Mutex
	results []value.Value
}

type confidencesKey struct{}

// NewConfidences returns a job's, and the context of the jobs that it calls.
func NewConfidences(ctx context.Context) (*Confidences, context.Context) {
	outer, _ := ctx.Value(confidencesKey{}).(*Confidences)
	c := &Confidences{outer: outer}
	return c, context.WithValue(ctx, confidencesKey{}, c)
}

// Confide tells every job above this one of its result.
func (c *Confidences) Confide(result value.Value) {
	if _, isFlag := result.(bool); isFlag || !value.Truthy(result) {
		return
	}
	result = value.Copy(result)
	for caller := c.outer; caller != nil; caller = caller.outer {
		caller.mu.Lock()
		caller.results = append(caller.results, result)
		caller.mu.Unlock()
	}
}

// Fields returns load with those results masked, wherever they stand whole in some of its fields.
func (c *Confidences) Fields(load *value.Dict, fields ...string) *value.Dict {
	c.mu.Lock()
	results := c.results
	c.mu.Unlock()
	load = load.Clone()
	for _, field := range fields {
		if v, ok := load.Lookup(field); ok && len(results) > 0 {
			load.Set(field, maskWhole(v, results))
		}
	}
	return load
}

func maskWhole(v value.Value, secrets []value.Value) value.Value {
	if slices.ContainsFunc(secrets, func(s value.Value) bool { return value.Equal(s, v) }) {
		return secret.Mask
	}
	switch v := v.(type) {
	case *value.Dict:
		masked := v.Clone()
		for key, item := range v.All() {
			masked.Set(key, maskWhole(item, secrets))
		}
		return masked
	case *value.List:
		masked := value.NewList()
		for _, item := range v.Items {
			masked.Append(maskWhole(item, secrets))
		}
		return masked
	}
	return v
}
