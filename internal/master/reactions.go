package master

import (
	"context"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/value"
)

// isPlainPublication tells the reactions that need not wait for any minion.
func isPlainPublication(r reactor.Reaction) bool {
	return r.Kind == reactor.Local && r.Batch == "" && r.Subset == 0 && r.Retries == 0 && !r.SSH
}

func (r *routine) react(ctx context.Context, reaction reactor.Reaction) error {
	order := jobs.Order{Kind: jobs.Kind(reaction.Kind), Function: reaction.Function, Args: reaction.Args, User: reactor.User}
	switch reaction.Kind {
	case reactor.Local:
		return r.publishFor(ctx, reaction)
	case reactor.Caller:
		order.Kind, order.Function = jobs.Runner, "salt.cmd"
		order.Args.Positional = append([]value.Value{reaction.Function}, order.Args.Positional...)
	}
	_, done, err := r.desk.order(ctx, r.reactorAsCaller(), "", order)
	if err != nil {
		return err
	}
	return (<-done).Err
}

func (r *routine) reactorAsCaller() auth.Caller {
	return auth.Caller{Name: reactor.User, Via: "reactor", Unlimited: true}
}

func (r *routine) publishFor(ctx context.Context, reaction reactor.Reaction) error {
	if !isPlainPublication(reaction) {
		_, err := dispatch.Of(ctx, nil).Gather(ctx, reaction.Request)
		return err
	}
	load, err := reaction.Load(ctx, r.roster.targets.Nodegroups)
	if err != nil {
		return err
	}
	job := r.desk.publication(load)
	return r.procession.join(ctx, &r.running, func(ctx context.Context) {
		reply, err := r.desk.send(ctx, r.reactorAsCaller(), "", job, false)
		if err != nil {
			r.log.Error("A reaction failed", "at", reaction.Pos.String(), "error", err)
		} else if reply.Text("jid") == "" {
			r.log.Warn("No minions matched the target of a reaction", "at", reaction.Pos.String(), "target", value.Str(reaction.Target), "fault", reply.Text("brine_fault"))
		}
	})
}
