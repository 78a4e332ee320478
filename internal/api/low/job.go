package low

import (
	"context"
	"errors"
	"iter"
	"slices"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/value"
)

// A Job is a command for minions.
type Job struct {
	Command client.Command
	Rollout client.Rollout
}

type jobFields struct {
	dispatch.Aim
	Function     value.Value   `arg:"fun,required"`
	Args         []value.Value `arg:"arg"`
	Kwargs       *value.Dict   `arg:"kwarg"`
	Executors    []string      `arg:"module_executors"`
	ExecutorOpts *value.Dict   `arg:"executor_opts"`
	Limit        time.Duration `arg:"limit"`
	JID          string        `arg:"jid,unsupported"`
	dispatch.Manner
}

// ReadJob reads the arguments of LocalClient's methods. As in Salt, others are passed over.
func ReadJob(ctx context.Context, fields *value.Dict) (Job, error) {
	f, err := Read[jobFields](fields)
	if err != nil {
		return Job{}, err
	}
	job := Job{
		Command: dispatch.Request{Aim: f.Aim, Manner: f.Manner}.Command(ctx),
		Rollout: client.Rollout{Batch: f.Batch, BatchWait: f.BatchWait, FailHard: f.FailHard, Subset: f.Subset, Retries: f.Retries},
	}
	job.Command.Executors, job.Command.ExecutorOpts, job.Command.Limit = f.Executors, f.ExecutorOpts, f.Limit
	if err := job.Rollout.Check(); err != nil {
		return Job{}, faultf("%v", err)
	}
	job.Command.Calls, err = f.calls()
	return job, err
}

func (f jobFields) calls() ([]client.Call, error) {
	if name, _ := f.Function.(string); name != "" {
		return []client.Call{{Function: name, Args: f.Args, Kwargs: f.Kwargs}}, nil
	}
	names, _ := value.Sequence(f.Function)
	if len(names) == 0 || len(names) != len(f.Args) || f.Kwargs.Len() > 0 {
		return nil, faultf("fun must name a function; or list several, with a list of arguments for each in arg, and no kwarg")
	}
	calls := make([]client.Call, len(names))
	for i, name := range names {
		calls[i] = client.Call{Function: value.Str(name), Args: value.Listed(f.Args[i])}
	}
	return calls, nil
}

// Paced reports whether the job is anything but one publication to all its minions.
func (j Job) Paced() bool {
	return j.Rollout.Batch != "" || j.Rollout.Subset > 0 || j.Rollout.Retries > 0
}

// Start publishes the job, and describes it by jid and minions. If none matches, that is empty.
func (j Job) Start(ctx context.Context, master *client.Client) (*value.Dict, error) {
	if j.Paced() {
		return nil, faultf("batch, subset and retries need a client that waits for the job")
	}
	job, err := master.Publish(ctx, j.Command)
	if errors.Is(err, client.ErrNoMatch) {
		return value.NewDict(0), nil
	}
	return Describe(job), err
}

// Describe gives a published job as Salt's clients do.
func Describe(job client.Job) *value.Dict {
	return value.DictOf("jid", job.ID, "minions", value.Strings(slices.Concat(job.Minions, job.Missing)))
}

// Returns runs the job, and yields the outcome of each minion that it was for. If none matches, there are none.
func (j Job) Returns(ctx context.Context, master *client.Client) iter.Seq2[client.Return, error] {
	return func(yield func(client.Return, error) bool) {
		for ret, err := range master.Roll(ctx, j.Command, j.Rollout) {
			if !errors.Is(err, client.ErrNoMatch) && ret.Outcome != client.DidNotMatch && !yield(ret, err) {
				return
			}
		}
	}
}

// Full gives a return as full_return asks.
func Full(ret client.Return) *value.Dict {
	full := value.DictOf("ret", ret.Value, "retcode", ret.Retcode, "jid", ret.JID, "outcome", string(ret.Outcome))
	if ret.Outputter != "" {
		full.Set("out", ret.Outputter)
	}
	return full
}

// Outcome says how the job ended for a minion, without its result.
func Outcome(ret client.Return) *value.Dict {
	outcome := value.DictOf("outcome", string(ret.Outcome), "retcode", ret.Retcode, "failed", ret.Failed(), "jid", ret.JID)
	if reason := ret.Reason(); reason != "" {
		outcome.Set("reason", reason)
	}
	return outcome
}
