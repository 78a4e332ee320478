// Package nr holds the states of a nornir proxy. Each plans by rehearsing its calls, which changes no device.
package nr

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	nrmodule "github.com/brine-project/brine/internal/modules/nr"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// New returns the module's states.
func New() []*state.Function {
	doc := fn.StateDocs("nr")
	return []*state.Function{
		state.Declare("cfg", planCall("nr.cfg"), doc("Bring configuration onto the hosts that lack it.", "ntp", "cfg", "filename: salt://ntp.j2", "FG: dc1")),
		state.Declare("task", planCall("nr.task"), doc("Run a Nornir task on the hosts.", "ntp", "task",
			"plugin: nornir_napalm.plugins.tasks.napalm_configure", "configuration: ntp server 192.0.2.1")),
		state.Declare("workflow", planWorkflow, doc("Run steps, each on the hosts that earlier steps have passed or failed.", "ntp", "workflow",
			"change: [{name: push, function: nr.cfg, kwargs: {filename: 'salt://ntp.j2'}}]")),
	}
}

type callArgs struct {
	Name     string      `arg:"name,required" doc:"Names the state, and nothing else."`
	Keywords *value.Dict `arg:",extra" doc:"The arguments of the function of the same name."`
}

func planCall(function string) state.Planner[callArgs] {
	return func(ctx context.Context, run *state.Run, a callArgs) (state.Plan, error) {
		args := bind.Args{Keywords: a.Keywords, Pos: run.Pos}
		foreseen, err := nrmodule.Rehearse(ctx, run.Job.Fork(), function, args)
		t := tallyOf(foreseen.Visits, !value.Truthy(a.Keywords.Get("dry_run")))
		switch {
		case errors.Is(err, device.ErrNoDryRun):
			t.unforeseen = true
		case err != nil:
			return state.Plan{}, err
		case len(foreseen.Visits) == 0:
			return state.Settled("No host matches the filters"), nil
		case value.Truthy(a.Keywords.Get("dry_run")):
			return state.Settled("dry_run is set, so nothing is sent\n%s", shown(foreseen.Returned)), t.failure()
		case len(t.changed) == 0 && !t.unforeseen:
			return settled(function, foreseen), t.failure()
		}
		return state.Steps(state.Opaque(t.forecast(function), changesOf(foreseen.Returned, t.changed), func(ctx context.Context) (state.Outcome, error) {
			return call(ctx, run.Job.Fork(), function, args, t.unforeseen)
		})), nil
	}
}

// call counts what could not be foreseen as a change wherever it worked, as a command is one.
func call(ctx context.Context, job *fn.Job, function string, args bind.Args, unforeseen bool) (state.Outcome, error) {
	seen, err := nrmodule.Watch(ctx, job, function, args)
	if err != nil {
		return state.Outcome{}, err
	}
	t := tallyOf(seen.Visits, false)
	for _, v := range seen.Visits {
		if name := v.Host.Name(); unforeseen && !v.Failed() && !changed(v) {
			t.changed = append(t.changed, name)
		}
	}
	outcome := state.Outcome{Changes: changesOf(seen.Returned, t.changed), Comment: "No host has changed"}
	if len(t.changed) > 0 {
		outcome.Comment = "Changed " + some(t.changed)
	}
	return outcome, t.failure()
}

// A tally sums up the hosts' results.
type tally struct {
	changed    []string
	failures   []string
	unforeseen bool
}

func tallyOf(visits []*nornir.Visit, rehearsed bool) (t tally) {
	for _, v := range visits {
		if slices.ContainsFunc(v.Results, func(r nornir.Result) bool { return r.Changed && (rehearsed || !r.Foreseen) }) {
			t.changed = append(t.changed, v.Host.Name())
		}
		for _, r := range v.Results {
			if rehearsed && errors.Is(r.Err, device.ErrNoDryRun) {
				t.unforeseen = true
			} else if r.Err != nil {
				t.failures = append(t.failures, v.Host.Name()+": "+r.Err.Error())
			}
		}
	}
	return t
}

func changed(v *nornir.Visit) bool {
	return slices.ContainsFunc(v.Results, func(r nornir.Result) bool { return r.Changed })
}

func (t tally) failure() error {
	if len(t.failures) == 0 {
		return nil
	}
	return state.Verdict("Failed on " + strings.Join(t.failures, "\nFailed on "))
}

// settled keeps what a task has read in the comment, as it is no change.
func settled(function string, seen nrmodule.Seen) state.Plan {
	if function == "nr.cfg" {
		return state.Settled("Already configured: %s", some(hostsOf(seen.Visits)))
	}
	return state.Settled("No host has changed\n%s", shown(seen.Returned))
}

func (t tally) forecast(function string) string {
	would := "Would change " + some(t.changed)
	if t.unforeseen {
		would = "Would call " + function + ", whose effect cannot be foreseen"
	}
	for _, failure := range t.failures {
		would += "\nWould fail on " + failure
	}
	return would
}

func hostsOf(visits []*nornir.Visit) (names []string) {
	for _, v := range visits {
		names = append(names, v.Host.Name())
	}
	return names
}

func some(hosts []string) string {
	const most = 10
	if len(hosts) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(hosts[:most], ", "), len(hosts)-most)
	}
	return strings.Join(hosts, ", ")
}

// changesOf is the part of a return that is about these hosts.
func changesOf(returned value.Value, hosts []string) *value.Dict {
	changes := &value.Dict{}
	byHost, _ := returned.(*value.Dict)
	for _, name := range hosts {
		if !byHost.Has(name) {
			return value.DictOf("ret", returned)
		}
		changes.Set(name, byHost.Get(name))
	}
	return changes
}

func shown(returned value.Value) string {
	text, isText := returned.(string)
	if !isText {
		var err error
		if text, err = yaml.Dump(returned, yaml.Style{Flow: yaml.FlowNever}); err != nil {
			return value.Repr(returned)
		}
	}
	return strings.TrimSpace(text)
}
