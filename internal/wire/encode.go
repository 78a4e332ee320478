// Package wire turns values into the bytes that Salt's peers exchange: msgpack,
// and the AES envelope around it. Its readers trust nothing that they are given.
package wire

import (
	"bytes"
	"fmt"
	"math/big"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/brine-project/brine/internal/value"
)

const (
	// maxDepth leaves room for an envelope around data at the default max_nesting.
	maxDepth = 1100
	// maxValues bounds what a message costs in memory, as one byte can declare a whole dict.
	maxValues = 10_000_000

	dateTimeExt    = 78
	dateTimeLayout = "20060102T15:04:05.000000"
)

// Marshal returns v as msgpack. Tuples and sets become arrays, integers past
// 64 bits become text, and text that is not UTF-8 becomes binary. It fails
// only for data that is nested too deeply, such as a list that holds itself.
func Marshal(v value.Value) ([]byte, error) { return Append(nil, v) }

// Append appends the msgpack of v to dst.
func Append(dst []byte, v value.Value) ([]byte, error) { return encode(dst, v, false) }

func encode(dst []byte, v value.Value, exact bool) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	out := msgpack.GetEncoder()
	defer msgpack.PutEncoder(out)
	out.Reset(buffer)
	if err := (encoder{out, exact}).value(v, 0); err != nil {
		return nil, err
	}
	return buffer.Bytes(), nil
}

type encoder struct {
	out   *msgpack.Encoder
	exact bool
}

func (e encoder) value(v value.Value, depth int) error {
	if depth > maxDepth {
		return fmt.Errorf("the data is nested more than %d deep, or contains itself", maxDepth)
	}
	if e.exact {
		if err := e.mark(v); err != nil {
			return err
		}
	}
	switch v := v.(type) {
	case nil:
		return e.out.EncodeNil()
	case bool:
		return e.out.EncodeBool(v)
	case int:
		return e.out.EncodeInt(int64(v))
	case *big.Int:
		if v.IsUint64() {
			return e.out.EncodeUint(v.Uint64())
		}
		return e.out.EncodeString(v.String())
	case float64:
		return e.out.EncodeFloat64(v)
	case string:
		if !utf8.ValidString(v) {
			return e.binary(v)
		}
		return e.out.EncodeString(v)
	case value.Bytes:
		return e.binary(string(v))
	case *value.List:
		return e.array(v.Items, depth)
	case value.Tuple:
		return e.array(v, depth)
	case *value.Set:
		return e.array(v.Items(), depth)
	case *value.Dict:
		return e.dict(v, depth)
	case value.DateTime:
		return e.dateTime(v)
	default:
		return e.value(value.Str(v), depth)
	}
}

func (e encoder) binary(data string) error {
	if err := e.out.EncodeBytesLen(len(data)); err != nil {
		return err
	}
	_, err := e.out.Writer().Write([]byte(data))
	return err
}

func (e encoder) dateTime(t value.DateTime) error {
	text := t.Time.AppendFormat(nil, dateTimeLayout)
	if err := e.out.EncodeExtHeader(dateTimeExt, len(text)); err != nil {
		return err
	}
	_, err := e.out.Writer().Write(text)
	return err
}

func (e encoder) array(items []value.Value, depth int) error {
	if err := e.out.EncodeArrayLen(len(items)); err != nil {
		return err
	}
	for _, item := range items {
		if err := e.value(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func (e encoder) dict(d *value.Dict, depth int) error {
	if err := e.out.EncodeMapLen(d.Len()); err != nil {
		return err
	}
	for key, item := range d.All() {
		if isContainer(key) { // a reader would refuse the whole message
			key = value.Repr(key)
		}
		if err := e.value(key, depth+1); err != nil {
			return err
		}
		if err := e.value(item, depth+1); err != nil {
			return err
		}
	}
	return nil
}

func isContainer(v value.Value) bool {
	switch v.(type) {
	case *value.List, *value.Dict, *value.Set, value.Tuple:
		return true
	}
	return false
}
