package auth

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
)

const (
	maxNameSize     = 256
	maxPasswordSize = 32 << 10 // an OpenID Connect token with many groups
	checkTimeout    = 30 * time.Second
)

// A Backend checks passwords.
type Backend interface {
	// Check returns a Refusal for a wrong name or password, and any other error when it cannot tell.
	Check(ctx context.Context, name, password string) (Account, error)
}

// An Expander is a Backend with targets of its own, which it turns into ordinary ones.
type Expander interface {
	Expand(ctx context.Context, rules Rules) (Rules, error)
}

// An Account is what a Backend knows of a user.
type Account struct {
	Name   string
	Groups []string
	// Rules, unless nil, stand in place of those of external_auth.
	Rules Rules
	// Until, unless zero, is when the proof that was given runs out.
	Until time.Time
}

// A Login is an attempt to prove a name.
type Login struct {
	Backend, Name, Password string
	Address                 string // where it comes from
}

// Logins proves callers by password or by token. It is safe for concurrent use.
type Logins struct {
	options  tokenOptions
	policy   *Policy
	backends map[string]Backend
	tokens   store.Tokens
	throttle *throttle
}

// NewLogins takes the backends that external_auth names.
func NewLogins(opts *value.Dict, policy *Policy, backends map[string]Backend, tokens store.Tokens) (*Logins, error) {
	l := &Logins{policy: policy, backends: backends, tokens: tokens, throttle: newThrottle()}
	return l, bind.Decode(opts, &l.options)
}

// ByPassword proves a caller for one request.
func (l *Logins) ByPassword(ctx context.Context, login Login) (Caller, error) {
	account, err := l.Check(ctx, login)
	if err != nil {
		return Caller{}, err
	}
	return l.caller(ctx, login.Backend, account)
}

// Check proves a login, throttled, for those who keep rules and sessions of their own.
func (l *Logins) Check(ctx context.Context, login Login) (account Account, err error) {
	err = l.throttle.try(ctx, login, func() error {
		backend := l.backends[login.Backend]
		if backend == nil {
			return Unknown("external_auth has no backend %.40q", login.Backend)
		}
		if err := login.checkForm(); err != nil {
			return err
		}
		ctx, cancel := context.WithTimeout(ctx, checkTimeout)
		defer cancel()
		if account, err = backend.Check(ctx, login.Name, login.Password); err != nil {
			return fmt.Errorf("%s: %w", login.Backend, err)
		}
		if account.Name = cmp.Or(account.Name, login.Name); account.Name == "" {
			return Unknown("no user is named")
		}
		return nil
	})
	if _, refused := errors.AsType[*Refusal](err); err != nil && !refused {
		err = Unknown("the login cannot be checked: %v", err)
	}
	return account, err
}

// checkForm refuses what a backend could misread: to LDAP an empty password is an
// anonymous login, and to PAM a text ends at its first NUL.
func (login Login) checkForm() error {
	switch {
	case login.Password == "":
		return Unknown("the password is empty")
	case len(login.Name) > maxNameSize || len(login.Password) > maxPasswordSize:
		return Unknown("a name is limited to %d bytes, and a password to %d", maxNameSize, maxPasswordSize)
	case !utf8.ValidString(login.Name) || strings.ContainsFunc(login.Name, unicode.IsControl) || strings.Contains(login.Password, "\x00"):
		return Unknown("the name or the password has a control character")
	}
	return nil
}

func (l *Logins) caller(ctx context.Context, backend string, account Account) (c Caller, err error) {
	c = Caller{Name: account.Name, Via: backend, Rules: account.Rules}
	if c.Rules == nil {
		c.Rules = l.policy.rulesOf(backend, account.Name, account.Groups)
	}
	if expander, ok := l.backends[backend].(Expander); ok {
		c.Rules, err = expander.Expand(ctx, c.Rules)
	}
	return c, err
}
