package python

import (
	"context"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

// A listener reads the daemon's bus for salt.utils.event. It connects when it is first asked.
type listener struct {
	mu     sync.Mutex
	events chan event.Event // closed when the bus goes
	stop   func()
}

func socketsOf(asked *value.Dict) event.Sockets {
	if asked.Text("node") == "master" {
		return event.MasterSockets(asked.Text("sock_dir"))
	}
	return event.MinionSockets(asked.Text("sock_dir"), asked.Text("id"))
}

func (l *listener) connect(sockets event.Sockets) (<-chan event.Event, error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.events != nil {
		return l.events, nil
	}
	reader, err := event.Dial(sockets)
	if err != nil {
		return nil, err
	}
	events, stopped := make(chan event.Event), make(chan struct{})
	l.events, l.stop = events, func() { close(stopped); reader.Close() }
	go func() {
		defer close(events)
		for e, err := reader.Next(""); err == nil; e, err = reader.Next("") {
			select {
			case events <- e:
			case <-stopped:
				return
			}
		}
	}()
	return events, nil
}

// next returns an event, or None once the seconds under "wait" have passed. With 0 it only connects.
func (l *listener) next(ctx context.Context, asked *value.Dict) (value.Value, error) {
	events, err := l.connect(socketsOf(asked))
	seconds, _ := asked.Get("wait").(float64)
	if err != nil || seconds == 0 {
		return nil, err
	}
	select {
	case e, open := <-events:
		if !open {
			return nil, event.ErrNoDaemon
		}
		return value.DictOf("tag", e.Tag, "data", e.Data), nil
	case <-time.After(time.Duration(seconds * float64(time.Second))):
		return nil, nil
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func (l *listener) close() {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.stop != nil {
		l.stop()
	}
	l.events, l.stop = nil, nil
}
