package guest

import (
	"context"
	"errors"
	"sync"

	"github.com/brine-project/brine/internal/ssh/conduit"
	"github.com/brine-project/brine/internal/value"
)

var errLost = errors.New("the connection to salt-ssh is lost")

// A tunnel pairs replies with requests, of which parallel states make several at once.
type tunnel struct {
	out  *conduit.Sender
	lost chan struct{}

	mu      sync.Mutex
	last    int
	waiting map[int]chan<- *value.Dict
}

func newTunnel(in *conduit.Receiver, out *conduit.Sender) *tunnel {
	t := &tunnel{out: out, lost: make(chan struct{}), waiting: map[int]chan<- *value.Dict{}}
	go t.listen(in)
	return t
}

func (t *tunnel) listen(in *conduit.Receiver) {
	defer close(t.lost)
	for {
		reply, err := in.Next()
		if err != nil {
			return
		}
		number, _ := reply.Get("number").(int)
		t.mu.Lock()
		if asker, ok := t.waiting[number]; ok {
			asker <- reply
			delete(t.waiting, number)
		}
		t.mu.Unlock()
	}
}

func (t *tunnel) request(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
	replies := make(chan *value.Dict, 1)
	t.mu.Lock()
	t.last++
	number := t.last
	t.waiting[number] = replies
	t.mu.Unlock()
	if err := t.out.Send(conduit.Request, value.DictOf("number", number, "cmd", command, "load", load.Clone())); err != nil {
		return nil, err
	}
	select {
	case reply := <-replies:
		if reply.Has("error") {
			return nil, errors.New(reply.Text("error"))
		}
		return reply.Get("reply"), nil
	case <-t.lost:
		return nil, errLost
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}
