package event

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
	"github.com/brine-project/brine/internal/wire/outbox"
)

// What a reader may fall behind by before it is cut off.
const (
	maxBacklogEvents = 1 << 20
	maxBacklogBytes  = 256 << 20
)

// A Bus copies events to every reader. It is safe for concurrent use.
type Bus struct {
	sockets   Sockets
	pub, pull net.Listener
	log       *slog.Logger

	// Both are set before the bus is in use.
	watchers []func(Event)
	answers  map[string]func(*value.Dict) *value.Dict

	mu      sync.Mutex
	readers map[net.Conn]*outbox.Outbox
}

// Listen makes the sockets of a bus, which only their owner can use. It
// refuses to take them from a daemon that is running.
func Listen(sockets Sockets, log *slog.Logger) (*Bus, error) {
	dir := filepath.Dir(sockets.Pub)
	if err := cmp.Or(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, err
	}
	if other, err := dial(sockets.Pub); err == nil {
		other.Close()
		return nil, fmt.Errorf("another daemon is running with the socket %s: stop it, or give this one its own root_dir", sockets.Pub)
	}
	pub, err := listen(sockets.Pub)
	if err != nil {
		return nil, err
	}
	pull, err := listen(sockets.Pull)
	if err != nil {
		pub.Close()
		return nil, err
	}
	return &Bus{sockets: sockets, pub: pub, pull: pull, log: log, answers: map[string]func(*value.Dict) *value.Dict{}, readers: map[net.Conn]*outbox.Outbox{}}, nil
}

// Watch has see called with each event but those of Echo. It must neither block nor change the event.
func (b *Bus) Watch(see func(Event)) { b.watchers = append(b.watchers, see) }

// Answer has answer reply to each Ask with this tag. No reader sees either.
func (b *Bus) Answer(tag string, answer func(*value.Dict) *value.Dict) { b.answers[tag] = answer }

// Serve runs the bus until ctx ends. Each event that another process writes is
// first shown to heard, which returns whether readers may see it too.
func (b *Bus) Serve(ctx context.Context, heard func(Event) bool) {
	var group sync.WaitGroup
	defer group.Wait()
	defer context.AfterFunc(ctx, b.Close)()
	attend := func(conn net.Conn, until func()) {
		group.Go(func() {
			defer conn.Close()
			defer context.AfterFunc(ctx, func() { conn.Close() })()
			until()
		})
	}
	group.Go(func() {
		b.accept(b.pull, func(conn net.Conn) { attend(conn, func() { b.relay(conn, heard) }) })
	})
	b.accept(b.pub, func(conn net.Conn) {
		b.addReader(conn)
		attend(conn, func() { b.awaitHangUp(conn) })
	})
}

// Close removes the sockets. Serve calls it when it ends.
func (b *Bus) Close() {
	b.pub.Close()
	b.pull.Close()
}

func (b *Bus) accept(listener net.Listener, take func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			b.log.Error("Cannot accept a connection to the event bus", "error", err)
			time.Sleep(200 * time.Millisecond)
		default:
			take(conn)
		}
	}
}

func (b *Bus) addReader(conn net.Conn) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.readers[conn] = outbox.New(conn, outbox.Limits{Messages: maxBacklogEvents, Bytes: maxBacklogBytes})
}

func (b *Bus) awaitHangUp(conn net.Conn) {
	_, _ = io.Copy(io.Discard, conn) // however it ends, the reader has gone
	b.mu.Lock()
	defer b.mu.Unlock()
	delete(b.readers, conn)
}

func (b *Bus) relay(conn net.Conn, heard func(Event) bool) {
	in := &Reader{conn: conn, in: wire.NewReader(conn, maxSize)}
	for {
		e, err := in.Next("")
		if answer := b.answers[e.Tag]; err == nil && answer != nil {
			err = write(conn, Event{e.Tag, answer(e.Data)})
		} else if err == nil && heard(e) {
			err = b.spread(e)
		}
		if err != nil {
			if !errors.Is(err, io.EOF) && !errors.Is(err, net.ErrClosed) {
				b.log.Warn("Closed a connection to the event bus", "reason", err)
			}
			return
		}
	}
}

// AdmitReaders returns once every reader that has connected will get the next
// event. A client connects and then publishes; without this, a fast return could
// pass it by. Readers are taken in order, so it waits for one of its own.
func (b *Bus) AdmitReaders() error {
	last, err := dial(b.sockets.Pub)
	if err != nil {
		return err
	}
	defer last.Close()
	return awaitPeer(last)
}

// Fire stamps an event and queues it for every reader, without blocking.
// An event that cannot be encoded is logged and dropped.
func (b *Bus) Fire(tag string, data *value.Dict) {
	b.logDropped(b.spread(Event{tag, data}.stamped()))
}

// Echo is Fire for an event that another master has had, and has acted on.
func (b *Bus) Echo(tag string, data *value.Dict) { b.logDropped(b.send(Event{tag, data}.stamped())) }

func (b *Bus) logDropped(err error) {
	if err != nil {
		b.log.Warn("Dropped an event", "reason", err)
	}
}

func (b *Bus) spread(e Event) error {
	if err := CheckTag(e.Tag); err != nil {
		return err
	}
	err := b.send(e)
	for _, see := range b.watchers {
		see(e)
	}
	return err
}

func (b *Bus) send(e Event) error {
	b.mu.Lock()
	unheard := len(b.readers) == 0
	b.mu.Unlock()
	if unheard {
		return nil
	}
	frame, err := e.frame()
	if err != nil {
		return err
	}
	b.mu.Lock()
	defer b.mu.Unlock()
	for conn, out := range b.readers {
		if !out.Send(frame) {
			b.log.Warn("Cut off a reader of the event bus that fell too far behind")
			delete(b.readers, conn)
		}
	}
	return nil
}
