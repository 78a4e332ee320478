package wire

import "github.com/brine-project/brine/internal/value"

// markExt is an extension of one byte that says what the value after it really is.
const markExt = 100

type mark byte

const (
	markTuple mark = iota
	markSet
	markOrdered
	markBytes
)

// MarshalExact is Marshal for data that stays between Brine's own processes. It
// keeps tuples, sets, ordered dicts and bytes, which templates can tell from
// lists, dicts and text. It is not msgpack that Salt can read.
func MarshalExact(d *value.Dict) ([]byte, error) { return encode(nil, d, true) }

// UnmarshalExact undoes MarshalExact.
func UnmarshalExact(data []byte) (*value.Dict, error) {
	v, err := decode(data, true)
	if err != nil {
		return nil, err
	}
	return AsDict(v)
}

func (e encoder) mark(v value.Value) error {
	var m mark
	switch v := v.(type) {
	case value.Tuple:
		m = markTuple
	case *value.Set:
		m = markSet
	case value.Bytes:
		m = markBytes
	case *value.Dict:
		if v == nil || !v.Ordered {
			return nil
		}
		m = markOrdered
	default:
		return nil
	}
	if err := e.out.EncodeExtHeader(markExt, 1); err != nil {
		return err
	}
	_, err := e.out.Writer().Write([]byte{byte(m)})
	return err
}

// marked reads the value after a mark. Marks count towards the depth, so that a chain of them ends.
func (d *decoder) marked(m mark, depth int) (value.Value, error) {
	v, err := d.value(depth + 1)
	items, _ := value.Sequence(v)
	switch m {
	case markTuple:
		return value.Tuple(items), err
	case markSet:
		return value.NewSet(items...), err
	case markBytes:
		return value.Bytes(Binary(v)), err
	}
	if dict, ok := v.(*value.Dict); ok {
		dict.Ordered = true
	}
	return v, err
}
