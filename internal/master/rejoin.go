package master

import (
	"context"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// rejoin serves a client that lost the master in the middle of its job, and still awaits some minions.
// It echoes their stored returns, and vouches for the others where it can, as the reply to a publication does.
func (d *desk) rejoin(ctx context.Context, v visit) (value.Value, error) {
	const patience = 3 * time.Second // without the store, roll calls still give each minion an outcome
	jid, awaited := v.load.Text("jid"), slices.Sorted(slices.Values(wire.Texts(v.load.Get("minions"))))
	caller, err := d.identify(ctx, v, v.load.Dict("kwargs"))
	if err != nil {
		d.note(audit.Record{Kind: audit.Job, Address: v.address, Action: "rejoin"}, caller, err)
		return nil, err
	}
	if err := jobs.CheckID(jid); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	p, standings := d.publisher, value.NewDict(0)
	p.admitClient()
	if !caller.Unlimited {
		if job, err := p.ledger.db.Job(ctx, jid); err != nil || job.User != caller.Name {
			return clearReply(value.NewDict(0)), nil
		}
	}
	for _, id := range p.board.takeUp(jid, awaited, p.cluster.presence(ctx)) { // first, so that no return falls in between
		standings.Set(id, jobs.Standing{Outcome: jobs.StillRunning}.Fields())
	}
	returns, err := p.ledger.db.Returns(ctx, jid)
	if err != nil {
		d.log.Warn("A client may miss the returns of its job", "jid", jid, "error", err)
	}
	for _, ret := range returns {
		if _, wanted := slices.BinarySearch(awaited, ret.Minion); wanted {
			p.board.returned(jid, ret.Minion)
			p.bus.Echo(jobs.ReturnTag(jid, ret.Minion), ret.Load)
		}
	}
	return clearReply(value.DictOf(jobs.StandingsField, standings)), nil
}

// takeUp follows a job that an earlier master sent, and returns the minions that will now be given an outcome.
func (b *switchboard) takeUp(jid string, minions []string, elsewhere map[string]store.Presence) (followed []string) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, id := range minions {
		l := b.lines[id]
		if l == nil || l.stream == nil && elsewhere[id].Connected {
			continue
		}
		if e := l.errands[jid]; e != nil {
			e.expected = true
		} else {
			b.follow(l, jid, &errand{sent: true, expected: true})
		}
		followed = append(followed, id)
	}
	return followed
}
