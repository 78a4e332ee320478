package wire

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/big"
	"slices"
	"time"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/brine-project/brine/internal/value"
)

// Unmarshal reads data, which must be exactly one msgpack value. As in Salt,
// strings and binaries alike become text when they are UTF-8, and bytes otherwise.
func Unmarshal(data []byte) (value.Value, error) { return decode(data, false) }

func decode(data []byte, exact bool) (value.Value, error) {
	source := bytes.NewReader(data)
	in := msgpack.GetDecoder()
	defer msgpack.PutDecoder(in)
	in.Reset(source)
	d := decoder{in: in, room: len(data), exact: exact}
	v, err := d.value(0)
	if err != nil {
		return nil, fmt.Errorf("malformed msgpack: %w", err)
	}
	if source.Len() > 0 {
		return nil, fmt.Errorf("malformed msgpack: %d bytes follow the value", source.Len())
	}
	return v, nil
}

// UnmarshalDict is Unmarshal for data that must hold a map.
func UnmarshalDict(data []byte) (*value.Dict, error) {
	v, err := Unmarshal(data)
	if err != nil {
		return nil, err
	}
	return AsDict(v)
}

// AsDict returns a decoded value that must be a map.
func AsDict(v value.Value) (*value.Dict, error) {
	d, ok := v.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("expected a mapping, but got %s", value.Describe(v))
	}
	return d, nil
}

// Binary returns the bytes of a decoded string or binary, and nil for anything else.
func Binary(v value.Value) []byte {
	switch v := v.(type) {
	case string:
		return []byte(v)
	case value.Bytes:
		return []byte(v)
	}
	return nil
}

// Texts returns the items of a decoded list that are text.
func Texts(v value.Value) []string {
	items, _ := value.Sequence(v)
	texts := make([]string, 0, len(items))
	for _, item := range items {
		if text, ok := item.(string); ok {
			texts = append(texts, text)
		}
	}
	return texts
}

// A Reader reads msgpack values that follow one another on a stream.
type Reader struct {
	in    *msgpack.Decoder
	limit int
}

// NewReader reads from r, refusing a value that declares more than limit bytes.
func NewReader(r io.Reader, limit int) *Reader {
	return &Reader{in: msgpack.NewDecoder(bufio.NewReader(r)), limit: limit}
}

// Next returns the next value, or io.EOF when the stream ends between values.
func (r *Reader) Next() (value.Value, error) {
	if _, err := r.in.PeekCode(); err != nil {
		return nil, err
	}
	d := decoder{in: r.in, room: r.limit}
	v, err := d.value(0)
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return v, err
}

// ReadFull reads n bytes. Its buffer grows as they arrive, so a peer cannot
// claim memory by declaring a length alone.
func ReadFull(r io.Reader, n int) ([]byte, error) {
	const step = 64 << 10
	var data []byte
	for len(data) < n {
		have := len(data)
		more := min(n-have, max(have, step))
		data = slices.Grow(data, more)[:have+more]
		if _, err := io.ReadFull(r, data[have:]); err != nil {
			return nil, err
		}
	}
	return data, nil
}

type decoder struct {
	in     *msgpack.Decoder
	room   int // bytes that declared lengths may still claim; an item takes at least one
	values int
	exact  bool
	short  []byte // reused for strings that fit
}

func (d *decoder) value(depth int) (value.Value, error) {
	if depth > maxDepth {
		return nil, fmt.Errorf("nested more than %d deep", maxDepth)
	}
	code, err := d.in.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case msgpcode.IsString(code), msgpcode.IsBin(code):
		return d.text()
	case msgpcode.IsFixedMap(code), code == msgpcode.Map16, code == msgpcode.Map32:
		return d.dict(depth)
	case msgpcode.IsFixedArray(code), code == msgpcode.Array16, code == msgpcode.Array32:
		return d.list(depth)
	case msgpcode.IsExt(code):
		return d.extension(depth)
	case code == msgpcode.Nil:
		return nil, d.in.DecodeNil()
	case code == msgpcode.True, code == msgpcode.False:
		return d.in.DecodeBool()
	case code == msgpcode.Float, code == msgpcode.Double:
		return d.in.DecodeFloat64()
	case code == msgpcode.Uint64:
		n, err := d.in.DecodeUint64()
		return value.Int(new(big.Int).SetUint64(n)), err
	default:
		return d.in.DecodeInt()
	}
}

// claim takes a declared length out of what the message can hold.
func (d *decoder) claim(n int) error {
	if n < 0 || n > d.room {
		return fmt.Errorf("a length of %d is declared where at most %d fits", n, d.room)
	}
	d.room -= n
	return nil
}

// claimItems is claim for a container, and returns how much room to make at once.
func (d *decoder) claimItems(n int) (int, error) {
	if d.values += n; d.values > maxValues {
		return 0, fmt.Errorf("more than %d values", maxValues)
	}
	return min(n, 256), d.claim(n)
}

// bytes returns the next n bytes, which are valid until the next call.
func (d *decoder) bytes(n int) ([]byte, error) {
	if err := d.claim(n); err != nil {
		return nil, err
	}
	if n > 4096 {
		return ReadFull(d.in.Buffered(), n)
	}
	d.short = slices.Grow(d.short[:0], n)[:n]
	return d.short, d.in.ReadFull(d.short)
}

func (d *decoder) text() (value.Value, error) {
	n, err := d.in.DecodeBytesLen()
	if err != nil {
		return nil, err
	}
	data, err := d.bytes(n)
	if err != nil {
		return nil, err
	}
	return textOrBytes(data), nil
}

func textOrBytes(data []byte) value.Value {
	if utf8.Valid(data) {
		return string(data)
	}
	return value.Bytes(data)
}

func (d *decoder) extension(depth int) (value.Value, error) {
	kind, n, err := d.in.DecodeExtHeader()
	if err != nil {
		return nil, err
	}
	data, err := d.bytes(n)
	if err != nil {
		return nil, err
	}
	if d.exact && kind == markExt && n == 1 {
		return d.marked(mark(data[0]), depth)
	}
	if kind != dateTimeExt {
		return textOrBytes(data), nil
	}
	t, err := time.Parse(dateTimeLayout, string(data))
	return value.DateTime{Time: t}, err
}

func (d *decoder) list(depth int) (value.Value, error) {
	n, err := d.in.DecodeArrayLen()
	if err != nil {
		return nil, err
	}
	size, err := d.claimItems(n)
	if err != nil {
		return nil, err
	}
	items := make([]value.Value, 0, size)
	for range n {
		item, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		items = append(items, item)
	}
	return value.NewList(items...), nil
}

func (d *decoder) dict(depth int) (value.Value, error) {
	n, err := d.in.DecodeMapLen()
	if err != nil {
		return nil, err
	}
	size, err := d.claimItems(n)
	if err != nil {
		return nil, err
	}
	dict := value.NewDict(size)
	for range n {
		key, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		if isContainer(key) {
			return nil, fmt.Errorf("%s is used as a key", value.Describe(key))
		}
		item, err := d.value(depth + 1)
		if err != nil {
			return nil, err
		}
		dict.Set(key, item)
	}
	return dict, nil
}
