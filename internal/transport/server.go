package transport

import (
	"container/list"
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/wire/outbox"
)

// Limits bounds what peers may cost a Server.
type Limits struct {
	// The size of a request, in bytes. Salt's minions send on connections that never
	// signed in, so the sender's address decides which applies.
	Stranger int // from another machine that the Handler does not know
	Known    int
	// Unproven is how many connections may be open that have yet to subscribe, or to bring a known peer's request.
	Unproven int
	// Queue bounds the jobs that wait for one subscriber.
	Queue outbox.Limits
}

// Counts says how many connections a Server has cut off since it started, by the reason.
type Counts struct {
	Stalled  int64 // in a handshake, or in the middle of a message
	Behind   int64 // subscribers whose queue was full
	Crowded  int64 // the oldest of too many unproven connections
	Unlawful int64 // they broke the protocol, or a limit of size
}

// A Server is a master's end of one transport. It is safe for concurrent use.
type Server struct {
	config *Config
	limits Limits
	log    *slog.Logger

	stalled, behind, crowded, unlawful atomic.Int64

	lobbyMu sync.Mutex
	lobby   list.List // of the unproven *conn, oldest first

	mu          sync.Mutex
	subscribers map[*subscriber]struct{}
}

// NewServer prepares to serve both ports.
func (c *Config) NewServer(limits Limits, log *slog.Logger) (*Server, error) {
	return &Server{config: c, limits: limits, log: log, subscribers: map[*subscriber]struct{}{}}, checkServing(c.asServer)
}

// Counts returns the counts so far.
func (s *Server) Counts() Counts {
	return Counts{Stalled: s.stalled.Load(), Behind: s.behind.Load(), Crowded: s.crowded.Load(), Unlawful: s.unlawful.Load()}
}

// Listen opens a port for ServeRequests or ServeJobs.
func (s *Server) Listen(ctx context.Context, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAlive: -1, KeepAliveConfig: s.config.keepAlive()}
	return config.Listen(ctx, NetworkOf(address), address)
}

// NetworkOf returns the network to listen on. With "tcp", 0.0.0.0 would open the port over IPv6 too, where a firewall may not expect it.
func NetworkOf(address string) string {
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Is4() {
		return "tcp4"
	}
	return "tcp"
}

// A visit serves one connection, and calls proven once that has shown itself useful.
type visit func(c *conn, proven func()) error

// serve gives each connection to handle, in its own goroutine, until ctx ends, and then waits for them.
func (s *Server) serve(ctx context.Context, listener net.Listener, handle visit) {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		socket, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, most likely: wait for some to come free
			s.log.Error("Cannot accept a connection", "address", listener.Addr(), "error", err)
			time.Sleep(200 * time.Millisecond)
			continue
		}
		c := newConn(socket)
		leave := s.enterLobby(c)
		connections.Go(func() {
			defer leave()
			s.serveOne(ctx, c, leave, handle)
		})
	}
}

// enterLobby makes room by closing the oldest, so that idle connections can never keep a minion out.
func (s *Server) enterLobby(c *conn) (leave func()) {
	s.lobbyMu.Lock()
	defer s.lobbyMu.Unlock()
	if oldest := s.lobby.Front(); oldest != nil && s.lobby.Len() >= s.limits.Unproven {
		s.crowded.Add(1)
		s.lobby.Remove(oldest).(*conn).Close()
	}
	place := s.lobby.PushBack(c)
	return sync.OnceFunc(func() {
		s.lobbyMu.Lock()
		defer s.lobbyMu.Unlock()
		s.lobby.Remove(place)
	})
}

// serveOne lets a panic cost only the connection that caused it.
func (s *Server) serveOne(ctx context.Context, c *conn, proven func(), handle visit) {
	defer func() {
		if !c.handedOver {
			c.Close()
		}
		if fault := recover(); fault != nil {
			s.log.Error("A bug in Brine ended a connection", "peer", c.RemoteAddr(), "panic", fault, "stack", string(debug.Stack()))
		}
	}()
	var err error
	if s.config.asServer != nil {
		err = c.handshake(ctx, func() error { return c.secure(tls.Server, s.config.asServer) })
	}
	if err == nil {
		err = handle(c, proven)
	}
	var broken *net.OpError
	switch {
	case err == nil:
	case errors.Is(err, os.ErrDeadlineExceeded):
		s.stalled.Add(1)
		s.log.Info("Cut off a peer that stalled", "peer", c.RemoteAddr())
	case ctx.Err() != nil, errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), errors.Is(err, net.ErrClosed),
		errors.Is(err, ErrBusy), errors.As(err, &broken):
		s.log.Debug("A connection ended", "peer", c.RemoteAddr(), "reason", err)
	default:
		s.unlawful.Add(1)
		s.log.Warn("Closed a connection", "peer", c.RemoteAddr(), "reason", err)
	}
}
