package connector

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/plan"
	"github.com/brine-project/brine/internal/value"
)

type planArgs struct {
	SLS       []string    `arg:"mods,rest"`
	Saltenv   string      `arg:"saltenv,keyword"`
	Pillarenv string      `arg:"pillarenv,keyword"`
	Exclude   []string    `arg:"exclude,keyword"`
	Pillar    *value.Dict `arg:"pillar,keyword"`
	PillarEnc string      `arg:"pillar_enc,keyword"`
	Queue     bool        `arg:"queue,keyword"`
	NewFiles  bool        `arg:"new_files,keyword"`
}

type applyArgs struct {
	File      string        `arg:"file,required"`
	Batch     string        `arg:"batch"`
	BatchWait time.Duration `arg:"batch_wait"`
	plan.Arguments
}

func bound[A any](command uplink.Command) (a A, err error) {
	err = bind.SignatureOf[A]().Bind(string(command.Kind), bind.Args{Positional: command.Args, Keywords: command.Kwargs}, &a)
	return a, err
}

func (c *commands) makePlan(ctx context.Context, command uplink.Command) (result value.Value, success bool, err error) {
	a, err := bound[planArgs](command)
	if err != nil {
		return nil, false, err
	}
	proposal, err := plan.Make(ctx, c.client.OnBehalfOf(command.User, Via), plan.Request{
		Target: targetOf(command), NewFiles: a.NewFiles, Arguments: plan.Arguments{Pillar: a.Pillar, PillarEnc: a.PillarEnc, Queue: a.Queue},
		States: plan.Selection{SLS: a.SLS, Exclude: a.Exclude, Saltenv: a.Saltenv, Pillarenv: a.Pillarenv},
	})
	if err != nil {
		return value.DictOf("file", "", "groups", value.NewList(), "unplanned", value.NewDict(0)), true, unlessNoMatch(err)
	}
	groups := value.NewList()
	for _, g := range proposal.Groups {
		changes := value.NewList()
		for _, change := range g.Changes {
			changes.Append(changeFields(change))
		}
		groups.Append(value.DictOf("minions", value.Strings(g.Minions), "changes", changes))
	}
	file, err := proposal.Plan.Encode()
	return value.DictOf("file", string(file), "jid", proposal.Plan.JID, "groups", groups, "unplanned", value.From(proposal.Unplanned)), true, err
}

func changeFields(c plan.Change) *value.Dict {
	return value.DictOf(
		"sls", c.SLS, "id", c.ID, "function", c.Function, "name", c.Name, "at", c.At, "outcome", c.Outcome.String(),
		"comment", c.Comment, "changes", c.Changes.Clone(), "fails", c.Fails(), "unpredicted", c.Unpredicted,
	)
}

func (c *commands) applyPlan(ctx context.Context, command uplink.Command) (result value.Value, success bool, err error) {
	a, err := bound[applyArgs](command)
	if err != nil {
		return nil, false, err
	}
	if a.Test != nil && *a.Test {
		return nil, false, errors.New("a plan is not applied as a dry run: making it was that")
	}
	p, err := plan.Read(strings.NewReader(a.File))
	if err != nil {
		return nil, false, fmt.Errorf("the plan is refused: %w", err)
	}
	outcomes, err := plan.Apply(ctx, c.client.OnBehalfOf(command.User, Via), p, plan.Options{Arguments: a.Arguments, Batch: a.Batch, BatchWait: a.BatchWait})
	if errors.Is(err, client.ErrBrokenSeal) || errors.Is(err, client.ErrForeignSeal) {
		err = fmt.Errorf("the plan is refused: %w", err)
	}
	if err != nil {
		return nil, false, err
	}
	byMinion, success := value.NewDict(len(p.Minions)), true
	for o, err := range outcomes {
		if err != nil {
			return byMinion, false, err
		}
		byMinion.Set(o.Minion, outcomeFields(o))
		success = success && o.Status == plan.Applied
	}
	return byMinion, success, nil
}

func outcomeFields(o plan.Outcome) *value.Dict {
	differences := value.NewList()
	for _, d := range o.Differences {
		differences.Append(value.DictOf("subject", d.Subject, "reason", d.Reason))
	}
	return value.DictOf("status", string(o.Status), "jid", o.JID, "differences", differences)
}
