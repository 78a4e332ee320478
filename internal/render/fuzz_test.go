package render_test

import (
	"errors"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/render/filters"
	"github.com/brine-project/brine/internal/value"
)

func tightLimits() *value.Dict {
	return value.DictOf("max_render_steps", 50_000, "max_render_output", 1<<20, "max_nesting", 50, "regex_timeout", 0.1)
}

// looksOutside reports whether a template names a filter that reads this machine's files or the network.
func looksOutside(template string) bool {
	return slices.ContainsFunc([]string{"dns_check", "_file", "file_hashsum"}, func(name string) bool { return strings.Contains(template, name) })
}

func checkNoFault(t *testing.T, renderer *render.Renderer, template string) {
	t.Helper()
	_, err := renderer.Data(t.Context(), newJob(tightLimits()), render.Request{Source: &diag.Source{Name: "t.sls", Text: template}})
	problem, ok := errors.AsType[*diag.Error](err)
	if _, crashed := errors.AsType[runtime.Error](err); crashed || err != nil && (!ok || !problem.Pos.Known()) {
		t.Errorf("%s\ngave %v", template, err)
	}
}

// FuzzRender checks that any file gives data or an error with a place, and never a fault of the engine.
func FuzzRender(f *testing.F) {
	for _, c := range readCorpus(f) {
		f.Add(c.template)
	}
	f.Add("#!toml\n[a.b]\nc = [1, {d = 2020-01-02}]\n[[e]]\nf = 'g'\n")
	renderer := render.New(tree{os.DirFS("testdata/corpus/files")}, nil)
	f.Fuzz(func(t *testing.T, template string) {
		if !looksOutside(template) && !strings.Contains(template, "gpg") {
			checkNoFault(t, renderer, template)
		}
	})
}

// Mutation seldom pairs a function with an odd value, so this does it for all of them.
func TestNoValueFaultsAFilterOrMethod(t *testing.T) {
	const values = `none; nope; true; 0; -3; 2 ** 70; -(2 ** 63); 1.5; 1e400; ''; 'a,é%s{}'; '<' | e; 'é'.encode(); []; [1, 'a', none]; ((1, 2),); {'a': {}}; (1,) | unique; range(2); dict`
	var calls []string
	library := filters.Language().Library
	for name := range library.Filters {
		if !looksOutside(name) {
			calls = append(calls, "| "+name)
		}
	}
	for _, method := range strings.Fields(`center count decode encode expandtabs find format format_map fromkeys get hex index insert join maketrans
		move_to_end partition pop popitem remove replace rsplit setdefault sort startswith strip symmetric_difference to_bytes translate update zfill`) {
		calls = append(calls, "."+method)
	}
	renderer, all := render.New(nil, nil), strings.Split(values, "; ")
	slices.Sort(calls)
	random := rand.New(rand.NewPCG(1, 2))
	for _, call := range calls {
		for _, self := range all {
			first, second := all[random.IntN(len(all))], all[random.IntN(len(all))]
			for _, args := range []string{"", first, first + ", " + second} {
				checkNoFault(t, renderer, "#!jinja\n{% set v = ("+self+")"+call+"("+args+") %}{{ v | list if v is iterable else v }}")
			}
		}
	}
}
