package plan

import (
	"context"
	"errors"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/value"
)

const applyFunction = "state.apply_plan"

// Options say how a plan is applied.
type Options struct {
	Arguments
	// Batch is how many minions may be at work at a time, as in client.Rollout. With
	// batches, no further minion is started once one has any Status but Applied.
	Batch     string
	BatchWait time.Duration
}

// Status is what became of a plan on one minion.
type Status string

// The values of Status.
const (
	Applied Status = "applied"
	Failed  Status = "failed"  // a state failed, or the run could not start
	Stale   Status = "stale"   // its plan had changed, so it did nothing
	Silent  Status = "silent"  // it did not return
	Skipped Status = "skipped" // the batches stopped before its turn
)

// An Outcome is the end of a plan on one minion. Its Value has the states' results, if they ran.
type Outcome struct {
	client.Return
	Status      Status
	Differences []Difference // for Stale
}

// Apply verifies the plan, and only then sends it to its minions, in the order of their ids.
// The sequence yields an outcome for each as soon as that is known; an error ends it.
func Apply(ctx context.Context, master *client.Client, p *Plan, o Options) (iter.Seq2[Outcome, error], error) {
	rollout := client.Rollout{Batch: o.Batch, BatchWait: o.BatchWait, FailHard: true, CallsFor: func(minions []string) []client.Call {
		call, seals := p.States.call(applyFunction, o.Arguments), value.NewDict(len(minions))
		for _, id := range minions {
			seals.Set(id, p.Minions[id].Seal)
		}
		call.Kwargs.Set("seals", seals)
		return []client.Call{call}
	}}
	if err := p.Verify(ctx, master); err != nil {
		return nil, err
	}
	if err := errors.Join(rollout.Check(), p.accepts(o.Arguments)); err != nil {
		return nil, err
	}
	command := client.Command{
		Target:   client.Target{Expression: joined(slices.Sorted(maps.Keys(p.Minions))), Type: client.IDs},
		Metadata: value.DictOf("plan", p.JID, "planned_by", p.Seal.By),
	}
	return func(yield func(Outcome, error) bool) {
		for ret, err := range master.Roll(ctx, command, rollout) {
			if !yield(p.outcomeOf(ret), err) {
				return
			}
		}
	}, nil
}

func (p *Plan) accepts(a Arguments) error {
	switch given := value.Truthy(a.Pillar); {
	case len(p.Minions) == 0:
		return errors.New("no minion has a part in the plan")
	case p.States.Overridden && !given:
		return errors.New("the plan was made with pillar=, which it does not keep: give the same again")
	case given && !p.States.Overridden:
		return errors.New("the plan was made without pillar=, so it cannot be applied with one")
	}
	return nil
}

func (p *Plan) outcomeOf(ret client.Return) Outcome {
	o := Outcome{Return: ret, Status: Applied}
	switch answer, _ := ret.Value.(*value.Dict); {
	case ret.Outcome == client.Skipped:
		o.Status = Skipped
	case ret.Outcome != client.Returned:
		o.Status = Silent
	case answer.Dict("stale") != nil:
		now, changes := readForecast(answer.Dict("stale"))
		o.Status, o.Differences = Stale, differences(p.Minions[ret.Minion], now, changes)
	case ret.Failed():
		o.Status = Failed
	}
	return o
}
