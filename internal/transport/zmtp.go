// Package transport carries opaque messages between masters and minions, over
// the part of ZeroMQ's protocol (ZMTP 3, NULL mechanism) that Salt uses:
// request and reply on one port, publish and subscribe on another.
//
// Every length is checked before it is believed, every handshake has a
// deadline, and no connection can delay another.
package transport

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/wire"
)

const (
	flagMore    = 0x01
	flagLong    = 0x02
	flagCommand = 0x04

	greetingSize   = 64
	maxCommandSize = 4096
	maxFrames      = 8
	// readBufferSize is small, as a master has two connections for each minion.
	readBufferSize = 512

	handshakeTimeout = 10 * time.Second
)

// ErrTooLarge means that a peer declared a message past the limit.
var ErrTooLarge = errors.New("the message is too large")

type socketType string

const (
	req    socketType = "REQ"
	router socketType = "ROUTER"
	pub    socketType = "PUB"
	sub    socketType = "SUB"
)

func (t socketType) talksTo(peer socketType) bool {
	switch t {
	case req:
		return peer == router || peer == "REP"
	case router:
		return peer == req || peer == "DEALER"
	case pub:
		return peer == sub || peer == "XSUB"
	default:
		return peer == pub || peer == "XPUB"
	}
}

// conn is a ZMTP connection. One goroutine reads it.
type conn struct {
	net.Conn
	in *bufio.Reader
}

func newConn(raw net.Conn) *conn { return &conn{raw, bufio.NewReaderSize(raw, readBufferSize)} }

func dial(ctx context.Context, address string, as socketType) (*conn, error) {
	dialer := net.Dialer{Timeout: handshakeTimeout, KeepAliveConfig: keepAlive()}
	raw, err := dialer.DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, func() { raw.Close() })()
	c := newConn(raw)
	if err := c.handshake(as); err != nil {
		raw.Close()
		return nil, fmt.Errorf("%s: %w", address, causeOf(ctx, err))
	}
	return c, nil
}

// within limits reads and writes to d from now, until lift is called. Only a
// closed connection refuses a deadline, and its next use reports that.
func (c *conn) within(d time.Duration) (lift func()) {
	_ = c.SetDeadline(time.Now().Add(d))
	return func() { _ = c.SetDeadline(time.Time{}) }
}

// keepAlive finds a peer that vanished within two minutes.
func keepAlive() net.KeepAliveConfig {
	return net.KeepAliveConfig{Enable: true, Idle: time.Minute, Interval: 10 * time.Second, Count: 5}
}

// causeOf prefers the reason that ctx ended to the error which that caused.
func causeOf(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// handshake exchanges greetings and READY commands.
func (c *conn) handshake(as socketType) error {
	defer c.within(handshakeTimeout)()
	if as == router { // the first byte tells ZMTP from any other protocol on the request port
		if first, err := c.in.Peek(1); err != nil || first[0] != 0xFF {
			return errors.Join(err, errNotZMTP)
		}
	}
	if _, err := c.Write(greeting()); err != nil {
		return err
	}
	if err := c.readGreeting(); err != nil {
		return err
	}
	if _, err := c.Write(readyCommand(as)); err != nil {
		return err
	}
	peer, err := c.readReady()
	if err == nil && !as.talksTo(peer) {
		return fmt.Errorf("a %s socket cannot talk to a %.20q socket: check that the ports are not swapped", as, peer)
	}
	return err
}

var errNotZMTP = errors.New("the peer does not speak ZeroMQ without encryption: check the port, and that its transport is zeromq")

func greeting() []byte {
	g := make([]byte, greetingSize)
	g[0], g[9], g[10], g[11] = 0xFF, 0x7F, 3, 1
	copy(g[12:], "NULL")
	return g
}

func (c *conn) readGreeting() error {
	var g [greetingSize]byte
	if _, err := io.ReadFull(c.in, g[:]); err != nil {
		return fmt.Errorf("no ZeroMQ greeting: %w", err)
	}
	if g[0] != 0xFF || g[9]&1 == 0 || g[10] < 3 || !bytes.HasPrefix(g[12:], []byte("NULL\x00")) {
		return errNotZMTP
	}
	return nil
}

const socketTypeProperty = "Socket-Type"

func readyCommand(as socketType) []byte {
	data := append([]byte{byte(len(socketTypeProperty))}, socketTypeProperty...)
	data = binary.BigEndian.AppendUint32(data, uint32(len(as)))
	return command("READY", append(data, as...))
}

func (c *conn) readReady() (socketType, error) {
	h, err := readHeader(c.in)
	if err != nil {
		return "", err
	}
	name, data, err := readCommand(c.in, h)
	if err != nil {
		return "", err
	}
	for name == "READY" && len(data) > 0 {
		property, rest, ok := cutName(data)
		if !ok || len(rest) < 4 || uint64(binary.BigEndian.Uint32(rest)) > uint64(len(rest)-4) {
			break
		}
		end := 4 + int(binary.BigEndian.Uint32(rest))
		if property == socketTypeProperty {
			return socketType(rest[4:end]), nil
		}
		data = rest[end:]
	}
	return "", errors.New("the peer's READY command is malformed")
}

// cutName splits off a name that one byte of length precedes.
func cutName(data []byte) (name string, rest []byte, ok bool) {
	if len(data) == 0 || int(data[0]) >= len(data) {
		return "", nil, false
	}
	end := 1 + int(data[0])
	return string(data[1:end]), data[end:], true
}

func appendFrame(dst []byte, flags byte, body []byte) []byte {
	dst = slices.Grow(dst, 9+len(body))
	if len(body) > 0xFF {
		dst = binary.BigEndian.AppendUint64(append(dst, flags|flagLong), uint64(len(body)))
	} else {
		dst = append(dst, flags, byte(len(body)))
	}
	return append(dst, body...)
}

func command(name string, data []byte) []byte {
	return appendFrame(nil, flagCommand, slices.Concat([]byte{byte(len(name))}, []byte(name), data))
}

// message frames the parts of one message.
func message(parts ...[]byte) []byte {
	var framed []byte
	for _, part := range parts[:len(parts)-1] {
		framed = appendFrame(framed, flagMore, part)
	}
	return appendFrame(framed, 0, parts[len(parts)-1])
}

type header struct {
	flags byte
	size  uint64
}

func (h header) is(flag byte) bool { return h.flags&flag != 0 }

func readHeader(in *bufio.Reader) (header, error) {
	var raw [9]byte
	if _, err := io.ReadFull(in, raw[:2]); err != nil {
		return header{}, err
	}
	h := header{flags: raw[0], size: uint64(raw[1])}
	if h.flags&^(flagMore|flagLong|flagCommand) != 0 {
		return header{}, fmt.Errorf("a frame has the unknown flags %#x", h.flags)
	}
	if h.is(flagLong) {
		if _, err := io.ReadFull(in, raw[2:]); err != nil {
			return header{}, err
		}
		h.size = binary.BigEndian.Uint64(raw[1:])
	}
	return h, nil
}

func readBody(in *bufio.Reader, h header, limit int) ([]byte, error) {
	if h.size > uint64(limit) {
		return nil, fmt.Errorf("%w: %d bytes, where the limit is %d", ErrTooLarge, h.size, limit)
	}
	return wire.ReadFull(in, int(h.size))
}

func readCommand(in *bufio.Reader, h header) (name string, data []byte, err error) {
	body, err := readBody(in, h, maxCommandSize)
	if err != nil {
		return "", nil, err
	}
	name, data, ok := cutName(body)
	if !ok || !h.is(flagCommand) {
		return "", nil, errors.New("a ZeroMQ command is malformed")
	}
	return name, data, nil
}

// pong answers the data of a PING: two bytes of lifetime, then what to echo.
func pong(ping []byte) []byte { return command("PONG", ping[min(2, len(ping)):]) }

// nextMessage reads up to the last frame of a message, answering heartbeats on
// the way. It returns the frames that come first, which only route it, and the
// header of the payload, which the caller must then read.
func (c *conn) nextMessage() (route [][]byte, payload header, err error) {
	for len(route) < maxFrames {
		h, err := readHeader(c.in)
		switch {
		case err != nil:
			return nil, h, err
		case h.is(flagCommand):
			err = c.obey(h)
		case h.is(flagMore):
			var frame []byte
			frame, err = readBody(c.in, h, maxCommandSize)
			route = append(route, frame)
		default:
			return route, h, nil
		}
		if err != nil {
			return nil, h, err
		}
	}
	return nil, header{}, fmt.Errorf("a message has more than %d frames", maxFrames)
}

func (c *conn) obey(h header) error {
	name, data, err := readCommand(c.in, h)
	if err == nil && name == "PING" {
		_, err = c.Write(pong(data))
	}
	return err
}

func (c *conn) receive(limit int) (route [][]byte, payload []byte, err error) {
	route, h, err := c.nextMessage()
	if err != nil {
		return nil, nil, err
	}
	payload, err = readBody(c.in, h, limit)
	return route, payload, err
}
