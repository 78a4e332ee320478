package auth

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

type tokenOptions struct {
	Lifetime  time.Duration `arg:"token_expire" default:"43200"`
	Override  value.Value   `arg:"token_expire_user_override"` // true, or the users of each backend who may
	KeepRules bool          `arg:"keep_acl_in_token"`
}

// A Session is a login that a token stands for.
type Session struct {
	Caller
	Groups        []string
	Start, Expire time.Time
}

// TokenHash is what is stored of a token. Being random, it needs neither salt nor a slow hash.
func TokenHash(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Open checks a login, and gives a token for it. lifetime is the user's wish, or 0.
func (l *Logins) Open(ctx context.Context, login Login, lifetime time.Duration) (token string, s Session, err error) {
	account, err := l.Check(ctx, login)
	if err != nil {
		return "", s, err
	}
	if lifetime <= 0 || !l.mayChooseLifetime(login.Backend, account.Name) {
		lifetime = l.options.Lifetime
	}
	start := time.Now().Truncate(time.Microsecond) // as it is stored
	s = Session{Groups: account.Groups, Start: start, Expire: start.Add(lifetime)}
	if !account.Until.IsZero() && account.Until.Before(s.Expire) {
		s.Expire = account.Until
	}
	if s.Caller, err = l.caller(ctx, login.Backend, account); err != nil {
		return "", s, err
	}
	secret := make([]byte, sha256.Size)
	rand.Read(secret)
	token = hex.EncodeToString(secret)
	stored := store.Token{Hash: TokenHash(token), Name: s.Name, Backend: s.Via, Groups: s.Groups, Address: login.Address, Start: s.Start, Expire: s.Expire}
	if account.Rules != nil || l.options.KeepRules { // a backend may need the password to give its rules again
		stored.Rules = value.NewList(s.Rules...)
	}
	return token, s, l.tokens.AddToken(ctx, stored)
}

func (l *Logins) mayChooseLifetime(backend, name string) bool {
	byBackend, _ := l.options.Override.(*value.Dict)
	return l.options.Override == true || value.Contains(value.Listed(byBackend.Get(backend)), name)
}

// ByToken proves a caller by the token of an earlier login.
func (l *Logins) ByToken(ctx context.Context, token string) (s Session, err error) {
	stored, err := l.tokens.Token(ctx, TokenHash(token))
	switch {
	case errors.Is(err, store.ErrNotFound):
		return s, Unknown("the token is unknown, or was revoked")
	case err != nil:
		return s, err
	case !time.Now().Before(stored.Expire):
		return s, Unknown("the token of %s has expired", stored.Name)
	case l.backends[stored.Backend] == nil:
		return s, Unknown("the token of %s is from %s, which external_auth no longer has", stored.Name, stored.Backend)
	}
	account := Account{Name: stored.Name, Groups: stored.Groups}
	if stored.Rules != nil {
		account.Rules = append(Rules{}, stored.Rules.Items...)
	}
	s = Session{Groups: stored.Groups, Start: stored.Start, Expire: stored.Expire}
	s.Caller, err = l.caller(ctx, stored.Backend, account)
	return s, err
}

// Revoke ends a token.
func (l *Logins) Revoke(ctx context.Context, token string) error {
	return l.tokens.DeleteToken(ctx, TokenHash(token))
}
