package transport

import (
	"context"
	"fmt"
)

// A Requester sends requests to one request port. It is safe for concurrent
// use: each request under way has a connection, and one is kept for the next.
type Requester struct {
	address string
	limit   int
	idle    chan *conn
}

// NewRequester dials address when it is first used, and refuses replies of more than limit bytes.
func NewRequester(address string, limit int) *Requester {
	return &Requester{address: address, limit: limit, idle: make(chan *conn, 1)}
}

// Request sends body and returns the reply. If the kept connection proves dead
// it sends body again on a new one, so the peer may see it twice.
func (r *Requester) Request(ctx context.Context, body []byte) ([]byte, error) {
	select {
	case c := <-r.idle:
		if reply, err := r.exchange(ctx, c, body); err == nil || ctx.Err() != nil {
			return reply, err
		}
	default:
	}
	c, err := dial(ctx, r.address, req)
	if err != nil {
		return nil, err
	}
	return r.exchange(ctx, c, body)
}

func (r *Requester) exchange(ctx context.Context, c *conn, body []byte) (reply []byte, err error) {
	stillOpen := context.AfterFunc(ctx, func() { c.Close() })
	if _, err = c.Write(message(nil, body)); err == nil {
		_, reply, err = c.receive(r.limit)
	}
	if stillOpen() && err == nil {
		r.keep(c)
	} else {
		c.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("no reply from %s: %w", r.address, causeOf(ctx, err))
	}
	return reply, nil
}

func (r *Requester) keep(c *conn) {
	select {
	case r.idle <- c:
	default:
		c.Close()
	}
}

// Close closes the kept connection. The Requester stays usable.
func (r *Requester) Close() {
	select {
	case c := <-r.idle:
		c.Close()
	default:
	}
}
