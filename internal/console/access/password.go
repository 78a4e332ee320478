package access

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/crypto/argon2"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
)

const (
	// FirstUser is the superuser that the first start makes.
	FirstUser = "root"

	minPasswordLength = 12
	maxPasswordSize   = 1024
	oneTimeLife       = 24 * time.Hour
	hashPrefix        = "$argon2id$v=19$m=19456,t=2,p=1$" // OWASP's advice, in the PHC form
	saltSize          = 16
)

func (a *Accounts) hash(password string, salt []byte) string {
	a.hashing <- struct{}{}
	defer func() { <-a.hashing }()
	encode := base64.RawStdEncoding.EncodeToString
	return hashPrefix + encode(salt) + "$" + encode(argon2.IDKey([]byte(password), salt, 2, 19456, 1, 32))
}

func (a *Accounts) hashNew(password string) (string, error) {
	if utf8.RuneCountInString(password) < minPasswordLength || len(password) > maxPasswordSize || strings.Contains(password, "\x00") {
		return "", fault.Invalid.Errorf("a password needs at least %d characters, at most %d bytes, and no NUL", minPasswordLength, maxPasswordSize)
	}
	salt := make([]byte, saltSize)
	rand.Read(salt)
	return a.hash(password, salt), nil
}

func (c *Account) setPassword(hash string, oneTime bool) {
	if c.Password, c.OneTimeUntil = hash, (time.Time{}); oneTime {
		c.OneTimeUntil = time.Now().Add(oneTimeLife)
	}
}

func (c *Account) hasLivePassword() bool {
	return c.Password != "" && (c.OneTimeUntil.IsZero() || time.Now().Before(c.OneTimeUntil))
}

// Check implements auth.Backend for local users. An unknown name takes as long as a known one.
func (a *Accounts) Check(ctx context.Context, name, password string) (auth.Account, error) {
	account, _, err := accountOrNew(ctx, a.db.Handle, Local, name)
	if err != nil {
		return auth.Account{}, err
	}
	encoded, _, _ := strings.Cut(strings.TrimPrefix(account.Password, hashPrefix), "$")
	salt, _ := base64.RawStdEncoding.DecodeString(encoded) // a wrong one matches nothing
	if subtle.ConstantTimeCompare([]byte(a.hash(password, salt)), []byte(account.Password)) != 1 || !account.hasLivePassword() {
		return auth.Account{}, auth.Unknown("the name or the password is wrong")
	}
	return auth.Account{Name: name}, nil
}

// SetOwnPassword replaces the password that u has just proven, and ends their sessions.
func (a *Accounts) SetOwnPassword(ctx context.Context, u *User, password string) error {
	if u.Account.Source != Local {
		return fault.Invalid.Errorf("only a local user has a password here").WithHint("change it in your directory")
	}
	hash, err := a.hashNew(password)
	if err != nil {
		return err
	}
	return a.db.Write(ctx, lock, func(tx db.Handle) error {
		changed, err := tx.Change(ctx, "UPDATE console_users SET password = ?, one_time_until = 0 WHERE uuid = ? AND password = ?", hash, u.UUID, u.Account.Password)
		if err != nil {
			return err
		}
		if changed == 0 {
			return auth.Unknown("the password has just been changed")
		}
		u.Account.setPassword(hash, false)
		return tx.Exec(ctx, "DELETE FROM console_tokens WHERE user_id = ? AND kind = ?", u.UUID, ViaSession)
	})
}

// FirstPassword returns a one-time password for FirstUser if no local user has one that works, and otherwise "".
func (a *Accounts) FirstPassword(ctx context.Context) (password string, err error) {
	err = a.db.Write(ctx, lock, func(tx db.Handle) error {
		usable, err := db.One[int](ctx, tx, "SELECT COUNT(*) FROM console_users WHERE source = ? AND (one_time_until = 0 OR one_time_until > ?)", Local, time.Now())
		if err == nil && usable == 0 {
			password, err = a.reset(ctx, tx, FirstUser)
		}
		return err
	})
	return password, err
}

// ResetPassword enables a local user with a one-time password, and ends their sessions and tokens. FirstUser becomes a superuser, and is made if need be.
func (a *Accounts) ResetPassword(ctx context.Context, name string) (password string, err error) {
	err = a.db.Write(ctx, lock, func(tx db.Handle) error {
		password, err = a.reset(ctx, tx, name)
		return err
	})
	return password, err
}

func (a *Accounts) reset(ctx context.Context, tx db.Handle, name string) (string, error) {
	account, found, err := accountOrNew(ctx, tx, Local, name)
	switch {
	case err != nil:
		return "", err
	case name == FirstUser:
		account.Roles = []string{SuperuserRole}
	case !found:
		return "", noSuch("local user", name)
	}
	password := rand.Text()
	hash, err := a.hashNew(password)
	if err != nil {
		return "", err
	}
	account.Disabled = false
	account.setPassword(hash, true)
	if err := endTokens(ctx, tx, account.UUID); err != nil {
		return "", err
	}
	return password, account.save(ctx, tx)
}
