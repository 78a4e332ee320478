package fleet

import (
	"context"

	"github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/proxy"
)

func declarations() (map[string][]*fn.Declaration, error) {
	functions, states, err := proxy.Declarations()
	return map[string][]*fn.Declaration{
		"local": functions, "state": states, "runner": master.Declarations(jobs.Runner), "wheel": master.Declarations(jobs.Wheel),
	}, err
}

type functionKind struct {
	Kind string `arg:"cmd" default:"local" doc:"local, runner, wheel or state."`
}

func (f *Fleet) declared(a functionKind) ([]*fn.Declaration, error) {
	all, err := f.declarations()
	if err == nil && all[a.Kind] == nil {
		err = fault.Invalid.Errorf("cmd must be local, runner, wheel or state")
	}
	return all[a.Kind], err
}

// A FunctionName is enough of a function for completion.
type FunctionName struct {
	Name    string `json:"name"`
	Summary string `json:"summary"`
}

func (f *Fleet) functions(_ context.Context, _ *access.User, a functionKind) (names []FunctionName, err error) {
	all, err := f.declared(a)
	for _, d := range all {
		names = append(names, FunctionName{d.Name, d.Doc.Summary})
	}
	return names, err
}

// FunctionHelp is all of a declaration. Rest and Extra say that it takes *args and **kwargs.
type FunctionHelp struct {
	FunctionName
	Example string      `json:"example"`
	Params  []rpc.Param `json:"params"`
	Rest    bool        `json:"rest"`
	Extra   bool        `json:"extra"`
}

type functionArgs struct {
	Name string `arg:"fun,required" doc:"The function."`
	functionKind
}

func (f *Fleet) function(_ context.Context, _ *access.User, a functionArgs) (FunctionHelp, error) {
	all, err := f.declared(a.functionKind)
	if err != nil {
		return FunctionHelp{}, err
	}
	for _, d := range all {
		if d.Name == a.Name {
			s := d.Signature()
			return FunctionHelp{FunctionName{d.Name, d.Doc.Summary}, d.Doc.Example, rpc.Params(s), s.Rest != nil, s.Extra != nil}, nil
		}
	}
	return FunctionHelp{}, fault.NotFound.Errorf("%.80q is not built in", a.Name).WithHint("sys.doc describes a tree's own functions")
}
