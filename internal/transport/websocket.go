package transport

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"

	"github.com/coder/websocket"
)

const maxHeadSize = 16 << 10

var errNotWebSocket = errors.New("the peer does not speak WebSocket: compare the options transport and ssl on both sides")

// wsFramer speaks Salt's transport ws: a binary WebSocket message for each payload.
// Deadlines and closing act on the stream beneath.
type wsFramer struct {
	*conn
	ws *websocket.Conn
}

func newWSFramer(stream *conn, ws *websocket.Conn) wsFramer {
	ws.SetReadLimit(-1) // the intake has one
	return wsFramer{stream, ws}
}

func (wsFramer) frame(_ route, payload []byte) []byte { return payload }

func (c wsFramer) Write(payload []byte) (int, error) {
	if err := c.ws.Write(context.Background(), websocket.MessageBinary, payload); err != nil {
		return 0, err
	}
	return len(payload), nil
}

func (c wsFramer) receive(into *intake) (route, error) {
	kind, payload, err := c.ws.Reader(context.Background())
	if websocket.CloseStatus(err) >= 0 || err == nil && kind == websocket.MessageText { // Salt's only text is "close"
		return nil, io.EOF
	}
	if err != nil {
		return nil, err
	}
	into.begin()
	_, err = io.Copy(into, payload)
	return nil, err
}

// readHead reads the head of an HTTP message, and nothing after it.
func readHead(in *bufio.Reader) (io.Reader, error) {
	var head []byte
	for !bytes.HasSuffix(head, []byte("\r\n\r\n")) {
		b, err := in.ReadByte()
		if err != nil {
			return nil, err
		}
		if head = append(head, b); len(head) > maxHeadSize || head[0] < 'A' || head[0] > 'Z' {
			return nil, errNotWebSocket
		}
	}
	return bytes.NewReader(head), nil
}

func dialWebSocket(stream *conn, address string) (framer, error) {
	settings := &websocket.DialOptions{HTTPClient: &http.Client{Transport: upgrader{stream}}, Host: address}
	ws, _, err := websocket.Dial(context.Background(), "ws://master/ws", settings) //nolint:bodyclose // the body is the stream
	if err != nil {
		return nil, fmt.Errorf("%w (is the peer's transport ws?)", err)
	}
	return newWSFramer(stream, ws), nil
}

// upgrader is an HTTP client's transport over a stream that is already open.
type upgrader struct{ stream *conn }

func (u upgrader) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := exchangeHeads(u.stream, request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusSwitchingProtocols {
		return nil, fmt.Errorf("the answer was %.80q", response.Status)
	}
	response.Body = u.stream
	return response, nil
}

func acceptWebSocket(stream *conn) (framer, error) {
	head, err := readHead(stream.in)
	if err != nil {
		return nil, err
	}
	request, err := http.ReadRequest(bufio.NewReader(head))
	if err != nil {
		return nil, errNotWebSocket
	}
	ws, err := websocket.Accept(responder{stream, http.Header{}}, request, nil)
	if err != nil {
		return nil, fmt.Errorf("%.200w", err)
	}
	return newWSFramer(stream, ws), nil
}

// responder answers the one HTTP request that opens a stream.
type responder struct {
	*conn
	header http.Header
}

func (r responder) Header() http.Header { return r.header }

func (r responder) WriteHeader(status int) {
	head := bytes.NewBuffer(fmt.Appendf(nil, "HTTP/1.1 %d %s\r\n", status, http.StatusText(status)))
	_ = r.header.Write(head)
	_, _ = r.Write(append(head.Bytes(), "\r\n"...)) // the stream's next use reports a failure
}

func (r responder) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return r.conn, bufio.NewReadWriter(bufio.NewReaderSize(r.conn, readBufferSize), bufio.NewWriterSize(r.conn, readBufferSize)), nil
}
