package minion

import (
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/jobs"
)

// recentJobs is how many job ids are remembered in memory. The spool remembers those that act for longer.
const recentJobs = 100

// intake knows the jobs that the daemon has in hand, and has lately had, from any master.
type intake struct {
	ids jobs.IDs // for its own

	mu     sync.Mutex
	inHand []string
	recent []string
}

func (n *intake) hold(jid string) (release func()) {
	n.mu.Lock()
	defer n.mu.Unlock()
	n.inHand = append(n.inHand, jid)
	return func() {
		n.mu.Lock()
		defer n.mu.Unlock()
		i := slices.Index(n.inHand, jid)
		n.inHand = slices.Delete(n.inHand, i, i+1)
	}
}

func (n *intake) held() []string {
	n.mu.Lock()
	defer n.mu.Unlock()
	return slices.Clone(n.inHand)
}

// isNew is true only the first time that it is asked of a job.
func (n *intake) isNew(jid string) bool {
	n.mu.Lock()
	defer n.mu.Unlock()
	if slices.Contains(n.recent, jid) {
		return false
	}
	n.recent = append(n.recent[max(0, len(n.recent)-recentJobs+1):], jid)
	return true
}
