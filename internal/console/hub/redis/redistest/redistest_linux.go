//go:build integration

// Package redistest runs a Redis server for a test. It listens on a Unix socket, and keeps nothing.
package redistest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// A Server is a throwaway Redis.
type Server struct {
	URL string

	socket  string
	process *exec.Cmd
}

// Start starts a server, which stops when the test ends.
func Start(t *testing.T) *Server {
	dir, err := os.MkdirTemp("", "redis") // shorter than the test's own, for the socket in it
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	s := &Server{socket: filepath.Join(dir, "socket")}
	s.URL = "unix://" + s.socket
	s.Resume(t)
	t.Cleanup(s.Kill)
	return s
}

// Kill ends the server, as a crash would.
func (s *Server) Kill() { _, _ = s.process.Process.Kill(), s.process.Wait() }

// Freeze leaves the server's connections open and unanswered, until Kill.
func (s *Server) Freeze() { _ = s.process.Process.Signal(syscall.SIGSTOP) }

// Resume starts an empty server after Kill.
func (s *Server) Resume(t *testing.T) {
	s.process = exec.Command("redis-server", "--port", "0", "--unixsocket", s.socket, "--save", "")
	s.process.Dir, s.process.SysProcAttr = filepath.Dir(s.socket), &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	if err := s.process.Start(); err != nil {
		t.Fatal("install Debian's redis-server: ", err)
	}
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if conn, err := net.Dial("unix", s.socket); err == nil {
			conn.Close()
			return
		}
	}
	t.Fatal("Redis did not start")
}
