// Package terminal drives a device's command line over SSH or Telnet.
package terminal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/crypto/ssh"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/platform"
)

var (
	asksForUser     = regexp.MustCompile(`(?i)^(\S+ )?(user ?name|login|user):$`)
	asksForPassword = regexp.MustCompile(`(?i)(password|secret)( for \S+)?:$`)
)

// A Session is a login at a command line. It serves one task at a time.
// After an error other than a device.Rejected or a diag.Error, it is closed.
type Session struct {
	platform *platform.Platform
	settings settings
	line     *line
	history  *History
	// prompt is the last one seen, or "" while the device waits at a question.
	prompt string
	// host is how the device's prompts begin.
	host string
}

// Opener is Open for device.Keep. Each session that it opens has the same History, so use one Opener for one device.
func Opener(platforms *platform.Set) device.Opener[*Session] {
	history := new(History)
	return func(ctx context.Context, n *device.Network, l device.Login) (*Session, error) {
		s, err := Open(ctx, n, l, platforms)
		if err == nil {
			s.history = history
		}
		return s, err
	}
}

// Check finds the mistakes in a login's platform and extras without connecting.
func Check(l device.Login, platforms *platform.Set) error {
	s, err := readSettings(l)
	_, unknown := platforms.Find(cmp.Or(s.DeviceType, l.Platform))
	return errors.Join(unknown, err)
}

// IsShell reports whether a login leads to an operating system's shell. Open reports the mistakes in it.
func IsShell(l device.Login, platforms *platform.Set) bool {
	s, _ := readSettings(l)
	p, err := platforms.Find(cmp.Or(s.DeviceType, l.Platform))
	return err == nil && p.ExitStatus != ""
}

// Open logs in, gains privilege and turns paging off. platforms may be nil, for the built-in ones.
func Open(ctx context.Context, n *device.Network, l device.Login, platforms *platform.Set) (_ *Session, err error) {
	s := &Session{history: new(History)}
	if s.settings, err = readSettings(l); err != nil {
		return nil, err
	}
	if s.platform, err = platforms.Find(cmp.Or(s.settings.DeviceType, l.Platform)); err != nil {
		return nil, err
	}
	limit := s.settings.loginTimeout()
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("no login within %v", limit))
	defer cancel()
	connect := connectSSH
	if s.settings.telnet {
		connect = connectTelnet
	}
	if s.line, err = connect(ctx, n, s.settings.amend(l), &s.settings); err != nil {
		return nil, err
	}
	if err := s.begin(ctx, l.Credentials); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func connectSSH(ctx context.Context, n *device.Network, l device.Login, s *settings) (*line, error) {
	conn, err := n.SSH(ctx, l, 22, s.sshOptions())
	if err != nil {
		return nil, err
	}
	defer context.AfterFunc(ctx, conn.Close)()
	session, err := conn.NewSession()
	var in io.Writer
	var out io.Reader
	if err == nil {
		in, out, err = startShell(session)
	}
	if err != nil {
		conn.Close()
		return nil, fmt.Errorf("the device gave no command line: %w", cmp.Or(context.Cause(ctx), err))
	}
	return newLine(in, out, conn.Close), nil
}

func startShell(session *ssh.Session) (io.Writer, io.Reader, error) {
	const rows, columns = 1000, 511
	in, inErr := session.StdinPipe()
	out, outErr := session.StdoutPipe()
	_, errErr := session.StderrPipe() // a terminal has none; this spares a goroutine and its buffer
	if err := errors.Join(inErr, outErr, errErr, session.RequestPty("vt100", rows, columns, nil)); err != nil {
		return nil, nil, err
	}
	return in, out, session.Shell()
}

func (s *Session) begin(ctx context.Context, c device.Credentials) error {
	if err := s.logIn(ctx, c); err != nil {
		return err
	}
	if err := s.escalate(ctx); err != nil {
		return err
	}
	for _, command := range s.platform.OnOpen {
		// A rejection is passed over: not every release or user has these, and a pager is answered anyway.
		if _, err := s.exchange(ctx, request{text: command}); err != nil {
			return err
		}
	}
	return nil
}

// logIn waits for the first prompt. Telnet, and some devices over SSH, ask for credentials on the way.
func (s *Session) logIn(ctx context.Context, c device.Credentials) error {
	gavePassword, denied := false, false
	answer := func(line string) (string, bool) {
		user, password := asksForUser.MatchString(line) && line != "Last login:", asksForPassword.MatchString(line)
		switch {
		case (user || password) && gavePassword:
			denied = true
			s.Close()
			return "", false
		case user:
			return c.Username, true
		case password:
			gavePassword = true
			return c.Password, true
		}
		return s.platform.Questions.For(line)
	}
	_, err := s.exchange(ctx, request{opening: true, answer: answer})
	if denied || gavePassword && errors.Is(err, errClosed) {
		return fmt.Errorf("%w for %s: the device did not take the password", device.ErrDenied, c.Username)
	}
	return err
}

// escalate climbs as far as it can. Without a secret a session may stay unprivileged, which is enough for most show commands.
func (s *Session) escalate(ctx context.Context) error {
	const mostLevels = 4
	for range mostLevels {
		command, needed := s.platform.Escalate.For(s.prompt)
		if !needed {
			break
		}
		before, secret, asked := s.prompt, s.settings.secret(), false
		answer := func(line string) (given string, _ bool) {
			if !asksForPassword.MatchString(line) {
				return "", false
			} else if !asked {
				given, asked = secret, true
			}
			return given, true // blanks use up the device's further tries
		}
		reply, err := s.exchange(ctx, request{text: command, answer: answer, anyHost: true})
		switch {
		case err != nil:
			return err
		case s.prompt != before:
		case asked && secret != "":
			return &device.Rejected{Request: command, Answer: "it did not take the secret"}
		case asked || strings.HasSuffix(before, ">"):
			return nil
		default:
			return &device.Rejected{Request: command, Answer: reply.output}
		}
	}
	return nil
}

// Platform returns the device's.
func (s *Session) Platform() *platform.Platform { return s.platform }

// Prompt returns the last prompt that the device showed.
func (s *Session) Prompt() string { return s.prompt }

// Alive reports, without asking the device, whether the connection is not known to have ended.
func (s *Session) Alive() bool { return !s.line.isClosed() }

// Close may be called twice, and during a task, which it ends.
func (s *Session) Close() { s.line.close() }
