package db

import (
	"database/sql"
	"encoding/json"
	"reflect"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// Packed is an argument that is stored as MessagePack. A field of type value.Value reads it back.
type Packed struct{ Value value.Value }

// Text returns text as it is stored. PostgreSQL refuses NUL and bad UTF-8.
func Text(text string) string {
	return strings.ToValidUTF8(strings.ReplaceAll(text, "\x00", "\uFFFD"), "\uFFFD")
}

func texts(given []string) []string {
	all := make([]string, len(given))
	for i, text := range given {
		all[i] = Text(text)
	}
	return all
}

func stored(args []any) (out []any, err error) {
	out = make([]any, len(args))
	for i, arg := range args {
		if out[i], err = storedForm(arg); err != nil {
			return nil, err
		}
	}
	return out, nil
}

func storedForm(arg any) (any, error) {
	switch arg := arg.(type) {
	case nil, bool, int, int64, float64, []byte:
		return arg, nil
	case time.Time:
		if arg.IsZero() {
			return 0, nil
		}
		return arg.UnixMicro(), nil
	case *value.Dict:
		if arg == nil {
			return nil, nil
		}
		return wire.Marshal(arg)
	case Packed:
		return wire.Marshal(arg.Value)
	case []string:
		encoded, err := json.Marshal(texts(arg))
		return string(encoded), err
	}
	if v := reflect.ValueOf(arg); v.Kind() == reflect.String {
		return Text(v.String()), nil
	}
	encoded, err := json.Marshal(arg)
	return string(encoded), err
}

// destinations returns what Scan needs to fill a row.
func destinations(row reflect.Value) (all []any) {
	if row.Kind() != reflect.Struct || row.Type() == reflect.TypeFor[time.Time]() {
		return []any{destination(row)}
	}
	for _, field := range reflect.VisibleFields(row.Type()) {
		if !field.Anonymous && field.IsExported() {
			all = append(all, destination(row.FieldByIndex(field.Index)))
		}
	}
	return all
}

func destination(field reflect.Value) any {
	switch to := field.Addr().Interface().(type) {
	case *[]byte:
		return to
	case *time.Time:
		return decoder[int64](func(micro int64) error {
			if micro != 0 {
				*to = time.UnixMicro(micro).UTC()
			}
			return nil
		})
	case **value.Dict:
		return decoder[[]byte](func(packed []byte) (err error) { *to, err = wire.UnmarshalDict(packed); return err })
	case *value.Value:
		return decoder[[]byte](func(packed []byte) (err error) { *to, err = wire.Unmarshal(packed); return err })
	default:
		if kind := field.Kind(); kind == reflect.Slice || kind == reflect.Map || kind == reflect.Struct || kind == reflect.Pointer {
			return decoder[[]byte](func(text []byte) error { return json.Unmarshal(text, to) })
		}
		return to
	}
}

// A decoder is a sql.Scanner that leaves its field alone for NULL.
type decoder[T any] func(T) error

func (decode decoder[T]) Scan(source any) error {
	var column sql.Null[T]
	if err := column.Scan(source); err != nil || !column.Valid {
		return err
	}
	return decode(column.V)
}
