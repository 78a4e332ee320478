// Package fleet is what the console knows of masters, minions, jobs and events, and how it sends commands.
// Masters write to it through uplink; users read it through scopes.
package fleet

import (
	"context"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
)

// The hub's topics.
const (
	// ToMasters is announced when there is a command, or the Content has changed.
	ToMasters = "masters"
	// FromMasters is announced when jobs, results or events have changed.
	FromMasters = "fleet"
)

// lock is held by every writer, so that counts are exact and sequence numbers are committed in order.
const lock = "fleet"

// Content is the files and pillar that masters serve.
type Content interface {
	// Version is that of For, and is asked every few seconds.
	Version(ctx context.Context, master string) (string, error)
	For(ctx context.Context, master string) (uplink.Content, error)
	File(ctx context.Context, master, digest string) ([]byte, error)
	// Retarget is told, under TargetsLock, that a user changes or deletes a saved target, and may refuse that.
	Retarget(ctx context.Context, tx db.Handle, u *access.User, target string, deleted bool) error
}

// Setting is what a Fleet is given.
type Setting struct {
	DB    *db.DB
	Hub   hub.Hub
	Trail *audit.Writer
	// Content may be nil, for none. It is not used before the first master comes.
	Content Content
	// Keep is how long jobs and events are kept, or 0 for ever.
	Keep time.Duration
	// JobTimeout is after how long a silent minion or master is given up.
	JobTimeout time.Duration
}

// A Fleet is safe for concurrent use.
type Fleet struct {
	Setting
	jids         jobs.IDs
	declarations func() (map[string][]*fn.Declaration, error)
}

// New makes a Fleet. Migrate comes before any other use.
func New(s Setting) *Fleet { return &Fleet{Setting: s, declarations: sync.OnceValues(declarations)} }

// Migrate makes the package's tables, or brings them up to date.
func (f *Fleet) Migrate(ctx context.Context) error {
	return f.DB.Migrate(ctx, "fleet", firstTables, resultOrder, targetEditors)
}
