package client

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The master's refusals. Test for them with errors.Is.
var (
	// ErrUnauthenticated means that the key, the token or the password was not taken.
	ErrUnauthenticated = errors.New("authentication failed")
	// ErrForbidden means that the caller is known, and may not do this.
	ErrForbidden = errors.New("not authorized")
)

// ErrInvalid means that the master could not carry out a request as it was made.
var ErrInvalid = errors.New("invalid request")

// ErrUnreachable means that the master did not answer.
var ErrUnreachable = errors.New("cannot reach the master")

// Credentials prove a user of the master's external_auth: by Token or, if Backend is set, by name and password.
type Credentials struct {
	Token string
	// Backend is the name under external_auth, which Salt calls eauth. With oidc, Password
	// is the bearer token, and Username may be left out.
	Backend, Username, Password string
	// Address is where the user is, for the audit trail and for slowing failed logins.
	// The master believes it only from a program that can read its secret.
	Address string
}

// As returns a client that may do only what that user may, even if the credentials are empty.
// It needs no key from the master, but to wait for returns it must be able to read its events.
func (c *Client) As(credentials Credentials) *Client {
	limited := *c
	limited.as = &credentials
	return &limited
}

// OnBehalfOf returns a client whose work goes into the history and the audit trail as that of a user whom the
// program has already checked; via names the program. It limits nothing. Only Brine's master heeds it, and only
// from a program that can read its secret.
func (c *Client) OnBehalfOf(user, via string) *Client {
	acting := *c
	acting.behalf = value.DictOf("user", user, "via", via)
	return &acting
}

// A Session is a login that a token stands for.
type Session struct {
	Token         string
	User, Backend string
	Groups        []string
	Start, Expire time.Time
	// Permissions are the user's rules, as external_auth writes them. Salt's master does not always say.
	Permissions []Value
}

// Login trades the name and password that were given to As for a token. lifetime is
// a wish, which the master's token_expire_user_override must allow; 0 makes none.
func (c *Client) Login(ctx context.Context, lifetime time.Duration) (Session, error) {
	load := value.NewDict(0)
	if lifetime > 0 {
		load.Set("token_expire", int(lifetime.Seconds()))
	}
	return sessionOf(c.exchange(ctx, "mk_token", load, load))
}

// Session looks up the token that was given to As.
func (c *Client) Session(ctx context.Context) (Session, error) {
	load := value.NewDict(0)
	return sessionOf(c.exchange(ctx, "get_token", load, load))
}

// Logout revokes the token that was given to As. With Salt's master it fails with errors.ErrUnsupported.
func (c *Client) Logout(ctx context.Context) error {
	load := value.NewDict(0)
	reply, err := c.exchange(ctx, "brine_revoke_token", load, load)
	if err == nil && reply.Get("revoked") != true {
		err = errors.ErrUnsupported
	}
	return err
}

// Permit asks whether the user may run calls on hosts that the program reaches by itself, such
// as over SSH, and has that audited. With Salt's master it fails with errors.ErrUnsupported.
func (c *Client) Permit(ctx context.Context, hosts []string, calls ...Call) error {
	load := value.DictOf("tgt", value.Strings(hosts), "tgt_type", string(IDs), "kwargs", value.NewDict(0))
	if err := addCalls(load, Command{Calls: calls}); err != nil {
		return err
	}
	reply, err := c.request(ctx, "brine_permit", load)
	if err == nil && reply.Get("permitted") != true {
		err = errors.ErrUnsupported
	}
	return err
}

func sessionOf(reply *value.Dict, err error) (Session, error) {
	if err != nil || reply.Text("token") == "" {
		return Session{}, cmp.Or(err, ErrUnauthenticated)
	}
	moment := func(name string) time.Time {
		seconds, _ := reply.Get(name).(float64)
		return time.UnixMicro(int64(seconds*1e6 + 0.5))
	}
	return Session{
		Token: reply.Text("token"), User: reply.Text("name"), Backend: reply.Text("eauth"), Groups: wire.Texts(reply.Get("groups")),
		Start: moment("start"), Expire: moment("expire"), Permissions: value.Listed(reply.Get("auth_list")),
	}, nil
}

// sign puts the client's proof into a request. A user's credentials go where the command has its place for them.
func (c *Client) sign(load, place *value.Dict) error {
	user, secret, err := c.credentials()
	load.Update(value.DictOf("user", user, "key", secret))
	if c.behalf != nil {
		load.Set("brine_behalf", c.behalf)
	}
	switch {
	case c.as == nil:
		return err
	case c.as.Backend == "":
		place.Set("token", c.as.Token)
	default:
		place.Update(value.DictOf("eauth", c.as.Backend, "username", c.as.Username, "password", c.as.Password))
	}
	if c.as.Address != "" {
		load.Set("brine_address", c.as.Address)
	}
	return nil
}

// A refusal is the master's error, in its own words.
type refusal struct {
	kind    error // nil for one of no known kind
	message string
}

func (r refusal) Error() string { return r.message }
func (r refusal) Unwrap() error { return r.kind }

func refusalOf(reply *value.Dict) error {
	r := refusal{message: cmp.Or(reply.Dict("error").Text("message"), value.Str(reply.Get("error")))}
	switch reply.Dict("error").Text("name") {
	case "SaltInvocationError":
		r.kind = ErrInvalid
	case "AuthorizationError":
		r.kind = ErrForbidden
	case "AuthenticationError", "EauthAuthenticationError", "TokenAuthenticationError", "UserAuthenticationError":
		r.kind = ErrUnauthenticated
	}
	return r
}
