package transport

import (
	"bytes"
	"io"
	"net"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// recording is a peer that has said all that it will, and takes whatever is written.
type recording struct {
	net.Conn
	said io.Reader
}

func (r recording) Read(p []byte) (int, error) { return r.said.Read(p) }
func (recording) Write(p []byte) (int, error)  { return len(p), nil }
func (recording) Close() error                 { return nil }
func (recording) SetDeadline(time.Time) error  { return nil }

func playing(data []byte) *conn { return newConn(recording{said: bytes.NewReader(data)}) }

const fuzzLimit = 1000

// checkFrames wants any message that is read to be within the limit, and to survive being framed again.
func checkFrames(t *testing.T, data []byte, open func([]byte) framer) {
	r, payload, err := receive(open(data), fuzzLimit)
	if err != nil {
		return
	}
	_, again, err := receive(open(open(nil).frame(r, payload)), fuzzLimit)
	if len(payload) > fuzzLimit || len(r) >= maxFrames || err != nil || !bytes.Equal(again, payload) {
		t.Errorf("%d frames and %x came back as %x, %v", len(r), payload, again, err)
	}
}

func FuzzZeroMQ(f *testing.F) {
	f.Add(readyCommand(req))
	f.Add(command("SUBSCRIBE", []byte(broadcastTopic)))
	f.Add(append(command("PING", []byte{0, 1, 2}), message(nil, make([]byte, 300))...))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = zmtpFramer{playing(data)}.readReady() // these must not panic
		_, _ = zmtpFramer{playing(data)}.nextTopic(func([]byte) {})
		checkFrames(t, data, func(data []byte) framer { return zmtpFramer{playing(data)} })
	})
}

func FuzzTCP(f *testing.F) {
	body := packed(value.NewList(1, -300, 0.5, "text", value.Bytes("\xff"), value.DateTime{}, value.DictOf("a", nil)))
	f.Add(body)
	f.Add(tcpFramer{}.frame(route{[]byte(requestHead)}, body))
	f.Fuzz(func(t *testing.T, data []byte) {
		checkFrames(t, data, func(data []byte) framer { return tcpFramer{playing(data)} })
		if _, err := wire.Unmarshal(data); err == nil && len(data) <= maxCommandSize { // the decoder must agree on where a value ends
			copied := smallIntake()
			if err := copyValue(copied, playing(append(data[:len(data):len(data)], 1, 2, 3)).in); !bytes.Equal(copied.data, data) {
				t.Errorf("%x was copied as %x, %v", data, copied.data, err)
			}
		}
	})
}

func FuzzWebSocket(f *testing.F) {
	f.Add([]byte(wsHello), []byte("\x89\x80mask"+"\x02\x81maskx"+"\x80\x81masky"))
	f.Fuzz(func(t *testing.T, head, frames []byte) {
		_, _ = acceptWebSocket(playing(head)) // these must not panic
		_, _ = dialWebSocket(playing(head), "master:4506")
		c := must(acceptWebSocket(playing(append([]byte(wsHello), frames...))))
		if _, payload, _ := receive(c, fuzzLimit); len(payload) > min(fuzzLimit, len(frames)) {
			t.Errorf("%d bytes came of %d", len(payload), len(frames))
		}
	})
}
