package master

import (
	"reflect"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/jobs"
)

func TestEveryExampleBinds(t *testing.T) {
	for _, d := range append(Declarations(jobs.Runner), Declarations(jobs.Wheel)...) {
		_, line, found := strings.Cut(d.Doc.Example, " "+d.Name)
		words, err := proc.Split(line)
		if err == nil {
			err = d.Signature().Bind(d.Name, args.Parse(words, nil), reflect.New(d.Signature().Type()).Interface())
		}
		if !found || err != nil {
			t.Errorf("the example of %s does not call it: %s (%v)", d.Name, d.Doc.Example, err)
		}
		for _, p := range d.Signature().Params {
			if p.Doc == "" && !p.Unsupported {
				t.Errorf("%s does not describe its argument %s", d.Name, p.Name)
			}
		}
	}
}
