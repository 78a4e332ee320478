package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// transferTimeout bounds one call, with the largest body.
const transferTimeout = 10 * time.Minute

type handler struct {
	door   uplink.Door
	nonces *nonces
	log    *slog.Logger
}

// A refusal is an error that is the request's fault.
type refusal struct {
	status int
	error
}

// NewHandler serves masters under Path. It keeps a table of its own in the console's database.
func NewHandler(ctx context.Context, door uplink.Door, database *db.DB, log *slog.Logger) (http.Handler, error) {
	n, err := openNonces(ctx, database)
	return &handler{door: door, nonces: n, log: log}, err
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	deadlines, until := http.NewResponseController(w), time.Now().Add(transferTimeout)
	_, _ = deadlines.SetReadDeadline(until), deadlines.SetWriteDeadline(until) // the server's own connections have both
	reply, err := h.serve(r)
	if err != nil {
		h.refuse(w, r, err)
		return
	}
	w.Header().Set("Content-Type", contentType)
	_, _ = w.Write(reply) // a master that has gone will ask again
}

func (h *handler) refuse(w http.ResponseWriter, r *http.Request, err error) {
	refused, byRequest := errors.AsType[refusal](err)
	w.Header().Set(refusalHeader, "other")
	switch {
	case errors.Is(err, uplink.ErrNotAccepted):
		w.Header().Set(refusalHeader, notAccepted)
		http.Error(w, err.Error(), http.StatusForbidden)
	case byRequest:
		http.Error(w, err.Error(), refused.status)
	case r.Context().Err() != nil:
		http.Error(w, "this instance is stopping", http.StatusServiceUnavailable)
	case fault.Of(err).Kind != fault.Internal:
		http.Error(w, fault.Of(err).Message, http.StatusBadRequest)
	default:
		h.log.Error("Cannot serve a master", "master", r.Header.Get(masterHeader), "error", err)
		http.Error(w, "it failed, and its log says why", http.StatusInternalServerError)
	}
}

func (h *handler) serve(r *http.Request) ([]byte, error) {
	call := strings.TrimPrefix(r.URL.Path, Path)
	p, err := verify(r.Header, call)
	if err != nil {
		return nil, refusal{http.StatusUnauthorized, err}
	}
	console, err := h.door.Admit(r.Context(), p.master, p.publicKey) // before the body, none of which is read for a stranger
	if err != nil {
		return nil, err
	}
	if fresh, err := h.nonces.spend(r.Context(), p); err != nil {
		return nil, err
	} else if !fresh {
		return nil, refusal{http.StatusConflict, errors.New("this very request has been made before")}
	}
	request, err := readBody(r, p.digest)
	if err != nil {
		return nil, refusal{http.StatusBadRequest, err}
	}
	reply, err := dispatch(r.Context(), console, call, request)
	if err != nil {
		return nil, err
	}
	return wire.Marshal(reply.Clone())
}

func readBody(r *http.Request, digest string) (*value.Dict, error) {
	tooLarge := fmt.Errorf("a request may have at most %d MB", maxBody>>20)
	if r.ContentLength > maxBody {
		return nil, tooLarge
	}
	body, err := io.ReadAll(io.LimitReader(r.Body, maxBody+1))
	switch {
	case err != nil:
		return nil, err
	case len(body) > maxBody:
		return nil, tooLarge
	case digestOf(body) != digest:
		return nil, errors.New("the body is not the one that was signed")
	}
	return wire.UnmarshalDict(body)
}

func dispatch(ctx context.Context, console uplink.Console, call string, request *value.Dict) (*value.Dict, error) {
	var (
		c   codec
		run func() (*value.Dict, error)
	)
	switch call {
	case "greet":
		run = func() (*value.Dict, error) {
			welcome, err := console.Greet(ctx, helloOf(request))
			return welcomeFields(welcome), err
		}
	case "report":
		pages := each(request.Get("pages"), c.pageOf)
		run = func() (*value.Dict, error) { return nil, console.Report(ctx, request.Text("journal"), pages) }
	case "census":
		census := uplink.Census{Changed: each(request.Get("changed"), c.minionOf), Gone: wire.Texts(request.Get("gone"))}
		run = func() (*value.Dict, error) { return nil, console.Census(ctx, census) }
	case "await":
		run = func() (*value.Dict, error) {
			news, err := console.Await(ctx, wire.Texts(request.Get("held")), request.Text("content_version"))
			return value.DictOf("commands", listOf(news.Commands, commandFields), "content_version", news.ContentVersion), err
		}
	case "answer":
		answer := c.answerOf(request)
		run = func() (*value.Dict, error) { return nil, console.Answer(ctx, answer) }
	case "content":
		run = func() (*value.Dict, error) {
			content, err := console.Content(ctx)
			return contentFields(content), err
		}
	case "file":
		run = func() (*value.Dict, error) {
			data, err := console.File(ctx, request.Text("digest"))
			return value.DictOf("data", value.Bytes(data)), err
		}
	default:
		return nil, refusal{http.StatusNotFound, fmt.Errorf("this console has no call %.40q: upgrade it", call)}
	}
	if c.err != nil {
		return nil, refusal{http.StatusBadRequest, c.err}
	}
	return run()
}
