package dial

import (
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
)

// A proxied connection is the input and output of a ProxyCommand.
type proxied struct {
	net.Conn
	process *os.Process
	ended   chan struct{}
	stderr  proc.Tail
}

func startProxy(s *server, command string) (net.Conn, error) {
	for _, word := range []string{s.name, s.Host, s.user} {
		if proc.Quote(word) != word || strings.HasPrefix(word, "-") {
			return nil, fmt.Errorf("%q cannot be put in a ProxyCommand", word)
		}
	}
	// Salt passes an option through a shell's quoting, so rosters put the command in quotes.
	if words, err := proc.Split(command); err == nil && len(words) == 1 {
		command = words[0]
	}
	near, far := net.Pipe()
	p := &proxied{Conn: near, ended: make(chan struct{})}
	child := exec.Command("/bin/sh", "-c", "exec "+s.expand(command))
	child.Stdout, child.Stderr, child.WaitDelay = far, &p.stderr, time.Second
	stdin, err := child.StdinPipe()
	if err != nil {
		return nil, err
	}
	if err := child.Start(); err != nil {
		return nil, err
	}
	p.process = child.Process
	go func() {
		_, _ = io.Copy(stdin, far)
		stdin.Close()
	}()
	go func() {
		_ = child.Wait() // what it said tells more
		close(p.ended)
		far.Close()
	}()
	return p, nil
}

func (p *proxied) Close() error {
	err := p.Conn.Close()
	_ = p.process.Kill()
	<-p.ended
	return err
}

// complaints returns what a ProxyCommand has said, to end a sentence with.
func complaints(raw net.Conn) string {
	if p, ok := raw.(*proxied); ok && p.stderr.String() != "" {
		return "; the ProxyCommand said: " + p.stderr.String()
	}
	return ""
}
