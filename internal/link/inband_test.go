package link

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// echo answers a call with its field say. One with the field wait is reported on arrived, and held until release is closed.
type echo struct {
	arrived, release chan struct{}
	streams          chan *Stream
}

func (echo) Admit(Peer) (context.Context, error) { return context.Background(), nil }

func (e echo) Call(ctx context.Context, _ Peer, load *value.Dict) (value.Value, error) {
	if load.Has("panic") {
		panic("a bug")
	}
	if load.Has("wait") {
		e.arrived <- struct{}{}
		select {
		case <-e.release:
		case <-ctx.Done():
		}
	}
	if !load.Has("say") {
		return nil, &Status{PermissionDenied, "nothing to say"}
	}
	return load.Get("say"), nil
}

func (e echo) Jobs(_ Peer, _ *value.Dict, out *Stream) (func(*value.Dict), func(), error) {
	e.streams <- out
	return func(*value.Dict) {}, func() {}, nil
}

// subscribed opens a job stream on loopback, to a master that lets one job wait.
func subscribed(t *testing.T) (echo, *Subscription) {
	const size = 1 << 20
	key := must(pki.LoadPair(t.TempDir(), "both", pki.MinBits))
	certificate := must(Certificate("both", key.Signer()))
	master := echo{make(chan struct{}, maxCalls), make(chan struct{}), make(chan *Stream, 1)}
	server := NewServer(certificate, master, Limits{MessageSize: size, Waiting: 1}, slog.New(slog.DiscardHandler))
	listener := must(net.Listen("tcp", "127.0.0.1:0"))
	defer listener.Close()
	var running sync.WaitGroup
	t.Cleanup(running.Wait)
	running.Go(func() { server.Serve(t.Context(), 0) })
	running.Go(func() { server.Take(t.Context(), must(listener.Accept())) })
	conn := must(Connect(t.Context(), must(net.Dial("tcp", listener.Addr().String())), certificate, key.Public(), size))
	t.Cleanup(conn.Close)
	stream := must(conn.Subscribe(t.Context(), value.NewDict(0)))
	running.Go(func() {
		defer stream.Close()
		for err := error(nil); err == nil; {
			_, err = stream.Next()
		}
	})
	return master, stream
}

func TestCallsOnTheJobStreamGetTheirOwnReplies(t *testing.T) {
	master, stream := subscribed(t)
	var calls sync.WaitGroup
	for n := range maxCalls {
		calls.Go(func() {
			if reply, err := stream.Call(t.Context(), value.DictOf("say", n, "wait", true)); reply != n || err != nil {
				t.Errorf("call %d got %v, %v", n, reply, err)
			}
		})
		<-master.arrived
	}
	if _, err := stream.Call(t.Context(), value.DictOf("say", "one too many")); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a call past the limit gave %v", err)
	}
	close(master.release)
	calls.Wait()

	if _, err := stream.Call(t.Context(), value.DictOf("say", strings.Repeat("x", maxInBandSize))); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a large call gave %v", err)
	}
	var status *Status
	if _, err := stream.Call(t.Context(), value.NewDict(0)); !errors.As(err, &status) || *status != (Status{PermissionDenied, "nothing to say"}) {
		t.Errorf("a refused call gave %v", err)
	}
}

func TestACallEndsWithItsJobStream(t *testing.T) {
	master, stream := subscribed(t)
	go func() {
		<-master.arrived
		(<-master.streams).Close(errors.New("the master is stopping"))
	}()
	if _, err := stream.Call(t.Context(), value.DictOf("say", 1, "wait", true)); !errors.Is(err, errStreamEnded) {
		t.Errorf("the call gave %v", err)
	}
	if _, err := stream.Call(t.Context(), value.DictOf("say", 2)); !errors.Is(err, ErrNoRoom) {
		t.Errorf("a later call gave %v", err)
	}
}

func TestABugCostsOnlyTheCallThatMeetsIt(t *testing.T) {
	_, stream := subscribed(t)
	if _, err := stream.Call(t.Context(), value.DictOf("panic", true)); !errors.As(err, new(*Status)) {
		t.Errorf("the call gave %v", err)
	}
	if reply, err := stream.Call(t.Context(), value.DictOf("say", 1)); reply != 1 || err != nil {
		t.Errorf("the next call got %v, %v", reply, err)
	}
}

func TestACallThatIsCalledOffBeforehandLeavesTheJobStreamOpen(t *testing.T) {
	_, stream := subscribed(t)
	ended, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := stream.Call(ended, value.DictOf("say", 1)); !errors.Is(err, context.Canceled) {
		t.Errorf("the call gave %v", err)
	}
	if reply, err := stream.Call(t.Context(), value.DictOf("say", 2)); reply != 2 || err != nil {
		t.Errorf("the next call got %v, %v", reply, err)
	}
}

func TestAMinionThatReadsNoRepliesIsCutOff(t *testing.T) {
	s := newStream(t.Context(), nil, Limits{MessageSize: 1 << 20, Waiting: 1})
	for range maxCalls {
		s.queue([]byte("reply"), true)
	}
	if s.Send([]byte("job")); s.Err() != nil {
		t.Fatalf("replies crowded out a job: %v", s.Err())
	}
	if s.queue([]byte("reply"), true); !errors.Is(s.Err(), ErrSlow) {
		t.Errorf("past its limits the stream has %v", s.Err())
	}
}
