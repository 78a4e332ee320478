package master

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	builtin "github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/value"
)

// This file takes the returns that are meant for one returner: from minions, and from the master's schedule.

// commands lets a minion have a return written to one of the master's databases. admit limits it as it does events.
func (f *forwarding) commands(admit func(id string) error) map[string]command {
	return map[string]command{returners.RelayCommand: {failure: failed, run: func(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
		if err := admit(id); err != nil {
			return nil, err
		}
		return f.takeFromMinion(ctx, id, load)
	}}}
}

// takeFromMinion lets the minion choose among the master's outlets, and nothing else about where its return goes.
func (f *forwarding) takeFromMinion(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	ret := load.Dict("return").Clone()
	if err := jobs.CheckID(ret.Text("jid")); err != nil {
		return nil, err
	}
	to := returners.Destination{Name: load.Text("returner"), Profile: ret.Text("ret_config")}
	if f.outlets[to.String()] == nil && !value.Truthy(load.Get("has_profile")) {
		to.Profile = "" // as in Salt, a profile that nobody has leaves the plain options
	}
	o := f.outlets[to.String()]
	if o == nil || !f.catalog[to.Name].Database || o.name != o.to.String() {
		return value.DictOf("declined", fmt.Sprintf("the master has no options for %.80s", to)), nil
	}
	ret.Set("id", id)
	ret.Delete("ret_kwargs")
	stored, _ := f.routine.ledger.secrets.MaskReturn(ctx, id, ret)
	return value.DictOf("stored", true), f.hand(ctx, o, stored)
}

func (f *forwarding) takeScheduled(ctx context.Context, job schedule.Job, result jobs.Result) {
	names := returners.Names(strings.Join(job.Returners, ","))
	if len(names) == 0 {
		return
	}
	ctx = context.WithoutCancel(ctx)
	ret := f.maskOwn(ctx, job.Function, value.DictOf(
		"id", f.routine.office.env.Opts.Get("id"), "jid", result.JID, "fun", job.Function, "fun_args", result.Fields.Get("fun_args"),
		"schedule", job.Name, "return", result.Fields.Get("return"), "retcode", result.Retcode, "success", result.Retcode == 0,
	))
	if job.Metadata.Len() > 0 {
		ret.Set("metadata", job.Metadata)
	}
	for _, name := range names {
		err := errors.New("it was not in the schedule when the master started")
		if o := f.outlets[scheduledOutlet(job, name)]; o != nil {
			err = f.hand(ctx, o, ret)
		}
		if err != nil {
			f.routine.log.Error("The result of a scheduled job will not reach its returner", "name", job.Name, "returner", name, "error", err)
		}
	}
}

// maskOwn masks the result of a runner, which may have heard from any minion.
func (f *forwarding) maskOwn(ctx context.Context, function string, fields *value.Dict) *value.Dict {
	ledger := f.routine.ledger
	minions, err := ledger.db.Minions(ctx)
	if err != nil || builtin.SecrecyOf(function) != builtin.Public {
		return withheld(fields, "fun_args", "return")
	}
	return masking.Fields(ledger.secrets.Masks(ctx, fields.Get("fun_args"), minions...), fields, "fun_args", "return")
}

// whole returns the masked data of a return's event, if a returner wants it and the history cannot give it later. Else it is nil.
func (f *forwarding) whole(ctx context.Context, tag string, data *value.Dict) *value.Dict {
	if !f.wants(tag) {
		return nil
	}
	ledger := f.routine.ledger
	if kind, function, _ := strings.Cut(data.Text("fun"), "."); !strings.HasPrefix(tag, jobs.TagPrefix) {
		if ledger.KeepJobs && (jobs.Kind(kind) != jobs.Runner || f.routine.office.env.Opts.Get("runner_returns") != false) {
			return nil
		}
		return f.maskOwn(ctx, function, data)
	}
	ledger.mu.Lock()
	unstored := ledger.unstored[tag]
	ledger.mu.Unlock()
	if ledger.KeepJobs && data.Text("jid") != jobs.Unstored && !unstored {
		return nil
	}
	stored, _ := ledger.secrets.MaskReturn(ctx, data.Text("id"), data)
	return stored
}

// withoutJobCache takes ext_job_cache out of a job's returners, where Salt's client puts it. The master writes that for every minion.
func withoutJobCache(list, cache string) string {
	if cache == "" {
		return list
	}
	return strings.Join(slices.DeleteFunc(returners.Names(list), func(name string) bool { return name == cache }), ",")
}
