// Package login proves who calls the console over HTTP: by password, cookie, token or OpenID Connect.
package login

import (
	"cmp"
	"crypto/subtle"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/auth/backend"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

const (
	sessionCookie = "brine_session"
	xsrfCookie    = "_xsrf"
	xsrfHeader    = "X-Xsrftoken"
)

// Options are those of the console that bear on logins.
type Options struct {
	PublicURL, CABundle string
	SessionLife         time.Duration
	// LDAP has the master's options auth.ldap.*, without that prefix. It and OIDC may be nil.
	LDAP, OIDC *value.Dict
}

// A Gate is safe for concurrent use.
type Gate struct {
	options  Options
	accounts *access.Accounts
	trail    *audit.Writer
	log      *slog.Logger
	logins   *auth.Logins
	sources  []string
	openID   *openID // or nil
	origins  *http.CrossOriginProtection
}

// New makes a Gate. It asks no directory yet.
func New(options Options, accounts *access.Accounts, trail *audit.Writer, log *slog.Logger) (g *Gate, err error) {
	g = &Gate{options: options, accounts: accounts, trail: trail, log: log, origins: http.NewCrossOriginProtection()}
	if options.PublicURL != "" {
		if err := g.origins.AddTrustedOrigin(options.PublicURL); err != nil {
			return nil, err
		}
	}
	external := value.NewDict(0)
	opts := value.DictOf("external_auth", external, "ca_bundle", options.CABundle)
	if options.LDAP != nil {
		external.Set(access.LDAP, value.NewDict(0))
		for name, setting := range options.LDAP.All() {
			option := "auth.ldap." + value.Str(name)
			if !slices.Contains(backend.LDAPOptions(), option) {
				return nil, diag.Errorf(diag.Config, options.LDAP.Pos(name), "the console's option ldap has no key %s", value.Repr(name)).
					WithHint("it takes the names of the master's auth.ldap options, without that prefix")
			}
			opts.Set(option, setting)
		}
	}
	if options.OIDC != nil {
		if g.openID, err = newOpenID(options); err != nil {
			return nil, fmt.Errorf("the console's option oidc: %w", err)
		}
		external.Set(access.OIDC, g.openID.backendSettings())
	}
	backends, err := backend.OpenBuiltin(opts)
	if err != nil {
		return nil, fmt.Errorf("the console's option %w", err)
	}
	backends[access.Local] = accounts
	g.sources = append([]string{access.Local}, external.Names()...)
	g.logins, err = auth.NewLogins(opts, nil, backends, nil)
	return g, err
}

// Route adds the handlers under /account.
func (g *Gate) Route(routes *http.ServeMux) {
	routes.HandleFunc("GET /account/login", g.offer)
	routes.HandleFunc("POST /account/login", g.answering(g.logIn))
	routes.HandleFunc("POST /account/logout", g.answering(g.logOut))
	if g.openID != nil {
		routes.HandleFunc("GET /account/oidc/start", g.redirecting(g.startOpenID))
		routes.HandleFunc("GET /account/oidc/callback", g.redirecting(g.finishOpenID))
	}
}

func addressOf(r *http.Request) string {
	host, _, _ := net.SplitHostPort(r.RemoteAddr) // the server has made it
	return host
}

func cookieOf(r *http.Request, name string) string {
	if cookie, err := r.Cookie(name); err == nil {
		return cookie.Value
	}
	return ""
}

// setCookie makes one that ends with the browser for a life of 0, and deletes it for less.
func (g *Gate) setCookie(w http.ResponseWriter, r *http.Request, name, content string, life time.Duration) {
	http.SetCookie(w, &http.Cookie{
		Name: name, Value: content, Path: "/", MaxAge: int(life.Seconds()), HttpOnly: true, SameSite: http.SameSiteLaxMode,
		Secure: r.TLS != nil || strings.HasPrefix(g.options.PublicURL, "https:"),
	})
}

func same(given, kept string) bool {
	return kept != "" && subtle.ConstantTimeCompare([]byte(given), []byte(kept)) == 1
}

// checkForgery refuses a POST that a page of another site could have had the browser send.
func (g *Gate) checkForgery(r *http.Request) error {
	if r.Method != http.MethodGet && (g.origins.Check(r) != nil || !same(r.Header.Get(xsrfHeader), cookieOf(r, xsrfCookie))) {
		return fault.Forbidden.Errorf("the request is from another site, or its %s is not the cookie %s", xsrfHeader, xsrfCookie).
			WithHint("GET /account/login gives both")
	}
	return nil
}

// Prove returns who has sent a request. It audits a refusal.
func (g *Gate) Prove(r *http.Request) (u *access.User, err error) {
	var name string
	scheme, credential, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	switch scheme = strings.ToLower(scheme); {
	case scheme == "" && cookieOf(r, sessionCookie) == "":
		return nil, fault.Unauthenticated.Errorf("nobody is logged in").WithHint("log in at /account/login, or send a token")
	case scheme == "":
		if err = g.checkForgery(r); err == nil {
			u, err = g.accounts.ByToken(r.Context(), cookieOf(r, sessionCookie), addressOf(r))
		}
	case scheme == "basic":
		name, credential, _ = r.BasicAuth()
		if err = g.origins.Check(r); err != nil { // a browser may remember the password
			err = fault.Forbidden.Errorf("the request is from another site")
		} else if u, err = g.byBasic(r, name, credential); err == nil && !u.Account.OneTimeUntil.IsZero() {
			err = mustChangePassword()
		}
	case scheme == "bearer" && !strings.HasPrefix(credential, access.TokenPrefix):
		u, err = g.byBackend(r, access.OIDC, "", credential, access.ViaBearer)
	case scheme == "bearer", scheme == "jwt":
		u, err = g.accounts.ByToken(r.Context(), credential, addressOf(r))
	default:
		err = auth.Unknown("Authorization must be Basic, Bearer or JWT")
	}
	if err != nil {
		g.refused(r, name, cmp.Or(scheme, access.ViaSession), err)
		return nil, err
	}
	return u, nil
}

func (g *Gate) byBasic(r *http.Request, name, password string) (*access.User, error) {
	if name, isLDAP := strings.CutPrefix(name, access.LDAP+`\`); isLDAP {
		return g.byBackend(r, access.LDAP, name, password, access.ViaPassword)
	}
	return g.byBackend(r, access.Local, name, password, access.ViaPassword)
}

func (g *Gate) byBackend(r *http.Request, source, name, password, via string) (*access.User, error) {
	u, err := g.accounts.Admit(r.Context(), source, name, func() (auth.Account, error) {
		return g.logins.Check(r.Context(), auth.Login{Backend: source, Name: name, Password: password, Address: addressOf(r)})
	})
	if err == nil {
		u.Via, u.Address = via, addressOf(r)
	}
	return u, err
}

// refused records why, which the caller is not told.
func (g *Gate) refused(r *http.Request, name, via string, err error) {
	if _, isRefusal := errors.AsType[*auth.Refusal](err); !isRefusal && fault.Of(err).Kind == fault.Internal {
		g.log.Error("The console cannot check a login", "error", err)
	}
	g.trail.AddStranger(audit.Record{
		Kind: audit.Login, User: name, Via: "console " + via, Address: addressOf(r), Action: "login", Outcome: audit.Refused, Detail: err.Error(),
	})
}
