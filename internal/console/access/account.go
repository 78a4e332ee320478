package access

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

// The sources of users, which Tanzu Salt calls config_name.
const (
	Local = "internal"
	LDAP  = "ldap"
	OIDC  = "oidc"
)

// An Account is what is kept of a user.
type Account struct {
	UUID     string   `json:"uuid"`
	Source   string   `json:"config_name"`
	Name     string   `json:"username"`
	Disabled bool     `json:"disabled"`
	Roles    []string `json:"roles"`
	Groups   []string `json:"groups"`
	// DirectoryGroups are as of the last login.
	DirectoryGroups []string  `json:"external_groups"`
	LastLogin       time.Time `json:"last_login"`
	// OneTimeUntil, unless zero, says that the password is only good for setting another, and until when.
	OneTimeUntil time.Time `json:"one_time_until"`
	Password     string    `json:"-"` // its hash
}

const selectAccounts = `SELECT uuid, source, name, disabled, roles, member_of, directory_groups, last_login, one_time_until, password
	FROM console_users WHERE `

func findAccount(ctx context.Context, h db.Handle, condition string, args ...any) (Account, error) {
	return db.One[Account](ctx, h, selectAccounts+condition, args...)
}

// accountOrNew returns a blank account, and false, for a name that is unknown.
func accountOrNew(ctx context.Context, h db.Handle, source, name string) (Account, bool, error) {
	if source == LDAP {
		name = auth.Folded(name)
	}
	account, err := findAccount(ctx, h, "source = ? AND name = ?", source, name)
	if errors.Is(err, db.ErrNoRow) {
		return Account{UUID: uuid.NewString(), Source: source, Name: name}, false, nil
	}
	return account, err == nil, err
}

func (c Account) save(ctx context.Context, tx db.Handle) error {
	if err := tx.Exec(ctx, "DELETE FROM console_users WHERE uuid = ?", c.UUID); err != nil {
		return err
	}
	return tx.Insert(ctx, "INSERT INTO console_users ROWS",
		[][]any{{c.UUID, c.Source, c.Name, c.Disabled, c.Roles, c.Groups, c.DirectoryGroups, c.LastLogin, c.OneTimeUntil, c.Password}})
}

// Users returns all.
func (a *Accounts) Users(ctx context.Context) ([]Account, error) {
	return db.All[Account](ctx, a.db.Handle, selectAccounts+"TRUE ORDER BY name, source")
}

// A UserChange makes a user or alters one. What is nil or empty stays as it is.
type UserChange struct {
	Source, Name  string
	Password      string
	OneTime       bool
	Roles, Groups *[]string
	Disabled      *bool
	// OnlyNew refuses to alter a user.
	OnlyNew bool
}

func (c UserChange) check() error {
	switch {
	case !slices.Contains([]string{Local, LDAP, OIDC}, c.Source):
		return fault.Invalid.Errorf("config_name must be %s, %s or %s", Local, LDAP, OIDC)
	case c.Source == Local && strings.ContainsAny(c.Name, `:\`):
		return fault.Invalid.Errorf(`a local user's name cannot have : or \`)
	case c.Source != Local && c.Password != "":
		return fault.Invalid.Errorf("only a local user has a password here")
	case c.OneTime && c.Password == "":
		return fault.Invalid.Errorf("one_time needs a password")
	}
	return CheckName("user", c.Name)
}

func (c UserChange) applyTo(account *Account, hash string) {
	if c.Roles != nil {
		account.Roles = slices.Compact(slices.Sorted(slices.Values(*c.Roles)))
	}
	if c.Groups != nil {
		account.Groups = slices.Compact(slices.Sorted(slices.Values(*c.Groups)))
	}
	if c.Disabled != nil {
		account.Disabled = *c.Disabled
	}
	if hash != "" {
		account.setPassword(hash, c.OneTime)
	}
}

// SaveUser returns the user's UUID. Setting a password, or disabling, ends the user's sessions and tokens.
func (a *Accounts) SaveUser(ctx context.Context, by *User, c UserChange) (id string, err error) {
	var hash string
	if err = c.check(); err == nil && c.Password != "" {
		hash, err = a.hashNew(c.Password)
	}
	if err != nil {
		return "", err
	}
	err = a.change(ctx, by, func(e editor) error {
		account, found, err := accountOrNew(ctx, e.Handle, c.Source, c.Name)
		if err != nil {
			return err
		}
		if found && c.OnlyNew {
			return taken("user", account.Name)
		}
		id = account.UUID
		former := e.rolesOf(account)
		c.applyTo(&account, hash)
		if account.Source == Local && account.Password == "" {
			return fault.Invalid.Errorf("a new local user needs a password")
		}
		for _, name := range account.Groups {
			if _, found := e.group(name); !found {
				return noSuch("group", name)
			}
		}
		if err := e.mayAssign(ctx, append(former, e.rolesOf(account)...)); err != nil {
			return err
		}
		if hash != "" || account.Disabled {
			if err := endTokens(ctx, e.Handle, id); err != nil {
				return err
			}
		}
		return account.save(ctx, e.Handle)
	})
	return id, err
}

// DeleteUser deletes a user. One of a directory comes back, without roles of their own, at their next login.
func (a *Accounts) DeleteUser(ctx context.Context, by *User, source, name string) error {
	return a.change(ctx, by, func(e editor) error {
		account, found, err := accountOrNew(ctx, e.Handle, source, name)
		if err != nil {
			return err
		}
		if !found {
			return noSuch("user", name)
		}
		if err := e.mayAssign(ctx, e.rolesOf(account)); err != nil {
			return err
		}
		if err := endTokens(ctx, e.Handle, account.UUID); err != nil {
			return err
		}
		return e.Exec(ctx, "DELETE FROM console_users WHERE uuid = ?", account.UUID)
	})
}

// Admit returns the user whom check proves to a source. claimed is the name that was given, if any.
func (a *Accounts) Admit(ctx context.Context, source, claimed string, check func() (auth.Account, error)) (*User, error) {
	before, _, err := accountOrNew(ctx, a.db.Handle, source, claimed)
	if err != nil {
		return nil, err
	}
	proven, err := check()
	if err != nil {
		return nil, err
	}
	id, err := a.file(ctx, source, proven)
	if err != nil {
		return nil, err
	}
	// Refresh refuses a password that was replaced while it was being checked.
	return a.Refresh(ctx, &User{UUID: id, Account: before, until: proven.Until})
}

// file notes a login, and of a directory's user the groups that they are in.
func (a *Accounts) file(ctx context.Context, source string, proven auth.Account) (string, error) {
	if err := CheckName("user", proven.Name); err != nil {
		return "", auth.Unknown("%v", err)
	}
	groups := slices.Sorted(slices.Values(proven.Groups))
	account, found, err := accountOrNew(ctx, a.db.Handle, source, proven.Name)
	if err == nil && (!found || !slices.Equal(groups, account.DirectoryGroups) || time.Since(account.LastLogin) > time.Minute) {
		err = a.db.Write(ctx, lock, func(tx db.Handle) (err error) {
			if account, found, err = accountOrNew(ctx, tx, source, proven.Name); err != nil || !found && source == Local {
				return err
			}
			account.DirectoryGroups, account.LastLogin = groups, time.Now()
			return account.save(ctx, tx)
		})
	}
	return account.UUID, err
}
