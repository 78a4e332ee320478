package master

import (
	"sync"

	"github.com/brine-project/brine/internal/jobs"
)

// adoptions gives ids to the returns that no master asked for. One that is sent again
// keeps its id, or it would be stored and announced once for each try.
type adoptions struct {
	mu sync.Mutex
	// By minion and its own id for the job. Two generations keep the table small.
	recent, older map[[2]string]string
}

func (a *adoptions) idFor(minion, ownID string, ids *jobs.IDs) string {
	const generation = 20_000
	if jobs.CheckID(ownID) != nil { // Salt's minions give none
		return ids.Next()
	}
	key := [2]string{minion, ownID}
	a.mu.Lock()
	defer a.mu.Unlock()
	if jid := a.recent[key]; jid != "" {
		return jid
	}
	jid := a.older[key]
	if jid == "" {
		jid = ids.Next()
	}
	if a.recent == nil || len(a.recent) >= generation {
		a.recent, a.older = map[[2]string]string{}, a.recent
	}
	a.recent[key] = jid
	return jid
}
