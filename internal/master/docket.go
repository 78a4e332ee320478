package master

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	builtin "github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// A docket is the record of one of the office's jobs: its events, and its entries in the store.
type docket struct {
	ctx        context.Context
	office     *Office
	order      jobs.Order
	name       string
	began      time.Time
	secrecy    builtin.Secrecy
	unrecorded bool
	fields     *value.Dict
	confided   *masking.Confidences

	mu    sync.Mutex
	heard map[string]bool // the minions whose secrets the result may hold
}

func newDocket(ctx context.Context, o *Office, order jobs.Order, confided *masking.Confidences) *docket {
	d := &docket{
		ctx: context.WithoutCancel(ctx), office: o, order: order, name: string(order.Kind) + "." + order.Function,
		began: time.Now(), secrecy: builtin.SecrecyOf(order.Function), heard: map[string]bool{}, confided: confided,
	}
	args := value.NewList(slices.Clone(order.Args.Positional)...)
	if order.Args.Keywords.Len() > 0 {
		args.Append(order.Args.Keywords)
	}
	d.fields = value.DictOf("fun", d.name, "jid", order.JID, "user", order.User, "fun_args", value.Copy(args))
	if order.Metadata != nil {
		d.fields.Set("metadata", order.Metadata)
	}
	return d
}

func (d *docket) hear(id string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.heard[id] = true
}

func (d *docket) fire(suffix string, data *value.Dict) {
	if !d.unrecorded {
		d.office.fire(d.order.Kind.Tag(d.order.JID)+"/"+suffix, data)
	}
}

// masked returns fields with the secrets masked in some of them or, from a degree of secrecy on, all of those.
func (d *docket) masked(fields *value.Dict, whollyFrom builtin.Secrecy, names ...string) *value.Dict {
	if d.secrecy >= whollyFrom {
		return withheld(fields, names...)
	}
	d.mu.Lock()
	minions := slices.Collect(maps.Keys(d.heard))
	d.mu.Unlock()
	found, err := d.office.records()
	if err != nil { // then nothing is stored either
		return fields
	}
	args := d.fields.Get("fun_args")
	masks := found.roster.secrets.Masks(d.ctx, args, minions...)
	for _, text := range secret.CarriedIn(d.ctx, args) {
		masks.Add(text)
	}
	return masking.Fields(masks, d.confided.Fields(fields, names...), names...)
}

func withheld(fields *value.Dict, names ...string) *value.Dict {
	fields = fields.Clone()
	for _, name := range names {
		if _, listed := value.Sequence(fields.Get(name)); listed {
			fields.Set(name, value.NewList(secret.Mask))
		} else if fields.Has(name) {
			fields.Set(name, secret.Mask)
		}
	}
	return fields
}

func (d *docket) open() {
	if !d.unrecorded {
		d.fire("new", d.masked(d.fields, builtin.Unstored, "fun_args"))
	}
}

func (d *docket) progress(suffix string, data *value.Dict) {
	if d.fire(suffix, data); d.office.OnProgress != nil {
		d.office.OnProgress(data)
	}
}

// addStep stores a state of an orchestration as it ends, so that the job shows it even if it never ends itself.
func (d *docket) addStep(key string, result *value.Dict) {
	if d.secrecy != builtin.Public {
		return
	}
	step := d.masked(result, builtin.Unstored, "changes", "comment")
	d.store(func(db store.Store) error { return db.AddStep(d.ctx, d.order.JID, key, step) })
	summary := value.DictOf("jid", d.order.JID, "step", key)
	for _, name := range []string{"__id__", "result", "comment", "duration"} {
		summary.Set(name, step.Get(name))
	}
	if d.order.Metadata != nil {
		summary.Set("metadata", d.order.Metadata)
	}
	d.progress("step", summary)
}

func (d *docket) close(result value.Value, retcode int, err error) jobs.Result {
	if err != nil {
		result, retcode = err.Error(), cmp.Or(retcode, 1)
	}
	if err == nil && d.secrecy != builtin.Public {
		d.confided.Confide(result)
	}
	fields := d.fields.Clone()
	if fields.Update(value.DictOf("return", result, "success", retcode == 0)); err != nil {
		fields.Set("retcode", retcode)
	}
	d.store(func(db store.Store) error {
		load := value.DictOf("id", d.office.env.Opts.Get("id"), "jid", d.order.JID, "fun", d.name, "return", d.masked(fields, builtin.Unstored, "fun_args", "return"))
		_, err := db.AddReturn(d.ctx, store.Return{JID: d.order.JID, Minion: load.Text("id"), Function: d.name, Retcode: retcode, Received: time.Now(), Load: load})
		return err
	})
	if !d.unrecorded {
		announced := d.masked(fields, builtin.Unstored, "fun_args")
		if d.secrecy == builtin.Withheld {
			announced = withheld(announced, "return")
		}
		d.fire("ret", announced)
	}
	return jobs.Result{JID: d.order.JID, Value: result, Retcode: retcode, Err: err, Fields: fields}
}

// store adds something to the job's entry, which it first makes. A job that ends at once thus never finds itself in the history.
func (d *docket) store(add func(store.Store) error) {
	opts := d.office.env.Opts
	if d.unrecorded || opts.Get("job_cache") == false || d.order.Kind == jobs.Runner && opts.Get("runner_returns") == false {
		return
	}
	found, err := d.office.records()
	if err == nil {
		load := d.masked(d.fields, builtin.Unstored, "fun_args").Clone()
		args, _ := load.Delete("fun_args")
		load.Update(value.DictOf("arg", args, "tgt", opts.Get("id")))
		_, err = found.db.AddJob(d.ctx, store.Job{JID: d.order.JID, Function: d.name, User: d.order.User, Started: d.began, Load: load})
	}
	if err == nil {
		err = add(found.db)
	}
	if err != nil {
		d.office.env.Log.Warn("This job is missing from the history", "jid", d.order.JID, "error", err)
	}
}
