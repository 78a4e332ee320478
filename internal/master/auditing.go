package master

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// This file makes the records of the audit trail.

const (
	trailCheckInterval = 24 * time.Hour
	// onThisHost is the proof of a program that works on the master's own files and sockets.
	onThisHost = "local access"
	// userField, in a salt/key event, says who changed the key. Readers of the bus do not get it.
	userField = "brine_user"
)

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

func outcomeOf(succeeded bool) string {
	if succeeded {
		return audit.Succeeded
	}
	return audit.Failed
}

// jobRecord describes a job, without the secrets of its minions.
func (d *desk) jobRecord(ctx context.Context, job *value.Dict, minions []string) audit.Record {
	job = d.publisher.secrets.maskJob(ctx, job, minions)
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
	masked := d.publisher.secrets.masks(ctx, packed).Value(packed)
	return jobs.Unpack(value.Listed(masked), func(string) *value.Dict { return nil })
}

// overhear records what salt-key and salt-run have done without the master, by the events that they fire.
func (d *desk) overhear(ctx context.Context, e event.Event) {
	who := auth.Caller{Name: cmp.Or(e.Data.Text(userField), e.Data.Text("user")), Via: onThisHost}
	if e.Tag == pki.KeyEventTag {
		e.Data.Delete(userField)
		d.note(audit.Record{Kind: audit.Key, Action: e.Data.Text("act"), Target: e.Data.Text("id"), Outcome: audit.Succeeded}, who, nil)
		return
	}
	kind, function, _ := strings.Cut(e.Data.Text("fun"), ".")
	r := audit.Record{Kind: kind, Action: function, JID: e.Data.Text("jid")}
	switch e.Tag {
	case jobs.Kind(kind).Tag(r.JID) + "/new":
		given := bind.Args{Positional: value.Listed(e.Data.Get("fun_args"))}
		if last := len(given.Positional) - 1; last >= 0 {
			if keywords, ok := given.Positional[last].(*value.Dict); ok {
				given = bind.Args{Positional: given.Positional[:last], Keywords: keywords}
			}
		}
		r.Outcome, r.Arguments = audit.Started, audit.Arguments(function, d.maskOrder(ctx, given))
	case jobs.Kind(kind).Tag(r.JID) + "/ret":
		r.Outcome = outcomeOf(e.Data.Get("success") == true)
	default:
		return
	}
	d.note(r, who, nil)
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
	for d.own.KeepAuditFor > 0 {
		if err := audit.Prune(ctx, d.publisher.ledger.db, time.Now().Add(-d.own.KeepAuditFor), d.log); err != nil && ctx.Err() == nil {
			d.log.Error("Cannot clear away old audit records", "error", err)
		}
		select {
		case <-time.After(trailCheckInterval):
		case <-ctx.Done():
			return
		}
	}
}
