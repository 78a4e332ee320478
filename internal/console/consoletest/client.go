package consoletest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	stdjson "encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/cookiejar"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// A Client is a browser. Where it takes kwarg, that is the inside of a YAML flow mapping.
type Client struct {
	HTTP *http.Client
	// Header goes with each request.
	Header http.Header

	t   testing.TB
	url string
}

// A Reply is JSON from the console.
type Reply struct {
	Value value.Value
	t     testing.TB
}

// Text returns what is at a dotted path, as Python prints it. A * in the path stands for each item of a list, with spaces between.
func (r Reply) Text(path string) string {
	before, after, each := strings.Cut(path, "*")
	found := r.Value
	if before = strings.Trim(before, "."); before != "" {
		found, _ = value.Traverse(found, before, ".")
	}
	if !each {
		return value.Str(found)
	}
	var texts []string
	for _, item := range value.Listed(found) {
		texts = append(texts, Reply{item, r.t}.Text(after))
	}
	return strings.Join(texts, " ")
}

// Expect takes paths, each followed by its Text.
func (r Reply) Expect(pairs ...string) Reply {
	r.t.Helper()
	for i := 0; i < len(pairs); i += 2 {
		if got := r.Text(pairs[i]); got != pairs[i+1] {
			r.t.Errorf("%s is %q, want %q, in %.1500s", pairs[i], got, pairs[i+1], r.Text(""))
		}
	}
	return r
}

func replyOf(t testing.TB, text []byte) Reply {
	t.Helper()
	if !stdjson.Valid(text) {
		t.Fatalf("a browser could not read %q", text)
	}
	loaded, err := json.Load(string(text), nil)
	Must(t, err)
	return Reply{loaded, t}
}

// Browser returns a client that has the token against forgery, and has not logged in.
func (c *Console) Browser() *Client {
	jar, err := cookiejar.New(nil)
	Must(c.t, err)
	trusted := x509.NewCertPool()
	if strings.HasPrefix(c.URL, "https:") {
		Eventually(c.t, "the certificate", func() bool {
			text, err := os.ReadFile(filepath.Join(c.DataDir, console.CertificateFile))
			return err == nil && trusted.AppendCertsFromPEM(text)
		})
	}
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: trusted}}
	c.t.Cleanup(transport.CloseIdleConnections)
	client := &Client{HTTP: &http.Client{Jar: jar, Transport: transport}, Header: http.Header{}, t: c.t, url: c.URL}
	_, header, _ := client.Request("GET", "/account/login", "")
	client.Header.Set("X-Xsrftoken", header.Get("X-Xsrftoken"))
	return client
}

// Request sends any.
func (c *Client) Request(method, path, body string) (status int, header http.Header, text []byte) {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.url+path, strings.NewReader(body))
	Must(c.t, err)
	request.Header = c.Header.Clone()
	response, err := c.HTTP.Do(request)
	Must(c.t, err)
	defer response.Body.Close()
	text, err = io.ReadAll(response.Body)
	Must(c.t, err)
	return response.StatusCode, response.Header, text
}

// Post returns the whole reply.
func (c *Client) Post(path, body string) Reply {
	c.t.Helper()
	_, _, text := c.Request("POST", path, body)
	return replyOf(c.t, text)
}

// TryLogIn returns the whole reply.
func (c *Client) TryLogIn(fields map[string]string) Reply {
	c.t.Helper()
	body, err := stdjson.Marshal(fields)
	Must(c.t, err)
	return c.Post("/account/login", string(body))
}

// MustLogIn is TryLogIn that must succeed.
func (c *Client) MustLogIn(fields map[string]string) Reply {
	c.t.Helper()
	return c.TryLogIn(fields).Expect("error", "None")
}

func (c *Client) envelope(id int, method, kwarg string) string {
	c.t.Helper()
	resource, method, _ := strings.Cut(method, ".")
	text, err := json.Dump(value.DictOf("riq", id, "resource", resource, "method", method, "kwarg", YAML(c.t, "{"+kwarg+"}")), json.Style{})
	Must(c.t, err)
	return text
}

// Try returns a call's whole reply.
func (c *Client) Try(method, kwarg string) Reply {
	c.t.Helper()
	return c.Post("/rpc", c.envelope(1, method, kwarg))
}

// Call returns the result of a call that must succeed.
func (c *Client) Call(method, kwarg string) Reply {
	c.t.Helper()
	r := c.Try(method, kwarg)
	if r.Text("error") != "None" {
		c.t.Fatalf("%s(%s): %s", method, kwarg, r.Text("error"))
	}
	r.Value, _ = value.Child(r.Value, "ret")
	return r
}

// Refused makes a call that must fail with an error of this kind.
func (c *Client) Refused(kind, method, kwarg string) {
	c.t.Helper()
	if r := c.Try(method, kwarg); r.Text("error.detail.kind") != kind {
		c.t.Errorf("%s(%s) is not %s: %.500s", method, kwarg, kind, r.Text(""))
	}
}

// A Socket is a client's WebSocket.
type Socket struct {
	client *Client
	conn   *websocket.Conn
}

// Dial opens one.
func (c *Client) Dial() (*Socket, error) {
	conn, _, err := websocket.Dial(c.t.Context(), c.url+"/rpc", &websocket.DialOptions{HTTPClient: c.HTTP, HTTPHeader: c.Header}) //nolint:bodyclose // Dial sees to it
	if err != nil {
		return nil, fmt.Errorf("opening a socket: %w", err)
	}
	conn.SetReadLimit(-1)
	c.t.Cleanup(func() { _ = conn.CloseNow() })
	return &Socket{c, conn}, nil
}

// Send makes a call, and returns the next message.
func (s *Socket) Send(id int, method, kwarg string) Reply {
	s.client.t.Helper()
	return s.SendText(s.client.envelope(id, method, kwarg))
}

// SendText is Send for any message.
func (s *Socket) SendText(text string) Reply {
	s.client.t.Helper()
	Must(s.client.t, s.conn.Write(s.client.t.Context(), websocket.MessageText, []byte(text)))
	return s.Next()
}

// Next waits for a message. If the console closes the socket instead, it is {closed: STATUS}.
func (s *Socket) Next() Reply {
	t := s.client.t
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	_, text, err := s.conn.Read(ctx)
	if status := websocket.CloseStatus(err); status > 0 {
		return Reply{value.DictOf("closed", int(status)), t}
	}
	Must(t, err)
	return replyOf(t, text)
}
