// Package store describes what a master remembers: jobs, their returns, and
// what it knows of each minion. The databases that can hold it are in
// subpackages, so that a minion links none of them.
package store

import (
	"context"
	"errors"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// ErrNotFound means that the store has no such record.
var ErrNotFound = errors.New("not in the store")

// A Job is a call that was published, or that a minion made by itself.
type Job struct {
	JID      string
	Function string // several are joined by commas
	User     string
	Started  time.Time
	Load     *value.Dict // as it was published
	Minions  []string    // those that were expected to answer
	// Origin, if not "", is the minion's own name for a job that no master published. Only JobFrom reads it.
	Origin string
}

// A Return is one minion's answer to a job.
type Return struct {
	JID      string
	Minion   string
	Function string
	Retcode  int
	Received time.Time
	Load     *value.Dict // as the minion sent it
}

// MinionData is what targets are matched against on the master.
type MinionData struct {
	Grains, Pillar *value.Dict
	// Sealed holds both in full, encrypted, when secrets are masked in them.
	Sealed []byte
}

// Presence is whether a minion takes jobs.
type Presence struct {
	Minion  string
	Address string
	// Linked says that it last took jobs over the link. Of any other minion, Connected is
	// unknown and false, and LastSeen is when it signed in.
	Linked    bool
	Connected bool
	LastSeen  time.Time
}

// Store is safe for concurrent use. A method that writes returns once the
// change would survive a crash.
type Store interface {
	Journal
	Mine
	Tokens
	Audit

	// AddJob records a job, and reports false if its jid or its origin is already taken.
	AddJob(ctx context.Context, job Job) (bool, error)
	// Job returns one job, or ErrNotFound.
	Job(ctx context.Context, jid string) (Job, error)
	// JobFrom returns the id of the job with an Origin, or ErrNotFound.
	JobFrom(ctx context.Context, origin string) (string, error)
	// Jobs yields the jobs that started from one time to another, the latest first. A zero
	// time sets no bound. It reads a page at a time, so stopping early is cheap.
	Jobs(ctx context.Context, from, to time.Time) iter.Seq2[Job, error]

	// AddReturn records a return, and reports false if that minion had already
	// answered that job. The first answer stands.
	AddReturn(ctx context.Context, ret Return) (bool, error)
	// Returns returns the answers to a job, by minion id.
	Returns(ctx context.Context, jid string) ([]Return, error)
	// Return returns one minion's answer, or ErrNotFound.
	Return(ctx context.Context, jid, minion string) (Return, error)

	// ReturnsSince yields the returns that were received from a time on, the earliest first. It reads one at a time.
	ReturnsSince(ctx context.Context, from time.Time) iter.Seq2[Return, error]
	// StateReturns yields the latest returns of state.* functions that were received from a time
	// on, at most limit of them, the earliest first. It reads one at a time.
	StateReturns(ctx context.Context, from time.Time, limit int) iter.Seq2[Return, error]

	// AddStandings records, by minion id, the fields of jobs.Standing for minions without a return.
	AddStandings(ctx context.Context, jid string, standings *value.Dict) error
	// Standings returns the latest that was added for each minion. A return outranks it.
	Standings(ctx context.Context, jid string) (*value.Dict, error)

	// AddStep records a finished state of an orchestration, under its key in the results.
	AddStep(ctx context.Context, jid, key string, result *value.Dict) error
	// Steps returns them in that order.
	Steps(ctx context.Context, jid string) (*value.Dict, error)

	// Prune forgets the events and returns, and then the jobs left without any, that are older
	// than before, or older than the latest maxBytes of history. 0 is no limit on size.
	Prune(ctx context.Context, before time.Time, maxBytes int64) error

	// SetMinionData replaces a minion's data.
	SetMinionData(ctx context.Context, id string, data MinionData) error
	// MinionData returns a minion's data, or ErrNotFound.
	MinionData(ctx context.Context, id string) (MinionData, error)
	// RaiseProtocol records that a minion has spoken a version of Salt's protocol.
	RaiseProtocol(ctx context.Context, id string, version int) error
	// Protocol returns the highest version recorded for a minion, or 0.
	Protocol(ctx context.Context, id string) (int, error)
	// Minions returns the ids of which anything is recorded, sorted.
	Minions(ctx context.Context) ([]string, error)
	// ForgetMinion drops a minion's data, mine, protocol and presence. Its returns stay.
	ForgetMinion(ctx context.Context, id string) error

	// SetPresence records how a minion stands with one master.
	SetPresence(ctx context.Context, master string, p Presence) error
	// Presence returns what is known of each minion that has taken jobs, over all masters.
	Presence(ctx context.Context) (map[string]Presence, error)
	// Beat vouches for a master's connections for as long as lease.
	Beat(ctx context.Context, master string, lease time.Duration) error
	// Vacate ends the connections that are recorded for a master, as of its last Beat.
	Vacate(ctx context.Context, master string) error

	// ID tells this store from any other.
	ID() string
	// Close waits for writes under way.
	Close() error
}

// A Key is a minion's public key, as a Shared store files it.
type Key struct{ State, Minion string }

// Shared is a Store that several masters use at once.
type Shared interface {
	Store

	// Keys returns the text of every key.
	Keys(ctx context.Context) (map[Key]string, error)
	// ChangeKeys sets keys, all or none. The text "" deletes one.
	ChangeKeys(ctx context.Context, changes map[Key]string) error

	// Tell gives a message to every master that is in Hear, this one included.
	Tell(ctx context.Context, message []byte) error
	// Hear calls listening, and then take for each message, until ctx or the connection ends.
	Hear(ctx context.Context, listening func(), take func(message []byte)) error
}
