package agenda

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// A Remote is a section as a job sees it. Without a daemon, it is the configuration and the saved file.
type Remote struct {
	Section Section
	Job     *fn.Job
}

// Read returns the entries.
func (r Remote) Read(ctx context.Context) (Entries, error) {
	entries, err := r.ask(Change{})
	if !errors.Is(err, event.ErrNoDaemon) {
		return entries, err
	}
	pillar, err := r.Job.Pillar(ctx)
	return Entries{Own: r.Job.Opts().Dict(string(r.Section)), Pillar: pillar.Dict(string(r.Section))}, err
}

// Change carries out a change.
func (r Remote) Change(c Change) error {
	_, err := r.ask(c)
	if !errors.Is(err, event.ErrNoDaemon) {
		return err
	}
	if !c.Save {
		return errors.New("salt-minion is not running, and a change that is not saved would be lost")
	}
	opts := r.Job.Opts()
	own := c.applyTo(opts.Dict(string(r.Section)))
	opts.Set(string(r.Section), own)
	return r.Section.save(opts, own)
}

func (r Remote) ask(c Change) (Entries, error) {
	opts := r.Job.Opts()
	answer, err := event.Ask(event.MinionSockets(opts.Text("sock_dir"), opts.Text("id")), r.Section.tag(),
		value.DictOf("set", c.Set.Clone(), "save", c.Save, "run", c.Run))
	if err == nil && answer.Has("error") {
		err = errors.New(answer.Text("error"))
	}
	return Entries{answer.Dict("own"), answer.Dict("pillar"), answer.Dict("status")}, err
}

// An Edit is a change that has been worked out and not yet made, so that functions and states can share it.
type Edit struct {
	Change
	// Would and Did describe it. An Edit without a Change has only Did, which says why.
	Would, Did string
	Changes    *value.Dict // as Salt reports them, or nil
}

// Needed reports whether there is anything to do.
func (e Edit) Needed() bool { return e.Would != "" }

// Unneeded is the Edit of something that is as it should be.
func Unneeded(format string, args ...any) Edit { return Edit{Did: fmt.Sprintf(format, args...)} }

// Put is the Edit that sets or, with nil, removes an entry. would and did are a verb's two forms.
func (e Entries) Put(name string, entry value.Value, would, did string) (Edit, error) {
	if e.Pillar.Has(name) && !e.Own.Has(name) {
		return Edit{}, fmt.Errorf("%s comes from pillar, so change it there", name)
	}
	return Edit{Change: Change{Set: value.DictOf(name, entry)}, Would: "Would " + would + " " + name, Did: did + " " + name}, nil
}

// Report makes an Edit unless test is set, and returns what Salt's functions return. err is the failure to work it out.
func (r Remote) Report(e Edit, err error, test bool) *value.Dict {
	comment := e.Did
	if err == nil && e.Needed() && test {
		comment, e.Changes = e.Would, nil
	} else if err == nil && e.Needed() {
		err = r.Change(e.Change)
	}
	if err != nil {
		comment, e.Changes = err.Error(), nil
	}
	report := value.DictOf("comment", comment, "result", err == nil)
	if r.Section == Schedule || e.Changes != nil {
		report.Set("changes", e.Changes.Clone())
	}
	return report
}

// Plan returns an Edit as a state's plan.
func (r Remote) Plan(e Edit, err error) (state.Plan, error) {
	if err != nil || !e.Needed() {
		return state.Plan{Comment: e.Did}, err
	}
	return state.Steps(state.Step{
		Would: e.Would, Did: e.Did, Changes: e.Changes,
		Report: func(context.Context) (state.Outcome, error) { return state.Outcome{}, r.Change(e.Change) },
	}), nil
}
