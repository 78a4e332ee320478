package link

import (
	"crypto/tls"
	"errors"
	"net"
	"time"
)

// This file lets a master take in a whole fleet that dials at once, as after a restart. Handshakes wait before they have
// cost anything, and those that would be answered only after their minions had given up are turned away.

const (
	// handshakesAtOnce keeps the signer at work, and its own queue short.
	handshakesAtOnce = 32
	// turnPatience leaves the rest of a handshake two of the five seconds that a minion waits by default.
	turnPatience = 3 * time.Second
)

// ErrBusy means that a master that speaks the link has turned a handshake away.
var ErrBusy = errors.New("too many minions are connecting at once")

// asBusy recognises the alert of a server that could not go on. crypto/tls has no type for it.
func asBusy(err error) error {
	var alert *net.OpError
	if errors.As(err, &alert) && alert.Op == "remote error" && alert.Err.Error() == "tls: internal error" {
		return ErrBusy
	}
	return err
}

type handshakeQueue chan struct{}

// A queuedConn has a turn from its peer's hello until it begins to answer, and so never while it waits for the peer.
type queuedConn struct {
	net.Conn
	queue   handshakeQueue
	hasTurn bool // only during the handshake, before the connection is shared
}

// awaitTurn is a tls.Config's GetConfigForClient.
func (c *queuedConn) awaitTurn(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	select {
	case c.queue <- struct{}{}:
		c.hasTurn = true
		return nil, nil
	case <-time.After(turnPatience):
		return nil, ErrBusy
	case <-hello.Context().Done():
		return nil, hello.Context().Err()
	}
}

func (c *queuedConn) endTurn() {
	if c.hasTurn {
		c.hasTurn = false
		<-c.queue
	}
}

func (c *queuedConn) Write(data []byte) (int, error) {
	c.endTurn()
	return c.Conn.Write(data)
}
