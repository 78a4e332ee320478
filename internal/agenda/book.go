package agenda

import (
	"sync"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

// An Engine carries out a section's entries.
type Engine interface {
	// Set replaces the entries. It must not block.
	Set(entries *value.Dict)
	// Status describes the entries' runs, by name.
	Status() *value.Dict
	// RunNow starts an entry out of its turn.
	RunNow(name string) error
}

// A Book is the daemon's copy of a section. It is safe for concurrent use.
type Book struct {
	section Section
	opts    *value.Dict
	engine  Engine

	mu      sync.Mutex
	entries Entries
}

// NewBook starts from the configuration, and answers jobs on bus. The engine hears nothing before SetPillar.
func NewBook(section Section, opts *value.Dict, engine Engine, bus *event.Bus) *Book {
	b := &Book{section: section, opts: opts, engine: engine, entries: Entries{Own: opts.Dict(string(section))}}
	bus.Answer(section.tag(), b.answer)
	return b
}

// SetPillar takes the section's entries in a new pillar.
func (b *Book) SetPillar(entries *value.Dict) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries.Pillar = entries
	b.engine.Set(b.entries.All())
}

func (b *Book) answer(question *value.Dict) *value.Dict {
	b.mu.Lock()
	defer b.mu.Unlock()
	if err := b.apply(Change{Set: question.Dict("set"), Save: question.Get("save") == true, Run: question.Text("run")}); err != nil {
		return value.DictOf("error", err.Error())
	}
	return value.DictOf("own", b.entries.Own.Clone(), "pillar", b.entries.Pillar.Clone(), "status", b.engine.Status())
}

func (b *Book) apply(c Change) error {
	own := c.applyTo(b.entries.Own)
	if c.Save {
		if err := b.section.save(b.opts, own); err != nil {
			return err
		}
	}
	if c.Set.Len() > 0 {
		b.entries.Own = own
		b.engine.Set(b.entries.All())
	}
	if c.Run != "" {
		return b.engine.RunNow(c.Run)
	}
	return nil
}
