package python

import (
	"context"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/value"
)

// A Device is the one interpreter in which a tree's own _proxy module keeps its connection. Modules get live objects
// from __proxy__, so they run there too, one call at a time. If it dies, the next call starts another, and connects again.
type Device struct {
	proxyType string
	turn      chan struct{} // holding it guards the rest
	in        *interpreter
	closed    bool
}

// NewDevice makes one for the module that proxytype names. It starts nothing yet.
func NewDevice(proxyType string) *Device {
	return &Device{proxyType: proxyType, turn: make(chan struct{}, 1)}
}

// serves leaves to other interpreters the listings, which are asked for in the middle of calls, and whatever never ends, as engines do.
func (d *Device) serves(message *value.Dict) bool {
	return d != nil && message.Text("op") == "call" && slices.Contains([]string{"proxy", "modules", "states", "grains", "beacons"}, message.Text("kind"))
}

// holding is the context key under which a call passes its turn to those that it makes.
type holding struct{ device *Device }

func (d *Device) with(ctx context.Context, o options, use func(context.Context, *interpreter) (value.Value, error)) (_ value.Value, err error) {
	if in, nested := ctx.Value(holding{d}).(*interpreter); nested {
		return use(ctx, in)
	}
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
	if d.closed {
		return nil, errors.New("the proxy has closed this connection to its device, so run the job again")
	}
	if d.in == nil || d.in.broken != nil {
		if d.in, err = start(ctx, o); err != nil {
			return nil, err
		}
	}
	return use(context.WithValue(ctx, holding{d}, d.in), d.in)
}

// Close ends the interpreter, once the call under way has ended.
func (d *Device) Close() {
	d.turn <- struct{}{}
	defer func() { <-d.turn }()
	if d.in != nil && d.in.broken == nil {
		d.in.close()
	}
	d.in, d.closed = nil, true
}
