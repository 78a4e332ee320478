// Package crowd runs many minions in one process. Each has its own id, key and
// connection, and its jobs are goroutines. They share compiled templates, and
// take turns at what is costly: signing in, and running states.
package crowd

import (
	"context"
	"errors"
	"iter"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/agent"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/minion"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// A Member is one minion. Its options have its own id, pki_dir and cachedir. Members may share what lies within the two dicts.
type Member struct{ Opts, Grains *value.Dict }

// A Crowd says how its members are run.
type Crowd struct {
	Log   *slog.Logger
	Parse minion.WordParser
	// StateRuns bounds the state runs under way, and with them the memory and the descriptors in use.
	StateRuns int
	// Furnish completes the environment of each job. It may be nil.
	Furnish func(env *builtin.Environment)
	// Ready is told of each member when it first has its pillar and takes jobs. It may be nil.
	Ready func(id string)
}

// Run runs the members until ctx ends, or the master has rejected them all.
func (c Crowd) Run(ctx context.Context, members iter.Seq[Member]) error {
	house := c.house()
	var (
		residents []*minion.Resident
		ids       []string
	)
	for m := range members {
		var r *minion.Resident
		opts, err := withOneMaster(m.Opts)
		if err == nil {
			r, err = minion.NewResident(house, opts, m.Grains, c.Log.With("id", opts.Text("id")))
		}
		if err != nil {
			return err
		}
		residents, ids = append(residents, r), append(ids, opts.Text("id"))
	}
	var all sync.WaitGroup
	signIns := make(chan struct{}, minion.FirstSignIns)
	for i, r := range residents {
		id := ids[i]
		signIns <- struct{}{}
		all.Go(func() {
			_ = r.SignIn(ctx) // Run meets any fault again, and reports it
			<-signIns
			c.attend(ctx, r, id)
		})
	}
	if all.Wait(); ctx.Err() != nil {
		return nil
	}
	return agent.ErrRejected
}

func (c Crowd) attend(ctx context.Context, r *minion.Resident, id string) {
	err := r.Run(ctx, func() {
		if c.Ready != nil {
			c.Ready(id)
		}
	})
	if err != nil {
		c.Log.Error("A minion has given up", "id", id, "reason", err)
	}
}

// withOneMaster picks a member's master. With master_type distributed, the members spread over all.
func withOneMaster(opts *value.Dict) (*value.Dict, error) {
	masters, err := agent.MastersOf(opts)
	if err != nil {
		return nil, err
	}
	if len(masters.Each) != 1 {
		return nil, diag.Errorf(diag.Config, opts.Pos("master"), "minions that share a process have one master each, not %d", len(masters.Each)).
			WithHint("name one master, or set master_type to distributed")
	}
	return masters.Each[0], nil
}

func (c Crowd) house() *minion.House {
	templates, stateRuns := render.NewCache(), make(chan struct{}, max(c.StateRuns, 1))
	return &minion.House{
		Parse: c.Parse,
		Furnish: func(env *builtin.Environment) {
			if env.Templates = templates; c.Furnish != nil {
				c.Furnish(env)
			}
		},
		Admit: func(ctx context.Context, load *value.Dict) (func(), error) {
			if !runsStates(load) {
				return func() {}, nil
			}
			select {
			case stateRuns <- struct{}{}:
				return func() { <-stateRuns }, nil
			case <-ctx.Done():
				return nil, errors.New("the minion is stopping")
			}
		},
	}
}

func runsStates(load *value.Dict) bool {
	calls, _, _ := jobs.Calls(load) // a faulty job only reports its fault
	return slices.ContainsFunc(calls, func(call jobs.Call) bool {
		return strings.HasPrefix(call.Function, "state.") && call.Function != "state.running"
	})
}
