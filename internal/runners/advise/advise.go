// Package advise is the runner that learns from the history of state runs.
package advise

import (
	"context"
	"fmt"
	"math"

	"github.com/brine-project/brine/internal/advice"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// significant is the chance of luck below which a grain's split is worth a look.
const significant = 0.05

type runner struct{ open func() (store.Store, error) }

// New returns the runner's functions.
func New(open func() (store.Store, error)) []*fn.Function {
	r, doc := runner{open}, fn.RunnerDocs("advise")
	return []*fn.Function{
		fn.ReadOnly("report", r.report, doc("Report slow and flaky states, needless commands, and what failing minions have in common.", "report 'web*' top=5")),
		fn.ReadOnly("risk", r.risk, doc("Give the risk of failing of each state that a plan or a dry run would change.", "risk 20260102030405060708")),
	}
}

type reportArgs struct {
	history.WindowArgs
	Top int `arg:"top,keyword" default:"10" doc:"How many entries each list has at most."`
}

func (r runner) report(ctx context.Context, _ *fn.Job, a reportArgs) (*value.Dict, error) {
	db, err := r.open()
	if err != nil {
		return nil, err
	}
	found, err := advice.Read(ctx, db, advice.Options{Window: a.Window(), Top: a.Top})
	if err != nil {
		return nil, err
	}
	return value.DictOf(
		"commands", listOf(found.Commands, showCommand), "flaky", listOf(found.Flaky, showFlaky), "grains", listOf(found.Splits, showSplit),
		"history", found.Extent.Value(), "model", showModel(found.Model), "slow", listOf(found.Slow, showSlow)), nil
}

type riskArgs struct {
	JID value.Value `arg:"jid,required" doc:"The job of the plan, or of the dry run."`
}

func (r runner) risk(ctx context.Context, _ *fn.Job, a riskArgs) (*value.Dict, error) {
	db, err := r.open()
	if err != nil {
		return nil, err
	}
	returns, err := db.Returns(ctx, value.Str(a.JID))
	if err != nil {
		return nil, err
	} else if len(returns) == 0 {
		return nil, fmt.Errorf("the history has no return of job %s: it is too old, or job_cache is off", value.Str(a.JID))
	}
	model, err := advice.Learn(ctx, db, history.Window{})
	if err != nil {
		return nil, err
	}
	risks := value.NewDict(len(returns))
	for _, ret := range returns {
		byState := value.NewDict(0)
		for _, run := range history.RunsIn(ret) {
			for _, result := range run.Results {
				if risk, known := model.Risk(run.Minion, result.State); known && result.Outcome == history.Pending {
					byState.Set(result.String(), rounded(risk))
				}
			}
		}
		risks.Set(ret.Minion, byState)
	}
	return value.DictOf("model", showModel(model), "risks", risks), nil
}

func listOf[T any](entries []T, show func(T) *value.Dict) *value.List {
	list := value.NewList()
	for _, entry := range entries {
		list.Append(show(entry))
	}
	return list
}

func showSlow(s advice.Slow) *value.Dict {
	return value.DictOf("state", s.String(), "runs", s.Runs, "seconds", rounded(s.Seconds), "seconds_each", rounded(s.Seconds/float64(s.Runs)), "share", rounded(s.Share))
}

func showCommand(c advice.Command) *value.Dict {
	return value.DictOf("state", c.String(), "command", c.Command, "instead", value.Strings(c.Instead), "runs", c.Runs)
}

func showFlaky(f advice.Flaky) *value.Dict {
	return value.DictOf("state", f.String(), "runs", f.Runs, "failures", f.Failures, "relapses", f.Relapses, "minions", value.Strings(f.Minions), "comment", f.Comment)
}

func showSplit(s advice.Split) *value.Dict {
	summary := fmt.Sprintf("%d of %d failing minions have it, and %d of %d passing ones.", s.FailingWith, s.Failing, s.PassingWith, s.Passing)
	if s.Chance >= significant {
		summary += " That may well be luck."
	}
	return value.DictOf("state", s.String(), "grain", s.Grain, "alike", value.Strings(s.Alike), "chance", rounded(s.Chance), "summary", summary)
}

func showModel(m *advice.Model) *value.Dict {
	shown := value.DictOf("summary", m.Summary(), "runs", m.Runs, "synthetic_runs", m.SyntheticRuns, "attempts", m.Attempts, "failures", m.Failures)
	if s := m.Score; s != nil {
		shown.Set("score", value.DictOf(
			"attempts", s.Attempts, "failures", s.Failures, "model", rounded(s.Model), "plain_rate", rounded(s.PlainRate), "state_rate", rounded(s.StateRate)))
	}
	return shown
}

func rounded(x float64) float64 { return math.Round(x*1e4) / 1e4 }
