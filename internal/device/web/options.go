package web

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

const restconf = "application/yang-data+json"

// options are those of Python's requests, and two that make the URL.
type options struct {
	Transport      string          `arg:"transport"`
	BaseURL        string          `arg:"base_url"`
	Headers        *value.Dict     `arg:"headers"`
	Params         value.Value     `arg:"params"`
	Data           value.Value     `arg:"data"`
	JSON           value.Value     `arg:"json"`
	Auth           []string        `arg:"auth"`
	Cookies        *value.Dict     `arg:"cookies"`
	Timeout        []time.Duration `arg:"timeout"`
	Verify         value.Value     `arg:"verify"`
	Cert           []string        `arg:"cert"`
	AllowRedirects bool            `arg:"allow_redirects" default:"true"`
	Proxies        *value.Dict     `arg:"proxies,unsupported"`
	Files          value.Value     `arg:"files,unsupported"`
	Stream         bool            `arg:"stream,unsupported"`
}

// readOptions lets each layer outrank those before it.
func readOptions(layers ...*value.Dict) (o options, err error) {
	all := value.NewDict(0)
	for _, layer := range layers {
		if layer != nil {
			all.Update(layer)
		}
	}
	if err := device.ReadOptions("an HTTP request", all, &o); err != nil {
		return o, err
	}
	if len(o.Auth) != 0 && len(o.Auth) != 2 {
		return o, mistake("'auth' must be a list of a user's name and a password")
	}
	if o.Data != nil && o.JSON != nil {
		return o, mistake("a request has either 'data' or 'json'")
	}
	return o, device.OneOf("transport", cmp.Or(o.Transport, "https"), "http", "https")
}

func mistake(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, diag.Pos{}, format, args...)
}

func (o options) tls() (s device.TLSSettings) {
	s.Unverified = o.Verify == false
	s.Authorities, _ = o.Verify.(string)
	if len(o.Cert) > 0 {
		s.Certificate, s.Key = o.Cert[0], o.Cert[len(o.Cert)-1]
	}
	return s
}

// patience is for the connection, and for each silence after it.
func (o options) patience() (connect, read time.Duration) {
	const usual = 5 * time.Second
	if len(o.Timeout) == 0 {
		return usual, usual
	}
	return o.Timeout[0], o.Timeout[len(o.Timeout)-1]
}

func isAbsolute(link string) bool {
	return strings.HasPrefix(link, "http://") || strings.HasPrefix(link, "https://")
}

// root is the URL that paths are added to.
func (o options) root(l device.Login) string {
	if isAbsolute(o.BaseURL) {
		return o.BaseURL
	}
	scheme, port := "https", 443
	if o.Transport == "http" {
		scheme, port = "http", 80
	}
	return scheme + "://" + net.JoinHostPort(l.Host, strconv.Itoa(cmp.Or(l.Port, port))) + "/" + strings.Trim(o.BaseURL, "/")
}

func (o options) url(l device.Login, link string) (*url.URL, error) {
	if link == "" {
		link = o.root(l)
	} else if !isAbsolute(link) {
		link = strings.TrimRight(o.root(l), "/") + "/" + strings.Trim(link, "/")
	}
	link, query, _ := strings.Cut(link, "?")
	// Go would encode the whole path afresh for one space, and so lose a %2F in a RESTCONF key.
	u, err := url.Parse(quote(link))
	if err != nil {
		return nil, mistake("the URL is not valid: %w", errors.Unwrap(err))
	}
	params, err := form("params", o.Params)
	if _, encoded := o.Params.(string); !encoded {
		params = strings.ReplaceAll(params, "+", "%20") // RESTCONF takes no plus for a space (RFC 8040, 5.1)
	}
	u.RawQuery = strings.Trim(quote(query)+"&"+params, "&")
	return u, err
}

// quote encodes what cannot stand in a URL, and leaves what is encoded already.
func quote(text string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if c <= ' ' || c > '~' || strings.IndexByte("\"#<>\\^`{|}", c) >= 0 {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}

// form encodes a dictionary or a list of pairs, whose values may be lists. Text is taken as encoded.
func form(option string, v value.Value) (string, error) {
	pairs, listed := value.Sequence(v)
	if fields, isDict := v.(*value.Dict); isDict {
		for name, items := range fields.All() {
			pairs = append(pairs, value.Tuple{name, items})
		}
	} else if v != nil && !listed {
		return quote(value.Str(v)), nil
	}
	var encoded []string
	for _, given := range pairs {
		pair, _ := value.Sequence(given)
		if len(pair) != 2 {
			return "", mistake("'%s' must be a mapping, a text, or a list of pairs of a name and a value", option)
		}
		for _, item := range value.Listed(pair[1]) {
			encoded = append(encoded, url.QueryEscape(value.Str(pair[0]))+"="+url.QueryEscape(value.Str(item)))
		}
	}
	return strings.Join(encoded, "&"), nil
}

func (o options) header() (http.Header, error) {
	if o.Headers == nil {
		return http.Header{"Content-Type": {restconf}, "Accept": {restconf}}, nil
	}
	header := http.Header{}
	for name, text := range o.Headers.All() {
		if strings.ContainsAny(value.Str(name)+value.Str(text), "\r\n\x00") {
			return nil, mistake("the header %q has a line break", name)
		}
		if text != nil {
			header.Set(value.Str(name), value.Str(text))
		}
	}
	return header, nil
}

// body sends structured data as JSON where the header announces that: a command line makes a dictionary of any JSON that it is given.
func (o options) body(header http.Header) (string, error) {
	announce := func(kind string) { header.Set("Content-Type", cmp.Or(header.Get("Content-Type"), kind)) }
	switch data := o.Data.(type) {
	case nil:
		if o.JSON == nil {
			return "", nil
		}
		announce("application/json")
		return dump(o.JSON)
	case *value.Dict, *value.List:
		if strings.Contains(header.Get("Content-Type"), "json") {
			return dump(data)
		}
		announce("application/x-www-form-urlencoded")
		return form("data", data)
	case value.Bytes:
		return string(data), nil
	}
	return value.Str(o.Data), nil
}

func dump(data value.Value) (string, error) {
	text, err := json.Dump(data, json.Style{})
	if err != nil {
		return "", mistake("the body cannot be written as JSON: %w", err)
	}
	return text, nil
}
