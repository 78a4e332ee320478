// Package access keeps the console's users, groups, roles and tokens, and decides what a user may do.
package access

import (
	"context"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

const (
	lock        = "access"
	maxNameSize = 200
	maxDescSize = 4000
)

const firstTables = `
CREATE TABLE console_users (
	uuid TEXT PRIMARY KEY, source TEXT NOT NULL, name TEXT NOT NULL, disabled BOOLEAN NOT NULL,
	roles TEXT NOT NULL, member_of TEXT NOT NULL, directory_groups TEXT NOT NULL,
	last_login BIGINT NOT NULL, one_time_until BIGINT NOT NULL, password TEXT NOT NULL, UNIQUE (source, name));
CREATE TABLE console_roles (uuid TEXT NOT NULL, name TEXT PRIMARY KEY, description TEXT NOT NULL, rights TEXT NOT NULL);
CREATE TABLE console_groups (uuid TEXT NOT NULL, name TEXT PRIMARY KEY, description TEXT NOT NULL, roles TEXT NOT NULL, links TEXT NOT NULL);
CREATE TABLE console_tokens (
	hash TEXT PRIMARY KEY, uuid TEXT NOT NULL UNIQUE, user_id TEXT NOT NULL, kind TEXT NOT NULL, name TEXT NOT NULL,
	created BIGINT NOT NULL, expires BIGINT NOT NULL);
CREATE TABLE console_grants (
	object TEXT NOT NULL, role TEXT NOT NULL,
	may_discover BOOLEAN NOT NULL, may_read BOOLEAN NOT NULL, may_write BOOLEAN NOT NULL, may_delete BOOLEAN NOT NULL,
	PRIMARY KEY (object, role))`

// Accounts are the users, groups, roles and tokens. Nothing is cached, so a change holds at once on every instance.
type Accounts struct {
	db *db.DB
	// hashing bounds the memory that password hashes take at once.
	hashing chan struct{}
}

// New makes Accounts. Migrate comes before any other use.
func New(database *db.DB) *Accounts { return &Accounts{database, make(chan struct{}, 2)} }

// Migrate makes the package's tables, or brings them up to date.
func (a *Accounts) Migrate(ctx context.Context) error {
	return a.db.Migrate(ctx, "access", firstTables)
}

// CheckName refuses what is unfit to name a user, a role or a saved object.
func CheckName(what, name string) error {
	if name == "" || len(name) > maxNameSize || name != strings.TrimSpace(name) || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return fault.Invalid.Errorf("%.80q cannot be the name of a %s", name, what).
			WithHint("use 1 to %d bytes, without control characters or spaces at the ends", maxNameSize)
	}
	return nil
}

// CheckDescribed is CheckName for what also has a description.
func CheckDescribed(what, name, desc string) error {
	if len(desc) > maxDescSize {
		return fault.Invalid.Errorf("a description is limited to %d bytes", maxDescSize)
	}
	return CheckName(what, name)
}
