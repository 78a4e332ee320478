package file

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// accumulators hold the texts that file.accumulated has gathered in this job.
type accumulators struct {
	mu     sync.Mutex
	byFile map[string]*value.Dict // lists, by the accumulator's name
}

func (c *accumulators) add(path, name string, chunks []value.Value) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byFile[path] == nil {
		c.byFile[path] = value.NewDict(1)
	}
	held, _ := value.Sequence(c.byFile[path].Get(name))
	c.byFile[path].Set(name, value.NewList(value.AppendMissing(held, chunks)...))
}

// of returns a copy of a file's accumulators, or nil.
func (c *accumulators) of(path string) *value.Dict {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byFile[path] == nil {
		return nil
	}
	return c.byFile[path].Copy()
}

// withAccumulators adds a file's accumulators, if it has any, to its template's variables.
func (m module) withAccumulators(path string, variables *value.Dict) *value.Dict {
	if gathered := m.gathered.of(path); gathered != nil {
		variables.Set("accumulator", gathered)
	}
	return variables
}

type accumulatedArgs struct {
	Name     string      `arg:"name,required" doc:"The accumulator's name."`
	Filename string      `arg:"filename,required" doc:"The name of the file.managed or file.blockreplace state that uses it."`
	Text     value.Value `arg:"text,required" doc:"A text, or a list of them."`
	Extra    *value.Dict `arg:",extra"`
}

func (m module) planAccumulated(ctx context.Context, _ *state.Run, a accumulatedArgs) (state.Plan, error) {
	if a.Text == nil {
		return state.Plan{}, errors.New("there is no text to accumulate")
	}
	m.gathered.add(file.ExpandHome(ctx, m.accounts, a.Filename), a.Name, value.Listed(a.Text))
	return state.Settled("Accumulator %s for %s holds the text", a.Name, a.Filename), nil
}

type blockArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	file.Block
	textSourceArgs
}

func (m module) planBlock(ctx context.Context, run *state.Run, a blockArgs) (state.Plan, error) {
	e, err := m.editable(ctx, a.Name, false)
	if err != nil {
		return state.Plan{}, err
	}
	// A block takes the accumulators that it requires, or else all of its file's.
	gathered, required := m.gathered.of(e.path), requiredFiles(run)
	picky := slices.ContainsFunc(required, func(name string) bool { return gathered.Has(name) })
	for name, lines := range gathered.All() {
		if picky && !slices.Contains(required, value.Str(name)) {
			continue
		}
		if a.Content != "" {
			a.Content += "\n"
		}
		a.Content += strings.Join(texts(lines), "\n")
	}
	fetched, err := m.sourceTexts(ctx, run, a.textSourceArgs)
	if err != nil {
		return state.Plan{}, missingSource(err)
	}
	a.Content += strings.Join(fetched, "")
	after, err := a.Edit(run.Job, m.patterns, e.text)
	return m.rewrite(e, after, err, a.Backup, a.ShowChanges)
}
