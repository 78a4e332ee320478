package link

import (
	"cmp"
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"
)

// ErrSlow is why a stream is closed whose minion fell too far behind.
var ErrSlow = errors.New("the minion fell more than pub_hwm jobs behind")

// lastWords is how long a closed stream may take to say why.
const lastWords = time.Second

// A Stream is a master's end of a job stream. It is safe for concurrent use, and never blocks.
type Stream struct {
	ctx     context.Context
	cancel  context.CancelCauseFunc
	limits  Limits
	wake    chan struct{}
	closing sync.Once

	mu      sync.Mutex
	w       http.ResponseWriter // nil once its handler has returned
	waiting [][]byte
	replies int // among them
	size    int
}

func newStream(ctx context.Context, w http.ResponseWriter, limits Limits) *Stream {
	ctx, cancel := context.WithCancelCause(ctx)
	return &Stream{ctx: ctx, cancel: cancel, w: w, limits: limits, wake: make(chan struct{}, 1)}
}

// Send queues a frame, which must not change afterwards. When the queue is full it closes the stream instead.
func (s *Stream) Send(frame []byte) { s.queue(frame, false) }

// queue gives the replies to the calls that a minion may have under way room of their own, so that they crowd out no job.
func (s *Stream) queue(frame []byte, isReply bool) {
	s.mu.Lock()
	if isReply {
		s.replies++
	}
	ahead := len(s.waiting) - min(s.replies, maxCalls)
	full := len(s.waiting) > 0 && (ahead >= s.limits.Waiting || s.size+len(frame) > s.limits.MessageSize)
	if !full {
		s.waiting, s.size = append(s.waiting, frame), s.size+len(frame)
	}
	s.mu.Unlock()
	if full {
		s.Close(ErrSlow)
	}
	select {
	case s.wake <- struct{}{}:
	default:
	}
}

// Close ends the stream, even in the middle of a write. The first reason stands.
func (s *Stream) Close(reason error) {
	s.cancel(reason)
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.w != nil {
		s.closing.Do(func() { _ = http.NewResponseController(s.w).SetWriteDeadline(time.Now().Add(lastWords)) })
	}
}

// Err returns why the stream has ended, or nil.
func (s *Stream) Err() error { return context.Cause(s.ctx) }

func (s *Stream) finish() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.w = nil
	s.cancel(nil)
}

// drain writes what is queued until the stream ends. Its first flush tells the minion that it is connected.
func (s *Stream) drain() error {
	for s.Err() == nil {
		s.mu.Lock()
		batch := net.Buffers(s.waiting)
		s.waiting, s.replies, s.size = nil, 0, 0
		s.mu.Unlock()
		_, err := batch.WriteTo(s.w)
		if err = cmp.Or(err, http.NewResponseController(s.w).Flush()); err != nil {
			s.cancel(err)
		}
		select {
		case <-s.wake:
		case <-s.ctx.Done():
		}
	}
	return s.Err()
}
