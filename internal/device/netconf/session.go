// Package netconf is a NETCONF client (RFC 6241) over SSH (RFC 6242). An idle session takes no processor time.
package netconf

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/ssh/dial"
)

const (
	usualPort = 830
	namespace = "urn:ietf:params:xml:ns:netconf:base:1.0"
	base      = "urn:ietf:params:netconf:base:"
)

// A Session serves one call at a time.
type Session struct {
	conn         *dial.Conn
	out          io.Writer
	frame        func(message string) string
	messages     chan string
	capabilities []string
	lastID       int

	timeout      time.Duration
	warningsFail bool

	// life ends with the session, and has the reason.
	life context.Context
	end  context.CancelCauseFunc
}

// Open logs in, and exchanges hellos.
func Open(ctx context.Context, n *device.Network, l device.Login) (*Session, error) {
	e, err := readExtras(l.Extras)
	if err != nil {
		return nil, err
	}
	own := e.apply(&l)
	conn, err := n.SSH(ctx, l, usualPort, own)
	if err != nil {
		return nil, err
	}
	s := &Session{conn: conn, messages: make(chan string), timeout: e.TimeoutOps, warningsFail: e.RaiseMode == "all"}
	s.life, s.end = context.WithCancelCause(context.Background())
	if err := s.bounded(ctx, func() error { return s.greet(e.Version) }); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close ends the session. The device then frees its locks, and undoes a commit that is not yet confirmed.
func (s *Session) Close() { s.fail(errors.New("the NETCONF session was closed")) }

// Alive reports whether the session is not known to have ended.
func (s *Session) Alive() bool { return s.life.Err() == nil }

// Capabilities returns those of the device's hello.
func (s *Session) Capabilities() []string { return s.capabilities }

func (s *Session) can(capability string) bool {
	return slices.ContainsFunc(s.capabilities, func(c string) bool { return strings.Contains(c, ":netconf:capability:"+capability+":") })
}

func (s *Session) isNetconfd() bool {
	return slices.ContainsFunc(s.capabilities, func(c string) bool { return strings.Contains(c, "module=yuma-app-common") })
}

func (s *Session) fail(reason error) {
	if errors.Is(reason, io.EOF) {
		reason = errors.New("the device closed the NETCONF session")
	}
	s.end(reason)
	s.conn.Close()
}

// bounded ends the session if an exchange fails or is late, since the next reply could not be trusted.
func (s *Session) bounded(ctx context.Context, exchange func() error) error {
	ctx, cancel := context.WithTimeoutCause(ctx, s.timeout, fmt.Errorf("the device did not answer by NETCONF within %v", s.timeout))
	defer cancel()
	defer context.AfterFunc(ctx, func() { s.fail(context.Cause(ctx)) })()
	if err := exchange(); err != nil {
		s.fail(err)
		return context.Cause(s.life)
	}
	return nil
}

func (s *Session) greet(version string) error {
	in, err := s.startSubsystem()
	if err != nil {
		return err
	}
	versions := []string{base + "1.0", base + "1.1"}
	if version != "" {
		versions = []string{base + version}
	}
	var offer string
	for _, v := range versions {
		offer += leaf("capability", v)
	}
	// Neither side may wait for the other's hello (RFC 6241, 8.1).
	if _, err := io.WriteString(s.out, frameMarked(envelope("hello", "", element("capabilities", offer)))); err != nil {
		return err
	}
	if s.capabilities, err = readHello(in); err != nil {
		return err
	}
	switch shared := slices.DeleteFunc(versions, func(v string) bool { return !s.speaks(v) }); {
	case slices.Contains(shared, base+"1.1"):
		s.frame = frameChunked
		go s.listen(in, readChunked)
	case len(shared) > 0:
		s.frame = frameMarked
		go s.listen(in, readMarked)
	default:
		return diag.Errorf(diag.Config, diag.Pos{}, "the device does not speak NETCONF %s", cmp.Or(version, "1.0 or 1.1"))
	}
	if s.isNetconfd() {
		return s.awaitAttention()
	}
	return nil
}

// awaitAttention asks for nothing until it is answered: netconfd overlooks a call that it reads together with the hello.
func (s *Session) awaitAttention() error {
	const pause = 250 * time.Millisecond
	for {
		if _, err := s.send(element("get-config", Running().as("source")+"<filter/>")); err != nil {
			return err
		}
		select {
		case <-s.messages:
			return nil
		case <-s.life.Done():
			return s.life.Err()
		case <-time.After(pause):
		}
	}
}

// speaks passes over a version's parameters (RFC 6241, 8.1). It takes the namespace for version 1.0, as older Junos does.
func (s *Session) speaks(version string) bool {
	return slices.ContainsFunc(s.capabilities, func(capability string) bool {
		name, _, _ := strings.Cut(capability, "?")
		return name == version || name == namespace && version == base+"1.0"
	})
}

func (s *Session) startSubsystem() (*bufio.Reader, error) {
	channel, err := s.conn.NewSession()
	if err != nil {
		return nil, err
	}
	in, inErr := channel.StdoutPipe()
	out, outErr := channel.StdinPipe()
	if err := cmp.Or(inErr, outErr, channel.RequestSubsystem("netconf")); err != nil {
		return nil, fmt.Errorf("the device offers no NETCONF on this port: %w", err)
	}
	s.out = out
	return bufio.NewReader(in), nil
}

func readHello(in *bufio.Reader) ([]string, error) {
	message, err := readMarked(in)
	if err != nil {
		return nil, err
	}
	var hello struct {
		Capabilities []string `xml:"capabilities>capability"`
	}
	if err := newDecoder(string(message)).Decode(&hello); err != nil {
		return nil, fmt.Errorf("the device's hello is not XML: %w", err)
	}
	for i, c := range hello.Capabilities {
		hello.Capabilities[i] = strings.TrimSpace(c)
	}
	return hello.Capabilities, nil
}

// listen reads between calls too, so that a session which the device has ended is known to be dead before a write is begun on it.
func (s *Session) listen(in *bufio.Reader, read func(*bufio.Reader) ([]byte, error)) {
	for s.Alive() {
		message, err := read(in)
		if err != nil {
			s.fail(err)
			return
		}
		select {
		case s.messages <- string(message):
		case <-s.life.Done():
		}
	}
}

func envelope(name, attributes, inner string) string {
	return `<?xml version="1.0" encoding="UTF-8"?><` + name + ` xmlns="` + namespace + `"` + attributes + ">" + inner + "</" + name + ">"
}

// exchange sends one operation, and returns the reply as it came.
func (s *Session) exchange(ctx context.Context, name, operation string) (message string, err error) {
	var r reply
	err = s.bounded(ctx, func() error {
		id, err := s.send(operation)
		// A device that cannot parse a request answers without its id.
		for err == nil && (r.kind != "rpc-reply" || r.id != id && r.id != "") {
			select {
			case message = <-s.messages:
				if r, err = parseReply(message); err != nil {
					return fmt.Errorf("the device's reply is not well-formed XML: %w", err)
				}
			case <-s.life.Done():
				return s.life.Err()
			}
		}
		return err
	})
	if refusal := r.refusal(s.warningsFail); err == nil && refusal != "" {
		return "", &device.Rejected{Request: name, Answer: refusal}
	}
	return message, err
}

func (s *Session) send(operation string) (id string, err error) {
	s.lastID++
	id = strconv.Itoa(s.lastID)
	_, err = io.WriteString(s.out, s.frame(envelope("rpc", ` message-id="`+id+`"`, operation)))
	return id, err
}
