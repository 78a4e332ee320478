package transport

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"time"
)

const (
	// readBufferSize is small, as a master has two connections for each minion.
	readBufferSize = 512

	handshakeTimeout = 10 * time.Second
)

// ErrTooLarge means that a peer's message is past the limit.
var ErrTooLarge = errors.New("the message is too large")

// conn is a stream with a peer. One goroutine reads it.
type conn struct {
	net.Conn          // the socket, or TLS over it
	socket   net.Conn // closing it never waits for the peer, as closing TLS may
	in       *bufio.Reader
	// handedOver says that the link has it, so that it outlives the goroutine that accepted it.
	handedOver bool
}

func newConn(socket net.Conn) *conn {
	return &conn{Conn: socket, socket: socket, in: bufio.NewReaderSize(socket, readBufferSize)}
}

func (c *conn) Read(p []byte) (int, error) { return c.in.Read(p) }

func (c *conn) Close() error { return c.socket.Close() }

// within limits reads and writes to d from now, until lift is called. Only a
// closed connection refuses a deadline, and its next use reports that.
func (c *conn) within(d time.Duration) (lift func()) {
	_ = c.socket.SetDeadline(time.Now().Add(d))
	return func() { _ = c.socket.SetDeadline(time.Time{}) }
}

// handshake runs steps under a deadline, and closes the connection if they fail or ctx ends first.
func (c *conn) handshake(ctx context.Context, steps func() error) error {
	defer context.AfterFunc(ctx, func() { c.Close() })()
	defer c.within(handshakeTimeout)()
	if err := steps(); err != nil {
		c.Close()
		return causeOf(ctx, err)
	}
	return nil
}

// secure puts TLS under all that follows.
func (c *conn) secure(side func(net.Conn, *tls.Config) *tls.Conn, settings *tls.Config) error {
	secured := side(c.socket, settings)
	if err := secured.Handshake(); err != nil {
		return fmt.Errorf("no TLS handshake (compare the option ssl on both sides): %w", err)
	}
	c.Conn = secured
	c.in.Reset(secured)
	return nil
}

// causeOf prefers the reason that ctx ended to the error which that caused.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func addressOf(address net.Addr) netip.Addr {
	tcp, _ := address.(*net.TCPAddr)
	return tcp.AddrPort().Addr().Unmap()
}

// A route is what travels with a payload, and comes back with the reply: the
// first frames of a ZeroMQ message, or the head of a TCP one.
type route [][]byte

// A framer is a connection that carries whole messages. Each Write takes one, as frame makes it.
type framer interface {
	net.Conn
	frame(r route, payload []byte) []byte
	// receive waits for a message, and writes its payload to into.
	receive(into *intake) (route, error)
}

// socketType is the part that one end of a connection plays, by ZeroMQ's name for it.
type socketType string

const (
	req    socketType = "REQ"
	router socketType = "ROUTER"
	pub    socketType = "PUB"
	sub    socketType = "SUB"
)

// open speaks the transport's handshake. address is the peer's, for the end that dialled.
func (c *Config) open(ctx context.Context, stream *conn, as socketType, address string) (f framer, err error) {
	err = stream.handshake(ctx, func() (err error) {
		switch {
		case c.Kind == plainTCP:
			f = tcpFramer{stream}
		case c.Kind == zeroMQ:
			f, err = greet(stream, as)
		case as == req || as == sub:
			f, err = dialWebSocket(stream, address)
		default:
			f, err = acceptWebSocket(stream)
		}
		return err
	})
	return f, err
}

// An intake gathers one payload. It grows only as bytes arrive, so a peer cannot claim memory by declaring a length.
type intake struct {
	limit int
	// begun, unless nil, is called when the message starts to arrive, and returns the size past which it is thrown away.
	begun func() (keep int)

	keep, size int
	data       []byte // nil once it is thrown away
}

func (in *intake) begin() {
	if in.keep = in.limit; in.begun != nil {
		in.keep = in.begun()
	}
}

// expect refuses a declared length that cannot fit, before it is read.
func (in *intake) expect(n uint64) error {
	if n > uint64(in.limit-in.size) {
		return fmt.Errorf("%w: the limit is %d bytes", ErrTooLarge, in.limit)
	}
	return nil
}

func (in *intake) Write(p []byte) (int, error) {
	if err := in.expect(uint64(len(p))); err != nil {
		return 0, err
	}
	if in.size += len(p); in.size > in.keep {
		in.data = nil
	} else {
		in.data = append(in.data, p...)
	}
	return len(p), nil
}

// take moves the next n bytes of a stream into the payload.
func (in *intake) take(from *bufio.Reader, n uint64) error {
	if err := in.expect(n); err != nil {
		return err
	}
	if n > uint64(from.Size()) {
		_, err := io.CopyN(in, from, int64(n))
		return err
	}
	data, err := from.Peek(int(n))
	if err == nil {
		_, err = in.Write(data)
	}
	if err == nil {
		_, err = from.Discard(len(data))
	}
	return err
}

// receive returns the next message of at most limit bytes.
func receive(f framer, limit int) (route, []byte, error) {
	payload := intake{limit: limit}
	r, err := f.receive(&payload)
	return r, payload.data, err
}
