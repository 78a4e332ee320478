package master

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/ssh"
	"github.com/brine-project/brine/internal/value"
)

// This file puts jobs, and minions' states, to the rules of policy_dir.

// judge refuses a job that the rules deny, or that they cannot be asked about.
func (d *desk) judge(ctx context.Context, caller auth.Caller, job *value.Dict, calls []jobs.Call, minions []string) error {
	if len(calls) == 1 && calls[0].Function == jobs.FindJob && caller.Via != auth.ByMinionKey { // how clients wait for their jobs
		return nil
	}
	covered, err := d.rules.Covers(ctx, policy.Jobs)
	if err == nil && covered {
		job.Set(narrowField, true) // no minion may get it that the rules were not shown
		judged := policy.Job{Target: job.Get("tgt"), TargetType: job.Text("tgt_type"), Minions: minions, User: caller.Name, Via: caller.Via}
		for _, call := range calls {
			judged.Calls = append(judged.Calls, policy.Call{Function: call.Function, Args: auth.Arguments(call)})
		}
		err = d.rules.Admit(ctx, judged)
	}
	if err != nil {
		return auth.Forbidden("%v", err)
	}
	return nil
}

// judgeSSH is judge for a job that does not pass the desk.
func (c *content) judgeSSH(ctx context.Context, job *ssh.Job) error {
	if c.rules == nil {
		return nil
	}
	return c.rules.Admit(ctx, policy.Job{
		Calls:  []policy.Call{{Function: job.Function, Args: job.Args}},
		Target: job.Target, TargetType: job.Kind, Minions: slices.Sorted(slices.Values(job.Hosts())), User: job.User, Via: "ssh",
	})
}

// judgeStates answers a minion that is about to run some.
func (c *content) judgeStates(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	reply := c.rules.Reply(ctx, id, load)
	if fault := reply.Text("error"); fault != "" {
		c.log.Error("A state run is refused", "id", id, "error", fault)
	}
	return reply, nil
}
