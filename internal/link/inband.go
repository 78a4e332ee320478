package link

import (
	"cmp"
	"context"
	"errors"
	"runtime/debug"
	"sync"

	"github.com/brine-project/brine/internal/value"
)

// This file carries small calls on the job stream, where one costs each side one write and no stream of its own.

const (
	// inBandHeader, on a job stream's response, says that the master takes calls on it.
	inBandHeader = "Brine-Calls"
	// maxInBandSize keeps a call from holding up the answer to a roll call.
	maxInBandSize = 16 << 10
)

// ErrNoRoom means that a call was not sent on the job stream, and needs a stream of its own.
var ErrNoRoom = errors.New("the job stream cannot take the call")

var errStreamEnded = errors.New("the job stream ended before the reply")

// awaited holds a minion's calls that have no reply yet.
type awaited struct {
	mu      sync.Mutex
	open    bool
	last    int
	replies map[int]chan *value.Dict
}

func (a *awaited) add() (number int, reply chan *value.Dict) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.open || len(a.replies) >= maxCalls {
		return 0, nil
	}
	a.last++
	a.replies[a.last] = make(chan *value.Dict, 1)
	return a.last, a.replies[a.last]
}

// settle ends the wait for a call, if there is one.
func (a *awaited) settle(number int, message *value.Dict) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if reply := a.replies[number]; reply != nil {
		reply <- message
		delete(a.replies, number)
	}
}

func (a *awaited) end() {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, reply := range a.replies {
		close(reply)
	}
	a.open, a.replies = false, nil
}

// Call is Conn.Call for a request with a small reply, or else ErrNoRoom. Another goroutine must be in Next.
func (s *Subscription) Call(ctx context.Context, load *value.Dict) (value.Value, error) {
	if err := ctx.Err(); err != nil { // or it would take the stream with it
		return nil, err
	}
	number, reply := s.awaited.add()
	if reply == nil {
		return nil, ErrNoRoom
	}
	defer s.awaited.settle(number, nil)
	frame, err := Frame(value.DictOf("call", number, "load", load), min(s.limit, maxInBandSize))
	if err != nil {
		return nil, ErrNoRoom
	}
	unwatch := context.AfterFunc(ctx, s.Close) // nothing else ends a write that is stuck
	_, err = s.out.Write(frame)
	if unwatch(); err != nil {
		return nil, err
	}
	select {
	case message := <-reply:
		return resultOf(message)
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

func resultOf(reply *value.Dict) (value.Value, error) {
	if reply == nil {
		return nil, errStreamEnded
	}
	if code, failed := reply.Get("status").(int); failed {
		return nil, &Status{Code(code), reply.Text("message")}
	}
	return reply.Get("result"), nil
}

// answer carries out a call that came on a job stream.
func (s *Server) answer(ctx context.Context, from Peer, call *value.Dict, out *Stream) {
	number, _ := call.Get("call").(int)
	result, err := s.callGuarded(ctx, from, cmp.Or(call.Dict("load"), &value.Dict{}))
	frame, unsendable := Frame(value.DictOf("reply", number, "result", result), s.limits.MessageSize)
	if err = cmp.Or(err, unsendable); err != nil {
		status := asStatus(err)
		frame, err = Frame(value.DictOf("reply", number, "status", int(status.Code), "message", status.Message), s.limits.MessageSize)
	}
	if err != nil {
		out.Close(err)
		return
	}
	out.queue(frame, true)
}

// callGuarded lets a panic cost only its call. net/http guards no goroutine but the handler's own.
func (s *Server) callGuarded(ctx context.Context, from Peer, load *value.Dict) (_ value.Value, err error) {
	defer func() {
		if fault := recover(); fault != nil {
			s.log.Error("A bug in Brine ended a request", "id", from.ID, "panic", fault, "stack", string(debug.Stack()))
			err = errors.New("see its log")
		}
	}()
	return s.handler.Call(ctx, from, load)
}
