package master

import (
	"cmp"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// audiences tells whether a job may have been meant for a minion that returns it. Only a target of
// ids can rule one out: by any other, each minion judges for itself, and the master's data may be stale.
type audiences struct {
	db      store.Store
	targets jobs.Targets

	mu    sync.Mutex
	byJID map[string]func() audience // so that a job is read once, and not for each return
}

type audience func(id string) bool

func everyone(string) bool { return true }

// lookUpPatience bounds a question to the store, without which returns are taken on trust.
const lookUpPatience = 2 * time.Second

// includes is true for a job that the store lacks, as another master's may be.
func (a *audiences) includes(ctx context.Context, jid, id string) bool {
	const remembered = 64
	ctx, cancel := context.WithTimeout(ctx, lookUpPatience)
	defer cancel()
	a.mu.Lock()
	known := a.byJID[jid]
	if known == nil {
		if a.byJID == nil || len(a.byJID) >= remembered {
			a.byJID = map[string]func() audience{}
		}
		known = sync.OnceValue(func() audience { return a.read(ctx, jid) })
		a.byJID[jid] = known
	}
	a.mu.Unlock()
	if known()(id) {
		return true
	}
	standings, err := a.db.Standings(ctx, jid) // see ledger.widen
	return err != nil || standings.Has(id)
}

func (a *audiences) read(ctx context.Context, jid string) audience {
	job, err := a.db.Job(ctx, jid)
	aim := value.DictOf("tgt", job.Load.Get("tgt"), "tgt_type", cmp.Or(job.Load.Text("tgt_type"), "glob"))
	if err != nil || aim.Get("tgt") == nil || !jobs.AimedAtIDs(aim) || strings.Contains(value.Str(aim.Get("tgt")), secret.Mask) {
		return everyone
	}
	if aim.Text("tgt_type") == "glob" { // Salt's minions on Windows match one in any case
		glob := value.Str(aim.Get("tgt"))
		return func(id string) bool {
			return pyre.Fnmatch(glob, id) || pyre.Fnmatch(strings.ToLower(glob), strings.ToLower(id))
		}
	}
	matcher, err := a.targets.Of(aim)
	if err != nil {
		return everyone
	}
	return func(id string) bool { return matcher.Matches(target.Minion{ID: id}) }
}
