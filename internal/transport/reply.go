package transport

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"time"
)

// transferTimeout bounds the reading of a request that has begun, and the writing of a reply or a job.
const transferTimeout = 5 * time.Minute

// ErrBusy is for a Handler that hangs up on a request because it has too many.
var ErrBusy = errors.New("the master is too busy to answer")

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
	// Handle returns the reply, as msgpack. An error ends the connection instead.
	Handle(ctx context.Context, request Request) ([]byte, error)
	// TakeLink is given each connection that opens with a TLS handshake (inside
	// that of the option ssl, if it is set), unread. It returns once it has judged
	// the peer, and must close the connection then or later.
	TakeLink(ctx context.Context, conn net.Conn)
}

// ServeRequests answers requests until ctx ends, and then lets those under way
// finish for up to the grace period. Each connection's requests are answered in turn.
func (s *Server) ServeRequests(ctx context.Context, listener net.Listener, handler Handler, grace time.Duration) {
	work, abandon := context.WithCancel(context.WithoutCancel(ctx))
	defer abandon()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(grace, abandon) })()
	s.serve(ctx, listener, func(c *conn, proven func()) error {
		defer context.AfterFunc(work, func() { c.Close() })()
		keepReading := context.AfterFunc(ctx, c.stopReading)
		defer keepReading()
		isLink, err := s.opensWithTLS(c)
		if err != nil {
			return err
		}
		if isLink {
			keepReading()
			handler.TakeLink(ctx, c)
			c.handedOver = true
			return nil
		}
		f, err := s.config.open(ctx, c, router, "")
		for err == nil && ctx.Err() == nil {
			err = s.answer(work, c, f, handler, proven)
		}
		return err
	})
}

// stopReading wakes a connection that waits for a request, and leaves it able to reply.
func (c *conn) stopReading() {
	if tcp, ok := c.socket.(*net.TCPConn); !ok || tcp.CloseRead() != nil {
		c.Close()
	}
}

func (s *Server) opensWithTLS(c *conn) (bool, error) {
	const handshakeRecord = 0x16
	if s.config.Kind != plainTCP { // that has no handshake, and Salt's minions dial it before they have anything to say
		defer c.within(handshakeTimeout)()
	}
	first, err := c.in.Peek(1)
	return err == nil && first[0] == handshakeRecord, err
}

func (s *Server) answer(ctx context.Context, c *conn, f framer, handler Handler, proven func()) error {
	request := Request{Peer: addressOf(c.RemoteAddr())}
	request.Local = request.Peer.IsLoopback() || request.Peer == addressOf(c.LocalAddr())
	payload := intake{limit: s.limits.Known, begun: func() int {
		c.within(transferTimeout)
		if !request.Local && !handler.Knows(request.Peer) {
			return s.limits.Stranger
		}
		proven()
		return s.limits.Known
	}}
	r, err := f.receive(&payload)
	switch {
	case errors.Is(err, ErrTooLarge):
		return fmt.Errorf("%w: see max_message_size", err)
	case err != nil:
		return err
	case payload.size == 0:
		return errors.New("the request is empty")
	}
	request.Body = payload.data
	reply, err := handler.Handle(ctx, request)
	if err != nil {
		return err
	}
	defer c.within(transferTimeout)() // afresh, however long the handler took
	_, err = f.Write(f.frame(r, reply))
	return err
}
