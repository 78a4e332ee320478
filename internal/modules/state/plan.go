package state

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/forecast"
	"github.com/brine-project/brine/internal/state/phrase"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

// forecastKeyPurpose derives the key of a plan's digests from the minion's own.
const forecastKeyPurpose = "brine plan"

// errForecastOnly ends a run after its forecast.
var errForecastOnly = errors.New("only a forecast was made")

type planArgs struct {
	applyArgs
	NewFiles bool `arg:"new_files,keyword" doc:"Show the text of the files that would be created."`
}

func (m module) plan(ctx context.Context, job *fn.Job, a planArgs) (value.Value, error) {
	made, result, err := m.forecastThen(ctx, job, a, func(*session, *value.Dict) error { return errForecastOnly })
	if made == nil {
		return result, err
	}
	job.SetRetcode(0)
	return made, nil
}

type applyPlanArgs struct {
	planArgs
	Seals *value.Dict `arg:"seals,keyword" doc:"By minion id, the seal that state.plan gave."`
}

// applyPlan forecasts again, and goes on only if that gives the same seal. The
// run has the same turn, pillar, files and compiled states as that forecast.
func (m module) applyPlan(ctx context.Context, job *fn.Job, a applyPlanArgs) (value.Value, error) {
	seal, test := a.Seals.Text(job.Opts().Text("id")), a.Test
	if seal == "" {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "seals has none for this minion").WithHint("use brine plan, and then brine apply")
	}
	made, result, err := m.forecastThen(ctx, job, a.planArgs, func(s *session, made *value.Dict) error {
		if made.Text("seal") != seal {
			return errForecastOnly
		}
		if test != false && (test != nil || heldToDryRuns(ctx, job, s)) {
			return diag.Errorf(diag.Execution, diag.Pos{}, phrase.PlanHolds+", but test is set, so nothing was done").WithHint("test=False overrules that")
		}
		s.job.Opts().Set("test", false)
		return nil
	})
	if made != nil && made.Text("seal") != seal {
		job.SetRetcode(exitCompile)
		return value.DictOf("stale", made), nil
	}
	return result, err
}

// heldToDryRuns reports whether the minion's own options, grains or pillar set test.
func heldToDryRuns(ctx context.Context, caller *fn.Job, s *session) bool {
	data, _ := s.job.Pillar(ctx) // the session has it already
	return value.Truthy(caller.Opts().Get("test")) || s.job.Grains().Get("test") == true || data.Get("test") == true
}

// forecastThen renders a tree as a dry run does, makes its forecast, and runs the states unless proceed has an error.
func (m module) forecastThen(ctx context.Context, job *fn.Job, a planArgs, proceed func(*session, *value.Dict) error) (made *value.Dict, result value.Value, err error) {
	if a.Mock {
		return nil, nil, diag.Errorf(diag.Argument, diag.Pos{}, "a plan cannot be made with mock, which calls no state")
	}
	own, err := pki.LoadPair(job.Opts().Text("pki_dir"), pki.MinionPair, pki.MinBits)
	if err != nil {
		return nil, nil, err
	}
	key, err := own.Derive(forecastKeyPurpose, 32)
	if err != nil {
		return nil, nil, err
	}
	a.Test = true
	a.rehearse = func(s *session, r runner.Runner, chunks []*compile.Chunk) (err error) {
		r.Job = s.job.Fork() // what its templates change must not reach the real run
		options := forecast.Options{Key: key, Files: m.Files, NewFiles: a.NewFiles, LearnSecrets: s.learnPlaintexts}
		if made, err = forecast.Make(ctx, r, chunks, options); err != nil {
			return err
		}
		return proceed(s, made)
	}
	result, err = m.apply(ctx, job, a.applyArgs)
	return made, result, err
}
