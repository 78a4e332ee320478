package api

import (
	"context"
	"net/http"

	"github.com/brine-project/brine/client"
)

// A caller is a client that may do only what its credentials may.
type caller struct {
	*client.Client
	credentials client.Credentials
}

func (s *Server) as(v *visit, c client.Credentials) *caller {
	c.Address = addressOf(v.r)
	return &caller{s.master.As(c), c}
}

// checkMember asks the master, as tokens are revoked there.
func (c *caller) checkMember(ctx context.Context) error {
	session, err := c.Session(ctx)
	if err != nil {
		return err
	}
	return checkRules(session)
}

// checkRules is needed as a backend such as pam lets in people whom no rule names.
func checkRules(session client.Session) error {
	if len(session.Permissions) == 0 {
		return refuse(http.StatusUnauthorized, "This user has no rule in external_auth")
	}
	return nil
}

// prove is checkMember for a caller who may have a password. That is traded for a token, which release revokes.
func (c *caller) prove(ctx context.Context) (user *client.Client, session client.Session, release func(), err error) {
	user, release = c.Client, func() {}
	if c.credentials.Backend == "" {
		session, err = c.Session(ctx)
	} else if session, err = c.Login(ctx, 0); err == nil {
		user = c.As(client.Credentials{Token: session.Token, Address: c.credentials.Address})
		release = func() { _ = user.Logout(context.WithoutCancel(ctx)) } // nobody else has seen the token
	}
	if err == nil {
		err = checkRules(session)
	}
	if err != nil {
		release()
	}
	return user, session, release, err
}
