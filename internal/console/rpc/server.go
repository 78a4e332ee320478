package rpc

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

const (
	// MaxRequestSize is in bytes.
	MaxRequestSize = 8 << 20
	// AuditKind is that of the records of calls.
	AuditKind = "console"

	patience = time.Minute
)

// A Server answers calls. Set its fields, then Add the methods.
type Server struct {
	// Prove says who has sent a request.
	Prove    func(*http.Request) (*access.User, error)
	Accounts *access.Accounts
	// PublicURL is an origin from which browsers may open a WebSocket, besides the request's own host.
	PublicURL string
	Trail     *audit.Writer
	Hub       hub.Hub
	Log       *slog.Logger

	methods map[string]Method
}

// Add takes methods, before the first call.
func (s *Server) Add(methods ...Method) {
	if s.methods == nil {
		s.methods = map[string]Method{}
	}
	for _, m := range methods {
		if _, taken := s.methods[m.Name]; taken {
			panic("rpc: " + m.Name + " is declared twice")
		}
		s.methods[m.Name] = m
	}
}

// Methods returns all, by name.
func (s *Server) Methods() []Method {
	return slices.SortedFunc(maps.Values(s.methods), func(a, b Method) int { return strings.Compare(a.Name, b.Name) })
}

type request struct {
	Resource string        `arg:"resource,required"`
	Method   string        `arg:"method,required"`
	Args     []value.Value `arg:"arg"`
	Keywords *value.Dict   `arg:"kwarg"`
	ID       *int          `arg:"riq"`
}

func (r request) name() string { return r.Resource + "." + r.Method }

func parse(body []byte) (r request, err error) {
	loaded, err := json.Load(string(body), nil)
	if err != nil {
		return r, fault.Invalid.Errorf("the request is not JSON: %s", fault.Of(err).Message)
	}
	fields, ok := loaded.(*value.Dict)
	if !ok {
		return r, fault.Invalid.Errorf("the request must be an object with resource and method")
	}
	return r, bind.Decode(fields, &r)
}

type reply struct {
	ID       *int     `json:"riq"`
	Result   any      `json:"ret"`
	Error    *failure `json:"error"`
	Warnings []string `json:"warnings"`
}

type failure struct {
	Message string `json:"message"`
	Detail  detail `json:"detail"`
}

type detail struct {
	Kind    fault.Kind `json:"kind"`
	Hint    string     `json:"hint"`
	Current any        `json:"current,omitempty"`
}

func replyOf(id *int, result any, err error) reply {
	if err == nil {
		return reply{ID: id, Result: result}
	}
	e := fault.Of(err)
	return reply{ID: id, Error: &failure{e.Message, detail{e.Kind, e.Hint, e.Current}}}
}

// WriteError refuses a request that has not come as far as a method.
func WriteError(w http.ResponseWriter, err error) {
	status := http.StatusBadRequest
	switch fault.Of(err).Kind {
	case fault.Unauthenticated:
		status = http.StatusUnauthorized
	case fault.Forbidden, fault.PasswordChange:
		status = http.StatusForbidden
	case fault.Internal:
		status = http.StatusInternalServerError
	}
	WriteJSON(w, status, replyOf(nil, nil, err))
}

// LimitBody bounds a request's body in size and in time.
func LimitBody(w http.ResponseWriter, r *http.Request, size int64) {
	r.Body = http.MaxBytesReader(w, r.Body, size)
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(patience)) // the console's server supports it
}

// ServePost answers one call.
func (s *Server) ServePost(w http.ResponseWriter, r *http.Request) {
	LimitBody(w, r, MaxRequestSize)
	u, err := s.Prove(r)
	if err != nil {
		WriteError(w, err)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		WriteError(w, fault.Invalid.Errorf("a request is limited to %d bytes, which must come within a minute", MaxRequestSize))
		return
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Time{}) // or it would end a slow call
	call, err := parse(body)
	switch {
	case err != nil:
		WriteError(w, err)
	case s.methods[call.name()].Topic != "":
		WriteJSON(w, http.StatusOK, replyOf(call.ID, nil, fault.Invalid.Errorf("%s is a feed", call.name()).WithHint("call it over the WebSocket at /rpc")))
	default:
		result, err := s.call(r.Context(), u, call)
		WriteJSON(w, http.StatusOK, replyOf(call.ID, result, err))
	}
}

func (s *Server) call(ctx context.Context, u *access.User, r request) (result any, err error) {
	m, found := s.methods[r.name()]
	if !found {
		return nil, diag.Errorf(diag.Unknown, diag.Pos{}, "there is no method %.80q", r.name()).WithHint("api.discover lists them").
			Suggest(r.name(), slices.Collect(maps.Keys(s.methods)))
	}
	args := bind.Args{Positional: r.Args, Keywords: r.Keywords}
	if err = u.Need(m.Needs); err == nil {
		result, err = fault.Guarded(func() (any, error) { return m.run(ctx, u, args) })
	}
	s.logInternal(ctx, m, err)
	if record := u.Record(AuditKind, m.Name, err); m.Changes || record.Outcome == audit.Refused {
		record.Arguments = m.audited(args)
		if err != nil && fault.Of(err).Kind == fault.Invalid {
			record.Detail = "the arguments are invalid" // the message may quote a secret
		}
		s.Trail.Add(record)
	}
	return result, err
}

func (s *Server) logInternal(ctx context.Context, m Method, err error) {
	if err != nil && ctx.Err() == nil && fault.Of(err).Kind == fault.Internal {
		s.Log.Error("A call to the console failed", "method", m.Name, "error", err)
	}
}

// audited names the arguments first, as it is by their names that secrets are known.
func (m Method) audited(args bind.Args) string {
	named := value.NewDict(0)
	positions := slices.DeleteFunc(slices.Clone(m.Signature.Params), func(p bind.Param) bool { return p.Keyword })
	for i, arg := range args.Positional[:min(len(positions), len(args.Positional))] {
		named.Set(positions[i].Name, arg)
	}
	named.Update(args.Keywords)
	for _, name := range m.withheld {
		if named.Has(name) {
			named.Set(name, secret.Mask)
		}
	}
	return audit.Arguments("", bind.Args{Keywords: named})
}
