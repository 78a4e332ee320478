package event

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// localTimeout bounds an exchange with a daemon on this machine.
const localTimeout = 10 * time.Second

// A Reader receives the events of a bus.
type Reader struct {
	conn net.Conn
	in   *wire.Reader
}

// Dial starts reading the events of a bus.
func Dial(sockets Sockets) (*Reader, error) {
	conn, err := dial(sockets.Pub)
	if err != nil {
		return nil, err
	}
	return &Reader{conn: conn, in: wire.NewReader(conn, maxSize)}, nil
}

// Next waits for an event whose tag starts with one of the prefixes.
func (r *Reader) Next(prefixes ...string) (Event, error) {
	for {
		tag, packed, err := readBody(r.in)
		if err != nil {
			return Event{}, err
		}
		if slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(tag, prefix) }) {
			data, err := wire.UnmarshalDict(packed)
			return Event{tag, data}, err
		}
	}
}

// Close ends the reading, and any Next that waits.
func (r *Reader) Close() { r.conn.Close() }

// Send fires one event on another process's bus, and returns when that has read it.
func Send(sockets Sockets, tag string, data *value.Dict) error {
	return SendAll(sockets, Event{tag, data})
}

// SendAll is Send for several.
func SendAll(sockets Sockets, events ...Event) error {
	conn, err := dialPull(sockets)
	if err != nil {
		return err
	}
	defer conn.Close()
	for _, e := range events {
		if err := write(conn, e.stamped()); err != nil {
			return err
		}
	}
	return awaitPeer(conn)
}

// ErrNoDaemon means that nothing serves a bus.
var ErrNoDaemon = errors.New("the daemon is not running")

func dialPull(sockets Sockets) (*localConn, error) {
	conn, err := dial(sockets.Pull)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ECONNREFUSED) {
		err = fmt.Errorf("%w: %w", ErrNoDaemon, err)
	}
	return conn, err
}

// Ask puts a question to the Brine daemon that serves a bus.
func Ask(sockets Sockets, tag string, question *value.Dict) (*value.Dict, error) {
	conn, err := dialPull(sockets)
	if err != nil {
		return nil, err
	}
	defer conn.Close()
	if err := errors.Join(write(conn, Event{tag, question}), conn.CloseWrite(), conn.SetReadDeadline(time.Now().Add(localTimeout))); err != nil {
		return nil, err
	}
	answer, err := (&Reader{conn, wire.NewReader(conn, maxSize)}).Next("")
	if err != nil {
		return nil, fmt.Errorf("the daemon did not answer (is it Salt's?): %w", err)
	}
	return answer.Data, nil
}

func write(conn net.Conn, e Event) error {
	frame, err := e.frame()
	if err == nil {
		err = conn.SetWriteDeadline(time.Now().Add(localTimeout))
	}
	if err == nil {
		_, err = conn.Write(frame)
	}
	return err
}

// awaitPeer says that nothing more will be sent, and waits for the peer to hang up.
func awaitPeer(conn *localConn) error {
	if err := errors.Join(conn.CloseWrite(), conn.SetReadDeadline(time.Now().Add(localTimeout))); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, conn)
	return err
}
