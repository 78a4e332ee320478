package api

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"maps"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	tokenHeader   = "X-Auth-Token"
	sessionCookie = "session_id"
	bearerScheme  = "Bearer "
	oidcBackend   = "oidc"
	// A session's id and a token of the master's have so many hexadecimal digits.
	sessionIDSize, tokenSize = 40, 64
)

// sessions maps the ids that /login gives, and OpenID Connect bearer tokens, to the master's tokens.
type sessions struct {
	mu    sync.Mutex
	byID  map[[sha256.Size]byte]client.Session
	swept time.Time
}

func newSessionID() string {
	id := make([]byte, sessionIDSize/2)
	rand.Read(id)
	return hex.EncodeToString(id)
}

func (s *sessions) add(id string, session client.Session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byID == nil {
		s.byID = map[[sha256.Size]byte]client.Session{}
	}
	if now := time.Now(); now.Sub(s.swept) > time.Minute {
		maps.DeleteFunc(s.byID, func(_ [sha256.Size]byte, old client.Session) bool { return now.After(old.Expire) })
		s.swept = now
	}
	s.byID[sha256.Sum256([]byte(id))] = session
}

func (s *sessions) find(id string) (client.Session, bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	session, found := s.byID[sha256.Sum256([]byte(id))]
	return session, found && time.Now().Before(session.Expire)
}

func (s *sessions) remove(id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.byID, sha256.Sum256([]byte(id)))
}

// sessionID returns what a request's headers offer as proof.
func sessionID(r *http.Request) string {
	if id := r.Header.Get(tokenHeader); id != "" {
		return id
	}
	if cookie, err := r.Cookie(sessionCookie); err == nil && cookie.Value != "" {
		return cookie.Value
	}
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme+" ", bearerScheme) {
		return bearerScheme + token
	}
	return ""
}

// admit sets v.user, if the id is good enough for the entry.
func (s *Server) admit(v *visit, needs entry, id string) error {
	if needs == anyone {
		return nil
	}
	session, err := s.session(v, id)
	if err != nil {
		return err
	}
	v.user = s.as(v, client.Credentials{Token: session.Token})
	if needs == member {
		return v.user.checkMember(v.r.Context())
	}
	return nil
}

func (s *Server) session(v *visit, id string) (session client.Session, err error) {
	session, found := s.sessions.find(id)
	bearer, isBearer := strings.CutPrefix(id, bearerScheme)
	switch {
	case found:
	case isBearer:
		if session, err = s.open(v, client.Credentials{Backend: oidcBackend, Password: bearer}, 0); err == nil {
			s.sessions.add(id, session)
		}
	case len(id) == tokenSize:
		session, err = s.as(v, client.Credentials{Token: id}).Session(v.r.Context())
	default:
		err = refuse(http.StatusUnauthorized, "No session has this token, or it has ended: log in")
	}
	if err != nil {
		return client.Session{}, err
	}
	return session, s.checkAddress(v, session.User)
}

// open logs in.
func (s *Server) open(v *visit, password client.Credentials, lifetime time.Duration) (client.Session, error) {
	if password.Backend == "" {
		return client.Session{}, refuse(http.StatusUnauthorized, "Give username, password and eauth")
	}
	if password.Backend != oidcBackend { // which names the user itself
		if err := s.checkAddress(v, password.Username); err != nil {
			return client.Session{}, err
		}
	}
	session, err := s.as(v, password).Login(v.r.Context(), lifetime)
	if err != nil {
		return client.Session{}, err
	}
	return session, s.checkAddress(v, session.User)
}

// bearing returns the caller with the credentials inside a command.
func (s *Server) bearing(v *visit, c client.Credentials) (_ *caller, err error) {
	v.name = c.Username
	switch {
	case s.ACL.Len() == 0:
	case c.Backend == "":
		_, err = s.session(v, c.Token)
	case c.Backend == oidcBackend:
		_, err = s.session(v, bearerScheme+c.Password)
	default:
		err = s.checkAddress(v, c.Username)
	}
	return s.as(v, c), err
}

// checkAddress notes who the visitor is, and applies api_acl, which says where each user may call from.
func (s *Server) checkAddress(v *visit, user string) error {
	v.name = user
	users := s.ACL.Dict("users")
	allowed := users.Get("*")
	for name, addresses := range users.All() {
		if auth.Folded(value.Str(name)) == auth.Folded(user) {
			allowed = addresses
		}
	}
	if users.Len() == 0 || covers(wire.Texts(value.NewList(value.Listed(allowed)...)), addressOf(v.r)) {
		return nil
	}
	s.log.Warn("api_acl keeps a user out", "user", user, "address", addressOf(v.r))
	return refuse(http.StatusUnauthorized, "This user may not call from this address")
}
