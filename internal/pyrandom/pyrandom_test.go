package pyrandom

import (
	"testing"

	"github.com/brine-project/brine/internal/value"
)

// The wanted values are Python 3.10's.
func TestDrawsWhatPythonDraws(t *testing.T) {
	hundred := make([]value.Value, 100)
	for i := range hundred {
		hundred[i] = i
	}
	for seed, want := range map[value.Value]string{
		"web1.example.com": "(31, 862201743, [48, 5, 86], [5, 1, 0, 3, 2, 7, 4])",
		"é":                "(26, 201729544, [22, 39, 14], [5, 0, 7, 6, 3, 1, 4])",
		0:                  "(54, 827307999, [97, 53, 5], [4, 7, 3, 5, 2, 1, 6])",
		-7:                 "(20, 323946139, [50, 83, 6], [1, 6, 4, 0, 2, 3, 5])",
		1099511627776:      "(6, 758540680, [85, 8, 54], [0, 3, 6, 4, 7, 2, 1])",
	} {
		g := New(seed)
		got := value.Tuple{g.Below(60), g.Below(1<<30 + 5), value.NewList(g.Sample(hundred, 3)...), value.NewList(g.Sample(hundred[:8], 7)...)}
		if value.Repr(got) != want {
			t.Errorf("seed %v drew %s, want %s", seed, value.Repr(got), want)
		}
	}
}
