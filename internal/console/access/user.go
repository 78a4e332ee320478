package access

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

// A User is someone who acts, with the roles that they had when they were loaded.
type User struct {
	UUID string
	// Name is a local user's own, and otherwise has the source before it, as in ldap:ana.
	Name    string
	Account Account
	Roles   []Role
	// Via is the proof that was given, and Address where it came from.
	Via, Address string

	token string    // the hash of the token that was the proof, if any
	until time.Time // when a proof of another kind runs out, if ever
}

// The proofs.
const (
	ViaSession  = "session"
	ViaAPIToken = "api token"
	ViaPassword = "password"
	ViaBearer   = "bearer"
)

// With returns the roles that have a permission.
func (u *User) With(p Permission) []Role {
	return slices.DeleteFunc(slices.Clone(u.Roles), func(r Role) bool { return p != Anyone && !slices.Contains(r.Rights.Perms, p) })
}

// Has reports whether any of the user's roles has a permission.
func (u *User) Has(p Permission) bool { return len(u.With(p)) > 0 }

// Need is Has with an error.
func (u *User) Need(p Permission) error {
	if !u.Has(p) {
		return fault.Forbidden.Errorf("%s lacks the permission %s", u.Name, p).WithHint("ask an administrator for a role that has it")
	}
	return nil
}

// IsSuperuser reports whether the user has that role.
func (u *User) IsSuperuser() bool { return slices.Contains(u.RoleNames(), SuperuserRole) }

// RoleNames returns the names of the user's roles.
func (u *User) RoleNames() (names []string) {
	for _, role := range u.Roles {
		names = append(names, role.Name)
	}
	return names
}

// Reaches returns the minions of the roles that have a permission. With Anyone, those are all that the user may see.
func (u *User) Reaches(p Permission) (reaches []Reach) {
	for _, role := range u.With(p) {
		if len(role.Rights.Targets) > 0 {
			reaches = append(reaches, role.Rights.Reach)
		}
	}
	return reaches
}

// Record starts an audit record of something that the user did, which ended with err.
func (u *User) Record(kind, action string, err error) audit.Record {
	r := audit.Record{Kind: kind, User: u.Name, Via: "console " + u.Via, Address: u.Address, Action: action, Outcome: audit.OutcomeOf(err == nil)}
	if err != nil {
		if r.Detail = err.Error(); fault.Of(err).Kind == fault.Forbidden {
			r.Outcome = audit.Refused
		}
	}
	return r
}

// User loads a user for work that is done in their name, such as a schedule's, which via names. It fails if they are gone or disabled.
func (a *Accounts) User(ctx context.Context, id, via string) (*User, error) {
	u, _, err := loadUser(ctx, a.db.Handle, id)
	if err == nil {
		u.Via = via
	}
	return u, err
}

func loadUser(ctx context.Context, h db.Handle, id string) (*User, catalog, error) {
	account, err := findAccount(ctx, h, "uuid = ?", id)
	if errors.Is(err, db.ErrNoRow) || err == nil && account.Disabled {
		err = auth.Unknown("the user has been deleted or disabled")
	}
	if err != nil {
		return nil, catalog{}, err
	}
	c, err := loadCatalog(ctx, h)
	u := &User{UUID: id, Name: account.Name, Account: account}
	if account.Source != Local {
		u.Name = account.Source + ":" + account.Name
	}
	names := c.rolesOf(account)
	u.Roles = slices.DeleteFunc(slices.Clone(c.roles), func(r Role) bool { return !slices.Contains(names, r.Name) })
	return u, c, err
}

// Refresh returns the user as they are now, if their proof still holds.
func (a *Accounts) Refresh(ctx context.Context, old *User) (*User, error) {
	if old.token != "" {
		return a.byTokenHash(ctx, old.token, old.Address)
	}
	u, err := a.User(ctx, old.UUID, old.Via)
	if err != nil {
		return nil, err
	}
	if u.Account.Password != old.Account.Password || !old.until.IsZero() && time.Now().After(old.until) {
		return nil, auth.Unknown("the password has changed, or the proof has run out")
	}
	u.Address, u.until = old.Address, old.until
	return u, nil
}
