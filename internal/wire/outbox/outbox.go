// Package outbox sends to many connections without letting a slow one delay the rest.
package outbox

import (
	"net"
	"sync"
)

// Limits bounds what may wait for one connection. A message of any size is
// admitted when nothing is waiting.
type Limits struct{ Messages, Bytes int }

// An Outbox is one connection's queue of messages. It holds a goroutine only
// while there is something to write, and is safe for concurrent use.
type Outbox struct {
	conn   net.Conn
	limits Limits

	mu      sync.Mutex
	waiting net.Buffers
	size    int
	writing bool
}

// New makes an empty queue for conn.
func New(conn net.Conn, limits Limits) *Outbox { return &Outbox{conn: conn, limits: limits} }

// Send queues message, which must not change afterwards. It never blocks: when
// the queue is full it closes the connection instead, and returns false.
func (o *Outbox) Send(message []byte) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	if n := len(o.waiting); n > 0 && (n >= o.limits.Messages || o.size+len(message) > o.limits.Bytes) {
		o.conn.Close()
		return false
	}
	o.waiting = append(o.waiting, message)
	o.size += len(message)
	if !o.writing {
		o.writing = true
		go o.drain()
	}
	return true
}

func (o *Outbox) drain() {
	for batch := o.take(); len(batch) > 0; batch = o.take() {
		if _, err := batch.WriteTo(o.conn); err != nil {
			o.conn.Close() // its reader then lets it go
		}
	}
}

func (o *Outbox) take() net.Buffers {
	o.mu.Lock()
	defer o.mu.Unlock()
	batch := o.waiting
	o.waiting, o.size, o.writing = nil, 0, len(batch) > 0
	return batch
}
