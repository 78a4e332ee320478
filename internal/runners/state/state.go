// Package state is the runner that orchestrates, and that watches the event bus.
package state

import (
	"context"
	"io"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// Needs is what the runner is made from.
type Needs struct {
	// Local calls an execution function on the master's own host.
	Local func(ctx context.Context, caller *fn.Job, withPillar bool, function string, args bind.Args) (value.Value, error)
	// Replay yields the stored events from a time on.
	Replay func(ctx context.Context, from time.Time) iter.Seq2[store.Event, error]
	Out    io.Writer
}

// New returns the runner's functions.
func New(n Needs) []*fn.Function {
	doc := fn.RunnerDocs("state")
	functions := []*fn.Function{
		fn.Acting("event", n.event, doc("Print the master's events as they happen: the tag, a tab, and the data as JSON.", "event 'salt/job/*' pretty=True")),
	}
	alias := func(name string, i int) string {
		if i == 0 {
			return ""
		}
		return " The same as state." + name + "."
	}
	for i, name := range []string{"orchestrate", "orch", "sls"} {
		functions = append(functions, fn.Acting(name, n.orchestrate, doc("Apply SLS files on the master, whose salt states direct minions."+alias("orchestrate", i), name+" orch.release pillar='{version: 4}'")))
	}
	for i, name := range []string{"orchestrate_show_sls", "orch_show_sls"} {
		functions = append(functions, fn.Acting(name, n.show, doc("Show the high data of an orchestration."+alias("orchestrate_show_sls", i), name+" orch.release")))
	}
	return append(functions,
		fn.Acting("orchestrate_single", n.single, doc("Apply one state function on the master.", "orchestrate_single salt.function test.ping tgt='*'")),
		fn.Acting("orchestrate_high", n.high, doc("Apply high data on the master.", `orchestrate_high '{"keys": {"salt.wheel": [{"name": "key.list_all"}]}}'`)),
	)
}

type treeArgs struct {
	Mods    value.Value `arg:"mods,required" doc:"SLS names."`
	Saltenv string      `arg:"saltenv" default:"base" doc:"The file server environment."`
	Test    value.Value `arg:"test" doc:"Change nothing, and report what would change."`
}

type pillarArgs struct {
	Pillar    value.Value `arg:"pillar" doc:"Data to lay over the master's pillar."`
	Pillarenv value.Value `arg:"pillarenv" doc:"The only pillar environment to read."`
	PillarEnc value.Value `arg:"pillar_enc" doc:"The renderer that decrypts that data: gpg."`
}

func (a pillarArgs) with(pairs ...value.Value) *value.Dict {
	keywords := value.DictOf(pairs...)
	keywords.Update(value.DictOf("pillar", a.Pillar, "pillarenv", a.Pillarenv, "pillar_enc", a.PillarEnc))
	return keywords
}

// call runs a function of the state module, and returns its result under the master's id.
// Orchestrations may run beside each other, as they mostly wait.
func (n Needs) call(ctx context.Context, job *fn.Job, function string, keywords *value.Dict) (*value.Dict, error) {
	keywords.Set("concurrent", true)
	result, err := n.Local(ctx, job, false, "state."+function, bind.Args{Keywords: keywords})
	job.SetRetcode(min(job.Retcode(), 1))
	return value.DictOf(job.Opts().Get("id"), result), err
}

type orchestrateArgs struct {
	treeArgs
	Exclude value.Value `arg:"exclude" doc:"SLS names to leave out, or a list of {sls: glob} and {id: name}."`
	pillarArgs
	JID string `arg:"orchestration_jid" doc:"Changes nothing: the steps are recorded under the runner's own job."`
}

func (n Needs) orchestrate(ctx context.Context, job *fn.Job, a orchestrateArgs) (*value.Dict, error) {
	data, err := n.call(ctx, job, "sls", a.with("mods", a.Mods, "saltenv", a.Saltenv, "test", a.Test, "exclude", a.Exclude))
	return value.DictOf("data", data, "outputter", "highstate", "retcode", job.Retcode()), err
}

type showArgs struct {
	treeArgs
	Queue bool `arg:"queue" doc:"Changes nothing: orchestrations do not wait for each other."`
	pillarArgs
}

func (n Needs) show(ctx context.Context, job *fn.Job, a showArgs) (*value.Dict, error) {
	return n.call(ctx, job, "show_sls", a.with("mods", a.Mods, "saltenv", a.Saltenv, "test", a.Test))
}

type singleArgs struct {
	Function string      `arg:"fun,required" doc:"The state function."`
	Name     string      `arg:"name,required" doc:"The state's name."`
	Test     value.Value `arg:"test" doc:"Change nothing, and report what would change."`
	Others   *value.Dict `arg:",extra" doc:"The state's arguments, and those of state.single."`
}

func (n Needs) single(ctx context.Context, job *fn.Job, a singleArgs) (*value.Dict, error) {
	keywords := value.DictOf("fun", a.Function, "name", a.Name, "test", a.Test)
	keywords.Update(a.Others)
	return n.call(ctx, job, "single", keywords)
}

type highArgs struct {
	Data   *value.Dict `arg:"data,required" doc:"The data."`
	Test   value.Value `arg:"test" doc:"Change nothing, and report what would change."`
	Others *value.Dict `arg:",extra" doc:"The arguments of state.high."`
}

func (n Needs) high(ctx context.Context, job *fn.Job, a highArgs) (*value.Dict, error) {
	keywords := value.DictOf("data", a.Data, "test", a.Test)
	keywords.Update(a.Others)
	return n.call(ctx, job, "high", keywords)
}
