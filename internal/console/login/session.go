package login

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"net/http"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
)

const maxLoginSize = 16 << 10

type offerReply struct {
	Sources   []string `json:"config_names"`
	OIDCLabel string   `json:"oidc_label,omitempty"`
}

// offer gives the token against forgery, and says how one can log in.
func (g *Gate) offer(w http.ResponseWriter, r *http.Request) {
	token := cookieOf(r, xsrfCookie) // other tabs have it
	if token == "" {
		token = rand.Text()
		g.setCookie(w, r, xsrfCookie, token, 0)
	}
	w.Header().Set(xsrfHeader, token)
	reply := offerReply{Sources: g.sources}
	if g.openID != nil {
		reply.OIDCLabel = g.openID.Label
	}
	rpc.WriteJSON(w, http.StatusOK, reply)
}

func (g *Gate) answering(handle func(http.ResponseWriter, *http.Request) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if reply, err := handle(w, r); err != nil {
			rpc.WriteError(w, err)
		} else {
			rpc.WriteJSON(w, http.StatusOK, reply)
		}
	}
}

type attempt struct {
	Name        string `json:"username"`
	Password    string `json:"password"`
	NewPassword string `json:"new_password"`
	Source      string `json:"config_name"`
	TokenType   string `json:"token_type"`
}

type loginReply struct {
	Name    string    `json:"username"`
	Expires time.Time `json:"expires"`
	Token   string    `json:"jwt,omitempty"`
}

func mustChangePassword() error {
	return fault.PasswordChange.Errorf("this password is only good for setting a new one").WithHint("log in with it and a new_password")
}

func (g *Gate) logIn(w http.ResponseWriter, r *http.Request) (any, error) {
	var a attempt
	rpc.LimitBody(w, r, maxLoginSize)
	if json.NewDecoder(r.Body).Decode(&a) != nil || a.TokenType != "" && a.TokenType != "jwt" {
		return nil, fault.Invalid.Errorf("send a JSON object of at most %d bytes with username and password; token_type may only be jwt", maxLoginSize)
	}
	a.Source = cmp.Or(a.Source, access.Local)
	u, err := g.tryLogin(r, a)
	if err != nil {
		g.refused(r, a.Name, a.Source, err)
		return nil, err
	}
	return g.openSession(w, r, u, a.TokenType == "jwt")
}

func (g *Gate) tryLogin(r *http.Request, a attempt) (*access.User, error) {
	if err := g.checkForgery(r); err != nil {
		return nil, err
	}
	if a.Source == access.OIDC { // a session would outlast the provider's token
		return nil, fault.Invalid.Errorf("OpenID Connect has no password").WithHint("open /account/oidc/start, or send the provider's token as a Bearer")
	}
	u, err := g.byBackend(r, a.Source, a.Name, a.Password, access.ViaPassword)
	switch {
	case err != nil:
		return nil, err
	case a.NewPassword == a.Password:
		return nil, fault.Invalid.Errorf("the new password is the old one")
	case a.NewPassword != "":
		if err = g.accounts.SetOwnPassword(r.Context(), u, a.NewPassword); err == nil {
			g.trail.Add(u.Record(audit.Login, "change password", nil))
		}
	case !u.Account.OneTimeUntil.IsZero():
		err = mustChangePassword()
	}
	return u, err
}

func (g *Gate) openSession(w http.ResponseWriter, r *http.Request, u *access.User, asToken bool) (loginReply, error) {
	secret, token, err := g.accounts.NewToken(r.Context(), u, access.ViaSession, u.Address, g.options.SessionLife)
	if err != nil {
		g.refused(r, u.Name, u.Via, err)
		return loginReply{}, err
	}
	g.trail.Add(u.Record(audit.Login, "login", nil))
	reply := loginReply{Name: u.Name, Expires: token.Expires}
	if asToken {
		reply.Token = secret
	} else {
		g.setCookie(w, r, sessionCookie, secret, g.options.SessionLife)
	}
	return reply, nil
}

func (g *Gate) logOut(w http.ResponseWriter, r *http.Request) (any, error) {
	u, err := g.Prove(r)
	if err != nil {
		return nil, err
	}
	err = g.accounts.EndSession(r.Context(), u)
	g.trail.Add(u.Record(audit.Login, "logout", err))
	g.setCookie(w, r, sessionCookie, "", -time.Second)
	return struct{}{}, err
}
