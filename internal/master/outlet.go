package master

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// An outlet is one destination, with its own place in the journal.
type outlet struct {
	*forwarding
	name         string
	to           returners.Destination
	events, jobs bool // what it takes, besides the returns that are handed to it
	started      bool

	// The rest belongs to its feed.
	job  *fn.Job // nil while the sink is closed
	sink returners.Sink
	// settled has the records that are done with of the page that began at that time, which comes again after a failure.
	page    time.Time
	settled map[recordName]bool
	// inStep says that the last page went out whole, so that none of this one can have.
	inStep bool
}

type recordName struct {
	kind returners.Kind
	name string
}

func (o *outlet) reader() string { return "returner/" + o.name }

func (o *outlet) deliver(ctx context.Context, events []store.Event) error {
	if len(events) > 0 && !events[0].At.Equal(o.page) {
		o.page, o.settled = events[0].At, map[recordName]bool{}
	}
	records, err := o.recordsOf(ctx, events)
	if err == nil && len(records) > 0 {
		err = o.write(scope.Begin(ctx), records)
	}
	if o.inStep = err == nil; err != nil {
		o.close()
	}
	return err
}

func (o *outlet) write(ctx context.Context, records []returners.Record) error {
	if err := o.open(ctx); err != nil {
		return err
	}
	records = slices.DeleteFunc(records, func(r returners.Record) bool { return o.settled[recordName{r.Kind, r.Name}] })
	for i := range records {
		records[i].Again = !o.inStep
	}
	return o.sink.Deliver(ctx, records, func(r returners.Record, refusal error) {
		if o.settled[recordName{r.Kind, r.Name}] = true; refusal != nil {
			o.routine.log.Error("A returner refused a record, which is passed over: "+refusal.Error(), "returner", o.name, "function", r.Kind, "record", r.Name)
		}
	})
}

func (o *outlet) open(ctx context.Context) (err error) {
	if o.job != nil {
		return nil
	}
	job, err := o.routine.newLocalJob(nil)
	if err != nil {
		return err
	}
	sink, err := o.catalog.Open(ctx, job, o.to)
	if err != nil {
		job.Close()
		return err
	}
	o.job, o.sink = job, sink
	return nil
}

func (o *outlet) close() {
	if o.job != nil {
		o.sink.Close()
		o.job.Close()
		o.job = nil
	}
}

func (o *outlet) recordsOf(ctx context.Context, events []store.Event) (records []returners.Record, _ error) {
	for i, e := range events {
		if e.Tag == handedTags+o.name {
			records = append(records, returners.ReturnOf(e.Data.Dict("return"), e.At))
		}
		if o.events && o.lets(e.Tag) {
			name := fmt.Sprintf("%s at %d (%s %d)", e.Tag, e.At.UnixMicro(), o.routine.board.name, i)
			records = append(records, returners.Record{Kind: returners.Event, At: e.At, Name: name, Data: value.DictOf("data", e.Data, "tag", e.Tag)})
		}
		if o.jobs {
			cached, err := o.jobRecordsOf(ctx, e)
			if err != nil {
				return nil, err
			}
			records = append(records, cached...)
		}
	}
	return records, nil
}

// jobRecordsOf returns what Salt would put in a job cache for an event. No minion can fire these tags.
func (o *outlet) jobRecordsOf(ctx context.Context, e store.Event) ([]returners.Record, error) {
	jid, id, ret := e.Data.Text("jid"), e.Data.Text("id"), e.Data.Clone()
	ret.Delete("_stamp")
	jobOf := func(load *value.Dict, minions ...string) returners.Record {
		return returners.Record{Kind: returners.Job, At: e.At, Name: jid, Data: load, Minions: minions}
	}
	switch {
	case e.Tag == jobs.NewTag(jid):
		job, err := o.routine.ledger.db.Job(ctx, jid)
		if errors.Is(err, store.ErrNotFound) {
			job.Load, err = ret, nil
		}
		return []returners.Record{jobOf(job.Load, wire.Texts(ret.Get("minions"))...)}, err
	case e.Brief:
		o.routine.log.Error("A return has left the history before a returner took it", "returner", o.name, "jid", jid, "id", id)
	case e.Tag == jobs.Runner.Tag(jid)+"/ret" && o.routine.office.env.Opts.Get("runner_returns") != false, e.Tag == jobs.Wheel.Tag(jid)+"/ret":
		ret = value.DictOf("id", o.routine.office.env.Opts.Get("id"), "jid", jid, "return", ret, "fun", ret.Get("fun"), "user", ret.Get("user"))
		return []returners.Record{jobOf(ret), returners.ReturnOf(ret, e.At)}, nil
	case e.Tag != jobs.ReturnTag(jid, id) || jid == jobs.Unstored:
	case ret.Has("tgt"): // no master published it
		return []returners.Record{jobOf(jobBehind(ret), id), returners.ReturnOf(ret, e.At)}, nil
	default:
		return []returners.Record{returners.ReturnOf(ret, e.At)}, nil
	}
	return nil, nil
}
