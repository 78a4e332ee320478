package master

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file takes clients' jobs for minions.

// narrowField, in a job, keeps it from minions that the master does not expect to match.
const narrowField = "brine_narrow"

func (d *desk) publish(ctx context.Context, v visit) (value.Value, error) {
	extra, job := v.load.Dict("kwargs"), d.publication(v.load)
	caller, err := d.identify(ctx, v, extra)
	if err != nil {
		d.note(audit.Record{Kind: audit.Job, Address: v.address, Action: jobs.FunctionNames(job)}, caller, err)
		return nil, err
	}
	job.Set("user", caller.Name)
	if user := v.load.Text(jobs.InstigatorField); user != "" && caller.Via == auth.BySecret {
		caller.Name, caller.Via = user, "runner"
	}
	if secrets := wire.Texts(v.load.Get(jobs.SecretsField)); len(secrets) > 0 && caller.Unlimited {
		minions, _, _ := d.publisher.roster.match(ctx, job) // send meets the same fault
		d.publisher.secrets.Lend(ctx, minions, secrets)
	}
	if caller.Unlimited {
		caller = relayedBy(caller, extra, job)
	}
	reply, err := d.send(ctx, caller, v.address, job, !v.fromBrine())
	return clearReply(reply), err
}

// relayedBy believes what a syndic passes on from the master above: the way back, and the rules of a limited user.
func relayedBy(syndic auth.Caller, extra, job *value.Dict) auth.Caller {
	for _, name := range []string{"master_id", "id"} {
		if text := extra.Text(name); text != "" {
			job.Set(name, text)
		}
	}
	if rules := value.Listed(extra.Get("auth_list")); len(rules) > 0 {
		return auth.Caller{Name: cmp.Or(extra.Text("user"), syndic.Name), Via: "syndic", Rules: rules}
	}
	return syndic
}

// publication makes the job that minions see out of a request.
func (d *desk) publication(load *value.Dict) *value.Dict {
	job := value.DictOf(
		"fun", load.Get("fun"), "arg", value.NewList(value.Listed(load.Get("arg"))...),
		"tgt", load.Get("tgt"), "tgt_type", cmp.Or(load.Text("tgt_type"), "glob"),
		"jid", cmp.Or(load.Text("jid"), d.publisher.ledger.ids.Next()), "ret", withoutJobCache(load.Text("ret"), d.own.ExtJobCache), "user", d.invitations.user,
	)
	for _, name := range []string{"delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts", jobs.ProgressField} {
		if v := load.Dict("kwargs").Get(name); value.Truthy(v) {
			job.Set(name, v)
		}
	}
	if load.Text("jid") == "" {
		job.Set(ownIDField, true)
	}
	if d.own.MasterID != "" {
		job.Set("master_id", d.own.MasterID)
	}
	return job
}

// send publishes a job if the caller may, and records what became of it.
func (d *desk) send(ctx context.Context, caller auth.Caller, address string, job *value.Dict, forSaltClient bool) (reply *value.Dict, err error) {
	minions, err := d.authorize(ctx, caller, job)
	if err == nil {
		reply, err = d.publisher.publish(ctx, job, forSaltClient)
		minions = wire.Texts(reply.Get("minions"))
	}
	record := d.jobRecord(ctx, job, minions)
	record.Address, record.JID, record.Outcome, record.Detail = address, reply.Text("jid"), audit.Started, fmt.Sprint("minions: ", len(minions))
	if record.JID == "" {
		record.Outcome, record.Detail = audit.Failed, reply.Text("error")
	}
	d.note(record, caller, err)
	return reply, err
}

// authorize returns the minions that it weighed, and binds the job to what was permitted.
func (d *desk) authorize(ctx context.Context, caller auth.Caller, job *value.Dict) (minions []string, err error) {
	calls, _, err := jobs.Calls(job)
	if err != nil {
		return nil, err
	}
	if _, fault := d.policy.Of(job); fault == nil && (!caller.Unlimited || d.rules != nil) { // a faulty target matches nothing
		if minions, _, err = d.publisher.roster.match(ctx, job); err != nil {
			return nil, err
		}
	}
	reach, err := d.policy.MayPublish(caller, auth.Job{Calls: calls, Minions: minions, Data: func(id string) (target.Minion, bool) {
		data, _ := d.publisher.roster.dataOf(ctx, id)
		if data == nil {
			return target.Minion{}, false
		}
		return target.Minion{ID: id, Grains: data.Grains, Pillar: data.Pillar}, true
	}})
	if reach == auth.OnlyExpected {
		job.Set(narrowField, true)
	}
	if d.OrderMasters && !caller.Unlimited { // for the masters below, which know their own minions
		job.Set("auth_list", value.NewList(caller.Rules...))
	}
	if err == nil && caller.Via == auth.ByMinionKey {
		err = d.checkNoProbe(ctx, job, minions)
	}
	if err == nil && d.rules != nil {
		err = d.judge(ctx, caller, job, calls, minions)
	}
	return minions, err
}

// preview tells a client which minions a target is expected to match.
func (d *desk) preview(ctx context.Context, v visit) (value.Value, error) {
	caller, err := d.identify(ctx, v, v.load.Dict("kwargs"))
	if err == nil && !caller.Unlimited && len(caller.Rules) == 0 {
		err = auth.Forbidden("%s may run nothing", caller.Name)
	}
	if err != nil {
		d.note(audit.Record{Kind: audit.Job, Address: v.address, Action: "preview"}, caller, err)
		return nil, err
	}
	minions, _, err := d.publisher.roster.match(ctx, d.publication(v.load))
	return clearReply(value.DictOf("minions", value.Strings(minions))), err
}

// permit decides about a job that the client itself is to run, on hosts that it lists.
func (d *desk) permit(ctx context.Context, v visit) (value.Value, error) {
	job, hosts := d.publication(v.load), target.IDs(v.load.Get("tgt"))
	record := audit.Record{Action: jobs.FunctionNames(job)}
	caller, err := d.identify(ctx, v, v.load.Dict("kwargs"))
	var calls []jobs.Call
	if err == nil {
		record = d.jobRecord(ctx, job, nil)
		calls, _, err = jobs.Calls(job)
	}
	if err == nil {
		_, err = d.policy.MayPublish(caller, auth.Job{
			Calls: calls, Minions: hosts, OverSSH: true, Data: func(string) (_ target.Minion, known bool) { return },
		})
	}
	record.Kind, record.Address, record.Outcome = audit.SSH, v.address, audit.Started
	d.note(record, caller, err)
	return clearReply(value.DictOf("permitted", true)), err
}
