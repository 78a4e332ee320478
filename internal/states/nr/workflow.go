package nr

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type workflowArgs struct {
	Name    string      `arg:"name,required" doc:"Names the state, and nothing else."`
	Options *value.Dict `arg:"options,keyword" doc:"filters, kwargs, report_all, sumtable, hcache, dcache, and the fail_if_ conditions."`
	Groups  *value.Dict `arg:",extra" doc:"Lists of steps, under names of your choice."`
}

type options struct {
	Filters   *value.Dict `arg:"filters"`
	Keywords  *value.Dict `arg:"kwargs"`
	ReportAll bool        `arg:"report_all" default:"true"`
	SumTable  value.Value `arg:"sumtable"`
	HostCache bool        `arg:"hcache" default:"true"`
	DataCache bool        `arg:"dcache" default:"true"`

	AnyHostAnyStep []string `arg:"fail_if_any_host_fail_any_step"`
	AnyHostAllStep []string `arg:"fail_if_any_host_fail_all_step"`
	AllHostAnyStep []string `arg:"fail_if_all_host_fail_any_step"`
	AllHostAllStep []string `arg:"fail_if_all_host_fail_all_step"`
}

type step struct {
	Name       string        `arg:"name,required"`
	Function   string        `arg:"function,required"`
	Args       []value.Value `arg:"args"`
	Keywords   *value.Dict   `arg:"kwargs"`
	Report     bool          `arg:"report" default:"true"`
	StopIfFail bool          `arg:"stop_if_fail"`

	PassAny []string `arg:"run_if_pass_any"`
	PassAll []string `arg:"run_if_pass_all"`
	FailAny []string `arg:"run_if_fail_any"`
	FailAll []string `arg:"run_if_fail_all"`
}

func (s step) gates() []string { return slices.Concat(s.PassAny, s.PassAll, s.FailAny, s.FailAll) }

type workflow struct {
	options
	steps []step
}

// readWorkflow checks all the steps before any is run.
func readWorkflow(run *state.Run, a workflowArgs) (w workflow, err error) {
	if err := device.ReadOptions("the workflow's options", a.Options, &w.options); err != nil {
		return w, err
	}
	for group, items := range a.Groups.All() {
		for item, pos := range value.Placed(items, run.Pos) {
			s, err := w.readStep(run.Job, value.Str(group), item)
			if err != nil {
				return w, diag.At(diag.Argument, pos, err)
			}
			w.steps = append(w.steps, s)
		}
	}
	if len(w.steps) == 0 {
		return w, errors.New("the workflow has no steps")
	}
	if _, err := w.summaryTable(); err != nil {
		return w, err
	}
	return w, w.checkNames(slices.Concat(w.AnyHostAnyStep, w.AnyHostAllStep, w.AllHostAnyStep, w.AllHostAllStep))
}

func (w workflow) readStep(job *fn.Job, group string, item value.Value) (s step, err error) {
	fields, _ := item.(*value.Dict)
	if err := device.ReadOptions("a step of '"+group+"'", fields, &s); err != nil {
		return s, err
	} else if _, err := job.Functions.Lookup(s.Function); err != nil {
		return s, err
	}
	return s, w.checkNames(s.gates())
}

// checkNames looks for names among the steps so far. Those of a suite's tests count too, and are known only once it has run.
func (w workflow) checkNames(names []string) error {
	var known []string
	for _, s := range w.steps {
		if known = append(known, s.Name); s.Keywords.Has("suite") || s.Keywords.Has("tests") {
			return nil
		}
		known = append(known, s.Keywords.Text("name"))
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return noSuchStep(name, known)
		}
	}
	return nil
}

func noSuchStep(name string, known []string) error {
	return diag.Errorf(diag.Argument, diag.Pos{}, "no earlier step is named '%s'", name).Suggest(name, known)
}

func planWorkflow(ctx context.Context, run *state.Run, a workflowArgs) (state.Plan, error) {
	w, err := readWorkflow(run, a)
	if err != nil {
		return state.Plan{}, err
	}
	hosts, err := hostsMatching(ctx, run.Job, w.Filters)
	if err != nil {
		return state.Plan{}, err
	} else if len(hosts) == 0 {
		return state.Plan{}, errors.New("no host matches the workflow's filters")
	}
	rehearsal := w.newPass(run.Job.Fork(), hosts, nil)
	rehearsal.run(ctx)
	if len(rehearsal.acted) == 0 {
		return state.Settled("%s", rehearsal.unchanged()), rehearsal.failure()
	}
	would := strings.Join(append([]string{"Would run " + some(rehearsal.acted)}, rehearsal.failures("Would fail")...), "\n")
	return state.Steps(state.Opaque(would, rehearsal.report(), func(ctx context.Context) (state.Outcome, error) {
		p := w.newPass(run.Job.Fork(), hosts, rehearsal)
		if p.run(ctx); len(p.acted) == 0 {
			return state.Outcome{Changes: &value.Dict{}, Comment: p.unchanged()}, p.failure()
		}
		return state.Outcome{Changes: p.report(), Comment: "Ran " + some(p.acted)}, p.failure()
	})), nil
}

func hostsMatching(ctx context.Context, job *fn.Job, filters *value.Dict) (names []string, err error) {
	hosts, err := job.Call(ctx, "nr.nornir", bind.Args{Positional: []value.Value{"hosts"}, Keywords: filters})
	for _, name := range value.Listed(hosts) {
		names = append(names, value.Str(name))
	}
	return names, err
}
