package stateconf

import (
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/value"
)

// Parameters gathers the arguments of stateconf.set states across the files of
// one run. Its zero value is ready, and it is safe for concurrent use.
type Parameters struct {
	mu                 sync.Mutex
	declared, extended value.Dict // each by global ID
}

// Collect notes the parameters that rewritten data declares or extends.
func (p *Parameters) Collect(high *value.Dict) {
	p.mu.Lock()
	defer p.mu.Unlock()
	collect(&p.declared, high)
	collect(&p.extended, high.Dict("extend"))
}

func collect(into, high *value.Dict) {
	for _, state := range declarations(high) {
		if state.module != module {
			continue
		}
		values := into.Dict(state.id).Clone()
		for _, item := range state.args.Items {
			if e, ok := value.Sole(value.Copy(item)); ok {
				values.Put(e)
			}
		}
		into.Set(state.id, values)
	}
}

// Variables returns what an SLS's template sees: a dict for each stateconf.set
// state, with what includers extended it by. The file's own go by their local IDs.
func (p *Parameters) Variables(sls string) *value.Dict {
	p.mu.Lock()
	defer p.mu.Unlock()
	variables := &value.Dict{}
	for _, id := range p.declared.Names() {
		values := p.declared.Dict(id).Clone()
		values.Update(p.extended.Dict(id))
		variables.Set(strings.TrimPrefix(id, sls+"::"), values.Copy())
	}
	return variables
}
