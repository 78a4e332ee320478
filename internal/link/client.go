package link

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"io"
	"net"
	"net/http"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A Conn is a minion's connection to a master. It is safe for concurrent use.
type Conn struct {
	conn  *http.ClientConn
	limit int
}

// Connect shakes hands over raw with the owner of the master's key. The master judges own
// only afterwards, so its refusal fails the first call. Messages have at most limit bytes.
func Connect(ctx context.Context, raw net.Conn, own tls.Certificate, master *pki.PublicKey, limit int) (*Conn, error) {
	secure := tls.Client(raw, tlsConfig(own, func(peer *x509.Certificate) error {
		if !master.Is(peer.PublicKey) {
			return errors.New("the master does not have the key that this minion knows")
		}
		return nil
	}))
	transport := http.Transport{
		Protocols: onlyHTTP2(), DisableCompression: true, HTTP2: &http.HTTP2Config{MaxEncoderHeaderTableSize: noHeaderTable},
		DialTLSContext: func(ctx context.Context, _, _ string) (net.Conn, error) { return secure, secure.HandshakeContext(ctx) },
	}
	conn, err := transport.NewClientConn(ctx, "https", "master:443")
	if err != nil {
		raw.Close()
		return nil, asBusy(err)
	}
	return &Conn{conn, limit}, nil
}

// Broken reports whether the connection is known to be of no more use.
func (c *Conn) Broken() bool { return c.conn.Err() != nil }

// Close ends the connection, and all that is under way on it.
func (c *Conn) Close() { c.conn.Close() }

func (c *Conn) post(ctx context.Context, path string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, "https://master"+path, body)
	if err != nil {
		return nil, err
	}
	request.Header = http.Header{"Content-Type": {contentType}, "Te": {"trailers"}, "Grpc-Encoding": {"gzip"}, "Grpc-Accept-Encoding": {"gzip"}}
	return c.conn.RoundTrip(request)
}

// Call sends a request and returns the reply. An error is a *Status, ErrUnsendable, or the connection's.
func (c *Conn) Call(ctx context.Context, load *value.Dict) (value.Value, error) {
	frame, err := Frame(load, c.limit)
	if err != nil {
		return nil, err
	}
	response, err := c.post(ctx, callPath, bytes.NewReader(compressed(frame)))
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := read(response.Body, c.limit)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return reply, cmp.Or(statusOf(response), err)
}

// A Subscription is a minion's end of its job stream.
type Subscription struct {
	response *http.Response
	out      *io.PipeWriter
	limit    int
	awaited  awaited
}

// Subscribe opens the job stream with a greeting. Once it returns, the master has the minion down as connected.
func (c *Conn) Subscribe(ctx context.Context, greeting *value.Dict) (*Subscription, error) {
	frame, err := Frame(greeting, c.limit)
	if err != nil {
		return nil, err
	}
	in, out := io.Pipe()
	response, err := c.post(ctx, jobsPath, struct { //nolint:bodyclose // the Subscription closes it
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(frame), in), in})
	if err != nil {
		out.Close()
		return nil, err
	}
	s := &Subscription{response: response, out: out, limit: c.limit}
	s.awaited.open, s.awaited.replies = response.Header.Get(inBandHeader) != "", map[int]chan *value.Dict{}
	if response.Header.Get("Grpc-Status") != "" {
		s.Close()
		return nil, cmp.Or(statusIn(response.Header), io.EOF)
	}
	return s, nil
}

// Next waits for the master's next message, and meanwhile hands on the replies to Call.
func (s *Subscription) Next() (*value.Dict, error) {
	for {
		message, err := readDict(s.response.Body, s.limit)
		if errors.Is(err, io.EOF) {
			err = cmp.Or(statusOf(s.response), err)
		}
		number, isReply := message.Get("reply").(int)
		if !isReply {
			return message, err
		}
		s.awaited.settle(number, message)
	}
}

// Send tells the master something. It is safe for concurrent use.
func (s *Subscription) Send(message *value.Dict) error {
	frame, err := Frame(message, s.limit)
	if err == nil {
		_, err = s.out.Write(frame)
	}
	return err
}

// Close ends the stream.
func (s *Subscription) Close() {
	s.awaited.end()
	s.out.Close()
	s.response.Body.Close()
}
