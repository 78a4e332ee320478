package access

import (
	"context"
	"crypto/rand"
	"errors"
	"time"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

// TokenPrefix starts every token of the console's own, so that it can be told from an OpenID provider's.
const TokenPrefix = "brine_"

const maxAPITokens = 100

// A Token is what is kept of a session or an API token, besides its hash.
type Token struct {
	UUID   string `json:"uuid"`
	UserID string `json:"user_uuid"`
	// Kind is ViaSession or ViaAPIToken.
	Kind    string    `json:"kind"`
	Name    string    `json:"name"`
	Created time.Time `json:"created"`
	Expires time.Time `json:"expires"`
}

const selectTokens = "SELECT uuid, user_id, kind, name, created, expires FROM console_tokens WHERE "

// NewToken returns a secret that stands for the user, and is not kept.
func (a *Accounts) NewToken(ctx context.Context, u *User, kind, name string, life time.Duration) (string, Token, error) {
	secret, now := TokenPrefix+rand.Text(), time.Now()
	t := Token{uuid.NewString(), u.UUID, kind, name, now, now.Add(life)}
	return secret, t, a.db.Write(ctx, lock, func(tx db.Handle) error {
		if _, err := findAccount(ctx, tx, "uuid = ? AND password = ? AND NOT disabled", u.UUID, u.Account.Password); errors.Is(err, db.ErrNoRow) {
			return auth.Unknown("the user has just been changed")
		} else if err != nil {
			return err
		}
		if err := tx.Exec(ctx, "DELETE FROM console_tokens WHERE expires < ?", now); err != nil {
			return err
		}
		held, err := db.One[int](ctx, tx, "SELECT COUNT(*) FROM console_tokens WHERE user_id = ? AND kind = ?", u.UUID, ViaAPIToken)
		if err != nil {
			return err
		}
		if kind == ViaAPIToken && held >= maxAPITokens {
			return fault.Invalid.Errorf("a user is limited to %d API tokens", maxAPITokens).WithHint("delete one")
		}
		return tx.Insert(ctx, "INSERT INTO console_tokens ROWS", [][]any{{auth.TokenHash(secret), t.UUID, t.UserID, kind, name, now, t.Expires}})
	})
}

// ByToken proves a user.
func (a *Accounts) ByToken(ctx context.Context, secret, address string) (*User, error) {
	return a.byTokenHash(ctx, auth.TokenHash(secret), address)
}

func (a *Accounts) byTokenHash(ctx context.Context, hash, address string) (*User, error) {
	t, err := db.One[Token](ctx, a.db.Handle, selectTokens+"hash = ? AND expires > ?", hash, time.Now())
	if errors.Is(err, db.ErrNoRow) {
		err = auth.Unknown("the token is unknown, or has expired")
	}
	if err != nil {
		return nil, err
	}
	u, err := a.User(ctx, t.UserID, t.Kind)
	if err == nil {
		u.Address, u.token = address, hash
	}
	return u, err
}

// Tokens returns the live ones of a user or, for "", of all.
func (a *Accounts) Tokens(ctx context.Context, userID string) ([]Token, error) {
	return db.All[Token](ctx, a.db.Handle, selectTokens+"? IN ('', user_id) AND expires > ? ORDER BY created DESC", userID, time.Now())
}

// EndSession ends the session by which u was proven, if any.
func (a *Accounts) EndSession(ctx context.Context, u *User) error {
	return a.db.Exec(ctx, "DELETE FROM console_tokens WHERE hash = ? AND kind = ?", u.token, ViaSession)
}

// DeleteToken ends one's own token or, with AuthWrite, that of a user who has no more rights.
func (a *Accounts) DeleteToken(ctx context.Context, by *User, id string) error {
	return a.change(ctx, by, func(e editor) error {
		owner, err := findAccount(ctx, e.Handle, "uuid = (SELECT user_id FROM console_tokens WHERE uuid = ?)", id)
		switch {
		case errors.Is(err, db.ErrNoRow), err == nil && owner.UUID != by.UUID && !e.by.Has(AuthWrite):
			return noSuch("token", id)
		case err == nil && owner.UUID != by.UUID:
			err = e.mayAssign(ctx, e.rolesOf(owner))
		}
		if err != nil {
			return err
		}
		return e.Exec(ctx, "DELETE FROM console_tokens WHERE uuid = ?", id)
	})
}

func endTokens(ctx context.Context, tx db.Handle, userID string) error {
	return tx.Exec(ctx, "DELETE FROM console_tokens WHERE user_id = ?", userID)
}
