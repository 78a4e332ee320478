package api

import (
	"cmp"
	"net/http"
	"slices"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/value"
)

func askForLogin(v *visit) (value.Value, error) {
	v.w.Header().Set("WWW-Authenticate", "Session")
	return value.DictOf("status", nil, "return", "Please log in"), nil
}

func (s *Server) logIn(v *visit) (value.Value, error) {
	fields, err := s.readFirst(v)
	if err != nil {
		return nil, err
	}
	session, err := s.openFor(v, fields)
	if err != nil {
		return nil, err
	}
	id := newSessionID()
	s.sessions.add(id, session)
	v.w.Header().Set(tokenHeader, id)
	s.setCookie(v, id, session.Expire)
	return returned(value.DictOf(
		"token", id, "expire", seconds(session.Expire), "start", seconds(session.Start),
		"user", session.User, "eauth", session.Backend, "perms", permissions(session),
	)), nil
}

type loginFields struct {
	Lifetime time.Duration `arg:"token_expire"`
}

func (s *Server) openFor(v *visit, fields *value.Dict) (client.Session, error) {
	f, err := low.Read[loginFields](fields)
	if err != nil {
		return client.Session{}, err
	}
	return s.open(v, low.Password(fields), f.Lifetime)
}

func (s *Server) setCookie(v *visit, id string, expire time.Time) {
	http.SetCookie(v.w, &http.Cookie{Name: sessionCookie, Value: id, Path: "/", Expires: expire, HttpOnly: true, Secure: !s.NoTLS})
}

func seconds(t time.Time) float64 { return float64(t.UnixMicro()) / 1e6 }

// permissions lists a user's rules in Salt's order: patterns, then mappings. No rules at all are {}.
func permissions(session client.Session) value.Value {
	if len(session.Permissions) == 0 {
		return value.NewDict(0)
	}
	key := func(rule value.Value) string {
		if pattern, ok := rule.(string); ok {
			return "0" + pattern
		}
		return "1" + value.Repr(rule)
	}
	rules := slices.SortedFunc(slices.Values(session.Permissions), func(a, b value.Value) int { return cmp.Compare(key(a), key(b)) })
	return value.NewList(slices.CompactFunc(rules, value.Equal)...)
}

func (s *Server) logOut(v *visit) (value.Value, error) {
	s.sessions.remove(sessionID(v.r))
	s.setCookie(v, "", time.Unix(0, 0))
	return value.DictOf("return", "Your token has been cleared"), v.user.Logout(v.r.Context())
}

// makeTokens gives tokens of the master's own, which outlast a restart of the API.
func (s *Server) makeTokens(v *visit) (value.Value, error) {
	logins, err := s.readCommands(v)
	if err != nil {
		return nil, err
	}
	tokens := value.NewList()
	for _, fields := range logins {
		if !fields.Has("password") || !fields.Has("eauth") {
			return nil, refuse(http.StatusBadRequest, "Give username, password and eauth")
		}
		session, err := s.openFor(v, fields)
		if err != nil {
			return nil, err
		}
		token := value.DictOf("start", seconds(session.Start), "expire", seconds(session.Expire), "name", session.User, "eauth", session.Backend, "token", session.Token)
		if len(session.Groups) > 0 {
			token.Set("groups", value.Strings(session.Groups))
		}
		tokens.Append(token)
	}
	return tokens, nil
}
