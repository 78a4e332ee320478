package returners

import (
	"context"
	"crypto/sha256"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// How long a destination may take.
const (
	openPatience  = 20 * time.Second
	writePatience = 2 * time.Minute
)

// Kind is a kind of record, by the name of the function that takes it in Salt's returners.
type Kind string

// The kinds, and what each has as Data.
const (
	Return Kind = "returner"     // id, jid, fun, return...
	Event  Kind = "event_return" // tag and data
	Job    Kind = "save_load"    // jid, fun, tgt...
)

// A Record is one thing to write.
type Record struct {
	Kind Kind
	At   time.Time
	Data *value.Dict
	// Name tells it from any other of its kind, and is the same on each try.
	Name string
	// Minions are those that a Job was meant for.
	Minions []string
	// Again says that an earlier try may have written it.
	Again bool
}

// ReturnOf makes the record of a return.
func ReturnOf(ret *value.Dict, at time.Time) Record {
	return Record{Kind: Return, At: at, Data: ret, Name: ret.Text("jid") + "/" + ret.Text("id")}
}

// Digest identifies a record, for destinations that take an id.
func (r Record) Digest() [sha256.Size]byte {
	return sha256.Sum256([]byte(string(r.Kind) + " " + r.Name))
}

// JSON writes a value as Python's json.dumps does, and what JSON has no form for as text.
func JSON(v value.Value) (string, error) {
	text, err := json.Dump(v, json.Style{ASCII: true, Fallback: asText})
	if err != nil {
		return "", Refusal{err}
	}
	return text, nil
}

func asText(v value.Value) string {
	if raw, ok := v.(value.Bytes); ok {
		return string(raw)
	}
	return value.Str(v)
}

// oneByOne makes the Sink of a destination that cannot tell a record that it has already.
func oneByOne(write func(context.Context, Record) error) Sink {
	return Sink{Write: func(ctx context.Context, records []Record) error { return write(ctx, records[0]) }}
}
