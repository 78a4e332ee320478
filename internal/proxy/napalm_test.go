package proxy

import (
	"reflect"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/args"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/host/proc"
)

func TestTheExamplesOfANapalmProxyBind(t *testing.T) {
	for module, functions := range (napalmDriver{commandLine: &commandLine{}}).Functions(builtin.Tools{}) {
		for _, f := range functions() {
			_, line, _ := strings.Cut(f.Doc.Example, "."+f.Name)
			words, err := proc.Split(line)
			if signature := f.Signature(); err == nil {
				err = signature.Bind(f.Name, args.Parse(words, nil), reflect.New(signature.Type()).Interface())
			}
			if err != nil {
				t.Errorf("the example of %s.%s: %v", module, f.Name, err)
			}
		}
	}
}
