// Package runner runs compiled states: it honours requisites and the other
// global arguments, asks each state for its plan, and applies the plan or, in
// a dry run, lays it over the view of the host that later states see.
package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/value"
)

// Host is what the runner itself needs of the host.
type Host interface {
	// Exists sees what a dry run has assumed.
	Exists(path string) bool
	// Forget drops all that was learned or assumed.
	Forget()
}

// Reloader gives a job fresh data, for reload_grains and reload_pillar.
type Reloader interface {
	ReloadGrains(ctx context.Context, job *fn.Job) error
	ReloadPillar(ctx context.Context, job *fn.Job) error
}

// Runner runs chunks for one job, whose options say whether it is a dry run.
type Runner struct {
	Job      *fn.Job
	States   *fn.Registry[*state.Function]
	Host     Host
	Reloader Reloader
	Observer Observer
	Secrets  *secret.Set // for an Observer
	Mock     bool        // walk the states without calling them
	OnlyID   string      // when set, run only that ID and what it requires, and as in Salt no listeners
}

type options struct {
	Test        bool        `arg:"test"`
	Strict      bool        `arg:"strict"`
	Failhard    bool        `arg:"failhard"`
	LockSaltenv bool        `arg:"lock_saltenv"`
	Disabled    []string    `arg:"disabled_requisites"`
	Aggregate   value.Value `arg:"state_aggregate"`
	Conditions  *value.Dict `arg:"global_state_conditions"`
}

// run is one pass over the chunks. Only a parallel state's call leaves its goroutine.
type run struct {
	*Runner
	options
	graph     *graph
	observers []Observer

	finished []*node
	count    int  // the next run number
	halted   bool // by failhard
	swept    bool // a dry run has passed a step that might supply anything
	parallel sync.WaitGroup
}

// Run runs the chunks. An error means that nothing was run.
func (r *Runner) Run(ctx context.Context, chunks []*compile.Chunk) (Results, error) {
	pass := &run{Runner: r}
	if err := bind.Decode(r.Job.Opts(), &pass.options); err != nil {
		return nil, err
	}
	ctx = pass.gatherObservers(ctx)
	pass.graph = newGraph(chunks, r.States, pass.Disabled)
	if err := pass.review(); err != nil {
		return nil, err
	}
	// Templates have run since the host was last seen, and a dry run must leave no assumptions behind.
	r.Host.Forget()
	defer r.Host.Forget()

	pass.refuseDisabled()
	for _, n := range pass.graph.nodes {
		if r.OnlyID == "" || n.ID == r.OnlyID {
			pass.visit(ctx, n)
		}
	}
	pass.parallel.Wait()
	if r.OnlyID == "" {
		pass.runListeners(ctx)
	}
	return pass.results(), nil
}

// review gathers each state's warnings, which are errors under strict.
func (r *run) review() error {
	var all []error
	warned := map[string]bool{}
	for _, n := range r.graph.nodes {
		n.warnings = nearMisses(n)
		all = append(all, n.warnings...)
		if n.function != nil && n.function.Foreign == nil && !warned[n.Module] && r.Job.Plugins.Provides("modules", n.Module) {
			warned[n.Module] = true
			n.warnings = append(n.warnings, fmt.Errorf("the tree has its own module '%s', which Brine's built-in %[1]s states do not call", n.Module))
		}
	}
	if r.Strict {
		return errors.Join(all...)
	}
	return nil
}

// visit runs a state, after all that it depends on.
func (r *run) visit(ctx context.Context, n *node) {
	if n.result != nil || r.halted {
		return
	}
	r.aggregate(n)
	verdict := r.weigh(ctx, n, false)
	switch {
	case r.halted || n.result != nil: // a prereq's preview may have come round to it
	case verdict.result != nil:
		r.finish(n, r.numbered(verdict.result))
	case r.admit(ctx, n):
		r.execute(ctx, n, verdict)
	}
}

// finish records a state's result.
func (r *run) finish(n *node, result *Result) {
	n.result, result.Chunk = result, n.Chunk
	r.finished = append(r.finished, n)
	if n.running != nil {
		return
	}
	r.tellEnded(result)
	failhard, set := n.Args.Lookup("failhard")
	if result.Status == Failed && !r.Test && (value.Truthy(failhard) || !set && r.Failhard) {
		r.halted = true
	}
}

func (r *run) numbered(result *Result) *Result {
	result.Number = r.count
	r.count++
	return result
}

func (r *run) results() Results {
	results := make(Results, len(r.finished))
	for i, n := range r.finished {
		for _, warning := range n.warnings {
			n.result.Warnings = append(n.result.Warnings, warning.Error())
		}
		results[i] = n.result
	}
	for _, n := range r.finished {
		if stop, set := n.Args.Lookup("onfail_stop"); set && stop == false && n.result.Status == Succeeded {
			for _, failed := range slices.DeleteFunc(r.graph.targetsOf(n, onfail), func(t *node) bool { return t.result == nil }) {
				failed.result.rescued = true
			}
		}
	}
	return results
}
