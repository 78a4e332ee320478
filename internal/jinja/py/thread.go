// Package py is the Python that a template can reach: operators, attributes,
// methods, iteration and formatting over package value, within limits.
//
// Python reports faults by exceptions, and so does this package: Raise and
// Throw panic with an Exception, which the render that owns the Thread turns
// back into an error. Nothing here may be called outside a render.
package py

import (
	"cmp"
	"context"
	"math"
	"runtime"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Value is value.Value.
type Value = value.Value

// Limits bound one render. A zero field takes its default.
type Limits struct {
	TemplateSize int // max_template_size, in bytes
	Output       int // max_render_output, in bytes
	Nesting      int // max_nesting
	Steps        int // max_render_steps
	Memory       int // max_render_memory, in bytes
}

// WithDefaults fills in the zero fields.
func (l Limits) WithDefaults() Limits {
	return Limits{
		TemplateSize: cmp.Or(l.TemplateSize, 32<<20),
		Output:       cmp.Or(l.Output, 256<<20),
		Nesting:      cmp.Or(l.Nesting, 500),
		Steps:        cmp.Or(l.Steps, 50_000_000),
		Memory:       cmp.Or(l.Memory, 1<<30),
	}
}

// Library holds what templates call by name. It must not change once in use.
type Library struct {
	Filters, Tests map[string]*Builtin
	Globals        map[string]Value

	methods methodTables
}

// Thread is the state of one render that operations need.
type Thread struct {
	Context    context.Context
	Library    *Library
	Limits     Limits
	Host       any    // for the use of whoever added to the Library
	Scope      Scope  // the variables of the template that made the current call
	Newline    string // the environment's newline_sequence
	Lenient    bool   // undefined values are empty and false, instead of errors
	Autoescape bool
	Depth      int // the levels that have been entered

	steps, checkpoint, memory int
	ballast                   []byte
}

// Scope lists a template's variables.
type Scope interface{ Visible() *value.Dict }

// Exception is what a failed operation panics with.
type Exception struct{ Err error }

// Throw ends the render with err.
func Throw(err error) { panic(Exception{err}) }

// Errorf makes an error that the render will give the current place.
func Errorf(format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Render, diag.Pos{}, format, args...)
}

// Raise ends the render with a message.
func Raise(format string, args ...any) { Throw(Errorf(format, args...)) }

// Must returns v, or throws err.
func Must[T any](v T, err error) T {
	if err != nil {
		Throw(err)
	}
	return v
}

// What the memory budget charges for.
const (
	ItemSize     = 16  // a place in a list
	entrySize    = 128 // a key of a dict, with its share of the index
	objectSize   = 96  // any small thing made on the way
	entrySteps   = 8   // hashing a key, and collecting it later
	bytesPerStep = 128 // copying or scanning this much takes about as long as a step

	farItemSteps, farEntrySteps = 8, 64 // more for each, in a large list or dict
)

// Step charges n steps of work, and now and then notices cancellation.
func (t *Thread) Step(n int) {
	if t.steps += n; t.steps > t.checkpoint || t.steps < 0 {
		t.check()
	}
}

func (t *Thread) check() {
	const stepsBetweenChecks = 1 << 14
	if t.steps > t.Limits.Steps || t.steps < 0 {
		Throw(diag.Exceeded(diag.Pos{}, "the template takes too many steps", "max_render_steps", t.Limits.Steps))
	}
	if t.Context.Err() != nil {
		Throw(Errorf("the render was stopped: %w", context.Cause(t.Context)))
	}
	// Over a small heap, a loop that rebuilds a list or a string spends most of its time starting
	// collections. Untouched bytes space them out without a change to the process's settings.
	const busy, ballastSize = 128 << 20, 32 << 20
	if t.memory > busy && t.ballast == nil {
		t.ballast = make([]byte, ballastSize)
	}
	t.checkpoint = min(t.steps+stepsBetweenChecks, t.Limits.Steps)
}

// Scan charges for reading size bytes.
func (t *Thread) Scan(size int) { t.Step(1 + size/bytesPerStep) }

// Alloc charges for size bytes that are about to be allocated.
func (t *Thread) Alloc(size int) {
	if size > t.Limits.Memory-t.memory {
		t.reclaim(size)
	}
	t.memory += size
	t.Scan(size)
}

// AllocEach charges for count things of the given size.
func (t *Thread) AllocEach(count, size int) {
	if count > 0 && size > 0 {
		t.Alloc(min(count, math.MaxInt/size) * size)
	}
}

// reclaim forgives garbage. Charges are never returned one by one, so a loop
// that rebuilds a string runs up far more than it holds; but the render cannot
// hold more than the whole process does. The margin keeps collections rare.
func (t *Thread) reclaim(size int) {
	room := t.Limits.Memory - t.Limits.Memory/4
	if size <= room {
		runtime.GC()
		var stats runtime.MemStats
		runtime.ReadMemStats(&stats)
		t.memory = int(min(uint64(t.memory), stats.HeapAlloc))
	}
	if size > room-t.memory {
		Throw(diag.Exceeded(diag.Pos{}, "the template needs too much memory", "max_render_memory", t.Limits.Memory))
	}
}

// Enter goes one level deeper into calls or data. Leave must follow.
func (t *Thread) Enter() {
	if t.Depth++; t.Depth > t.Limits.Nesting {
		Throw(diag.Exceeded(diag.Pos{}, "calls, includes or data are nested too deeply, or without end", "max_nesting", t.Limits.Nesting))
	}
}

// Leave undoes Enter.
func (t *Thread) Leave() { t.Depth-- }

// grow charges for adding count keys or items to a container that has size of them.
// One that has outgrown the processor's caches is far slower to fill and to collect.
func (t *Thread) grow(size, count, steps int) {
	const cached = 1 << 17
	if size > cached {
		t.Step(count * steps)
	}
}

func (t *Thread) allocEntries(count int) {
	t.Step(count * entrySteps)
	t.AllocEach(count, entrySize)
}

// NewDict makes a dict with room for size entries, and charges for it.
func (t *Thread) NewDict(size int) *value.Dict {
	t.allocEntries(size + 1)
	return value.NewDict(size)
}

// Append adds item to items, and charges for it.
func (t *Thread) Append(items []Value, item Value) []Value {
	if len(items) == cap(items) {
		t.AllocEach(len(items)+len(items)/2+1, ItemSize)
	}
	t.grow(len(items), 1, farItemSteps)
	t.Alloc(ItemSize) // the item's own box
	return append(items, item)
}
