package rpc

import (
	"cmp"
	"math"
	"math/big"
	"net/http"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// A Field is one that a result has in JSON.
type Field struct {
	Name string
	// Optional says that it is left out when it is zero.
	Optional bool
	Type     reflect.Type
	Index    []int
}

// Fields returns those of a struct's fields, embedded ones too, that have a json tag.
func Fields(t reflect.Type) (fields []Field) {
	for _, f := range reflect.VisibleFields(t) {
		if name, option, _ := strings.Cut(f.Tag.Get("json"), ","); name != "" && name != "-" {
			fields = append(fields, Field{name, option == "omitempty", f.Type, f.Index})
		}
	}
	return fields
}

// encode writes JSON that any browser reads. A nil slice or map is an empty one, a zero time is null, and bytes, NaN and the like are text.
func encode(result any) []byte {
	text, _ := json.Dump(plain(result), json.Style{ItemSeparator: ",", KeySeparator: ":"}) // plain leaves nothing that it refuses
	return []byte(strings.ToValidUTF8(text, "\uFFFD"))
}

func plain(v any) value.Value {
	switch v := v.(type) {
	case nil, bool, int, *big.Int:
		return v
	case string:
		return strings.ToValidUTF8(v, "\uFFFD")
	case value.Bytes:
		return plain(string(v))
	case float64:
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return value.Str(v)
		}
		return v
	case time.Time:
		if v.IsZero() {
			return nil
		}
		return v.UTC().Format(time.RFC3339Nano)
	case *value.Dict:
		dict := value.NewDict(v.Len())
		for key, item := range v.All() {
			dict.Set(plain(value.Str(key)), plain(item))
		}
		return dict
	case *value.List:
		return plain(value.Listed(v))
	case *value.Set, value.Object:
		return value.Str(v)
	}
	return plainOfGo(reflect.ValueOf(v))
}

func plainOfGo(v reflect.Value) value.Value {
	dict := &value.Dict{}
	switch v.Kind() {
	case reflect.Pointer:
		if v.IsNil() {
			return nil
		}
		return plain(v.Elem().Interface())
	case reflect.Slice:
		list := value.NewList()
		for _, item := range v.Seq2() {
			list.Append(plain(item.Interface()))
		}
		return list
	case reflect.Map:
		for _, key := range slices.SortedFunc(v.Seq(), func(a, b reflect.Value) int { return cmp.Compare(a.String(), b.String()) }) {
			dict.Set(plain(key.String()), plain(v.MapIndex(key).Interface()))
		}
	case reflect.Struct:
		for _, f := range Fields(v.Type()) {
			if field := v.FieldByIndex(f.Index); !f.Optional || !field.IsZero() {
				dict.Set(f.Name, plain(field.Interface()))
			}
		}
	default:
		return plain(value.From(v.Interface()))
	}
	return dict
}

// WriteJSON answers a request.
func WriteJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(encode(body)) // the caller has gone
}
