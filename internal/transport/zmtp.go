package transport

import (
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/brine-project/brine/internal/wire"
)

const (
	flagMore    = 0x01
	flagLong    = 0x02
	flagCommand = 0x04

	greetingSize   = 64
	maxCommandSize = 4096
	maxFrames      = 8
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

// zmtpFramer speaks the part of ZeroMQ's protocol that Salt uses.
type zmtpFramer struct{ *conn }

// greet exchanges greetings and READY commands.
func greet(stream *conn, as socketType) (zmtpFramer, error) {
	c := zmtpFramer{stream}
	if as == router { // a peer that speaks another transport must not be left waiting for more
		if first, err := c.in.Peek(1); err != nil || first[0] != 0xFF {
			return c, errors.Join(err, errNotZMTP)
		}
	}
	if _, err := c.Write(greeting()); err != nil {
		return c, err
	}
	if err := c.readGreeting(); err != nil {
		return c, err
	}
	if _, err := c.Write(readyCommand(as)); err != nil {
		return c, err
	}
	peer, err := c.readReady()
	if err == nil && !as.talksTo(peer) {
		err = fmt.Errorf("a %s socket cannot talk to a %.20q socket: check that the ports are not swapped", as, peer)
	}
	return c, err
}

var errNotZMTP = errors.New("the peer does not speak ZeroMQ without encryption: check the port, and that its transport is zeromq")

func greeting() []byte {
	g := make([]byte, greetingSize)
	g[0], g[9], g[10], g[11] = 0xFF, 0x7F, 3, 1
	copy(g[12:], "NULL")
	return g
}

func (c zmtpFramer) readGreeting() error {
	var g [greetingSize]byte
	if _, err := io.ReadFull(c.in, g[:]); err != nil {
		return fmt.Errorf("no ZeroMQ greeting (is the peer's transport zeromq?): %w", err)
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

func (c zmtpFramer) readReady() (socketType, error) {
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
func (c zmtpFramer) nextMessage() (route [][]byte, payload header, err error) {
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

func (c zmtpFramer) obey(h header) error {
	name, data, err := readCommand(c.in, h)
	if err == nil && name == "PING" {
		_, err = c.Write(pong(data))
	}
	return err
}

func (zmtpFramer) frame(r route, payload []byte) []byte { return message(append(r, payload)...) }

func (c zmtpFramer) receive(into *intake) (route, error) {
	r, h, err := c.nextMessage()
	if err != nil {
		return nil, err
	}
	into.begin()
	return r, into.take(c.in, h.size)
}

// nextTopic waits for a subscriber to ask for a topic, which ZMTP 3.1 does with
// a command and 3.0 with a message. Answers to heartbeats go to send.
func (c zmtpFramer) nextTopic(send func([]byte)) (string, error) {
	for {
		h, err := readHeader(c.in)
		if err != nil {
			return "", err
		}
		if !h.is(flagCommand) {
			body, err := readBody(c.in, h, maxCommandSize)
			if topic, subscribes := bytes.CutPrefix(body, []byte{1}); subscribes || err != nil {
				return string(topic), err
			}
			continue
		}
		name, data, err := readCommand(c.in, h)
		if name == "SUBSCRIBE" || err != nil {
			return string(data), err
		}
		if name == "PING" {
			send(pong(data))
		}
	}
}
