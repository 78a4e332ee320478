//go:build integration

// Package pgtest runs a PostgreSQL server for a test. It needs root, and listens on a Unix socket.
package pgtest

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
)

// A Server is a throwaway PostgreSQL.
type Server struct {
	// Addresses are where it also listens, on port 5432, after the next Resume. Set them only in a sandbox.
	Addresses []string

	dir, programs string
	account       *syscall.Credential
	process       *exec.Cmd
	databases     int
}

// Start starts a server, which stops when the test ends.
func Start(t testing.TB) *Server {
	installed, _ := filepath.Glob("/usr/lib/postgresql/*/bin")
	account, err := user.Lookup("postgres")
	if err != nil || len(installed) == 0 {
		t.Fatal("install Debian's postgresql: ", err)
	}
	uid, _ := strconv.Atoi(account.Uid)
	s := &Server{programs: installed[0], account: &syscall.Credential{Uid: uint32(uid), Gid: uint32(uid)}}
	s.dir, err = os.MkdirTemp("", "pgtest") // the test's own folder is closed to other users
	check(t, err)
	t.Cleanup(func() { os.RemoveAll(s.dir) })
	check(t, os.Chown(s.dir, uid, uid))
	if out, err := s.command("initdb", "-A", "trust", "-N", "-E", "UTF8", "--locale=C", "-D", s.dir).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	s.Resume(t)
	t.Cleanup(s.Stop)
	return s
}

func (s *Server) command(program string, args ...string) *exec.Cmd {
	command := exec.Command(filepath.Join(s.programs, program), args...)
	command.Dir, command.SysProcAttr = s.dir, &syscall.SysProcAttr{Credential: s.account, Pdeathsig: syscall.SIGQUIT}
	return command
}

// Stop ends the server at once, as a crash would.
func (s *Server) Stop() { _, _ = s.process.Process.Signal(syscall.SIGQUIT), s.process.Wait() }

// Resume starts the server again after Stop.
func (s *Server) Resume(t testing.TB) {
	s.process = s.command("postgres", "-D", s.dir, "-k", s.dir, "-h", strings.Join(s.Addresses, ","), "-F")
	check(t, s.process.Start())
	for deadline := time.Now().Add(time.Minute); s.command("pg_isready", "-h", s.dir).Run() != nil; time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("PostgreSQL did not start")
		}
	}
}

// NewDatabase returns the connection string of an empty database.
func (s *Server) NewDatabase(t testing.TB) string {
	s.databases++
	name, server := fmt.Sprint("db", s.databases), "user=postgres host="+s.dir
	s.Exec(t, server, "CREATE DATABASE "+name)
	return server + " dbname=" + name
}

// Exec runs a statement.
func (s *Server) Exec(t testing.TB, connection, statement string) {
	conn, err := pgx.Connect(t.Context(), connection)
	check(t, err)
	defer conn.Close(t.Context())
	_, err = conn.Exec(t.Context(), statement)
	check(t, err)
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
