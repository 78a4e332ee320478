package runner

import (
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestChangesAreMergedWithoutAlteringTheSteps(t *testing.T) {
	var r Result
	steps := []*value.Dict{value.DictOf("a", value.DictOf("x", 1)), value.DictOf("b", value.DictOf("x", 1)), value.DictOf("a", value.DictOf("y", 2), "b", value.DictOf("x", 3))}
	for _, changes := range steps {
		r.note(changes)
	}
	if got := value.Repr(value.Tuple{r.Changes, steps[0], steps[1]}); got != "({'a': {'x': 1, 'y': 2}, 'b': {'x': 3}}, {'a': {'x': 1}}, {'b': {'x': 1}})" {
		t.Errorf("got %s", got)
	}
}

func TestNotingAStepDoesNotCopyThoseBefore(t *testing.T) {
	var r Result
	file := 0
	if allocations := testing.AllocsPerRun(1000, func() {
		file++
		r.note(value.DictOf(file, value.DictOf("mode", "0600")))
	}); allocations > 20 {
		t.Errorf("%v allocations for each step", allocations)
	}
}
