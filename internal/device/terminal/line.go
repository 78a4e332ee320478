package terminal

import (
	"io"
	"sync"
)

// A line carries keys to a device and its output back. While idle it costs one blocked goroutine.
type line struct {
	keys   io.Writer
	close  func()
	closed chan struct{}
	// arrived has a signal when unread has grown, and taken when it was emptied.
	arrived, taken chan struct{}

	mu     sync.Mutex
	unread []byte
}

func newLine(keys io.Writer, output io.Reader, hangUp func()) *line {
	l := &line{keys: keys, closed: make(chan struct{}), arrived: make(chan struct{}, 1), taken: make(chan struct{}, 1)}
	l.close = sync.OnceFunc(func() {
		close(l.closed)
		hangUp()
	})
	go l.listen(output)
	return l
}

func (l *line) listen(output io.Reader) {
	const mostUnread = 64 << 10
	defer l.close()
	buffer := make([]byte, 2048)
	for {
		n, err := output.Read(buffer)
		l.mu.Lock()
		l.unread = append(l.unread, buffer[:n]...)
		full := len(l.unread) > mostUnread
		l.mu.Unlock()
		signal(l.arrived)
		if err != nil {
			return
		}
		if full {
			select {
			case <-l.taken:
			case <-l.closed:
				return
			}
		}
	}
}

func signal(to chan struct{}) {
	select {
	case to <- struct{}{}:
	default:
	}
}

func (l *line) take() (output []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	output, l.unread = l.unread, nil
	signal(l.taken)
	return output
}

func (l *line) isClosed() bool {
	select {
	case <-l.closed:
		return true
	default:
		return false
	}
}
