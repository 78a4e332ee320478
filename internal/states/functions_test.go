//go:build unix

package states_test

import (
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// calls tries the execution module under some states. Each "function {keywords}" or "function [arguments]" comes with a pattern for its result, or for "error: ...".
func (h *testHost) calls(module []*fn.Function, examples [][2]string) {
	h.Helper()
	for _, example := range examples {
		name, arguments, _ := strings.Cut(example[0], " ")
		at := slices.IndexFunc(module, func(f *fn.Function) bool { return f.Name == name })
		if at < 0 {
			h.Fatalf("there is no function %s", name)
		}
		args := bind.Args{Positional: value.Listed(h.load(arguments))}
		if keywords, ok := h.load(arguments).(*value.Dict); ok {
			args = bind.Args{Keywords: keywords}
		}
		result, err := module[at].Call(h.Context(), h.job, args)
		got := value.Repr(result)
		if err != nil {
			got = "error: " + err.Error()
		}
		if !regexp.MustCompile(h.expand(example[1])).MatchString(got) || (err != nil) != strings.HasPrefix(example[1], "error: ") {
			h.Errorf("%s gave %s, want %s", example[0], got, example[1])
		}
	}
}
