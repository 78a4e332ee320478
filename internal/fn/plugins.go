package fn

import (
	"context"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Plugins reaches a tree's own code, by Salt's kinds of it: "pillar", "renderers", "returners"...
type Plugins interface {
	// Provides reports whether there is a file for a module. It runs nothing.
	Provides(kind, module string) bool
	Call(ctx context.Context, job *Job, call PluginCall) (value.Value, error)
	// Close ends whatever was started for the job.
	Close()
}

// PluginCall is a call of a plug-in's function.
type PluginCall struct {
	Kind, Name string // Name is "module.function"
	Args       bind.Args
	Offered    *value.Dict // keywords that it gets only if it has room for them
}

type noPlugins struct{}

func (noPlugins) Provides(string, string) bool { return false }
func (noPlugins) Close()                       {}

func (noPlugins) Call(_ context.Context, _ *Job, call PluginCall) (value.Value, error) {
	return nil, diag.Errorf(diag.Unknown, call.Args.Pos, "'%s' is not available.", call.Name)
}

// Foreign declares a function that binds its own arguments. It is taken to act, and to know its own dry run.
func Foreign(declared *Declaration, call func(context.Context, *Job, bind.Args) (value.Value, error)) *Function {
	return &Function{Declaration: declared, call: call, foreign: true}
}

// Overlay is a tree's own functions of one kind, which stand over the built-in ones.
type Overlay[F Declared] interface {
	// Claims reports whether a file is meant to be this module. It runs nothing.
	Claims(module string) bool
	// Functions returns them by dotted name. It may have to start an interpreter, and is quick when there are none.
	Functions() map[string]F
	// Failure says why a module is not among them, or is nil.
	Failure(module string) error
}
