package transport

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/netip"
	"time"
)

// transferTimeout bounds the reading of a request that has begun, and the writing of its reply.
const transferTimeout = 5 * time.Minute

// A Request is one message to the request port.
type Request struct {
	Peer  netip.Addr
	Local bool // it comes from the machine that serves it
	// Body is nil when the message was past Limits.Stranger, and was thrown away.
	Body []byte
}

// A Handler answers requests. It is called concurrently.
type Handler interface {
	// Knows reports whether someone at peer has signed in.
	Knows(peer netip.Addr) bool
	// Handle returns the reply. An error ends the connection instead.
	Handle(ctx context.Context, request Request) ([]byte, error)
	// TakeLink is given each connection that opens with a TLS handshake, unread, and must close it.
	TakeLink(ctx context.Context, conn net.Conn)
}

// Limits bounds the size of requests, in bytes. Salt's minions send on
// connections that never signed in, so the sender's address decides which applies.
type Limits struct {
	Stranger int // from another machine that the Handler does not know
	Known    int
}

// ServeRequests answers requests until ctx ends, and then lets those under way
// finish for up to the grace period.
func ServeRequests(ctx context.Context, listener net.Listener, handler Handler, limits Limits, grace time.Duration, log *slog.Logger) {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, abandon) })()
	serve(ctx, listener, log, func(c *conn) error {
		defer context.AfterFunc(work, func() { c.Close() })()
		if c.opensWithTLS() {
			link := &handedOver{conn: c, closed: make(chan struct{})}
			handler.TakeLink(ctx, link)
			<-link.closed
			return nil
		}
		defer context.AfterFunc(ctx, func() { stopReading(c) })()
		if err := c.handshake(router); err != nil {
			return err
		}
		for ctx.Err() == nil {
			if err := answer(work, c, handler, limits); err != nil {
				return err
			}
		}
		return nil
	})
}

// stopReading wakes a connection that waits for a request, and leaves it able to reply.
func stopReading(c *conn) {
	if tcp, ok := c.Conn.(*net.TCPConn); !ok || tcp.CloseRead() != nil {
		c.Close()
	}
}

func answer(ctx context.Context, c *conn, handler Handler, limits Limits) error {
	route, h, err := c.nextMessage()
	if err != nil {
		return err
	}
	if h.size > uint64(limits.Known) {
		return fmt.Errorf("%w: %d bytes, where max_message_size is %d", ErrTooLarge, h.size, limits.Known)
	}
	defer c.within(transferTimeout)()
	request := Request{Peer: addressOf(c.RemoteAddr())}
	request.Local = request.Peer.IsLoopback() || request.Peer == addressOf(c.LocalAddr())
	switch {
	case h.size == 0:
		return errors.New("the request is empty")
	case h.size <= uint64(limits.Stranger) || request.Local || handler.Knows(request.Peer):
		request.Body, err = readBody(c.in, h, limits.Known)
	default:
		_, err = io.CopyN(io.Discard, c.in, int64(h.size))
	}
	if err != nil {
		return err
	}
	reply, err := handler.Handle(ctx, request)
	if err != nil {
		return err
	}
	c.within(transferTimeout) // afresh, however long the handler took
	_, err = c.Write(message(append(route, reply)...))
	return err
}

func addressOf(address net.Addr) netip.Addr {
	tcp, _ := address.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap()
}
