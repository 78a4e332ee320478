package master

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// This file makes the records of the audit trail.

const trailCheckInterval = 24 * time.Hour

// note records what a caller did. An error stands over the record's own outcome.
func (d *desk) note(r audit.Record, caller auth.Caller, err error) {
	r.User, r.Via = caller.Name, caller.Via
	if err != nil {
		r.Outcome, r.Detail = audit.Failed, err.Error()
	}
	refusal, refused := errors.AsType[*auth.Refusal](err)
	if refused {
		r.Outcome = audit.Refused
		d.log.Warn("Refused a caller", "user", clip(r.User), "address", clip(r.Address), "action", clip(r.Action), "reason", refusal.Reason)
	}
	if refused && !refusal.Known {
		d.trail.AddStranger(r)
	} else {
		d.trail.Add(r)
	}
}

func clip(text string) string { return text[:min(len(text), 100)] }

// jobRecord describes a job, without the secrets of its minions.
func (d *desk) jobRecord(ctx context.Context, job *value.Dict, minions []string) audit.Record {
	job = d.publisher.secrets.MaskJob(ctx, job, minions)
	calls, _, _ := jobs.Calls(job) // a faulty job is recorded with its fault
	var arguments []string
	for _, call := range calls {
		arguments = append(arguments, audit.Arguments(call.Function, auth.Arguments(call)))
	}
	aim := value.Str(job.Get("tgt"))
	if kind := job.Text("tgt_type"); kind != "glob" {
		aim = kind + ": " + aim
	}
	return audit.Record{Kind: audit.Job, Action: jobs.FunctionNames(job), Target: aim, Arguments: strings.Join(arguments, "; ")}
}

// maskOrder masks what pillar_secrets names in an argument pillar=.
func (d *desk) maskOrder(ctx context.Context, given bind.Args) bind.Args {
	packed := jobs.Pack(given)
	masked := d.publisher.secrets.Masks(ctx, packed).Value(packed)
	return jobs.Unpack(value.Listed(masked), func(string) *value.Dict { return nil })
}

// overhear records what salt-key and salt-run have done without the master, by the events that they fire.
func (d *desk) overhear(ctx context.Context, e event.Event) {
	data := e.Data
	if data.Has("fun_args") {
		data = masking.Fields(d.publisher.secrets.Masks(ctx, data.Get("fun_args")), data, "fun_args")
	}
	if r, ok := audit.OfEvent(e.Tag, data); r.Kind == audit.API && ok {
		d.trail.AddStranger(r)
	} else if ok {
		d.trail.Add(r)
	}
	if e.Tag == pki.KeyEventTag {
		e.Data.Delete(audit.UserField)
	}
}

// noteFiled records that the master itself has filed a key which a minion presented.
func (d *desk) noteFiled(id string, state pki.State, address string) {
	action := map[pki.State]string{pki.Accepted: "accept", pki.Pending: "pend", pki.Rejected: "reject", pki.Denied: "deny"}[state]
	r := audit.Record{Kind: audit.Key, Via: "sign-in", Address: address, Action: action, Target: id, Outcome: audit.Succeeded}
	if state == pki.Accepted {
		d.trail.Add(r)
	} else {
		d.trail.AddStranger(r)
	}
}

func (d *desk) keepTrailShort(ctx context.Context) {
	for ; d.own.KeepAuditFor > 0 && ctx.Err() == nil; pause(ctx, trailCheckInterval) {
		if err := audit.Prune(ctx, d.publisher.ledger.db, time.Now().Add(-d.own.KeepAuditFor), d.log); err != nil && ctx.Err() == nil {
			d.log.Error("Cannot clear away old audit records", "error", err)
		}
	}
}
