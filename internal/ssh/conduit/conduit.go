// Package conduit carries messages between salt-ssh and the program that it has started on a host.
//
// A message is one line: a mark, and msgpack in base64. So it passes through a terminal, which sudo
// may demand, and is told from what login scripts print. Both ends are of one release.
package conduit

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
	"github.com/brine-project/brine/internal/wire"
)

// Flag makes `brine-minion minion` the far end.
const Flag = "--ssh-job"

// The kinds of message, in the order of a conversation.
const (
	Hello   = "hello"   // from the host: version
	Job     = "job"     // to it: id, opts, dir, wipe, umask, and either job or mine
	Request = "request" // from it: number, cmd, load
	Reply   = "reply"   // to it: number, and reply or error
	Log     = "log"     // from it: text
	Result  = "result"  // from it: retcode, and either return and out, or error
)

const mark = "\x1ebrine:"

// Greeting returns the fields of a Hello.
func Greeting() *value.Dict { return value.DictOf("version", version.Brine) }

// A Sender is safe for concurrent use.
type Sender struct {
	mu  sync.Mutex
	out io.Writer
}

// NewSender returns one that writes to out.
func NewSender(out io.Writer) *Sender { return &Sender{out: out} }

// Send adds the field kind to a message, and writes it.
func (s *Sender) Send(kind string, message *value.Dict) error {
	message.Set("kind", kind)
	packed, err := wire.Marshal(message)
	if err != nil {
		return err
	}
	line := append(base64.StdEncoding.AppendEncode([]byte(mark), packed), '\n')
	s.mu.Lock()
	defer s.mu.Unlock()
	_, err = s.out.Write(line)
	return err
}

// Write sends text as a Log.
func (s *Sender) Write(text []byte) (int, error) {
	return len(text), s.Send(Log, value.DictOf("text", string(text)))
}

// A Receiver reads messages.
type Receiver struct {
	lines *bufio.Scanner
	limit int
	noise func(line string)
}

// NewReceiver returns one for messages of at most limit bytes. It gives noise every other line.
func NewReceiver(in io.Reader, limit int, noise func(line string)) *Receiver {
	lines := bufio.NewScanner(in)
	lines.Buffer(nil, len(mark)+base64.StdEncoding.EncodedLen(limit)+len("\r\n"))
	lines.Split(newLineSplitter())
	return &Receiver{lines, limit, noise}
}

// newLineSplitter is bufio.ScanLines, but does not search a long line from its start each time that it grows.
func newLineSplitter() bufio.SplitFunc {
	var searched int
	return func(data []byte, atEOF bool) (int, []byte, error) {
		if !atEOF && bytes.IndexByte(data[searched:], '\n') < 0 {
			searched = len(data)
			return 0, nil, nil
		}
		searched = 0
		return bufio.ScanLines(data, atEOF)
	}
}

// Next returns the next message, or io.EOF.
func (r *Receiver) Next() (*value.Dict, error) {
	for r.lines.Scan() {
		before, encoded, found := bytes.Cut(r.lines.Bytes(), []byte(mark))
		if len(before) > 0 {
			r.noise(string(before))
		}
		if !found {
			continue
		}
		packed, err := base64.StdEncoding.AppendDecode(nil, encoded)
		if err != nil {
			return nil, fmt.Errorf("a message was damaged on the way: %w", err)
		}
		return wire.UnmarshalDict(packed)
	}
	switch err := r.lines.Err(); {
	case errors.Is(err, bufio.ErrTooLong):
		return nil, fmt.Errorf("a message is larger than the %d bytes that max_message_size allows", r.limit)
	case err != nil:
		return nil, err
	}
	return nil, io.EOF
}
