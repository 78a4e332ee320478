// Package fn declares execution functions, finds them by name, and carries
// what belongs to the job that calls them.
package fn

import (
	"context"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Doc describes a function to its users. The arguments describe themselves, in their tags.
type Doc struct {
	Summary string
	Example string // a command line, or for a state an SLS text; a test binds it
}

// Declaration is what execution functions and state functions have in common.
type Declaration struct {
	Name      string // without the module until a Registry has loaded it, then "module.function"
	Doc       Doc
	Signature func() *bind.Signature // reads the tags on first use
}

// Declare declares a function whose arguments are the tagged struct A.
func Declare[A any](name string, doc Doc) *Declaration {
	return &Declaration{Name: name, Doc: doc, Signature: sync.OnceValue(bind.SignatureOf[A])}
}

// Declared returns d, so that a type that embeds it can be kept in a Registry.
func (d *Declaration) Declared() *Declaration { return d }

// Function is an execution function.
type Function struct {
	*Declaration
	// ReadOnly promises that it neither changes the host nor blocks for long,
	// so that a daemon may run it in its own process.
	ReadOnly bool
	// Outputter names the outputter that suits its result, if any does.
	Outputter string

	call    func(context.Context, *Job, bind.Args) (value.Value, error)
	foreign bool
}

// Body is a function's code. A is a struct tagged as package bind describes,
// and R is a value.Value or anything that value.From converts.
type Body[A, R any] func(ctx context.Context, job *Job, args A) (R, error)

// NoArgs is the A of a function that takes no arguments.
type NoArgs struct{}

// ReadOnly declares a function that only looks.
func ReadOnly[A, R any](name string, body Body[A, R], doc Doc) *Function {
	f := Acting(name, body, doc)
	f.ReadOnly = true
	return f
}

// Acting declares a function that may change the host.
func Acting[A, R any](name string, body Body[A, R], doc Doc) *Function {
	f := &Function{Declaration: Declare[A](name, doc)}
	f.call = func(ctx context.Context, job *Job, args bind.Args) (value.Value, error) {
		var bound A
		if err := f.Signature().Bind(f.Name, args, &bound); err != nil {
			return nil, err
		}
		result, err := body(ctx, job, bound)
		if err != nil {
			return nil, err
		}
		return value.From(result), nil
	}
	return f
}

// ShownAs sets the outputter and returns f.
func (f *Function) ShownAs(outputter string) *Function {
	f.Outputter = outputter
	return f
}

// Call binds args and runs the function.
func (f *Function) Call(ctx context.Context, job *Job, args bind.Args) (value.Value, error) {
	if !f.ReadOnly && !f.foreign && value.Truthy(args.Keywords.Get("test")) && !f.Signature().Has("test") {
		if f.Signature().Has("dry_run") {
			return nil, diag.Errorf(diag.Argument, args.Pos, "%s does not take test=True", f.Name).WithHint("its dry run is dry_run=True")
		}
		return nil, diag.Errorf(diag.Argument, args.Pos, "%s has no dry run, so test=True is refused", f.Name).
			WithHint("leave out test to run it for real")
	}
	return f.call(ctx, job, args)
}
