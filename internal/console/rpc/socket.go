package rpc

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/work"
)

const (
	// Unsubscribe is the method that ends the feed whose riq is its one argument.
	Unsubscribe = "api.unsubscribe"

	callsAtOnce = 8
	maxFeeds    = 32
	// lull is how often a socket looks without news, which can be lost, and checks its user.
	lull = 3 * time.Second
	// gather lets a burst of news go in one message.
	gather = 100 * time.Millisecond
)

// A socket is one WebSocket. Its user is loaded afresh for each call and each look at a feed.
type socket struct {
	*Server
	conn    *websocket.Conn
	user    *access.User
	running sync.WaitGroup

	mu    sync.Mutex
	feeds map[int]context.CancelFunc
}

type feedMessage struct {
	ID   int `json:"riq"`
	News any `json:"news"`
}

// ServeSocket answers calls, in any order, and sends the news of feeds.
func (s *Server) ServeSocket(w http.ResponseWriter, r *http.Request) {
	u, err := s.Prove(r)
	if err != nil {
		WriteError(w, err)
		return
	}
	isPublic := s.PublicURL != "" && r.Header.Get("Origin") == s.PublicURL
	conn, err := websocket.Accept(w, r, &websocket.AcceptOptions{InsecureSkipVerify: isPublic}) // otherwise the origin must be the request's host
	if err != nil {
		s.Trail.Add(u.Record(AuditKind, "open a socket", fault.Forbidden.Errorf("%v", err)))
		return // Accept has answered
	}
	conn.SetReadLimit(MaxRequestSize)
	k := &socket{Server: s, conn: conn, user: u, feeds: map[int]context.CancelFunc{}}
	defer k.running.Wait()
	defer func() { _ = conn.CloseNow() }()
	ctx, hangUp := context.WithCancel(r.Context())
	defer hangUp()
	k.running.Go(func() { k.watch(ctx) })
	k.read(ctx)
}

// watch closes the socket when its login ends, and keeps proxies from taking it for idle.
func (k *socket) watch(ctx context.Context) {
	for round := 1; work.Pause(ctx, nil, lull); round++ {
		if _, err := k.Accounts.Refresh(ctx, k.user); err != nil && fault.Of(err).Kind == fault.Unauthenticated {
			_ = k.conn.Close(websocket.StatusPolicyViolation, "the login has ended")
		}
		if round%10 == 0 {
			waiting, cancel := context.WithTimeout(ctx, lull)
			_ = k.conn.Ping(waiting) // TCP finds out if the other end is gone
			cancel()
		}
	}
}

func (k *socket) read(ctx context.Context) {
	turns := make(chan struct{}, callsAtOnce)
	for {
		_, message, err := k.conn.Read(ctx)
		if err != nil {
			return
		}
		r, err := parse(message)
		switch {
		case err != nil:
			k.send(ctx, replyOf(r.ID, nil, err))
		case r.name() == Unsubscribe:
			k.send(ctx, replyOf(r.ID, None{}, k.unsubscribe(r)))
		case k.methods[r.name()].Topic != "":
			k.subscribe(ctx, r)
		default:
			turns <- struct{}{}
			k.running.Go(func() {
				defer func() { <-turns }()
				result, err := k.answer(ctx, r)
				k.send(ctx, replyOf(r.ID, result, err))
			})
		}
	}
}

func (k *socket) answer(ctx context.Context, r request) (any, error) {
	u, err := k.Accounts.Refresh(ctx, k.user)
	if err != nil {
		return nil, err
	}
	return k.call(ctx, u, r)
}

func (k *socket) send(ctx context.Context, message any) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	_ = k.conn.Write(ctx, websocket.MessageText, encode(message)) // a failure closes the socket, which ends read
}

// subscribe runs before the next message is read, so that a call that follows misses no news, and an unsubscribe finds it.
func (k *socket) subscribe(ctx context.Context, r request) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if r.ID == nil || k.feeds[*r.ID] != nil || len(k.feeds) >= maxFeeds {
		k.send(ctx, replyOf(r.ID, nil, fault.Invalid.Errorf("a feed needs a riq of its own, and a socket carries at most %d", maxFeeds)))
		return
	}
	started, err := k.answer(ctx, r)
	if k.send(ctx, replyOf(r.ID, None{}, err)); err != nil {
		return
	}
	feeding, stop := context.WithCancel(ctx)
	k.feeds[*r.ID] = stop
	k.running.Go(func() {
		if err := k.feed(feeding, ctx, *r.ID, k.methods[r.name()], started.(Poll[any])); feeding.Err() == nil {
			k.end(*r.ID)
			k.send(ctx, replyOf(r.ID, nil, err))
		}
	})
}

func (k *socket) unsubscribe(r request) error {
	for _, arg := range r.Args {
		if id, ok := arg.(int); ok && len(r.Args) == 1 {
			k.end(id)
			return nil
		}
	}
	return fault.Invalid.Errorf("%s takes the riq of a feed as its one arg", Unsubscribe)
}

func (k *socket) end(id int) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if stop := k.feeds[id]; stop != nil {
		stop()
		delete(k.feeds, id)
	}
}

// feed sends news until ctx ends or the user is refused. It outlasts a database that is away. It writes
// under the socket's context, as a write that is cancelled closes the socket.
func (k *socket) feed(ctx, socketCtx context.Context, id int, m Method, poll Poll[any]) error {
	announced := k.Hub.Listen(ctx, m.Topic)
	for failing := false; ctx.Err() == nil; {
		news, err := fault.Guarded(func() (*any, error) {
			u, err := k.Accounts.Refresh(ctx, k.user)
			if err == nil {
				err = u.Need(m.Needs)
			}
			if err != nil {
				return nil, err
			}
			return poll(ctx, u)
		})
		if err != nil && fault.Of(err).Kind != fault.Internal {
			return err
		}
		if !failing {
			k.logInternal(ctx, m, err)
		}
		if failing = err != nil; news != nil && !failing {
			k.send(socketCtx, feedMessage{id, *news})
		} else {
			work.Pause(ctx, announced, lull)
		}
		work.Pause(ctx, nil, gather)
	}
	return ctx.Err()
}
