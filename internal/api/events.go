package api

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"time"

	"github.com/coder/websocket"

	"github.com/brine-project/brine/client"
	builtin "github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

const (
	// trust is how long after the master last vouched for a reader an event may still be sent.
	trust = time.Second
	// lull is how long a stream without events waits before it checks its reader.
	lull = 30 * time.Second
	// reconnectWait spaces the tries to find a master that has gone.
	reconnectWait = 250 * time.Millisecond
)

// A stream is the master's events, for as long as one reader's token lasts.
type stream struct {
	reader  *caller
	name    string // the reader's
	master  *client.Client
	events  *client.Events
	checked time.Time
}

func (s *Server) openStream(v *visit) (*stream, error) {
	query := v.r.URL.Query()
	if err := s.admit(v, member, cmp.Or(v.r.PathValue("token"), query.Get("token"), query.Get("salt_token"), sessionID(v.r))); err != nil {
		return nil, err
	}
	events, err := s.master.Listen("")
	return &stream{reader: v.user, name: v.name, master: s.master, events: events, checked: time.Now()}, err
}

func (s *stream) close() { s.events.Close() }

// forward sends each event as JSON, until the reader goes or may read no more.
func (s *stream) forward(ctx context.Context, send func(tag, text string) error) {
	for ctx.Err() == nil {
		waiting, cancel := context.WithTimeout(ctx, lull)
		e, err := s.events.Next(waiting)
		cancel()
		if err != nil && !errors.Is(err, context.DeadlineExceeded) {
			s.reconnect(ctx)
			continue
		}
		if !s.mayRead(ctx) {
			return
		}
		if err != nil {
			continue
		}
		if text, err := dumpJSON(value.DictOf("tag", e.Tag, "data", s.shown(e.Data))); err == nil && send(e.Tag, text) != nil {
			return
		}
	}
}

// shown masks another user's result of a function that gives secrets, such as the master's options or a private key.
func (s *stream) shown(data *value.Dict) *value.Dict {
	kind, function, _ := strings.Cut(data.Text("fun"), ".")
	isMasters := jobs.Kind(kind) == jobs.Runner || jobs.Kind(kind) == jobs.Wheel
	if isMasters && builtin.SecrecyOf(function) != builtin.Public && data.Has("return") && data.Text("user") != s.name {
		data = data.Clone()
		data.Set("return", secret.Mask)
	}
	return data
}

func (s *stream) mayRead(ctx context.Context) bool {
	if time.Since(s.checked) < trust {
		return true
	}
	s.checked = time.Now()
	return s.reader.checkMember(ctx) == nil
}

// reconnect keeps a stream open while the master restarts, as browsers give up after one refusal.
func (s *stream) reconnect(ctx context.Context) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(reconnectWait):
		}
		if errors.Is(s.reader.checkMember(ctx), client.ErrUnreachable) {
			continue
		}
		if events, err := s.master.Listen(""); err == nil {
			s.close()
			s.events = events
			return
		}
	}
}

// streamEvents answers with server-sent events.
func (s *Server) streamEvents(v *visit) error {
	events, err := s.openStream(v)
	if err != nil {
		return err
	}
	defer events.close()
	v.w.Header().Set("Content-Type", "text/event-stream;charset=utf-8")
	v.w.Header().Set("Cache-Control", "no-cache")
	v.w.Header().Set("X-Accel-Buffering", "no") // or nginx holds events back
	write := func(text string) error {
		_, err := io.WriteString(v.w, text)
		return errors.Join(err, http.NewResponseController(v.w).Flush())
	}
	oneLine := strings.NewReplacer("\n", " ", "\r", " ") // a minion chooses its tags
	if write("retry: 400\n") == nil {
		events.forward(v.r.Context(), func(tag, text string) error {
			return write("tag: " + oneLine.Replace(tag) + "\ndata: " + text + "\n\n")
		})
	}
	return nil
}

// socketEvents sends an event in each WebSocket message. Salt's clients first say that they are ready, and need not.
func (s *Server) socketEvents(v *visit) error {
	events, err := s.openStream(v)
	if err != nil {
		return err
	}
	defer events.close()
	if v.r.URL.Query().Has("format_events") {
		return refuse(http.StatusBadRequest, "format_events is not supported: read the events themselves")
	}
	conn, err := websocket.Accept(v.w, v.r, &websocket.AcceptOptions{InsecureSkipVerify: true}) // guard has seen to the origin
	if err != nil {
		return nil // Accept has answered
	}
	defer conn.Close(websocket.StatusNormalClosure, "")
	ctx, hangUp := context.WithCancel(v.r.Context())
	defer hangUp()
	go func() {
		defer hangUp()
		for err := error(nil); err == nil; {
			_, _, err = conn.Read(ctx)
		}
	}()
	events.forward(ctx, func(_, text string) error {
		ctx, cancel := context.WithTimeout(ctx, s.Patience)
		defer cancel()
		return conn.Write(ctx, websocket.MessageText, []byte("data: "+text+"\n\n"))
	})
	return nil
}
