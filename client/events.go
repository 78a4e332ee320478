package client

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/event"
)

// An Event is something that happened on the master.
type Event struct {
	Tag  string
	Data *Dict
}

// Events is a subscription to the master's events. Use it from one goroutine.
type Events struct {
	reader *event.Reader
	queue  chan Event
	closed chan struct{}
	err    error // why queue was closed
}

// Listen subscribes to the events whose tags start with prefix. The master cuts
// off a subscriber that falls far behind.
func (c *Client) Listen(prefix string) (*Events, error) { return c.listen(prefix) }

func (c *Client) listen(prefixes ...string) (*Events, error) {
	reader, err := event.Dial(event.MasterSockets(c.options.SockDir))
	if err != nil {
		return nil, unreachable(err)
	}
	e := &Events{reader: reader, queue: make(chan Event), closed: make(chan struct{})}
	go e.pump(prefixes)
	return e, nil
}

func (e *Events) pump(prefixes []string) {
	defer close(e.queue)
	for {
		next, err := e.reader.Next(prefixes...)
		if err != nil {
			e.err = fmt.Errorf("lost the connection to the master: %w", err)
			return
		}
		select {
		case e.queue <- Event(next):
		case <-e.closed: // so is the reader, and its error ends this
		}
	}
}

// Next waits for an event. When ctx ends first, the subscription stays usable.
func (e *Events) Next(ctx context.Context) (Event, error) {
	select {
	case next, ok := <-e.queue:
		if !ok {
			return Event{}, e.err
		}
		return next, nil
	case <-ctx.Done():
		return Event{}, ctx.Err()
	}
}

// Close ends the subscription. It may be called more than once.
func (e *Events) Close() {
	select {
	case <-e.closed:
	default:
		e.reader.Close()
		close(e.closed)
	}
}
