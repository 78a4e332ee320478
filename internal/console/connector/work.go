package connector

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// This file carries out jobs for minions, and the master's own functions.

func targetOf(command uplink.Command) client.Target {
	return client.Target{Expression: command.Target, Type: client.TargetType(command.TargetType)}
}

func (c *commands) publish(ctx context.Context, command uplink.Command) ending {
	job := client.Command{
		JID: command.JID, Target: targetOf(command), Calls: []client.Call{{Function: command.Function, Args: command.Args, Kwargs: command.Kwargs}},
	}
	if c.Brine {
		job.OnProgress = func(client.Progress) {} // which asks for it; it reaches the console through the journal
	} else {
		job.Metadata = value.DictOf("console_user", command.User) // Salt's master takes no name but that of its own user
	}
	run, err := c.client.OnBehalfOf(command.User, Via).Run(ctx, job)
	if err != nil {
		return func() uplink.Answer { return answerOf(nil, errors.Is(err, client.ErrNoMatch), unlessNoMatch(err)) }
	}
	c.working.Go(func() { c.noteSilence(ctx, run) })
	return func() uplink.Answer { return uplink.Answer{Minions: run.Minions, Success: true} }
}

// unlessNoMatch passes over a sound target that matches nothing, as it may be meant for another master's minions.
func unlessNoMatch(err error) error {
	if errors.Is(err, client.ErrNoMatch) && errors.Unwrap(err) == nil {
		return nil
	}
	return err
}

// noteSilence puts into the journal the outcomes that a master tells only its client, or leaves for it to find out.
func (c *commands) noteSilence(ctx context.Context, run *client.Run) {
	defer run.Close()
	keyless := map[string]bool{}
	for _, id := range run.Missing {
		keyless[id] = true
	}
	for ret, err := range run.Returns(ctx) {
		if err != nil || keyless[ret.Minion] || ret.Outcome != client.NotConnected && ret.Outcome != client.NoResponse {
			continue
		}
		fields := jobs.Standing{Outcome: jobs.Outcome(ret.Outcome), LastSeen: ret.LastSeen}.Fields()
		fields.Update(value.DictOf("id", ret.Minion, "jid", run.ID))
		c.Journal.Note(event.Event{Tag: jobs.OutcomeTag(run.ID), Data: stamped(fields, time.Now())})
	}
}

func (c *commands) call(ctx context.Context, command uplink.Command) uplink.Answer {
	answer := answerOf(c.Master.Call(ctx, jobs.Order{
		Kind: jobs.Kind(command.Kind), JID: command.JID, User: command.User, Function: command.Function,
		Args: bind.Args{Positional: command.Args, Keywords: command.Kwargs.Clone()},
	}))
	if command.Kind == uplink.Wheel {
		_ = c.census.take(ctx) // so that a key's new state is there with the answer; the census itself reports failures
	}
	return answer
}

func answerOf(result value.Value, success bool, err error) uplink.Answer {
	if errors.Is(err, context.Canceled) {
		err = errInterrupted
	}
	if err != nil {
		return uplink.Answer{Result: result, Error: err.Error()}
	}
	return uplink.Answer{Result: result, Success: success}
}
