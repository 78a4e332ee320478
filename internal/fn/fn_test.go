package fn_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

type markArgs struct {
	Extra *value.Dict `arg:",extra"`
}

func newJob(grains *value.Dict) *fn.Job {
	mark := func(_ context.Context, job *fn.Job, _ markArgs) ([]string, error) {
		job.Grains().Set("marked", true)
		return job.Grains().Names(), nil
	}
	registry := fn.NewRegistry(fn.Modules[*fn.Function]{
		"grains": func() []*fn.Function { return []*fn.Function{fn.Acting("mark", mark, fn.Doc{})} },
	})
	return fn.NewJob(registry, fn.Data{Grains: grains}, slog.New(slog.DiscardHandler))
}

func TestAJobChangesOnlyItsOwnData(t *testing.T) {
	shared := value.DictOf("id", "web1")
	job := newJob(shared)
	got, err := job.Fork().Call(t.Context(), "grains.mark", bind.Args{})
	if err != nil || value.Repr(got) != "['id', 'marked']" {
		t.Fatalf("got %s, %v", value.Repr(got), err)
	}
	if shared.Has("marked") || job.Grains().Has("marked") {
		t.Error("the fork's change leaked")
	}
}

func TestAnUnknownFunctionSuggestsTheNearest(t *testing.T) {
	for _, name := range []string{"grains.mrak", "grain.mark"} {
		_, err := newJob(nil).Call(t.Context(), name, bind.Args{})
		if diag.KindOf(err) != diag.Unknown || !strings.HasSuffix(err.Error(), "did you mean 'grains.mark'?") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestADryRunNeverActs(t *testing.T) {
	job := newJob(nil)
	_, err := job.Call(t.Context(), "grains.mark", bind.Args{Keywords: value.DictOf("test", true)})
	if diag.KindOf(err) != diag.Argument || job.Grains().Has("marked") {
		t.Errorf("got %v, grains %s", err, value.Repr(job.Grains()))
	}
}
