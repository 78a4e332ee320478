// Package jobs is what masters, minions and clients agree on about a job: its
// id, the shape of its publication and its returns, and the record that a
// minion keeps while it runs.
package jobs

import (
	"fmt"
	"strings"
	"sync"
	"time"
)

// Stand-ins for the id of a job that no master published.
const (
	AssignID = "req"     // the master gives it an id
	Unstored = "nocache" // the master announces its return, and keeps nothing
)

// FindJob is the function that asks a minion whether it still runs a job.
const FindJob = "saltutil.find_job"

// IDs makes job ids that never repeat. The zero value is ready, and safe for concurrent use.
type IDs struct {
	mu   sync.Mutex
	last int64
}

// Next returns a new id: the UTC time to the microsecond, in 20 digits.
func (g *IDs) Next() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.last = max(g.last+1, time.Now().UnixMicro())
	return strings.Replace(time.UnixMicro(g.last).UTC().Format("20060102150405.000000"), ".", "", 1)
}

// CheckID refuses a job id that is unfit to be part of a path or a tag.
// Callers may choose their own, so it need not be a time.
func CheckID(jid string) error {
	const allowed = "0123456789_-abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	if jid == "" || len(jid) > 128 || strings.Trim(jid, allowed) != "" {
		return fmt.Errorf("%.80q cannot be a job id: use 1 to 128 letters, digits, '_' and '-'", jid)
	}
	return nil
}

// TagPrefix starts the tag of every event about a job.
const TagPrefix = "salt/job/"

// NewTag is the tag of the event that announces a job.
func NewTag(jid string) string { return TagPrefix + jid + "/new" }

// ReturnTag is the tag of the event that carries a minion's return.
func ReturnTag(jid, minion string) string { return TagPrefix + jid + "/ret/" + minion }

// OwnIDField is the minion's own id for a job that it returns under AssignID, by which the master knows a repeat.
const OwnIDField = "brine_own_jid"
