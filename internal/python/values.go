package python

import (
	"encoding/base64"
	"errors"
	"math/big"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// A value that JSON lacks travels as {tag: kind, "v": payload}; lib/brine/channel.py is the other end.
const (
	tag        = "\x00"
	timeLayout = "2006-01-02T15:04:05.000000"
	deepest    = 400 // Python's own limit on recursion is near
)

func tagged(kind string, payload value.Value) *value.Dict {
	return value.DictOf(tag, kind, "v", payload)
}

func encodeLine(message *value.Dict) (string, error) {
	var e encoder
	line, err := json.Dump(e.value(message, 0), json.Style{ASCII: true})
	return line + "\n", errors.Join(e.err, err)
}

type encoder struct{ err error }

func (e *encoder) value(v value.Value, depth int) value.Value {
	if depth > deepest {
		e.err = errors.New("the data for Python contains itself, or is nested too deeply")
	}
	if e.err != nil {
		return nil
	}
	switch v := v.(type) {
	case nil, bool, int, *big.Int, float64, string:
		return v
	case value.Bytes:
		return tagged("bytes", base64.StdEncoding.EncodeToString([]byte(v)))
	case value.DateTime:
		return tagged("datetime", v.Time.Format(timeLayout))
	case value.Tuple:
		return tagged("tuple", e.list(v, depth))
	case *value.List:
		return e.list(v.Items, depth)
	case *value.Set:
		return e.list(v.Items(), depth)
	case *value.Dict:
		return e.dict(v, depth)
	}
	return value.Str(v)
}

func (e *encoder) list(items []value.Value, depth int) *value.List {
	encoded := make([]value.Value, len(items))
	for i, item := range items {
		encoded[i] = e.value(item, depth+1)
	}
	return value.NewList(encoded...)
}

func (e *encoder) dict(d *value.Dict, depth int) *value.Dict {
	pairs, plain := make([]value.Value, 0, 2*d.Len()), true
	for key, item := range d.All() {
		text, isText := key.(string)
		plain = plain && isText && text != tag
		pairs = append(pairs, key, item)
	}
	if plain {
		return value.DictOf(e.list(pairs, depth).Items...)
	}
	return tagged("pairs", e.list(pairs, depth))
}

// decode undoes the tags, in place where it can.
func decode(v value.Value) value.Value {
	switch v := v.(type) {
	case *value.List:
		for i, item := range v.Items {
			v.Items[i] = decode(item)
		}
	case *value.Dict:
		for key, item := range v.All() {
			v.Set(key, decode(item))
		}
		return untagged(v)
	}
	return v
}

func untagged(d *value.Dict) value.Value {
	items := value.Listed(d.Get("v"))
	switch kind := d.Text(tag); kind {
	case "bytes":
		data, _ := base64.StdEncoding.DecodeString(d.Text("v"))
		return value.Bytes(data)
	case "datetime":
		moment, _ := time.Parse(timeLayout, d.Text("v"))
		return value.DateTime{Time: moment}
	case "tuple":
		return value.Tuple(items)
	case "pairs", "ordered":
		d = value.DictOf(items[:len(items)&^1]...)
		d.Ordered = kind == "ordered"
	default:
		d.Ordered = false
	}
	return d
}
