package master

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/saltcache"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// The ledger records jobs and their returns, and announces them on the bus.
type ledger struct {
	options
	db      store.Store
	secrets *masking.Keeper
	bus     *event.Bus
	log     *slog.Logger
	ids     *jobs.IDs
	cluster *cluster
	board   interface {
		awaits(jid, id string) bool
		returned(jid, id string) (wasAwaited bool)
	}
	audiences *audiences
	adopted   adoptions
	// Both are nil without a console. storedLate takes the event of a return that was announced before it could
	// be stored, and horizon holds pruning back.
	storedLate func(tag string, data *value.Dict)
	horizon    func(ctx context.Context, before time.Time) (time.Time, error)

	mu sync.Mutex
	// unstored has the tags of returns that were announced although the store failed. Their minions send them again.
	unstored map[string]bool
}

func (l *ledger) addJob(ctx context.Context, load *value.Dict, minions []string) (taken bool, err error) {
	return l.addJobFrom(ctx, "", load, minions)
}

func (l *ledger) addJobFrom(ctx context.Context, origin string, load *value.Dict, minions []string) (taken bool, err error) {
	if !l.KeepJobs {
		return false, nil
	}
	added, err := l.db.AddJob(ctx, store.Job{
		JID: load.Text("jid"), Function: jobs.FunctionNames(load), User: load.Text("user"),
		Started: time.Now(), Load: load, Minions: minions, Origin: origin,
	})
	return !added && err == nil, err
}

// takeReturn answers only once the return is stored. A minion that had no answer
// sends it again, and it is announced only once.
func (l *ledger) takeReturn(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
	if err := jobs.CheckID(load.Text("jid")); err != nil {
		return nil, err
	}
	if !load.Has("return") {
		return nil, errors.New("the return has no result")
	}
	ctx = context.WithoutCancel(ctx) // a minion that hangs up must not leave its return stored and unannounced
	var err error
	switch jid := load.Text("jid"); {
	case jid == jobs.AssignID:
		err = l.adopt(ctx, id, load)
	case l.KeepJobs && !l.board.awaits(jid, id) && !l.audiences.includes(ctx, jid, id):
		l.log.Warn("Dropped a return from a minion that the job was not for", "id", id, "jid", jid)
		return nil, nil // on a failure it would be sent again
	}
	stored, announced := l.secrets.MaskReturn(ctx, id, load)
	jid, isNew := load.Text("jid"), true
	if l.KeepJobs && jid != jobs.Unstored && err == nil {
		isNew, err = l.db.AddReturn(ctx, store.Return{
			JID: jid, Minion: id, Function: jobs.FunctionNames(load), Retcode: jobs.Retcode(load),
			Received: time.Now(), Load: stored,
		})
	}
	// An operator must get answers even when the store is down, and must not get them twice.
	tag := jobs.ReturnTag(jid, id)
	repeated := l.noteUnstored(tag, err != nil) || !isNew && err == nil
	if l.board.returned(jid, id) || !repeated {
		l.log.Info("A minion returned", "id", id, "jid", jid)
		l.announce(ctx, tag, announced)
	} else if isNew && err == nil && l.storedLate != nil {
		l.storedLate(tag, announced)
	}
	return nil, err
}

// noteUnstored records whether the store lacks a return, and reports whether it did before.
func (l *ledger) noteUnstored(tag string, lacks bool) (lacked bool) {
	const most = 100_000
	l.mu.Lock()
	defer l.mu.Unlock()
	lacked = l.unstored[tag]
	if !lacks {
		delete(l.unstored, tag)
	} else if len(l.unstored) < most {
		l.unstored[tag] = true
	}
	return lacked
}

// announce fires an event about a job here, and on the masters that share the store.
func (l *ledger) announce(ctx context.Context, tag string, data *value.Dict) {
	l.bus.Fire(tag, data)
	l.cluster.tell(ctx, relayedEvent, value.DictOf("tag", tag, "data", data))
}

// announceStored fires a return that is in the store, for a client that has missed it.
func (l *ledger) announceStored(jid, id string) (found bool) {
	ret, err := l.db.Return(context.Background(), jid, id)
	if err == nil {
		l.bus.Echo(jobs.ReturnTag(jid, id), ret.Load)
	}
	return err == nil
}

// opening records who is absent when a job goes out, and returns all the standings as they travel.
func (l *ledger) opening(ctx context.Context, jid string, standings map[string]jobs.Standing) *value.Dict {
	all, absent := value.NewDict(len(standings)), value.NewDict(0)
	for _, id := range slices.Sorted(maps.Keys(standings)) {
		if all.Set(id, standings[id].Fields()); standings[id].Outcome != jobs.StillRunning {
			absent.Set(id, all.Get(id))
		}
	}
	l.addStandings(ctx, jid, absent)
	return all
}

// widen records the minions of a job whose id was used before, as the store keeps the first job's target.
func (l *ledger) widen(ctx context.Context, jid string, minions []string) {
	standings := value.NewDict(len(minions))
	for _, id := range minions {
		standings.Set(id, jobs.Standing{Outcome: jobs.StillRunning}.Fields())
	}
	l.addStandings(ctx, jid, standings)
}

// settle records and announces an outcome other than a return.
func (l *ledger) settle(jid, id string, standing jobs.Standing) {
	ctx, fields := context.Background(), standing.Fields()
	l.log.Info("A job has an outcome", "id", id, "jid", jid, "outcome", standing.Outcome)
	l.addStandings(ctx, jid, value.DictOf(id, standing.Fields()))
	fields.Update(value.DictOf("id", id, "jid", jid))
	l.announce(ctx, jobs.OutcomeTag(jid), fields)
}

func (l *ledger) addStandings(ctx context.Context, jid string, standings *value.Dict) {
	if !l.KeepJobs || standings.Len() == 0 {
		return
	}
	if err := l.db.AddStandings(ctx, jid, standings); err != nil {
		l.log.Error("Cannot store the outcomes of a job", "jid", jid, "error", err)
	}
}

func (l *ledger) prune(ctx context.Context) (err error) {
	var before time.Time
	if l.KeepJobsFor > 0 {
		before = time.Now().Add(-l.KeepJobsFor)
	}
	if l.horizon != nil {
		if before, err = l.horizon(ctx, before); err != nil {
			return err
		}
	}
	return errors.Join(l.db.Prune(ctx, before, int64(l.MaxHistorySize)), saltcache.Cache{Dir: l.CacheDir}.Prune(before))
}
