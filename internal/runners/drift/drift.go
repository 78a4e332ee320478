// Package drift is the runner that reports the minions that are out of line, and the states that never settle.
package drift

import (
	"context"

	"github.com/brine-project/brine/internal/drift"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

type reportArgs struct {
	history.WindowArgs
	Streak int `arg:"streak,keyword" default:"3" doc:"In how many runs in a row a state must change to count as never settling."`
}

// New returns the runner's functions.
func New(open func() (store.Store, error)) []*fn.Function {
	report := func(ctx context.Context, _ *fn.Job, a reportArgs) (*value.Dict, error) {
		db, err := open()
		if err != nil {
			return nil, err
		}
		found, err := drift.Read(ctx, db, drift.Options{Window: a.Window(), Streak: a.Streak})
		if err != nil {
			return nil, err
		}
		return show(found), nil
	}
	doc := fn.RunnerDocs("drift")("Report which minions are out of line, and which states change on every run.", "report 'web*' start_time=12h")
	return []*fn.Function{fn.ReadOnly("report", report, doc)}
}

func show(r *drift.Report) *value.Dict {
	outOfLine, restless := value.NewDict(len(r.OutOfLine)), value.NewDict(len(r.Restless))
	for _, m := range r.OutOfLine {
		outOfLine.Set(m.ID, showMinion(m))
	}
	for _, s := range r.Restless {
		restless.Set(s.String(), value.DictOf(
			"minions", value.Strings(s.Minions), "runs", s.Runs, "since", history.Stamp(s.Since), "lines", value.Strings(s.Lines), "cause", s.Cause))
	}
	return value.DictOf(
		"history", r.Extent.Value(), "in_line", value.Strings(r.InLine), "never_settle", restless, "no_runs", value.Strings(r.Unheard), "out_of_line", outOfLine)
}

func showMinion(m drift.Minion) *value.Dict {
	states, errors := value.NewDict(len(m.Deviations)), value.NewList()
	for _, d := range m.Deviations {
		if d.State == (history.State{}) {
			errors.Append(d.Comment)
		} else {
			states.Set(d.String(), value.DictOf("status", d.Outcome.String(), "since", history.Stamp(d.Since.At), "comment", d.Comment))
		}
	}
	shown := value.DictOf("since", showRun(m.Deviations[0].Since), "latest", showRun(m.Latest), "states", states)
	if len(errors.Items) > 0 {
		shown.Set("errors", errors)
	}
	return shown
}

func showRun(s drift.Sighting) *value.Dict {
	shown := value.DictOf("time", history.Stamp(s.At), "jid", s.JID)
	if s.Commit != "" {
		shown.Set("commit", s.Commit)
	}
	return shown
}
