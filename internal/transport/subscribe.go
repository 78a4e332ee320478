package transport

import (
	"context"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/brine-project/brine/internal/wire"
)

// A Subscription receives the jobs that a master publishes.
type Subscription struct {
	conn   framer
	limit  int
	topics []string // nil but over ZeroMQ
}

// Subscribe connects the minion id to a publish port, refusing messages of more
// than limit bytes. Only TCP sends the hello, which proves the id.
func (c *Config) Subscribe(ctx context.Context, address, id string, hello []byte, limit int) (*Subscription, error) {
	f, err := c.dial(ctx, address, sub)
	if err != nil {
		return nil, err
	}
	s := &Subscription{conn: f, limit: limit}
	switch c.Kind {
	case plainTCP:
		_, err = f.Write(f.frame(nil, hello))
	case zeroMQ:
		if s.topics = []string{topicOf(id), broadcastTopic}; c.Role == "syndic" {
			s.topics[0] = syndicTopic
		}
		asked := message([]byte{1}) // publishers of either version take this form
		if c.Filtering {
			asked = append(message([]byte("\x01"+s.topics[0])), message([]byte("\x01"+s.topics[1]))...)
		}
		_, err = f.Write(asked)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return s, nil
}

// Next waits for a job.
func (s *Subscription) Next() ([]byte, error) {
	for {
		r, job, err := receive(s.conn, s.limit)
		switch {
		case err != nil:
			return nil, err
		case s.topics == nil:
			return unpacked(job)
		case len(r) == 0 || slices.Contains(s.topics, string(r[0])):
			return job, nil
		}
	}
}

// unpacked takes a job out of the string that all masters but Salt 3006 put it in.
func unpacked(job []byte) ([]byte, error) {
	if len(job) == 0 || !msgpcode.IsBin(job[0]) && !msgpcode.IsString(job[0]) {
		return job, nil
	}
	inner, err := wire.Unmarshal(job)
	return wire.Binary(inner), err
}

// Close ends the subscription, and any Next that waits.
func (s *Subscription) Close() { s.conn.Close() }
