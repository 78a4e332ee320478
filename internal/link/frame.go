package link

import (
	"bytes"
	"compress/gzip"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	contentType = "application/grpc+msgpack"
	// A message follows one byte that says whether it is compressed, and four of length.
	headerSize = 5
	// worthCompressing is the size from which gzip saves more than its megabyte of tables costs.
	worthCompressing = 64 << 10
)

// ErrUnsendable means that a message cannot be encoded, or is too large.
var ErrUnsendable = errors.New("the data cannot be sent")

// Frame encodes a message of at most limit bytes, to be sent on any number of streams.
func Frame(message value.Value, limit int) ([]byte, error) {
	frame, err := wire.Append(make([]byte, headerSize, 256), message)
	if err == nil && len(frame)-headerSize > limit {
		err = fmt.Errorf("it has %d bytes, and max_message_size is %d", len(frame)-headerSize, limit)
	}
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrUnsendable, err)
	}
	return withLength(frame), nil
}

func withLength(frame []byte) []byte {
	binary.BigEndian.PutUint32(frame[1:], uint32(len(frame)-headerSize))
	return frame
}

// compressed returns the shorter form of a frame.
func compressed(frame []byte) []byte {
	if len(frame) < worthCompressing {
		return frame
	}
	packed := bytes.NewBuffer([]byte{1, 0, 0, 0, 0})
	zip, _ := gzip.NewWriterLevel(packed, gzip.BestSpeed) // the level is valid
	_, _ = zip.Write(frame[headerSize:])                  // and a buffer takes all
	if zip.Close() != nil || packed.Len() >= len(frame) {
		return frame
	}
	return withLength(packed.Bytes())
}

// read returns the next message, or io.EOF when the stream ends between messages.
func read(r io.Reader, limit int) (value.Value, error) {
	var header [headerSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	size := binary.BigEndian.Uint32(header[1:])
	if int64(size) > int64(limit) {
		return nil, tooLarge(limit)
	}
	body, err := wire.ReadFull(r, int(size))
	if err == nil && header[0] != 0 {
		body, err = inflate(body, limit)
	}
	if err != nil {
		return nil, err
	}
	return wire.Unmarshal(body)
}

func readDict(r io.Reader, limit int) (*value.Dict, error) {
	message, err := read(r, limit)
	if err != nil {
		return nil, err
	}
	return wire.AsDict(message)
}

func inflate(body []byte, limit int) ([]byte, error) {
	zip, err := gzip.NewReader(bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if body, err = io.ReadAll(io.LimitReader(zip, int64(limit)+1)); len(body) > limit {
		return nil, tooLarge(limit)
	}
	return body, err
}

func tooLarge(limit int) error {
	return &Status{ResourceExhausted, fmt.Sprintf("a message has more than the %d bytes of max_message_size", limit)}
}

// RollCall returns the frame that asks a minion which jobs it has.
func RollCall() []byte {
	frame, _ := Frame(value.DictOf("roll_call", true), math.MaxInt32) // it is always sendable
	return frame
}
