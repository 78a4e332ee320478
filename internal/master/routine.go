package master

import (
	"context"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/connector"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/journal"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/schedule"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// askFlush is a question that the daemon answers once the events so far are stored.
const askFlush = "brine/ask/flush"

// The routine is what the master does unasked: it stores events, reacts to them, and keeps its schedule.
type routine struct {
	*server
	own        routineOptions
	office     *Office
	journal    *journal.Journal
	procession *procession
	scheduler  *schedule.Scheduler
	forwarding *forwarding
	reactions  *reactor.Reactor

	life    context.Context
	end     context.CancelFunc
	running sync.WaitGroup
}

type routineOptions struct {
	Schedule       *value.Dict   `arg:"schedule"`
	LoopInterval   time.Duration `arg:"loop_interval" default:"60"`
	PresenceEvents bool          `arg:"presence_events"`
	KeepEvents     bool          `arg:"keep_events" default:"true"`
}

// newRoutine must be called before the bus is served.
func (s *server) newRoutine(opts *value.Dict) (*routine, error) {
	r := &routine{server: s, procession: newProcession()}
	if err := bind.Decode(opts, &r.own); err != nil {
		return nil, err
	}
	r.life, r.end = context.WithCancel(context.Background())
	r.office = newOffice(r.life, opts, s.log,
		func() (*records, error) { return &records{s.ledger.db, s.roster}, nil }, func() (*pillar.Compiler, error) { return s.content.pillars, nil })
	r.office.ids, r.office.fire = s.ledger.ids, s.bus.Fire
	r.office.report = func(tag string, data *value.Dict) { s.desk.overhear(r.life, event.Event{Tag: tag, Data: data}) }
	r.journal = journal.New(connector.Watched(s.ledger.db, func() { s.liaison.grown(s.board.name) }), s.board.name, r.storable, s.log)
	r.scheduler = schedule.New(schedule.Needs{Run: r.runScheduled, Zone: time.Local, Log: s.log})
	r.scheduler.Set(r.own.Schedule)
	reactions, err := reactor.New(r.life, opts, &r.running, reactor.Needs{
		NewPlanner: r.office.env.NewPlanner, Run: r.react, Quick: isPlainPublication, Fire: s.bus.Fire, Log: s.log,
		Prepare: func(ctx context.Context) context.Context { return r.office.Within(ctx, reactor.User) },
	})
	if err != nil {
		return nil, err
	}
	if r.forwarding, err = newForwarding(r, opts); err != nil {
		return nil, err
	}
	r.reactions = reactions
	s.bus.Watch(r.keep)
	s.bus.Watch(reactions.Hear)
	s.bus.Answer(reactor.AskTag, reactions.Answer)
	r.answerRunners()
	return r, nil
}

func (r *routine) answerRunners() {
	r.bus.Answer(askFlush, func(*value.Dict) *value.Dict { return value.DictOf("stored", r.journal.Flush(r.life) == nil) })
	r.bus.Answer(askUncache, func(question *value.Dict) *value.Dict {
		r.content.pillars.Uncache(question.Text("id"))
		return question
	})
	r.bus.Answer(askConnected, func(*value.Dict) *value.Dict {
		addresses, err := r.connected(r.life)
		if err != nil {
			return value.DictOf("error", err.Error())
		}
		return value.DictOf("minions", value.From(addresses))
	})
}

func (r *routine) start() {
	r.startEngines()
	r.running.Go(func() { r.scheduler.Serve(r.life) })
	if r.own.PresenceEvents {
		r.running.Go(func() { r.announcePresence(r.life, r.own.LoopInterval) })
	}
}

// stop ends the reactions and runners under way, while they can still record that.
func (r *routine) stop() {
	r.end()
	r.forwarding.stop()
	r.running.Wait()
	r.office.started.Wait()
	r.office.env.Interpreters.Close()
}

// runScheduled runs a runner. As in Salt, a master's schedule has no execution functions.
func (r *routine) runScheduled(ctx context.Context, job schedule.Job) {
	metadata := job.Metadata.Clone()
	metadata.Set("schedule", job.Name)
	result := r.office.Run(ctx, jobs.Order{
		Kind: jobs.Runner, Function: job.Function, Args: bind.Args{Positional: job.Args, Keywords: job.Kwargs}, User: pki.CurrentUser(), Metadata: metadata,
	})
	if result.Err != nil && ctx.Err() == nil {
		r.log.Error("A scheduled job failed", "name", job.Name, "error", result.Err)
	}
	r.forwarding.takeScheduled(ctx, job, result)
}

func (r *routine) keep(e event.Event) {
	if (r.own.KeepEvents || r.forwarding.wants(e.Tag)) && !isProgress(e.Tag) {
		r.journal.Note(e)
	}
}

// storable masks the secrets in an event, and leaves out a result that the history has.
func (r *routine) storable(ctx context.Context, e store.Event) store.Event {
	jid, id := e.Data.Text("jid"), e.Data.Text("id")
	switch e.Tag {
	case jobs.Runner.Tag(jid) + "/ret", jobs.Wheel.Tag(jid) + "/ret":
		id = r.office.env.Opts.Text("id")
		fallthrough
	case jobs.ReturnTag(jid, id):
		if whole := r.forwarding.whole(ctx, e.Tag, e.Data); whole != nil {
			e.Data = whole
			return e
		}
		brief := value.DictOf("jid", jid, "id", id)
		for _, name := range []string{"fun", "success", "retcode", "_stamp"} {
			brief.Set(name, e.Data.Get(name))
		}
		e.Data, e.Brief = brief, true
	default:
		if id != "" && pki.CheckID(id) == nil && r.isAccepted(id) {
			e.Data, _ = r.ledger.secrets.Masks(ctx, nil, id).Value(e.Data).(*value.Dict)
		}
	}
	return e
}

func (r *routine) isAccepted(id string) bool {
	_, err := r.roster.keys.Stat(pki.Accepted, id)
	return err == nil
}
