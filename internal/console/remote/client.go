package remote

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/time/rate"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A Client is a central console, as a master reaches it. It tries each call once.
type Client struct {
	url, master string
	key         *pki.PrivateKey
	http        *http.Client
	log         *slog.Logger
	reminding   rate.Sometimes
}

var _ uplink.Console = (*Client)(nil)

// Dial makes the Client of the master with this id and key. The first call connects.
func Dial(o Options, master string, key *pki.PrivateKey, log *slog.Logger) *Client {
	const patience = 15 * time.Second
	return &Client{url: o.URL, master: master, key: key, log: log, reminding: rate.Sometimes{Interval: 10 * time.Minute}, http: &http.Client{
		Timeout:       transferTimeout,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }, // one could lead to plain HTTP
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: (&net.Dialer{Timeout: patience}).DialContext,
			TLSClientConfig: o.tls.Clone(), TLSHandshakeTimeout: patience, ResponseHeaderTimeout: 2 * time.Minute,
			ForceAttemptHTTP2: true, HTTP2: &http.HTTP2Config{SendPingTimeout: 2 * patience}, MaxIdleConnsPerHost: 4, IdleConnTimeout: 3 * patience,
		},
	}}
}

// Close ends the connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

func (c *Client) call(ctx context.Context, name string, fields *value.Dict) (*value.Dict, error) {
	body, err := wire.Marshal(fields.Clone())
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+Path+name, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	if err := sign(request.Header, name, body, c.master, c.key, time.Now()); err != nil {
		return nil, err
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, c.unreached(err)
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || response.Header.Get("Content-Type") != contentType {
		return nil, c.refused(response)
	}
	if body, err = io.ReadAll(io.LimitReader(response.Body, maxBody+1)); err != nil {
		return nil, err
	} else if len(body) > maxBody {
		return nil, fmt.Errorf("the console's reply has more than %d MB", maxBody>>20)
	}
	return wire.UnmarshalDict(body)
}

func (c *Client) unreached(err error) error {
	if failure, ok := errors.AsType[*url.Error](err); ok {
		err = failure.Err
	}
	if _, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("%s: %w: if that certificate is the console's, trust it with ca_file or fingerprint", c.url, err)
	}
	return fmt.Errorf("%s: %w", c.url, err)
}

func (c *Client) refused(response *http.Response) error {
	const longest = 500
	text, _ := io.ReadAll(io.LimitReader(response.Body, longest)) // the status says enough
	switch response.Header.Get(refusalHeader) {
	case notAccepted:
		c.reminding.Do(func() {
			fingerprint, _ := pki.Fingerprint(c.key.Public().PEM(), "sha256") // the key is sound
			c.log.Warn("Waiting for an administrator of the console to accept this master's key", "console", c.url, "id", c.master, "fingerprint", fingerprint)
		})
		return uplink.ErrNotAccepted
	case "":
		return fmt.Errorf("%s answered %s, and not as a central console does: check the address, and any proxy before it", c.url, response.Status)
	}
	return fmt.Errorf("%s refused: %s", c.url, strings.TrimSpace(string(text)))
}

// send is a call with no result, whose fields were made by a codec.
func (c *Client) send(ctx context.Context, name string, fields func(*codec) *value.Dict) error {
	var packer codec
	message := fields(&packer)
	if packer.err != nil {
		return packer.err
	}
	_, err := c.call(ctx, name, message)
	return err
}

// Greet implements uplink.Console.
func (c *Client) Greet(ctx context.Context, hello uplink.Hello) (uplink.Welcome, error) {
	reply, err := c.call(ctx, "greet", helloFields(hello))
	return welcomeOf(reply), err
}

// Report implements uplink.Console.
func (c *Client) Report(ctx context.Context, journal string, pages []store.Page) error {
	return c.send(ctx, "report", func(packer *codec) *value.Dict {
		return value.DictOf("journal", journal, "pages", listOf(pages, packer.pageFields))
	})
}

// Census implements uplink.Console.
func (c *Client) Census(ctx context.Context, census uplink.Census) error {
	return c.send(ctx, "census", func(packer *codec) *value.Dict {
		return value.DictOf("changed", listOf(census.Changed, packer.minionFields), "gone", value.Strings(census.Gone))
	})
}

// Await implements uplink.Console.
func (c *Client) Await(ctx context.Context, held []string, contentVersion string) (uplink.News, error) {
	reply, err := c.call(ctx, "await", value.DictOf("held", value.Strings(held), "content_version", contentVersion))
	return uplink.News{Commands: each(reply.Get("commands"), commandOf), ContentVersion: reply.Text("content_version")}, err
}

// Answer implements uplink.Console.
func (c *Client) Answer(ctx context.Context, answer uplink.Answer) error {
	return c.send(ctx, "answer", func(packer *codec) *value.Dict { return packer.answerFields(answer) })
}

// Content implements uplink.Console.
func (c *Client) Content(ctx context.Context) (uplink.Content, error) {
	reply, err := c.call(ctx, "content", nil)
	return contentOf(reply), err
}

// File implements uplink.Console.
func (c *Client) File(ctx context.Context, digest string) ([]byte, error) {
	reply, err := c.call(ctx, "file", value.DictOf("digest", digest))
	return wire.Binary(reply.Get("data")), err
}
