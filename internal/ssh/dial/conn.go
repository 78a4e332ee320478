package dial

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"regexp"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
)

// A Conn is a login on a server.
type Conn struct {
	// Doubted says that the server's key has changed, and that it was let through all the same.
	Doubted bool

	raw           net.Conn
	client        *ssh.Client
	ownJump       *Conn
	release       func() bool
	closed        chan struct{}
	forwardsAgent bool
	silent        atomic.Bool
}

// Close ends the connection, which may be nil.
func (c *Conn) Close() {
	for ; c != nil; c = c.ownJump {
		c.release()
		c.raw.Close()
	}
}

// Alive reports whether the connection has not yet been found to have ended.
func (c *Conn) Alive() bool {
	select {
	case <-c.closed:
		return false
	default:
		return true
	}
}

// DialContext has the server open a stream.
func (c *Conn) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	return c.client.DialContext(ctx, network, address)
}

// NewSession is for a caller that wants a shell or a subsystem.
func (c *Conn) NewSession() (*ssh.Session, error) {
	session, err := c.client.NewSession()
	return session, c.lost(err)
}

// keepAlive ends a connection whose server has gone silent, so that no job waits for ever.
func (c *Conn) keepAlive(interval time.Duration, count int) {
	go func() {
		_ = c.client.Wait() // the commands report it
		close(c.closed)
	}()
	for {
		select {
		case <-c.closed:
			return
		case <-time.After(interval):
		}
		patience := time.AfterFunc(interval*time.Duration(count), func() {
			c.silent.Store(true)
			c.raw.Close()
		})
		_, _, _ = c.client.SendRequest("keepalive@openssh.com", true, nil) // a refusal is an answer too
		patience.Stop()
	}
}

// A Terminal says what a command's input and output are.
type Terminal int

// The kinds of Terminal.
const (
	Pipes   Terminal = iota
	Usual            // as for ssh -t
	Unaided          // a terminal that neither echoes nor edits
)

// A Process is a command that runs on the server.
type Process struct {
	Stdin   io.WriteCloser
	Stdout  io.Reader
	conn    *Conn
	session *ssh.Session
}

// Start has the user's shell run a command. The caller reads Stdout, and closes the Process.
func (c *Conn) Start(command string, terminal Terminal, stderr io.Writer) (*Process, error) {
	session, err := c.NewSession()
	if err != nil {
		return nil, err
	}
	p := &Process{conn: c, session: session}
	session.Stderr = stderr
	var inErr, outErr error
	p.Stdin, inErr = session.StdinPipe()
	p.Stdout, outErr = session.StdoutPipe()
	if c.forwardsAgent {
		_ = agent.RequestAgentForwarding(session) // as with ssh, a server may decline
	}
	if err = errors.Join(inErr, outErr, requestTerminal(session, terminal)); err == nil {
		err = session.Start(command)
	}
	if err != nil {
		p.Close()
		return nil, err
	}
	return p, nil
}

func requestTerminal(session *ssh.Session, terminal Terminal) error {
	modes := ssh.TerminalModes{}
	switch terminal {
	case Pipes:
		return nil
	case Unaided:
		modes = ssh.TerminalModes{ssh.ECHO: 0, ssh.ICANON: 0, ssh.ISIG: 0, ssh.IEXTEN: 0, ssh.IXON: 0, ssh.OPOST: 0}
	}
	return session.RequestPty("dumb", 24, 80, modes)
}

// Wait returns the exit status.
func (p *Process) Wait() (int, error) {
	err := p.session.Wait()
	if exit, ok := errors.AsType[*ssh.ExitError](err); ok {
		return exit.ExitStatus(), nil
	} else if err != nil {
		return 0, p.conn.lost(err)
	}
	return 0, nil
}

// Close does not wait for the command.
func (p *Process) Close() { p.session.Close() }

func (c *Conn) lost(err error) error {
	if c.silent.Load() {
		return errors.New("ssh: the host stopped answering (see ServerAliveInterval)")
	} else if _, ok := errors.AsType[*ssh.ExitMissingError](err); ok || errors.Is(err, io.EOF) {
		return errors.New("ssh: the connection was closed before the command had ended")
	}
	return err
}

func (c *Conn) forward(s *server) error {
	if socket := s.agentSocket(); socket != "" && isYes(s.options.Get("forwardagent")) {
		if err := agent.ForwardToRemote(c.client, socket); err != nil {
			return fmt.Errorf("ssh: cannot forward the agent: %w", err)
		}
		c.forwardsAgent = true
	}
	for _, forward := range s.Forwards {
		from, to, err := parseForward(forward)
		if err != nil {
			return err
		}
		listener, err := c.client.Listen("tcp", from)
		if err != nil {
			return fmt.Errorf("ssh: cannot forward %s: %w", forward, err)
		}
		go relayAll(listener, to)
	}
	return nil
}

func parseForward(forward string) (from, to string, err error) {
	const host = `(\[[^]]+\]|[^:]*)`
	parts := regexp.MustCompile(`^(?:` + host + `:)?(\d+):` + host + `:(\d+)$`).FindStringSubmatch(strings.TrimSpace(forward))
	switch {
	case parts == nil:
		return "", "", fmt.Errorf("the remote port forward '%s' must be [address:]port:host:port", forward)
	case parts[1] == "*" || strings.HasPrefix(parts[0], ":"):
		parts[1] = "0.0.0.0"
	case parts[1] == "":
		parts[1] = "localhost"
	}
	return parts[1] + ":" + parts[2], parts[3] + ":" + parts[4], nil
}

// relayAll ends with the connection.
func relayAll(listener net.Listener, to string) {
	for {
		far, err := listener.Accept()
		if err != nil {
			return
		}
		go relay(far, to)
	}
}

func relay(far net.Conn, to string) {
	defer far.Close()
	near, err := net.Dial("tcp", to)
	if err != nil {
		return
	}
	defer near.Close()
	go func() {
		_, _ = io.Copy(near, far)
		_ = near.(*net.TCPConn).CloseWrite()
	}()
	_, _ = io.Copy(far, near)
}
