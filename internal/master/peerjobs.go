package master

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// peerGrace is how long after its timeout a peer may still ask for its returns.
const peerGrace = time.Minute

// peerJobs holds the returns that peers are waiting for. The store alone would not do:
// it has them with their secrets masked, and without job_cache not at all.
type peerJobs struct {
	mu    sync.Mutex
	byJID map[string]*peerJob
}

type peerJob struct {
	asker   string
	returns map[string]*value.Dict
}

func newPeerJobs(bus *event.Bus) *peerJobs {
	p := &peerJobs{byJID: map[string]*peerJob{}}
	bus.Watch(p.see)
	return p
}

func (p *peerJobs) follow(jid, asker string, timeout time.Duration) (forget func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.byJID[jid] = &peerJob{asker: asker, returns: map[string]*value.Dict{}}
	forget = func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.byJID, jid)
	}
	time.AfterFunc(timeout+peerGrace, forget)
	return forget
}

func (p *peerJobs) see(e event.Event) {
	rest, isJob := strings.CutPrefix(e.Tag, jobs.TagPrefix)
	jid, minion, isReturn := strings.Cut(rest, "/ret/")
	if !isJob || !isReturn {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if job := p.byJID[jid]; job != nil {
		job.returns[minion] = forPeer(e.Data)
	}
}

func forPeer(ret *value.Dict) *value.Dict {
	fields := value.DictOf("ret", ret.Get("return"))
	if ret.Has("out") {
		fields.Set("out", ret.Get("out"))
	}
	return fields
}

// returns gives a peer the returns so far of a job that it has published.
func (p *peerJobs) returns(ctx context.Context, jid, asker string, db store.Store) (*value.Dict, error) {
	p.mu.Lock()
	var seen map[string]*value.Dict
	if job := p.byJID[jid]; job != nil && job.asker == asker {
		seen = maps.Clone(job.returns)
	}
	p.mu.Unlock()
	if seen == nil {
		return nil, auth.Forbidden("%s has not lately published the job %.40q", asker, jid)
	}
	if _, shared := db.(store.Shared); shared { // other masters may have had some
		stored, err := db.Returns(ctx, jid)
		if err != nil {
			return nil, err
		}
		for _, ret := range stored {
			if seen[ret.Minion] == nil {
				seen[ret.Minion] = forPeer(ret.Load)
			}
		}
	}
	all := value.NewDict(len(seen))
	for _, minion := range slices.Sorted(maps.Keys(seen)) {
		all.Set(minion, seen[minion])
	}
	return all, nil
}
