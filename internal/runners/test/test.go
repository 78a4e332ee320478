// Package test is the runner for trying out runners.
package test

import (
	"context"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

type anyArgs struct {
	Args   []value.Value `arg:",rest" doc:"Anything."`
	Kwargs *value.Dict   `arg:",extra" doc:"Anything."`
}

type sleepArgs struct {
	For time.Duration `arg:"s_time" default:"10" doc:"Seconds."`
}

// New returns the runner's functions.
func New() []*fn.Function {
	doc := fn.RunnerDocs("test")
	arg := func(_ context.Context, _ *fn.Job, a anyArgs) (*value.Dict, error) {
		return value.DictOf("args", value.NewList(a.Args...), "kwargs", a.Kwargs.Clone()), nil
	}
	sleep := func(ctx context.Context, _ *fn.Job, a sleepArgs) (bool, error) {
		select {
		case <-time.After(a.For):
		case <-ctx.Done():
		}
		return true, ctx.Err()
	}
	opts := func(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) { return job.Opts(), nil }
	return []*fn.Function{
		fn.ReadOnly("arg", arg, doc("Return the arguments.", "arg one two=2")),
		fn.ReadOnly("raw_arg", arg, doc("The same as test.arg.", "raw_arg one")),
		fn.Acting("sleep", sleep, doc("Wait, and return True.", "sleep 2")),
		fn.ReadOnly("get_opts", opts, doc("Return the master's options.", "get_opts")),
	}
}
