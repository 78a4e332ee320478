// Package docker speaks the Docker Engine's API, and turns Salt's arguments into its requests.
//
// It uses net/http alone, as Docker's own client would slow the start of every minion. Replies stay
// values, which is how Salt's functions return them.
package docker

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// DefaultTimeout is Salt's client_timeout.
const DefaultTimeout = time.Minute

// ErrUnreachable is the cause of the error for a daemon that takes no connection.
var ErrUnreachable = errors.New("the Docker daemon does not answer")

// An Error is the daemon's refusal.
type Error struct {
	Status  int
	Message string
}

func (e *Error) Error() string { return fmt.Sprintf("Error %d: %s", e.Status, e.Message) }

// HasStatus reports whether err is a refusal with that HTTP status.
func HasStatus(err error, status int) bool {
	refusal, ok := errors.AsType[*Error](err)
	return ok && refusal.Status == status
}

// A Client talks to one daemon. It keeps no connection between requests, and is safe for concurrent use.
type Client struct {
	// Logins returns the registries' logins that pillar gives, by registry.
	Logins func(context.Context) (*value.Dict, error)

	address, base string
	http          *http.Client
	timeout       time.Duration
	// version is the one that it speaks, unless a setting needs a later one, up to newest. It is 0 until they agree.
	version, newest apiVersion
}

// Connect reaches the daemon at a unix://, tcp://, http:// or https:// address. Unless version is given, it agrees on one.
func Connect(ctx context.Context, address, version string) (*Client, error) {
	transport := &http.Transport{DisableKeepAlives: true}
	c := &Client{address: address, http: &http.Client{Transport: transport, CheckRedirect: keepMethod}, timeout: DefaultTimeout}
	switch scheme, rest, _ := strings.Cut(address, "://"); scheme {
	case "unix", "http+unix":
		c.base = "http://docker"
		transport.DialContext = func(ctx context.Context, _, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, "unix", "/"+strings.TrimPrefix(rest, "/"))
		}
	case "tcp", "http":
		c.base = "http://" + strings.TrimSuffix(rest, "/")
	case "https":
		c.base = strings.TrimSuffix(address, "/")
	default:
		return nil, errors.New("docker.url must begin with unix://, tcp://, http:// or https://")
	}
	if err := c.agree(ctx, version); err != nil {
		return nil, err
	}
	return c, nil
}

// keepMethod stops a redirection from making a GET of a DELETE, which would then seem to have worked. The daemon redirects a path with // or .. in it.
func keepMethod(next *http.Request, via []*http.Request) error {
	if next.Method != via[0].Method || len(via) > 1 {
		return errors.New("the Docker daemon redirects this: check the name in it")
	}
	return nil
}

// Within returns a client whose ordinary requests may take that long. Zero leaves the limit as it is.
func (c *Client) Within(timeout time.Duration) *Client {
	other := *c
	other.timeout = cmp.Or(timeout, c.timeout)
	return &other
}

// A Request is one call of the API.
type Request struct {
	Method, Path string
	Query        url.Values
	Header       http.Header
	JSON         *value.Dict // the body, or else
	Archive      io.Reader
}

// Open returns the body of a reply, with no time limit. The caller closes it.
func (c *Client) Open(ctx context.Context, r Request) (io.ReadCloser, error) {
	response, err := c.send(ctx, r)
	if err != nil {
		return nil, err
	}
	return response.Body, nil
}

func (c *Client) send(ctx context.Context, r Request) (*http.Response, error) {
	body, kind := r.Archive, "application/x-tar"
	if r.JSON != nil {
		text, err := json.Dump(r.JSON, json.Style{})
		if err != nil {
			return nil, err
		}
		body, kind = strings.NewReader(text), "application/json"
	}
	base := c.base
	if c.version != 0 {
		base += "/v" + c.version.String()
	}
	request, err := http.NewRequestWithContext(ctx, r.Method, base+(&url.URL{Path: r.Path, RawQuery: r.Query.Encode()}).RequestURI(), body)
	if err != nil {
		return nil, err
	}
	if r.Header != nil {
		request.Header = r.Header
	}
	if body != nil {
		request.Header.Set("Content-Type", kind)
	}
	response, err := c.http.Do(request)
	if failure, ok := errors.AsType[*net.OpError](err); ok && failure.Op == "dial" {
		return nil, fmt.Errorf("%w at %s (%w): start it, or set docker.url", ErrUnreachable, c.address, failure.Err)
	} else if err != nil {
		return nil, fmt.Errorf("%s %s: %w", r.Method, r.Path, errors.Unwrap(err)) // without the URL, whose query may hold a build's arguments
	}
	if response.StatusCode < http.StatusBadRequest {
		return response, nil
	}
	defer response.Body.Close()
	said, _ := io.ReadAll(io.LimitReader(response.Body, 1<<16)) // the status is enough
	parsed, _ := json.Load(string(said), nil)
	return nil, &Error{response.StatusCode, cmp.Or(AsDict(parsed).Text("message"), strings.TrimSpace(string(said)))}
}

// Do returns a reply's JSON, or None if it is empty.
func (c *Client) Do(ctx context.Context, r Request) (value.Value, error) {
	limited, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	reply, err := c.Await(limited, r)
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		err = fmt.Errorf("the Docker daemon did not finish %s %s in %v: see client_timeout", r.Method, r.Path, c.timeout)
	}
	return reply, err
}

// Await is Do without a time limit.
func (c *Client) Await(ctx context.Context, r Request) (value.Value, error) {
	body, err := c.Open(ctx, r)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	text, err := io.ReadAll(body)
	if err != nil || len(text) == 0 {
		return nil, err
	}
	return json.Load(string(text), nil)
}

// Get returns the mapping at a path.
func (c *Client) Get(ctx context.Context, path string, query url.Values) (*value.Dict, error) {
	reply, err := c.Do(ctx, Request{Method: http.MethodGet, Path: path, Query: query})
	return AsDict(reply), err
}

// List returns the mappings at a path.
func (c *Client) List(ctx context.Context, path string, query url.Values) (items []*value.Dict, _ error) {
	reply, err := c.Do(ctx, Request{Method: http.MethodGet, Path: path, Query: query})
	for _, item := range value.Listed(reply) {
		items = append(items, AsDict(item))
	}
	return items, err
}

// Post returns the mapping that the daemon answers with, if any. body may be nil.
func (c *Client) Post(ctx context.Context, path string, query url.Values, body *value.Dict) (*value.Dict, error) {
	reply, err := c.Do(ctx, Request{Method: http.MethodPost, Path: path, Query: query, JSON: body})
	return AsDict(reply), err
}

// A Kind is a kind of thing that the daemon holds.
type Kind string

// The kinds.
const (
	Container Kind = "container"
	Image     Kind = "image"
	Network   Kind = "network"
	Volume    Kind = "volume"
)

// Path returns where the API has a thing, with more after it. The daemon lists a container's name with a slash before it.
func (k Kind) Path(name, more string) string {
	if k == Container {
		name = strings.TrimPrefix(name, "/")
	}
	return "/" + string(k) + "s/" + name + more
}

// Inspect describes the thing with that name, or with an id that begins so.
func (c *Client) Inspect(ctx context.Context, kind Kind, name string) (*value.Dict, error) {
	if name == "" || strings.Contains("/"+name+"/", "/../") {
		return nil, fmt.Errorf("'%s' is not the name of a %s", name, kind)
	}
	if kind == Container || kind == Image {
		return c.Get(ctx, kind.Path(name, "/json"), nil)
	}
	return c.Get(ctx, kind.Path(name, ""), nil)
}

// Find is Inspect that gives nil for a thing that is not there. A short name such as db is never taken for the start of an id.
func (c *Client) Find(ctx context.Context, kind Kind, name string) (*value.Dict, error) {
	const shortID = 12
	found, err := c.Inspect(ctx, kind, name)
	if HasStatus(err, http.StatusNotFound) {
		return nil, nil
	}
	if len(name) < shortID && strings.HasPrefix(strings.TrimPrefix(found.Text("Id"), "sha256:"), name) && NameOf(found) != name &&
		!value.Contains(value.Listed(found.Get("RepoTags")), name+":latest") {
		return nil, err
	}
	return found, err
}

// Delete removes a thing.
func (c *Client) Delete(ctx context.Context, kind Kind, name string, query url.Values) (value.Value, error) {
	return c.Do(ctx, Request{Method: http.MethodDelete, Path: kind.Path(name, ""), Query: query})
}

// NameOf returns the name in a description.
func NameOf(about *value.Dict) string { return strings.TrimPrefix(about.Text("Name"), "/") }

// AsDict returns v if it is a mapping, and else nil, which reads as an empty one.
func AsDict(v value.Value) *value.Dict {
	d, _ := v.(*value.Dict)
	return d
}

// Query makes one of alternating names and values. It leaves out those that are false or empty.
func Query(pairs ...value.Value) url.Values {
	query := url.Values{}
	for name, v := range value.DictOf(pairs...).All() {
		if v == true {
			v = 1
		}
		if value.Truthy(v) {
			query.Set(value.Str(name), value.Str(v))
		}
	}
	return query
}

// Filters writes the filters of a listing, each of which is one value or several.
func Filters(filters *value.Dict) string {
	all := value.NewDict(filters.Len())
	for name, wanted := range filters.All() {
		texts := value.NewList()
		for _, v := range value.Listed(wanted) {
			if flag, ok := v.(bool); ok {
				v = strconv.FormatBool(flag)
			}
			texts.Append(value.Str(v))
		}
		all.Set(value.Str(name), texts)
	}
	return jsonOf(all)
}

// jsonOf is for data that holds only what JSON can.
func jsonOf(v value.Value) string {
	text, _ := json.Dump(v, json.Style{SortKeys: true, Fallback: value.Str})
	return text
}
