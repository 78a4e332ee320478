package logging

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"path"
	"slices"
	"strings"
	"sync"
	"time"
)

const (
	syslogPatience = time.Second
	// syslogRest is how long records are dropped after a failure, so that a server that is away slows nothing.
	syslogRest = 10 * time.Second
)

// A syslog sends each line to the address in log_file.
type syslog struct {
	networks []string // tried in order
	address  string
	facility int

	mu     sync.Mutex
	level  slog.Level // of the record that is being written
	conn   net.Conn
	failed time.Time
}

// newSyslog reads udp://HOST:PORT, tcp://HOST:PORT or file:///SOCKET, each with an optional /LOG_FACILITY.
func newSyslog(address string) (*syslog, error) {
	u, err := url.Parse(address)
	if err != nil {
		return nil, err
	}
	s := &syslog{facility: facilityNamed("LOG_USER")}
	if name := strings.ToUpper(path.Base(u.Path)); strings.HasPrefix(name, "LOG_") {
		if s.facility, u.Path = facilityNamed(name), path.Dir(u.Path); s.facility < 0 {
			return nil, fmt.Errorf("%s is not a facility of syslog", name)
		}
	}
	switch u.Scheme {
	case "udp", "tcp":
		s.networks, s.address = []string{u.Scheme}, net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), "514"))
	case "file":
		s.networks, s.address = []string{"unixgram", "unix"}, u.Path
	default:
		return nil, fmt.Errorf("%s is not a file's name, and does not begin with udp://, tcp:// or file://", address)
	}
	return s, nil
}

// facilityNamed returns the number that RFC 5424 gives a facility, or -1.
func facilityNamed(name string) int {
	return slices.Index(strings.Fields("KERN USER MAIL DAEMON AUTH SYSLOG LPR NEWS UUCP CRON AUTHPRIV FTP NTP SECURITY CONSOLE SOLCRON "+
		"LOCAL0 LOCAL1 LOCAL2 LOCAL3 LOCAL4 LOCAL5 LOCAL6 LOCAL7"), strings.TrimPrefix(name, "LOG_"))
}

func severityOf(level slog.Level) int {
	switch {
	case level >= LevelCritical:
		return 2
	case level >= slog.LevelError:
		return 3
	case level >= slog.LevelWarn:
		return 4
	case level >= slog.LevelInfo:
		return 6
	}
	return 7
}

// Write is called with mu held. A connection that the server has dropped is dialled again.
func (s *syslog) Write(line []byte) (int, error) {
	message := fmt.Appendf(nil, "<%d>%s", s.facility<<3|severityOf(s.level), line)
	if s.conn != nil && s.send(message) == nil {
		return len(line), nil
	}
	if time.Since(s.failed) < syslogRest {
		return 0, net.ErrClosed
	}
	err := s.dial()
	if err == nil {
		err = s.send(message)
	}
	if err != nil {
		s.failed = time.Now()
		return 0, err
	}
	return len(line), nil
}

func (s *syslog) dial() (err error) {
	for _, network := range s.networks {
		if s.conn, err = net.DialTimeout(network, s.address, syslogPatience); err == nil {
			break
		}
	}
	return err
}

func (s *syslog) send(message []byte) error {
	_ = s.conn.SetWriteDeadline(time.Now().Add(syslogPatience)) // it fails only where the write will
	_, err := s.conn.Write(message)
	if err != nil {
		s.conn.Close()
		s.conn = nil
	}
	return err
}

func (s *syslog) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.conn != nil {
		s.conn.Close()
	}
}

// prioritized tells a syslog the level of each line that a handler writes to it.
type prioritized struct {
	slog.Handler
	to *syslog
}

func (p prioritized) Handle(ctx context.Context, r slog.Record) error {
	p.to.mu.Lock()
	defer p.to.mu.Unlock()
	p.to.level = r.Level
	return p.Handler.Handle(ctx, r)
}

func (p prioritized) WithAttrs(attrs []slog.Attr) slog.Handler {
	return prioritized{p.Handler.WithAttrs(attrs), p.to}
}

func (p prioritized) WithGroup(name string) slog.Handler {
	return prioritized{p.Handler.WithGroup(name), p.to}
}
