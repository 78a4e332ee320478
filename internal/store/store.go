// Package store describes what a master remembers: jobs, their returns, and
// what it knows of each minion. The databases that can hold it are in
// subpackages, so that a minion links none of them.
package store

import (
	"context"
	"errors"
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

// Store is safe for concurrent use. A method that writes returns once the
// change would survive a crash.
type Store interface {
	// AddJob records a job, and reports false if its jid is already taken.
	AddJob(ctx context.Context, job Job) (bool, error)
	// Job returns one job, or ErrNotFound.
	Job(ctx context.Context, jid string) (Job, error)
	// Jobs returns up to limit jobs, the latest first.
	Jobs(ctx context.Context, limit int) ([]Job, error)

	// AddReturn records a return, and reports false if that minion had already
	// answered that job. The first answer stands.
	AddReturn(ctx context.Context, ret Return) (bool, error)
	// Returns returns the answers to a job, by minion id.
	Returns(ctx context.Context, jid string) ([]Return, error)

	// Prune forgets the returns, and then the jobs left without any, that are older than before.
	Prune(ctx context.Context, before time.Time) error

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
	// ForgetMinion drops a minion's data and protocol. Its returns stay.
	ForgetMinion(ctx context.Context, id string) error

	// Close waits for writes under way.
	Close() error
}
