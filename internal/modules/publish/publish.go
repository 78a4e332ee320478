// Package publish lets a minion run functions on others, and runners on the master, as far as
// the master's options peer and peer_run allow.
package publish

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// The pause between two questions for the returns grows from the first to the longest.
const (
	firstPause   = 10 * time.Millisecond
	longestPause = 300 * time.Millisecond
)

// Request asks the master. It is nil for a masterless minion.
type Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)

// New returns the module's functions.
func New(request Request) []*fn.Function {
	doc := fn.Docs("publish")
	return []*fn.Function{
		fn.Acting("publish", request.publish, doc("Run a function on other minions, and return each one's result. A refusal gives none.", "publish 'db*' grains.get os")),
		fn.Acting("full_data", request.gather, doc("Like publish, with each result under ret.", "full_data role:db test.ping tgt_type=grain")),
		fn.Acting("runner", request.runner, doc("Run a runner on the master.", "runner manage.up")),
	}
}

type jobArgs struct {
	Target   value.Value   `arg:"tgt,required" doc:"The minions."`
	Function string        `arg:"fun,required" doc:"The function."`
	Args     value.Value   `arg:"arg" doc:"Its argument, or a list of them. Write a keyword as name=value."`
	Kind     string        `arg:"tgt_type" default:"glob" doc:"How to read the target."`
	Returner string        `arg:"returner" doc:"Returners that also get each result."`
	Timeout  time.Duration `arg:"timeout" default:"5" doc:"Seconds to wait for the results."`
}

type publishArgs struct {
	jobArgs
	Via string `arg:"via_master" doc:"Must be the master that this job came from, or that salt-call has reached."`
}

func (request Request) publish(ctx context.Context, job *fn.Job, a publishArgs) (*value.Dict, error) {
	if master := job.Opts().Text("master"); a.Via != "" && a.Via != master {
		return nil, fmt.Errorf("via_master is %s, and this job speaks only to %s: give it to that master, or use salt-call --master", a.Via, master)
	}
	returns, err := request.gather(ctx, job, a.jobArgs)
	for _, id := range returns.Names() {
		returns.Set(id, returns.Dict(id).Get("ret"))
	}
	return returns, err
}

func (request Request) gather(ctx context.Context, job *fn.Job, a jobArgs) (*value.Dict, error) {
	if request == nil || strings.HasPrefix(a.Function, "publish.") {
		job.Log.Error("Nothing was published: that needs a master, and a function other than publish.*", "function", a.Function)
		return value.NewDict(0), nil
	}
	load := call(job, a.Function, a.Args, a.Timeout)
	load.Update(value.DictOf("tgt", a.Target, "tgt_type", a.Kind, "ret", a.Returner))
	published, err := request.ask(ctx, "minion_pub", load)
	expected := value.Listed(published.Get("minions"))
	if err != nil || len(expected) == 0 {
		job.Log.Warn("Nothing was published: no minion matches, or the master's option peer does not allow it", "function", a.Function)
		return value.NewDict(0), err
	}
	end := time.Now().Add(a.Timeout)
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return nil, ctx.Err()
		}
		returns, err := request.ask(ctx, "pub_ret", value.DictOf("jid", published.Get("jid")))
		if err != nil || hasAll(returns, expected) || time.Now().After(end) {
			return returns, err
		}
	}
}

func hasAll(returns *value.Dict, ids []value.Value) bool {
	for _, id := range ids {
		if !returns.Has(id) {
			return false
		}
	}
	return true
}

func (request Request) ask(ctx context.Context, command string, load *value.Dict) (*value.Dict, error) {
	reply, err := request(ctx, command, load)
	fields, ok := reply.(*value.Dict)
	if err == nil && !ok {
		err = errors.New("the master did not take the request: see its log")
	}
	return fields, err
}

type runnerArgs struct {
	Function string        `arg:"fun,required" doc:"The runner function."`
	Args     value.Value   `arg:"arg" doc:"Its argument, or a list of them. Write a keyword as name=value."`
	Timeout  time.Duration `arg:"timeout" default:"5" doc:"As in Salt, it does not cut a runner short."`
}

func (request Request) runner(ctx context.Context, job *fn.Job, a runnerArgs) (value.Value, error) {
	if request == nil {
		return "No access to master. If using salt-call with --local, please remove.", nil
	}
	return request(ctx, "minion_runner", call(job, a.Function, a.Args, a.Timeout))
}

func call(job *fn.Job, function string, arg value.Value, timeout time.Duration) *value.Dict {
	if word, ok := arg.(string); ok {
		arg = args.Value(word)
	}
	return value.DictOf(
		"fun", function, "arg", value.NewList(value.Listed(arg)...), "tmo", int(timeout.Seconds()),
		"no_parse", value.NewList(value.Listed(job.Opts().Get("no_parse"))...))
}
