package event

import (
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/host/dacl"
	"github.com/brine-project/brine/internal/host/draft"
)

// Not every Windows has Unix sockets. In a socket's place lies a private file that names a port on
// loopback and two passwords: one that a caller gives, and one that the daemon answers with.
type localConn = net.TCPConn

func dial(path string) (*localConn, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	fields := strings.Fields(string(data))
	if len(fields) != 3 {
		return nil, fmt.Errorf("%s does not describe a socket", path)
	}
	conn, err := net.DialTimeout("tcp4", "127.0.0.1:"+fields[0], localTimeout)
	if err != nil {
		return nil, err
	}
	if _, err = io.WriteString(conn, fields[1]); err == nil {
		err = expect(conn, fields[2])
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", path, err), conn.Close())
	}
	return conn.(*localConn), nil
}

func expect(conn net.Conn, password string) error {
	given := make([]byte, len(password))
	if err := conn.SetReadDeadline(time.Now().Add(localTimeout)); err != nil {
		return err
	}
	if _, err := io.ReadFull(conn, given); err != nil {
		return err
	}
	if subtle.ConstantTimeCompare(given, []byte(password)) != 1 {
		return errors.New("another program has taken the daemon's port")
	}
	return conn.SetReadDeadline(time.Time{})
}

// socket is a listener that hands out only the callers who know the password.
type socket struct {
	net.Listener
	call, answer string
	admitted     chan net.Conn
	closed       chan struct{}
	remove       func()
}

func listen(path string) (net.Listener, error) {
	if err := dacl.Shut(filepath.Dir(path)); err != nil {
		return nil, err
	}
	port, err := net.Listen("tcp4", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	s := &socket{Listener: port, call: rand.Text(), answer: rand.Text(), admitted: make(chan net.Conn), closed: make(chan struct{})}
	s.remove = sync.OnceFunc(func() {
		os.Remove(path)
		close(s.closed)
	})
	if err := draft.Write(path, fmt.Appendln(nil, port.Addr().(*net.TCPAddr).Port, s.call, s.answer)); err != nil {
		return nil, errors.Join(err, port.Close())
	}
	go s.serve()
	return s, nil
}

func (s *socket) serve() {
	for {
		switch conn, err := s.Listener.Accept(); {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			time.Sleep(time.Second) // the host is short of something
		default:
			go s.admit(conn)
		}
	}
}

// admit passes on a caller who knows the password.
func (s *socket) admit(conn net.Conn) {
	if expect(conn, s.call) != nil {
		conn.Close()
		return
	}
	select {
	case s.admitted <- conn:
	case <-s.closed:
		conn.Close()
	}
}

func (s *socket) Accept() (net.Conn, error) {
	select {
	case conn := <-s.admitted:
		_, _ = io.WriteString(conn, s.answer) // the bus will find that the caller has gone
		return conn, nil
	case <-s.closed:
		return nil, net.ErrClosed
	}
}

func (s *socket) Close() error {
	s.remove()
	return s.Listener.Close()
}
