package transport

import (
	"context"
	"errors"
	"fmt"
)

// ErrNoReply means that a peer was reached, and did not answer.
var ErrNoReply = errors.New("no reply")

// A Requester sends requests to one request port. It is safe for concurrent
// use: each request under way has a connection, and one is kept for the next.
type Requester struct {
	config  *Config
	address string
	limit   int
	idle    chan framer
}

// NewRequester dials address when it is first used, and refuses replies of more than limit bytes.
func (c *Config) NewRequester(address string, limit int) *Requester {
	return &Requester{config: c, address: address, limit: limit, idle: make(chan framer, 1)}
}

// NewRequester is Config.NewRequester for ZeroMQ.
func NewRequester(address string, limit int) *Requester {
	return (&Config{options: options{Kind: zeroMQ, KeepAlive: true}}).NewRequester(address, limit)
}

// Request sends body, which is msgpack, and returns the reply. If the kept connection proves dead
// it sends body again on a new one, so the peer may see it twice.
func (r *Requester) Request(ctx context.Context, body []byte) ([]byte, error) {
	select {
	case c := <-r.idle:
		if reply, err := r.exchange(ctx, c, body); err == nil || ctx.Err() != nil {
			return reply, err
		}
	default:
	}
	c, err := r.config.dial(ctx, r.address, req)
	if err != nil {
		return nil, err
	}
	return r.exchange(ctx, c, body)
}

func (r *Requester) exchange(ctx context.Context, c framer, body []byte) (reply []byte, err error) {
	stillOpen := context.AfterFunc(ctx, func() { c.Close() })
	if _, err = c.Write(c.frame(r.route(), body)); err == nil {
		_, reply, err = receive(c, r.limit)
	}
	if stillOpen() && err == nil {
		r.keep(c)
	} else {
		c.Close()
	}
	if err != nil {
		return nil, fmt.Errorf("%w from %s: %w", ErrNoReply, r.address, causeOf(ctx, err))
	}
	return reply, nil
}

func (r *Requester) route() route {
	if r.config.Kind == plainTCP {
		return route{[]byte(requestHead)}
	}
	return route{nil}
}

func (r *Requester) keep(c framer) {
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
