//go:build unix

package minion

import (
	"log/slog"
	"reflect"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/state/compile"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

func bareEnvironment() Environment {
	return Environment{Opts: config.Defaults(config.Minion), Log: slog.New(slog.DiscardHandler)}
}

func checkDeclaration(t *testing.T, d *fn.Declaration, example bind.Args) {
	t.Helper()
	signature := d.Signature()
	if err := signature.Bind(d.Name, example, reflect.New(signature.Type()).Interface()); err != nil {
		t.Errorf("the example of %s does not bind: %v", d.Name, err)
	}
	if d.Doc.Summary == "" {
		t.Errorf("%s has no summary", d.Name)
	}
	for _, p := range signature.Params {
		if p.Doc == "" && !p.Unsupported {
			t.Errorf("%s does not describe its argument %s", d.Name, p.Name)
		}
	}
}

// CheckFunctions and CheckStates are for the test of all declarations, which imports what imports this package.
func CheckFunctions(t *testing.T, functions []*fn.Declaration) {
	for _, f := range functions {
		_, line, found := strings.Cut(f.Doc.Example, " "+f.Name)
		words, err := proc.Split(line)
		if !found || err != nil {
			t.Errorf("the example of %s does not call it: %s (%v)", f.Name, f.Doc.Example, err)
			continue
		}
		checkDeclaration(t, f, args.Parse(words, nil))
	}
}

func CheckStates(t *testing.T, states []*fn.Declaration) {
	w, err := newWiring(bareEnvironment())
	if err != nil {
		t.Fatal(err)
	}
	tree, err := compile.NewTree(w.Files, nil, w.Opts)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range states {
		data, err := yaml.Load(f.Doc.Example, nil, yaml.Limits{})
		high, compileErr := tree.LoadData(t.Context(), data, "base", diag.Pos{})
		chunks := high.Chunks()
		if err != nil || compileErr != nil || len(chunks) == 0 || chunks[0].Module+"."+chunks[0].Function != f.Name {
			t.Errorf("the example of %s does not declare it: %s (%v, %v)", f.Name, f.Doc.Example, err, compileErr)
			continue
		}
		own := &value.Dict{}
		for e := range chunks[0].Args.Entries() {
			if name := value.Str(e.Key); !runner.IsGlobal(name) {
				own.Put(e)
			}
		}
		checkDeclaration(t, f, bind.Args{Keywords: own})
	}
}
