package python

import (
	"slices"
	"sync"
)

// mostIdle bounds the interpreters that a Pool keeps waiting.
const mostIdle = 4

// Pool keeps interpreters between calls. A master shares one among the pillars that
// it compiles. The zero Pool is empty, and it is safe for concurrent use.
type Pool struct {
	// Device, when set before the first use, runs the calls that may use a proxy's connection.
	Device *Device

	mu   sync.Mutex
	idle []*interpreter
}

// take returns the interpreter that last served s, so that __context__ lasts; else any; else nil.
func (p *Pool) take(s *session) *interpreter {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.idle) == 0 {
		return nil
	}
	i := max(0, slices.IndexFunc(p.idle, func(in *interpreter) bool { return in.session == s }))
	in := p.idle[i]
	p.idle = slices.Delete(p.idle, i, i+1)
	return in
}

func (p *Pool) put(in *interpreter) {
	if in.broken != nil {
		return
	}
	p.mu.Lock()
	kept := len(p.idle) < mostIdle
	if kept {
		p.idle = append(p.idle, in)
	}
	p.mu.Unlock()
	if !kept {
		in.close()
	}
}

// Close ends the idle interpreters.
func (p *Pool) Close() {
	for in := p.take(nil); in != nil; in = p.take(nil) {
		in.close()
	}
}
