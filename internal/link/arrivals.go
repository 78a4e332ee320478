package link

import (
	"context"
	"net"
	"sync"
)

// arrivals is a net.Listener for connections that were accepted elsewhere.
type arrivals struct {
	conns  chan net.Conn
	closed chan struct{}
	once   sync.Once
}

func (a *arrivals) add(conn net.Conn) error {
	select {
	case a.conns <- conn:
		return nil
	case <-a.closed:
		return net.ErrClosed
	}
}

func (a *arrivals) Accept() (net.Conn, error) {
	select {
	case conn := <-a.conns:
		return conn, nil
	case <-a.closed:
		return nil, net.ErrClosed
	}
}

func (a *arrivals) Close() error {
	a.once.Do(func() { close(a.closed) })
	return nil
}

func (*arrivals) Addr() net.Addr { return &net.TCPAddr{} }

// watchedConn is a connection that a context can close, and that leaves nothing behind in it.
type watchedConn struct {
	net.Conn
	unwatch func() bool
}

// closeAfter must be called before the connection is shared.
func (c *watchedConn) closeAfter(ctx context.Context) {
	c.unwatch = context.AfterFunc(ctx, func() { c.Conn.Close() })
}

func (c *watchedConn) Close() error {
	if c.unwatch != nil {
		c.unwatch()
	}
	return c.Conn.Close()
}
