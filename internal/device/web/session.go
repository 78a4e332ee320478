// Package web calls a device by RESTCONF or plain HTTP.
package web

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// A Session connects at its first request, and keeps the connection while the device does.
type Session struct {
	network *device.Network
	login   device.Login

	mu         sync.Mutex
	transports map[device.TLSSettings]*http.Transport
}

// Open checks the login's extras.
func Open(_ context.Context, n *device.Network, l device.Login) (*Session, error) {
	if err := Check(l.Extras); err != nil {
		return nil, err
	}
	return &Session{network: n, login: l, transports: map[device.TLSSettings]*http.Transport{}}, nil
}

// Check finds the mistakes in a request's options.
func Check(given *value.Dict) error {
	_, err := readOptions(given)
	return err
}

// Close ends the connections. A request under way ends with its context.
func (s *Session) Close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, t := range s.transports {
		t.CloseIdleConnections()
	}
}

// Reads reports whether a method, in capitals, changes nothing.
func Reads(method string) bool {
	return method == http.MethodGet || method == http.MethodHead || method == http.MethodOptions
}

// Do sends a request, and returns the reply's text, or its data if it is JSON. The link is a URL, or a path under the base URL.
// given outranks the login's extras, and may be nil. A status that tells of no success is a Rejected.
func (s *Session) Do(ctx context.Context, method, link string, given *value.Dict) (value.Value, error) {
	request, o, err := s.prepare(method, link, given)
	if err != nil {
		return nil, err
	}
	transport, err := s.transport(o.tls())
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	connect, read := o.patience()
	watchdog := time.AfterFunc(connect, func() { cancel(errors.New("the device did not answer by HTTP in time (see the option timeout)")) })
	defer watchdog.Stop()
	heard := func() { watchdog.Reset(read) }
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { heard() }})
	client := http.Client{Transport: transport, CheckRedirect: o.follow}
	response, err := client.Do(request.WithContext(ctx))
	if err != nil {
		return nil, explain(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(io.LimitReader(watched{response.Body, heard}, device.MaxReply+1))
	if err != nil {
		return nil, fmt.Errorf("the device's reply broke off: %w", err)
	} else if len(body) > device.MaxReply {
		return nil, device.ReplyTooLong()
	}
	return o.result(response, strings.ToValidUTF8(string(body), "\uFFFD"))
}

func (s *Session) prepare(method, link string, given *value.Dict) (*http.Request, options, error) {
	o, err := readOptions(s.login.Extras, given)
	if err != nil {
		return nil, o, err
	}
	target, err := o.url(s.login, link)
	if err != nil {
		return nil, o, err
	}
	if !s.isDevice(target) {
		o, _ = readOptions(withoutSecrets(s.login.Extras), given) // they were read above
	} else if o.Auth == nil && s.login.Password != "" {
		o.Auth = []string{s.login.Username, s.login.Password}
	}
	request, err := o.request(method, target)
	return request, o, err
}

// isDevice reports whether the inventory names a URL's host. No other is sent the inventory's credentials.
func (s *Session) isDevice(target *url.URL) bool {
	o, _ := readOptions(s.login.Extras) // Open has checked them
	root, err := url.Parse(o.root(s.login))
	return strings.EqualFold(target.Hostname(), s.login.Host) || err == nil && strings.EqualFold(target.Hostname(), root.Hostname())
}

func withoutSecrets(extras *value.Dict) *value.Dict {
	extras = extras.Clone()
	for _, name := range []string{"auth", "headers", "cookies", "cert"} {
		extras.Delete(name)
	}
	return extras
}

func (o options) request(method string, target *url.URL) (*http.Request, error) {
	header, err := o.header()
	if err != nil {
		return nil, err
	}
	body, err := o.body(header)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequest(method, target.String(), strings.NewReader(body))
	if err != nil {
		return nil, mistake("%w", err)
	}
	request.Header, request.Host = header, header.Get("Host")
	if len(o.Auth) > 0 {
		request.SetBasicAuth(o.Auth[0], o.Auth[1])
	}
	for name, text := range o.Cookies.All() {
		cookie := &http.Cookie{Name: value.Str(name), Value: value.Str(text)}
		if cookie.Valid() != nil {
			return nil, mistake("the cookie %q has a character that no cookie may have", name)
		}
		request.AddCookie(cookie)
	}
	return request, nil
}

// follow stays on the host and on TLS, and does not let a redirection turn a write into a read that then succeeds.
func (o options) follow(next *http.Request, via []*http.Request) error {
	const most = 10
	first := via[0]
	leaves := next.URL.Hostname() != first.URL.Hostname() || first.URL.Scheme == "https" && next.URL.Scheme != "https"
	dropsWrite := next.Method != first.Method && next.Response.StatusCode != http.StatusSeeOther
	if !o.AllowRedirects || leaves || dropsWrite || len(via) > most {
		return http.ErrUseLastResponse
	}
	return nil
}

func (o options) result(response *http.Response, body string) (value.Value, error) {
	if code := response.StatusCode; code >= 400 || code >= 300 && code != http.StatusNotModified && o.AllowRedirects {
		answer := fmt.Sprintf("%s %s %.2000s", response.Status, response.Header.Get("Location"), body)
		return nil, &device.Rejected{Request: response.Request.Method + " " + response.Request.URL.EscapedPath(), Answer: strings.Join(strings.Fields(answer), " ")}
	}
	if strings.Contains(response.Header.Get("Content-Type"), "json") {
		if data, err := json.Load(body, nil); err == nil {
			return data, nil
		}
	}
	return body, nil
}

// explain leaves out the URL, whose query may hold a key.
func explain(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return diag.At(diag.Config, diag.Pos{}, err).WithHint("set verify to the file of the device's authority, or to false to trust any certificate")
	} else if errors.Is(err, io.EOF) {
		return errors.New("the device closed the connection without a reply")
	}
	return err
}

func (s *Session) transport(settings device.TLSSettings) (*http.Transport, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.transports[settings] == nil {
		config, err := settings.Config()
		if err != nil {
			return nil, err
		}
		s.transports[settings] = &http.Transport{DialContext: s.dial, TLSClientConfig: config, MaxIdleConns: 1, TLSHandshakeTimeout: time.Minute}
	}
	return s.transports[settings], nil
}

func (s *Session) dial(ctx context.Context, _, address string) (net.Conn, error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	l := s.login
	l.Host = host
	if l.Port, err = strconv.Atoi(port); err != nil {
		return nil, err
	}
	return s.network.Dial(ctx, l, 0)
}

// watched tells of each read, so that a slow reply is not taken for silence.
type watched struct {
	io.Reader
	heard func()
}

func (w watched) Read(into []byte) (int, error) {
	w.heard()
	return w.Reader.Read(into)
}
