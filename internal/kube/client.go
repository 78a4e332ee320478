// Package kube speaks to a Kubernetes or OpenShift API server with net/http alone, which keeps client-go out of the minion.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

const (
	// requestTimeout is a little more than the API server gives itself.
	requestTimeout = 70 * time.Second
	mostTries      = 10
	pageSize       = 500
)

// A Client talks to one cluster. It is safe for concurrent use.
type Client struct {
	// Server is its URL, and Namespace that of the context or the service account.
	Server, Namespace string

	credentials *credentials
	http        *http.Client
	discovered  sync.Map // the list of resources of each API version
}

// Open reads a login. It connects to nothing.
func Open(ctx context.Context, login Login) (*Client, error) {
	p, err := login.profile(ctx)
	if err != nil {
		return nil, err
	}
	server, err := url.Parse(p.cluster.Text("server"))
	if err != nil || server.Host == "" || server.User != nil {
		return nil, diag.Errorf(diag.Config, p.cluster.Pos("server").Unquoted(), "the cluster's server must be a URL such as https://host:6443")
	}
	credentials, err := newCredentials(p)
	if err != nil {
		return nil, err
	}
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{Server: strings.TrimSuffix(server.String(), "/"), Namespace: cmp.Or(p.namespace, "default"),
		credentials: credentials, http: &http.Client{Transport: credentials.transport, CheckRedirect: stay}}, nil
}

// Close ends the connections that are not in use.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// An Error is the server's refusal.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string {
	return fmt.Sprintf("Kubernetes answers %d %s: %s", e.Status, http.StatusText(e.Status), e.Message)
}

// HasStatus reports whether err is a refusal with that HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}

func refusalIn(response *http.Response) error {
	said, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // the status is enough
	parsed, _ := json.Load(string(said), nil)
	return &Error{response.StatusCode, cmp.Or(AsDict(parsed).Text("message"), fmt.Sprintf("%.200s", strings.TrimSpace(string(said))))}
}

type request struct {
	method, path string
	query        url.Values
	contentType  string
	body         string
}

// open tries again when the server asks for that, and once with a new credential when it refuses the plugin's.
func (c *Client) open(ctx context.Context, r request) (*http.Response, error) {
	for try, renewed := 1, false; ; try++ {
		response, err := c.send(ctx, r)
		if err != nil || response.StatusCode < http.StatusMultipleChoices {
			return response, err
		}
		refusal := refusalIn(response)
		response.Body.Close()
		seconds, unasked := strconv.Atoi(response.Header.Get("Retry-After"))
		switch status := response.StatusCode; {
		case status == http.StatusUnauthorized && !renewed && c.credentials.forget():
			renewed = true
		case try == mostTries || unasked != nil || status != http.StatusTooManyRequests && status < http.StatusInternalServerError:
			return nil, refusal
		case !pause(ctx, time.Duration(seconds)*time.Second):
			return nil, refusal
		}
	}
}

func (c *Client) send(ctx context.Context, r request) (*http.Response, error) {
	out, err := http.NewRequestWithContext(ctx, r.method, c.Server+r.path+"?"+r.query.Encode(), strings.NewReader(r.body))
	if err != nil {
		return nil, err
	}
	if out.Header, err = c.credentials.header(ctx); err != nil {
		return nil, err
	}
	out.Header.Set("Accept", "application/json")
	out.Header.Set("Content-Type", cmp.Or(r.contentType, "application/json"))
	out.Header.Set("User-Agent", "brine/"+version.Brine)
	return c.http.Do(out)
}

// A Reply is the server's answer, with its warnings.
type Reply struct {
	Object   *value.Dict
	Warnings []string
}

func (c *Client) do(ctx context.Context, r request) (reply Reply, _ error) {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	response, err := c.open(ctx, r)
	if err != nil {
		return reply, err
	}
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	if err != nil {
		return reply, err
	}
	parsed, _ := json.Load(string(text), nil) // its error might quote a Secret
	if reply.Object = AsDict(parsed); reply.Object == nil {
		return reply, fmt.Errorf("%s does not answer in JSON: is it an API server?", c.Server)
	}
	for _, warning := range response.Header.Values("Warning") {
		if text, err := strconv.Unquote(strings.TrimPrefix(warning, "299 - ")); err == nil {
			reply.Warnings = append(reply.Warnings, text)
		}
	}
	return reply, nil
}

// get gives nil for what is not there.
func (c *Client) get(ctx context.Context, path string) (*value.Dict, error) {
	reply, err := c.do(ctx, request{method: http.MethodGet, path: path})
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	return reply.Object, err
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// AsDict returns v if it is a mapping, and else nil, which reads as an empty one.
func AsDict(v value.Value) *value.Dict {
	d, _ := v.(*value.Dict)
	return d
}
