package dispatch

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// Aim is whom a job is for.
type Aim struct {
	Target value.Value `arg:"tgt,required" doc:"The minions."`
	Kind   string      `arg:"tgt_type" default:"glob" doc:"How to read the target."`
}

// Manner is how a job is sent.
type Manner struct {
	Timeout        time.Duration `arg:"timeout,keyword" doc:"Seconds before a silent minion of Salt's is asked after."`
	GatherTimeout  time.Duration `arg:"gather_job_timeout,keyword" doc:"Seconds that it then has to answer."`
	Returners      string        `arg:"ret,keyword" doc:"Returners that also get each result."`
	ReturnerConfig string        `arg:"ret_config,keyword" doc:"The name of their other settings."`
	ReturnerKwargs *value.Dict   `arg:"ret_kwargs,keyword" doc:"Settings for them."`
	Metadata       *value.Dict   `arg:"metadata,keyword" doc:"Data to keep with the job."`
	Delimiter      string        `arg:"delimiter,keyword" doc:"What stands between the keys in a target."`
	Batch          string        `arg:"batch,keyword" doc:"How many minions work at a time: 3, or 10%."`
	BatchWait      time.Duration `arg:"batch_wait,keyword" doc:"Seconds before the next takes a place that is free."`
	Subset         int           `arg:"subset,keyword" doc:"Pick so many minions at random."`
	FailHard       bool          `arg:"failhard,keyword" doc:"Send no further batch once a minion has failed."`
	Retries        int           `arg:"retries,keyword" doc:"How many more times to try minions that are not connected."`
	SSH            bool          `arg:"ssh,keyword" doc:"Reach the hosts of a roster over SSH, in place of minions."`
	Roster         string        `arg:"roster,keyword" doc:"The kind of roster for that."`
}

// A Request is a job for minions.
type Request struct {
	Aim
	Function string
	Args     bind.Args
	Manner
}

// Command returns r as the client takes it, with the cause of ctx.
func (r Request) Command(ctx context.Context) client.Command {
	expression := value.Str(r.Target)
	if _, listed := value.Sequence(r.Target); listed {
		between := ","
		if r.Kind == "compound" {
			between = " "
		}
		expression = strings.Join(target.IDs(r.Target), between)
	}
	return client.Command{
		Target:    client.Target{Expression: expression, Type: client.TargetType(r.Kind), Delimiter: r.Delimiter},
		Calls:     []client.Call{{Function: r.Function, Args: r.Args.Positional, Kwargs: r.Args.Keywords}},
		Metadata:  jobs.Caused(ctx, r.Metadata),
		Returners: strings.FieldsFunc(r.Returners, func(r rune) bool { return r == ',' }), ReturnerConfig: r.ReturnerConfig, ReturnerKwargs: r.ReturnerKwargs,
		Timeout: r.Timeout, GatherTimeout: r.GatherTimeout,
	}
}

// Load returns r as a client's request has it, for a master that publishes it itself.
func (r Request) Load(ctx context.Context, nodegroups *value.Dict) (*value.Dict, error) {
	command := r.Command(ctx)
	kind, expression, err := target.ForMinions(r.Kind, command.Target.Expression, nodegroups)
	extra := value.DictOf("delimiter", r.Delimiter, "metadata", command.Metadata, "ret_config", r.ReturnerConfig, "ret_kwargs", r.ReturnerKwargs)
	return value.DictOf("fun", r.Function, "arg", jobs.Pack(r.Args), "tgt", expression, "tgt_type", kind, "ret", r.Returners, "kwargs", extra), err
}

// Gather sends a job, and returns the outcome of each minion that it was for, by id. If none matches, there are none.
func (m Master) Gather(ctx context.Context, r Request) ([]client.Return, error) {
	gather := m.publish
	if r.SSH {
		if gather = m.SSH; gather == nil {
			return nil, errors.New("only a master can use ssh: run this with salt-run")
		}
	}
	all, err := gather(ctx, r)
	if m.Heard != nil {
		for _, ret := range all {
			m.Heard(ret.Minion)
		}
	}
	slices.SortFunc(all, func(a, b client.Return) int { return cmp.Compare(a.Minion, b.Minion) })
	return all, err
}

func (m Master) publish(ctx context.Context, r Request) ([]client.Return, error) {
	c, err := m.Client()
	if err != nil {
		return nil, err
	}
	var all []client.Return
	rollout := client.Rollout{Batch: r.Batch, BatchWait: r.BatchWait, FailHard: r.FailHard, Subset: r.Subset, Retries: r.Retries}
	for ret, err := range c.Roll(ctx, r.Command(ctx), rollout) {
		switch {
		case errors.Is(err, client.ErrNoMatch):
		case err != nil:
			return nil, err
		case ret.Outcome != client.DidNotMatch:
			all = append(all, ret)
		}
	}
	return all, nil
}

// Results is Gather as LocalClient.cmd gives it: each result by minion, and False for one that did not return.
func (m Master) Results(ctx context.Context, r Request) (*value.Dict, error) {
	all, err := m.Gather(ctx, r)
	results := value.NewDict(len(all))
	for _, ret := range all {
		if results.Set(ret.Minion, ret.Value); ret.Outcome != client.Returned {
			results.Set(ret.Minion, false)
		}
	}
	return results, err
}

// CallArgs are the arguments of a function that runs any other on minions, in Salt's order.
type CallArgs struct {
	Target    value.Value   `arg:"tgt,required" doc:"The minions."`
	Function  string        `arg:"fun,required" doc:"The function."`
	Args      []value.Value `arg:"arg" doc:"Its arguments."`
	Timeout   time.Duration `arg:"timeout" doc:"Seconds before a silent minion of Salt's is asked after."`
	Kind      string        `arg:"tgt_type" default:"glob" doc:"How to read the target."`
	Kwargs    *value.Dict   `arg:"kwarg,keyword" doc:"Its keyword arguments."`
	Remaining *value.Dict   `arg:",extra" doc:"ret, metadata, batch, subset and the like, as for the state salt.function."`
}

// Request returns the job that a describes.
func (a CallArgs) Request() (Request, error) {
	r := Request{Aim: Aim{a.Target, a.Kind}, Function: a.Function, Args: bind.Args{Positional: a.Args, Keywords: a.Kwargs}}
	err := bind.SignatureOf[Manner]().Bind("the job", bind.Args{Keywords: a.Remaining}, &r.Manner)
	r.Timeout = a.Timeout
	return r, err
}
