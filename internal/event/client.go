package event

import (
	"errors"
	"io"
	"net"
	"strings"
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

// Next waits for an event whose tag starts with prefix.
func (r *Reader) Next(prefix string) (Event, error) {
	for {
		tag, packed, err := readBody(r.in)
		if err != nil {
			return Event{}, err
		}
		if strings.HasPrefix(tag, prefix) {
			data, err := wire.UnmarshalDict(packed)
			return Event{tag, data}, err
		}
	}
}

// Close ends the reading, and any Next that waits.
func (r *Reader) Close() { r.conn.Close() }

// Send fires one event on another process's bus, and returns when that has read it.
func Send(sockets Sockets, tag string, data *value.Dict) error {
	frame, err := Event{tag, data}.stamped().frame()
	if err != nil {
		return err
	}
	conn, err := dial(sockets.Pull)
	if err != nil {
		return err
	}
	defer conn.Close()
	if err := conn.SetWriteDeadline(time.Now().Add(localTimeout)); err != nil {
		return err
	}
	if _, err := conn.Write(frame); err != nil {
		return err
	}
	return awaitPeer(conn)
}

// awaitPeer says that nothing more will be sent, and waits for the peer to hang up.
func awaitPeer(conn *net.UnixConn) error {
	if err := errors.Join(conn.CloseWrite(), conn.SetReadDeadline(time.Now().Add(localTimeout))); err != nil {
		return err
	}
	_, err := io.Copy(io.Discard, conn)
	return err
}
