package api

import (
	"net/http"
	"strings"

	"github.com/brine-project/brine/internal/value"
)

// An entry is what a route asks of a request before its handler runs.
type entry int

const (
	anyone   entry = iota // or the handler finds the credentials itself, in the body or the address
	loggedIn              // a session; the master then weighs each command
	member                // a session that the master vouches for now, of a user who has some rule
)

// A visit is one request.
type visit struct {
	w http.ResponseWriter
	r *http.Request
	// user acts for whoever has logged in. It is nil on a route that is open to anyone.
	user *caller
	// name is the user that the request has claimed or proven to be from, if any yet.
	name string
	// format is the media type of the reply, on a route that answers with data.
	format string
}

type handler func(*visit) error

type route struct {
	method, path string
	entry        entry
	handle       handler
}

func (s *Server) routes() []route {
	const get, post = http.MethodGet, http.MethodPost
	stats := member
	if s.OpenStats {
		stats = anyone
	}
	routes := []route{
		{get, "/{$}", anyone, data(welcome)},
		{post, "/{$}", loggedIn, data(s.runCommands)},
		{post, "/run", anyone, data(s.runCommands)},
		{post, "/token", anyone, data(s.makeTokens)},
		{get, "/keys", loggedIn, data(s.showKeys)},
		{get, "/keys/{id}", loggedIn, data(s.showKeys)},
		{post, "/keys", anyone, s.generateKey},
		{get, "/events", anyone, s.streamEvents},
		{get, "/ws", anyone, s.socketEvents},
		{get, "/ws/{token}", anyone, s.socketEvents},
		{post, s.HookPath, anyone, data(s.fireHook)},
		{post, s.HookPath + "/{tag...}", anyone, data(s.fireHook)},
		{get, "/stats", stats, data(s.showStats)},
		{get, "/openapi.json", anyone, data(s.describe)},
		{get, s.AppPath, anyone, file(s.App)},
		{get, s.AppPath + "/{path...}", anyone, file(s.App)},
		{get, s.StaticPath + "/{path...}", anyone, s.staticFile},
		{get, "/favicon.ico", anyone, file(s.Favicon)},
	}
	if !s.Sessions {
		return routes
	}
	return append(routes, []route{
		{get, "/login", anyone, data(askForLogin)},
		{post, "/login", anyone, data(s.logIn)},
		{post, "/logout", loggedIn, data(s.logOut)},
		{get, "/minions", loggedIn, data(s.showMinions)},
		{get, "/minions/{id}", loggedIn, data(s.showMinions)},
		{post, "/minions", loggedIn, dataWith(http.StatusAccepted, s.startJobs)},
		{get, "/jobs", loggedIn, data(s.listJobs)},
		{get, "/jobs/{jid}", loggedIn, data(s.showJob)},
	}...)
}

func (s *Server) router() http.Handler {
	mux := http.NewServeMux()
	for _, route := range s.routes() {
		mux.HandleFunc(route.method+" "+route.path, func(w http.ResponseWriter, r *http.Request) {
			v := &visit{w: w, r: r}
			err := s.admit(v, route.entry, sessionID(r))
			if err == nil {
				err = route.handle(v)
			}
			if err != nil {
				s.fail(v, err)
			}
		})
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.App != "" && isBrowsing(r) && !strings.HasPrefix(r.URL.Path, s.StaticPath+"/") {
			r.URL.Path = s.AppPath
		}
		mux.ServeHTTP(w, r)
	})
}

func isBrowsing(r *http.Request) bool {
	return r.Method == http.MethodGet && negotiate(r, jsonType, yamlType, htmlType) == htmlType
}

func data(answer func(*visit) (value.Value, error)) handler { return dataWith(http.StatusOK, answer) }

// dataWith makes a handler that answers in JSON or YAML. Nothing runs for a client that takes neither.
func dataWith(status int, answer func(*visit) (value.Value, error)) handler {
	return func(v *visit) error {
		if v.format = negotiate(v.r, jsonType, yamlType); v.format == "" {
			return refuse(http.StatusNotAcceptable, "Accept must allow %s or %s", jsonType, yamlType)
		}
		reply, err := answer(v)
		if err != nil {
			return err
		}
		return v.reply(status, reply)
	}
}
