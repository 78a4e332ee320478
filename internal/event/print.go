package event

import (
	"context"
	"fmt"
	"io"
	"iter"
	"time"

	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// SocketsOf returns the sockets of a node, which is "master" or else the minion with this id.
func SocketsOf(node, dir, id string) Sockets {
	if node == "master" {
		return MasterSockets(dir)
	}
	return MinionSockets(dir, id)
}

// Printing is the arguments of state.event.
type Printing struct {
	Match   string `arg:"tagmatch" default:"*" doc:"A glob or a regular expression for the tags."`
	Count   int    `arg:"count" default:"-1" doc:"End after so many."`
	Quiet   bool   `arg:"quiet" doc:"Print nothing, and only wait for them."`
	SockDir string `arg:"sock_dir" doc:"Where the daemon's sockets are."`
	Pretty  bool   `arg:"pretty" doc:"Indent the data."`
}

// Print writes out the past events, which may be nil, and then those of a bus. It outlasts a restart of the daemon.
func (p Printing) Print(ctx context.Context, w io.Writer, sockets Sockets, past iter.Seq2[Event, error]) error {
	matches := pyre.GlobOrRegexp(p.Match)
	for e, err := range Follow(ctx, sockets, past) {
		if err != nil {
			return err
		}
		if !matches(e.Tag) {
			continue
		}
		if err := p.write(w, e); err != nil {
			return err
		}
		if p.Count--; p.Count == 0 {
			break
		}
	}
	return nil
}

func (p Printing) write(w io.Writer, e Event) error {
	if p.Quiet {
		return nil
	}
	style := json.Style{Fallback: value.Str}
	if p.Pretty {
		style.Indent, style.SortKeys = new(4), true
	}
	text, err := json.Dump(e.Data, style)
	if err == nil {
		_, err = fmt.Fprintf(w, "%s\t%s\n", e.Tag, text)
	}
	return err
}

// Follow yields the past events, which may be nil, and then those of a bus until ctx ends. It listens
// before it reads the past, so that no event falls between, and drops those that it then has twice.
func Follow(ctx context.Context, sockets Sockets, past iter.Seq2[Event, error]) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		listening := time.Now().UTC().Add(-time.Second).Format(stampLayout)
		reader, err := Dial(sockets)
		if err != nil {
			yield(Event{}, fmt.Errorf("%w: %w", ErrNoDaemon, err))
			return
		}
		seen := map[[2]string]bool{}
		if past != nil {
			for e, err := range past {
				if e.Data.Text(stampKey) >= listening {
					seen[[2]string{e.Tag, e.Data.Text(stampKey)}] = true
				}
				if !yield(e, err) {
					reader.Close()
					return
				}
			}
		}
		for reader != nil && reader.each(ctx, func(e Event) bool { return seen[[2]string{e.Tag, e.Data.Text(stampKey)}] || yield(e, nil) }) {
			reader = redial(ctx, sockets)
		}
	}
}

// each gives events to take until that wants no more, which it reports as false, or the connection ends. It closes r.
func (r *Reader) each(ctx context.Context, take func(Event) bool) bool {
	defer r.Close()
	defer context.AfterFunc(ctx, r.Close)()
	for {
		e, err := r.Next("")
		if err != nil || !take(e) {
			return err != nil
		}
	}
}

// redial returns nil once ctx has ended.
func redial(ctx context.Context, sockets Sockets) *Reader {
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(200 * time.Millisecond):
		}
		if reader, err := Dial(sockets); err == nil {
			return reader
		}
	}
}
