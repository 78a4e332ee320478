// Package salt has the states of an orchestration, which direct minions and the master.
package salt

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// New returns the states.
func New() []*state.Function {
	doc := fn.StateDocs("salt")
	return []*state.Function{
		declare("state", applyStates, doc("Apply states on minions. In a dry run they make their own.", "roll out", "state", "tgt: 'web*'", "sls: [app]", "batch: 25%")),
		declare("function", callFunction, doc("Run an execution function on minions.", "cmd.run", "function", "tgt: db1", "arg: [pg_dumpall -f /srv/all.sql]")),
		declare("runner", ordering(jobs.Runner), doc("Run a runner.", "fileserver.update", "runner")),
		declare("wheel", ordering(jobs.Wheel), doc("Run a wheel function.", "key.delete", "wheel", "match: web9")),
		declare("parallel_runners", inParallel, doc("Run several runners at once.", "regions", "parallel_runners", "runners: {east: [name: state.orch, kwarg: {mods: orch.east}]}")),
		declare("wait_for_event", await, doc("Wait until an event has come from each of some senders.", "salt/minion/*/start", "wait_for_event", "id_list: [web1, web2]")),
	}
}

// A step is one of these states, about to be taken.
type step struct {
	*state.Run
	state.ForeignCall
	master dispatch.Master
}

// A report is how a step ended.
type report struct {
	result  value.Value // True, False or None
	comment string
	changes *value.Dict
	jid     string
}

func pending(format string, args ...any) (report, error) {
	return report{comment: fmt.Sprintf(format, args...)}, nil
}

// declare makes a state that acts for itself, as what a step changes is on other hosts, and only they can preview it.
func declare[A any](name string, take func(context.Context, step, A) (report, error), doc fn.Doc) *state.Function {
	f := &state.Function{Declaration: fn.Declare[A](name, doc)}
	f.Foreign = func(ctx context.Context, run *state.Run, call state.ForeignCall) (value.Value, error) {
		var args A
		if err := f.Signature().Bind(f.Name, bind.Args{Keywords: call.Args, Pos: run.Pos}, &args); err != nil {
			return nil, err
		}
		r, err := take(ctx, step{run, call, dispatch.Of(ctx, run.Job.Opts())}, args)
		fields := value.DictOf("name", call.Args.Get("name"), "result", r.result, "comment", r.comment, "changes", r.changes.Clone(), "__jid__", r.jid)
		if a, ok := any(args).(interface{ warnings() *value.List }); ok {
			fields.Set("warnings", a.warnings())
		}
		return fields, err
	}
	return f
}
