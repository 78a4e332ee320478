package master

import (
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/link"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file follows each job on each line, until the minion has returned it,
// has said that it is not meant, or is lost.

var errSilent = errors.New("the minion did not say within gather_job_timeout which jobs it has")

// An errand is a job that a line has not accounted for.
type errand struct {
	frame    []byte // until the receipt comes, so that it can be sent again
	sent     bool
	expected bool // a client waits for it
	asked    bool // it was sent before the latest roll call
}

// A parcel is a job on its way out.
type parcel struct {
	jid   string
	frame []byte
	// expected are the minions that the master takes to match, and possible those that may. Both are sorted.
	expected, possible []string
	// elsewhere is what other masters know. It is nil without any.
	elsewhere map[string]store.Presence
	// relayed says that another master has taken the job, and accounts for those who are absent.
	relayed bool
	// forSyndics is the frame that syndics get, or nil.
	forSyndics []byte
}

// A delivery is what became of a parcel.
type delivery struct {
	standings map[string]jobs.Standing // of those expected
	// reached are the minions that no other master may give the job: they have it, or a client may be told that it will not run.
	reached   []string
	needsSalt bool // a possible target may take jobs Salt's way
}

func (b *switchboard) send(p parcel) delivery {
	d := delivery{standings: make(map[string]jobs.Standing, len(p.expected))}
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range p.possible {
		_, expected := slices.BinarySearch(p.expected, id)
		l, other := b.lines[id], p.elsewhere[id]
		standing := jobs.Standing{Outcome: jobs.StillRunning}
		switch {
		case l != nil && l.stream != nil && b.peers.stands(l.peer):
			l.stream.Send(p.frame)
			b.follow(l, p.jid, &errand{frame: p.frame, sent: true, expected: expected})
		case other.Connected:
			continue
		case l == nil && !other.Linked, !other.Linked && other.LastSeen.After(l.lastSeen):
			d.needsSalt = true
			continue
		case p.relayed:
			continue
		case l != nil && l.peer == nil && time.Since(b.started) < returningTime:
			b.follow(l, p.jid, &errand{frame: p.frame, expected: expected})
		case l != nil && l.lastSeen.After(other.LastSeen):
			standing = jobs.Standing{Outcome: jobs.NotConnected, LastSeen: l.lastSeen}
		default:
			standing = jobs.Standing{Outcome: jobs.NotConnected, LastSeen: other.LastSeen}
		}
		if expected {
			d.standings[id] = standing
		}
		if expected || l != nil && l.stream != nil {
			d.reached = append(d.reached, id)
		}
	}
	for syndic, stream := range b.syndics {
		if p.forSyndics != nil && b.peers.stands(syndic) {
			stream.Send(p.forSyndics)
		}
	}
	return d
}

// follow needs mu.
func (b *switchboard) follow(l *line, jid string, e *errand) {
	if len(l.errands) == 0 {
		l.errands, l.watch = map[string]*errand{}, time.AfterFunc(b.patience/2, func() { b.check(l) })
	}
	l.errands[jid] = e
}

// drop removes the errands that done picks, and returns them.
func (l *line) drop(done func(jid string, e *errand) bool) map[string]*errand {
	dropped := map[string]*errand{}
	for jid, e := range l.errands {
		if done(jid, e) {
			dropped[jid] = e
			l.finish(jid)
		}
	}
	return dropped
}

func (l *line) finish(jid string) {
	if delete(l.errands, jid); len(l.errands) == 0 && l.watch != nil {
		l.watch.Stop()
	}
}

// resume sends again what a new connection's minion may never have had, and returns what it had and has not.
func (l *line) resume(holding []string) (missing map[string]*errand) {
	for _, jid := range slices.Sorted(maps.Keys(l.errands)) {
		if e := l.errands[jid]; e.frame != nil {
			e.sent, e.asked = true, false
			l.stream.Send(e.frame)
		}
	}
	return l.drop(func(jid string, e *errand) bool { return e.frame == nil && !slices.Contains(holding, jid) })
}

func (b *switchboard) awaits(jid, id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lines[id]
	return l != nil && l.errands[jid] != nil
}

// returned ends an errand, and reports whether there was one.
func (b *switchboard) returned(jid, id string) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	l := b.lines[id]
	if l == nil || l.errands[jid] == nil {
		return false
	}
	l.finish(jid)
	return true
}

// hear takes a receipt, or the answer to a roll call.
func (b *switchboard) hear(l *line, stream *link.Stream, message *value.Dict) {
	var (
		missing map[string]*errand
		news    jobs.Outcome
	)
	jid := message.Text("receipt")
	b.mu.Lock()
	l.lastSeen = time.Now()
	switch e := l.errands[jid]; {
	case message.Has("holding") && l.stream == stream:
		holding := wire.Texts(message.Get("holding"))
		l.called, missing = time.Time{}, l.drop(func(jid string, e *errand) bool { return e.asked && !slices.Contains(holding, jid) })
	case e == nil:
	case message.Get("taken") == true:
		if !e.expected {
			news = jobs.StillRunning
		}
		e.frame, e.expected = nil, true
	default:
		if l.finish(jid); e.expected {
			news = jobs.DidNotMatch
		}
	}
	b.mu.Unlock()
	if news != "" {
		b.ledger.settle(jid, l.id, jobs.Standing{Outcome: news})
	}
	b.account(l.id, missing, time.Time{})
}

// check runs at intervals on a line with errands. It calls the roll, or gives the minion up.
func (b *switchboard) check(l *line) {
	b.mu.Lock()
	if b.stopped || len(l.errands) == 0 {
		b.mu.Unlock()
		return
	}
	l.watch.Reset(b.patience / 2)
	var gone map[string]*errand
	switch {
	case l.stream == nil:
		gone = l.drop(func(_ string, e *errand) bool {
			return !e.sent || min(time.Since(l.lastSeen), time.Since(b.started)) >= b.patience
		})
	case l.called.IsZero():
		for _, e := range l.errands {
			e.asked = true
		}
		l.called = time.Now()
		l.stream.Send(link.RollCall())
	case time.Since(l.called) >= b.patience:
		l.stream.Close(errSilent)
		gone = l.drop(func(string, *errand) bool { return true })
	}
	lastSeen := l.lastSeen
	b.mu.Unlock()
	b.account(l.id, gone, lastSeen)
}

// account gives an outcome to errands that will not be returned.
func (b *switchboard) account(id string, gone map[string]*errand, lastSeen time.Time) {
	for jid, e := range gone {
		switch {
		case !e.expected:
		case !e.sent:
			b.ledger.settle(jid, id, jobs.Standing{Outcome: jobs.NotConnected, LastSeen: lastSeen})
		case !b.ledger.announceStored(jid, id): // another master may have had the return
			b.ledger.settle(jid, id, jobs.Standing{Outcome: jobs.Lost, LastSeen: lastSeen})
		}
	}
}
