package api

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// A clientType is one of the ways to run a command, which its field client chooses.
type clientType func(ctx context.Context, user *caller, command *value.Dict) (answer, error)

func (s *Server) clients() map[string]clientType {
	return map[string]clientType{
		"local":        local(nil, together),
		"local_subset": local(value.DictOf("subset", 3), together),
		"local_batch":  local(value.DictOf("batch", "10%"), oneByOne),
		"local_async":  startLocal,
		"runner":       s.runner,
		"runner_async": start(jobs.Runner, (*client.Client).StartRunner),
		"wheel":        wheel,
		"wheel_async":  start(jobs.Wheel, (*client.Client).StartWheel),
		"ssh":          s.overSSH,
	}
}

func clientNames() []string { return slices.Sorted(maps.Keys(new(Server).clients())) }

// wishes are the fields that shape an answer.
type wishes struct {
	Full     bool `arg:"full_return"`
	Raw      bool `arg:"raw"`
	Outcomes bool `arg:"outcomes"`
}

func local(defaults *value.Dict, shape func([]client.Return, wishes) []value.Value) clientType {
	return func(ctx context.Context, user *caller, command *value.Dict) (answer, error) {
		for _, name := range defaults.Names() {
			if !value.Truthy(command.Get(name)) {
				command.Set(name, defaults.Get(name))
			}
		}
		job, err := low.ReadJob(ctx, command)
		if err != nil {
			return answer{}, err
		}
		w, err := low.Read[wishes](command)
		if err != nil {
			return answer{}, err
		}
		var returns []client.Return
		for ret, err := range job.Returns(ctx, user.Client) {
			if err != nil {
				return answer{}, err
			}
			returns = append(returns, ret)
		}
		return answer{items: shape(returns, w), outcomes: outcomesOf(returns, w)}, nil
	}
}

func outcomesOf(returns []client.Return, w wishes) *value.Dict {
	if !w.Outcomes {
		return nil
	}
	outcomes := value.NewDict(len(returns))
	for _, ret := range returns {
		outcomes.Set(ret.Minion, low.Outcome(ret))
	}
	return outcomes
}

// together gives one mapping, in which a minion that did not return is false.
func together(returns []client.Return, w wishes) []value.Value {
	results := value.NewDict(len(returns))
	for _, ret := range returns {
		switch {
		case ret.Outcome != client.Returned:
			results.Set(ret.Minion, false)
		case w.Full:
			results.Set(ret.Minion, low.Full(ret))
		default:
			results.Set(ret.Minion, ret.Value)
		}
	}
	return []value.Value{results}
}

// oneByOne gives a mapping for each minion that was sent the job, which is {} if it did not return.
func oneByOne(returns []client.Return, w wishes) (items []value.Value) {
	for _, ret := range returns {
		switch {
		case ret.JID == "":
		case ret.Outcome != client.Returned:
			items = append(items, value.DictOf(ret.Minion, value.NewDict(0)))
		case w.Raw:
			items = append(items, value.DictOf("data", ret.Event, "tag", jobs.TagPrefix+ret.JID+"/ret/"+ret.Minion))
		default:
			items = append(items, value.DictOf(ret.Minion, ret.Value))
		}
	}
	return items
}

func startLocal(ctx context.Context, user *caller, command *value.Dict) (answer, error) {
	job, err := low.ReadJob(ctx, command)
	if err != nil {
		return answer{}, err
	}
	return single(job.Start(ctx, user.Client))
}

type runnerFields struct {
	Full    bool          `arg:"full_return"`
	Timeout time.Duration `arg:"timeout"`
}

func (s *Server) runner(ctx context.Context, user *caller, command *value.Dict) (answer, error) {
	call, err := low.Call(jobs.Runner, command)
	if err != nil {
		return answer{}, err
	}
	f, err := low.Read[runnerFields](command)
	if err != nil {
		return answer{}, err
	}
	if f.Timeout <= 0 {
		f.Timeout = s.RunnerPatience
	}
	ctx, cancel := context.WithTimeout(ctx, f.Timeout)
	defer cancel()
	result, err := user.Runner(ctx, call)
	switch {
	case errors.Is(err, context.DeadlineExceeded) && result.ID != "":
		return answer{}, refuse(http.StatusGatewayTimeout, "The runner is still at work after %s: its job is %s", f.Timeout, result.ID)
	case f.Full:
		return single(value.DictOf("data", result.Data, "tag", result.Tag+"/ret"), err)
	}
	return single(result.Value, err)
}

func wheel(ctx context.Context, user *caller, command *value.Dict) (answer, error) {
	call, err := low.Call(jobs.Wheel, command)
	if err != nil {
		return answer{}, err
	}
	result, err := user.Wheel(ctx, call)
	return single(value.DictOf("tag", result.Tag, "data", result.Data), err)
}

func start(kind jobs.Kind, order func(*client.Client, context.Context, client.Call) (client.Order, error)) clientType {
	return func(ctx context.Context, user *caller, command *value.Dict) (answer, error) {
		call, err := low.Call(kind, command)
		if err != nil {
			return answer{}, err
		}
		started, err := order(user.Client, ctx, call)
		return single(value.DictOf("tag", started.Tag, "jid", started.ID), err)
	}
}
