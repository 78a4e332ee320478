// Package uplink is what a console and the connector beside a master say to each other. The connector
// makes every call, in the same process for an embedded console and over HTTPS for a central one.
//
// Each call may be repeated after a failure, at any instance of the console, and then does nothing twice.
package uplink

import (
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

// ErrNotAccepted means that no administrator has accepted the master's key, or that one has rejected it.
var ErrNotAccepted = errors.New("the console has not accepted this master's key")

// A Door lets masters in. It is safe for concurrent use.
type Door interface {
	// Admit returns the console as a master sees it whose possession of the key, in PEM, is proven. It files the key of an
	// unknown master as pending, and returns ErrNotAccepted unless that very key is accepted for that id.
	Admit(ctx context.Context, master, publicKey string) (Console, error)
}

// A Console serves one master. It is safe for concurrent use. A call that writes returns once that would survive a crash.
type Console interface {
	Greet(ctx context.Context, hello Hello) (Welcome, error)
	// Report takes pages of events in order, the returns among them in full. It passes over those not later than its cursor.
	Report(ctx context.Context, journal string, pages []store.Page) error
	Census(ctx context.Context, census Census) error
	// Await returns when there are commands without an Answer besides those that are held, or the content is not of that
	// version, or after some 25 seconds. It also tells the console that the master is there.
	Await(ctx context.Context, held []string, contentVersion string) (News, error)
	Answer(ctx context.Context, answer Answer) error
	Content(ctx context.Context) (Content, error)
	// File returns the bytes of a File of the Content, by its Digest.
	File(ctx context.Context, digest string) ([]byte, error)
}

// Hello introduces a master.
type Hello struct {
	// Journal names the store that its events come from. Each has a cursor of its own.
	Journal string
	Version string
	// Brine is false for Salt's master, which makes no plans and serves no content.
	Brine      bool
	Nodegroups *value.Dict
}

// Welcome says where to go on.
type Welcome struct {
	// Cursor is the time of the last page that was reported from that journal, or zero.
	Cursor time.Time
	// Minions has the Digest of each minion that the console has of this master, by id.
	Minions map[string]string
}

// A Census is the minions that have changed. Of one that has only come or gone, Grains is nil.
type Census struct {
	Changed []Minion
	Gone    []string
}

// A Minion is what a master knows of one. Its pillar never leaves the master.
type Minion struct {
	ID string
	// Key is accepted, pending, rejected or denied.
	Key, Fingerprint string
	// Connected is nil where the master cannot tell.
	Connected *bool
	LastSeen  time.Time
	Grains    *value.Dict
	// Digest changes with any of the above but LastSeen.
	Digest string
}

// News is what a master has to act on.
type News struct {
	Commands       []Command
	ContentVersion string
}

// A Kind says what a Command asks for.
type Kind string

// The kinds.
const (
	// Local is a job for minions. It is published under the command's JID, and its returns come by Report.
	Local  Kind = "local"
	Runner Kind = "runner"
	Wheel  Kind = "wheel"
	// Plan makes a plan: Args are SLS names and Kwargs as for `brine plan`. The Result has `file` (the sealed plan's text),
	// `groups` (each with `minions` and `changes`) and `unplanned`.
	Plan Kind = "plan"
	// Apply applies Kwargs `file`, with `batch`. The Result has, by minion, `status`, `jid` and `differences`.
	Apply Kind = "apply"
)

// A Command is work that the console has already permitted. A master begins it at most once.
type Command struct {
	JID  string
	Kind Kind
	// User is the console's, for the master's history and audit trail.
	User               string
	Target, TargetType string
	Function           string
	Args               []value.Value
	Kwargs             *value.Dict
	// Expires is when a master that has not begun it must refuse it instead.
	Expires time.Time
}

// An Answer says how a Command went: for Local, that it was published.
type Answer struct {
	JID string
	// Minions are those expected to return, for Local.
	Minions []string
	Result  value.Value
	Success bool
	// Error says why it was not begun, or was cut short.
	Error string
}

// Content is the files and pillar in the console's database.
type Content struct {
	Version string
	Files   []File
	// Pillars are those that can apply to this master's minions, in the order in which they are merged.
	Pillars []Pillar
}

// A File is served as salt://Path.
type File struct {
	Saltenv, Path string
	// Digest is its SHA-256 in hexadecimal.
	Digest string
}

// A Pillar is a document of plain data, for the minions that any of its targets match.
type Pillar struct {
	Name    string
	Data    *value.Dict
	Targets []Target
}

// A Target chooses minions, as tgt and tgt_type do.
type Target struct{ Expression, Type string }
