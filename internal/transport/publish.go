package transport

import (
	"context"
	"log/slog"
	"net"
	"sync"

	"github.com/brine-project/brine/internal/wire/outbox"
)

// BroadcastTopic is what a minion with zmq_filtering subscribes to, besides its own topic.
const BroadcastTopic = "broadcast"

// A Publisher sends each message to every subscriber. It is safe for concurrent use.
type Publisher struct {
	queue outbox.Limits
	log   *slog.Logger

	mu          sync.Mutex
	subscribers map[*conn]subscriber
}

type subscriber struct {
	out       *outbox.Outbox
	wantTopic bool
}

// NewPublisher makes a Publisher that cuts off a subscriber whose queue is full.
func NewPublisher(queue outbox.Limits, log *slog.Logger) *Publisher {
	return &Publisher{queue: queue, log: log, subscribers: map[*conn]subscriber{}}
}

// Serve takes subscribers until ctx ends.
func (p *Publisher) Serve(ctx context.Context, listener net.Listener) {
	serve(ctx, listener, p.log, func(c *conn) error {
		defer context.AfterFunc(ctx, func() { c.Close() })()
		if err := c.handshake(pub); err != nil {
			return err
		}
		defer p.remove(c)
		out := outbox.New(c.Conn, p.queue)
		for {
			if err := p.hear(c, out); err != nil {
				return err
			}
		}
	})
}

// hear acts on one frame from a subscriber. ZMTP 3.1 subscribes with a command,
// and 3.0 with a message.
func (p *Publisher) hear(c *conn, out *outbox.Outbox) error {
	h, err := readHeader(c.in)
	if err != nil {
		return err
	}
	if !h.is(flagCommand) {
		body, err := readBody(c.in, h, maxCommandSize)
		if len(body) > 0 && body[0] == 1 {
			p.add(c, out, string(body[1:]))
		}
		return err
	}
	name, data, err := readCommand(c.in, h)
	switch name {
	case "SUBSCRIBE":
		p.add(c, out, string(data))
	case "PING":
		out.Send(pong(data))
	}
	return err
}

func (p *Publisher) add(c *conn, out *outbox.Outbox, topic string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if _, subscribed := p.subscribers[c]; topic == "" || topic == BroadcastTopic && !subscribed {
		p.subscribers[c] = subscriber{out: out, wantTopic: topic != ""}
	}
}

func (p *Publisher) remove(c *conn) {
	p.mu.Lock()
	defer p.mu.Unlock()
	delete(p.subscribers, c)
}

// Subscribers returns how many connections have subscribed.
func (p *Publisher) Subscribers() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.subscribers)
}

// Publish queues body for every subscriber, without blocking.
func (p *Publisher) Publish(body []byte) {
	plain := message(body)
	withTopic := sync.OnceValue(func() []byte { return message([]byte(BroadcastTopic), body) })
	p.mu.Lock()
	defer p.mu.Unlock()
	for c, s := range p.subscribers {
		framed := plain
		if s.wantTopic {
			framed = withTopic()
		}
		if !s.out.Send(framed) {
			p.log.Warn("Cut off a subscriber that fell more than pub_hwm jobs behind", "peer", c.RemoteAddr())
			delete(p.subscribers, c)
		}
	}
}

// A Subscription receives what a publisher sends, on every topic.
type Subscription struct {
	conn  *conn
	limit int
}

// Subscribe connects to a publish port, refusing messages of more than limit bytes.
func Subscribe(ctx context.Context, address string, limit int) (*Subscription, error) {
	c, err := dial(ctx, address, sub)
	if err != nil {
		return nil, err
	}
	if _, err := c.Write(message([]byte{1})); err != nil { // publishers of either version take this form
		c.Close()
		return nil, err
	}
	return &Subscription{c, limit}, nil
}

// Next waits for a message. Its topic is "" unless the publisher filters.
func (s *Subscription) Next() (topic string, body []byte, err error) {
	route, body, err := s.conn.receive(s.limit)
	if len(route) > 0 {
		topic = string(route[0])
	}
	return topic, body, err
}

// Close ends the subscription, and any Next that waits.
func (s *Subscription) Close() { s.conn.Close() }
