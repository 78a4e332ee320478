package store

import (
	"context"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/value"
)

// A Token stands for a login. The token itself is never stored.
type Token struct {
	Hash          string
	Name, Backend string
	Address       string
	Groups        []string
	Rules         *value.List // nil when the configuration decides at each use
	Start, Expire time.Time
}

// Tokens is the part of a Store that holds logins.
type Tokens interface {
	// AddToken records a token, and forgets those that have expired.
	AddToken(ctx context.Context, token Token) error
	// Token returns one token, which may have expired, or ErrNotFound.
	Token(ctx context.Context, hash string) (Token, error)
	// Tokens returns those that have not expired, the first to expire first.
	Tokens(ctx context.Context) ([]Token, error)
	// DeleteToken forgets a token, if it is there.
	DeleteToken(ctx context.Context, hash string) error
}

// An AuditEntry is one link of a chain of audit records.
type AuditEntry struct {
	// Chain is the ID of the store that it was first written to. A copy brings its chains along.
	Chain string
	Seq   int64
	Time  time.Time
	Body  string
	Hash  string
}

// An AuditRange picks entries of one chain. A zero time sets no bound.
type AuditRange struct {
	Chain       string
	From, To    time.Time
	LatestFirst bool
}

// Audit is the part of a Store that holds the audit trail.
type Audit interface {
	// AppendAudit adds entries, all or none. It fails if one's place is taken.
	AppendAudit(ctx context.Context, entries []AuditEntry) error
	// AuditEntry returns the entry at a place, or with seq 0 the chain's last, or ErrNotFound.
	AuditEntry(ctx context.Context, chain string, seq int64) (AuditEntry, error)
	// AuditEntries yields entries by their Seq. It reads a page at a time.
	AuditEntries(ctx context.Context, picked AuditRange) iter.Seq2[AuditEntry, error]
	// AuditChains names the chains, the oldest first.
	AuditChains(ctx context.Context) ([]string, error)
	// PruneAudit forgets a chain's entries up to and including seq.
	PruneAudit(ctx context.Context, chain string, seq int64) error
	// ID tells this store from any other.
	ID() string
}
