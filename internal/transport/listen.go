package transport

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"runtime/debug"
	"sync"
	"time"
)

// Listen opens a port for ServeRequests or a Publisher.
func Listen(ctx context.Context, address string) (net.Listener, error) {
	config := net.ListenConfig{KeepAliveConfig: keepAlive()}
	network := "tcp"
	if parsed, err := netip.ParseAddrPort(address); err == nil && parsed.Addr().Is4() {
		network = "tcp4" // or 0.0.0.0 would open the port over IPv6 too, where a firewall may not expect it
	}
	return config.Listen(ctx, network, address)
}

// serve gives each connection to handle, in its own goroutine, until ctx ends,
// and then waits for them. A panic costs only the connection that caused it.
func serve(ctx context.Context, listener net.Listener, log *slog.Logger, handle func(*conn) error) {
	var connections sync.WaitGroup
	defer connections.Wait()
	defer context.AfterFunc(ctx, func() { listener.Close() })()
	for {
		raw, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil { // out of descriptors, most likely: wait for some to come free
			log.Error("Cannot accept a connection", "address", listener.Addr(), "error", err)
			time.Sleep(200 * time.Millisecond)
			continue
		}
		connections.Go(func() { serveOne(raw, log, handle) })
	}
}

func serveOne(raw net.Conn, log *slog.Logger, handle func(*conn) error) {
	defer raw.Close()
	defer func() {
		if fault := recover(); fault != nil {
			log.Error("A bug in Brine ended a connection", "peer", raw.RemoteAddr(), "panic", fault, "stack", string(debug.Stack()))
		}
	}()
	err := handle(newConn(raw))
	var broken *net.OpError
	switch {
	case err == nil:
	case errors.Is(err, io.EOF), errors.As(err, &broken):
		log.Debug("A connection ended", "peer", raw.RemoteAddr(), "reason", err)
	default:
		log.Warn("Closed a connection", "peer", raw.RemoteAddr(), "reason", err)
	}
}
