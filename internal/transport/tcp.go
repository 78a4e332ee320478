package transport

import (
	"bufio"
	"errors"
	"fmt"
	"slices"

	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/brine-project/brine/internal/wire"
)

// The msgpack that frames a message as {head: ..., body: ...}.
const (
	headKey   = "\x82\xa4head"
	bodyKey   = "\xa4body"
	emptyHead = "\x80"
	// requestHead is {mid: 1}. A connection of ours has one request under way, so the number tells nothing.
	requestHead = "\x81\xa3mid\x01"
)

var errNotTCP = errors.New("the peer does not speak Salt's transport tcp: compare the options transport and ssl on both sides")

// tcpFramer speaks Salt's transport tcp: msgpack maps, one after another. Payloads must be msgpack too.
type tcpFramer struct{ *conn }

func (tcpFramer) frame(r route, payload []byte) []byte {
	head := []byte(emptyHead)
	if len(r) > 0 {
		head = r[0]
	}
	return slices.Concat([]byte(headKey), head, []byte(bodyKey), payload)
}

func (c tcpFramer) receive(into *intake) (route, error) {
	const twoEntries = 0x82
	if first, err := c.in.ReadByte(); err != nil {
		return nil, err
	} else if first != twoEntries {
		return nil, errNotTCP
	}
	into.begin()
	head := smallIntake()
	for range 2 {
		key := smallIntake()
		if err := copyValue(key, c.in); err != nil {
			return nil, err
		}
		part := head
		if name, _ := wire.Unmarshal(key.data); name == "body" {
			part = into
		} else if name != "head" {
			return nil, errNotTCP
		}
		if err := copyValue(part, c.in); err != nil {
			return nil, err
		}
	}
	if head.size == 0 || into.size == 0 {
		return nil, errNotTCP
	}
	return route{head.data}, nil
}

func smallIntake() *intake { return &intake{limit: maxCommandSize, keep: maxCommandSize} }

// copyValue moves one msgpack value without decoding it. The library's Skip would
// recurse as deeply as the peer likes, and allocate what the peer declares.
func copyValue(into *intake, from *bufio.Reader) error {
	for values := uint64(1); values > 0; values-- {
		size, items, err := measure(from)
		if err != nil {
			return err
		}
		values += items
		if err := into.expect(size + values - 1); err != nil { // each value to come takes a byte at least
			return err
		}
		if err := into.take(from, size); err != nil {
			return err
		}
	}
	return nil
}

// measure returns the size of the next value apart from the values inside it, and their number.
func measure(from *bufio.Reader) (size, items uint64, err error) {
	first, err := from.Peek(1)
	if err != nil {
		return 0, 0, err
	}
	code := first[0]
	// counted reads the length that follows the code, in width bytes.
	counted := func(width int) (n uint64) {
		var header []byte
		if header, err = from.Peek(1 + width); err == nil {
			for _, b := range header[1:] {
				n = n<<8 | uint64(b)
			}
		}
		size = uint64(1 + width)
		return n
	}
	var content uint64
	switch size = 1; {
	case msgpcode.IsFixedNum(code), code == msgpcode.Nil, code == msgpcode.False, code == msgpcode.True:
	case msgpcode.IsFixedMap(code):
		items = 2 * uint64(code&msgpcode.FixedMapMask)
	case msgpcode.IsFixedArray(code):
		items = uint64(code & msgpcode.FixedArrayMask)
	case msgpcode.IsFixedString(code):
		content = uint64(code & msgpcode.FixedStrMask)
	case msgpcode.IsBin(code):
		content = counted(1 << (code - msgpcode.Bin8))
	case msgpcode.IsString(code):
		content = counted(1 << (code - msgpcode.Str8))
	case msgpcode.IsFixedExt(code):
		content = 1 + 1<<(code-msgpcode.FixExt1)
	case msgpcode.IsExt(code):
		content = 1 + counted(1<<(code-msgpcode.Ext8))
	case code == msgpcode.Float, code == msgpcode.Double:
		content = 4 << (code - msgpcode.Float)
	case code >= msgpcode.Uint8 && code <= msgpcode.Int64:
		content = 1 << ((code - msgpcode.Uint8) % 4)
	case code == msgpcode.Array16, code == msgpcode.Array32:
		items = counted(2 << (code - msgpcode.Array16))
	case code == msgpcode.Map16, code == msgpcode.Map32:
		items = 2 * counted(2<<(code-msgpcode.Map16))
	default:
		err = fmt.Errorf("malformed msgpack: the code %#x", code)
	}
	return size + content, items, err
}
