// Package scope carries what a process would keep for itself (environment,
// umask and user) in a context instead, so that jobs can share one process.
// Host code gives these to the files that it makes and the children that it starts.
package scope

import (
	"context"
	"io/fs"
	"os"
	"runtime"
	"slices"
	"strings"
	"sync"
)

// Scope is the process state of a job, or of one state in it.
type Scope struct {
	Env   *Env
	Umask *fs.FileMode // nil for the process's own
	User  string       // whom children run as; "" for the process's own user
	// Childless, unless it is nil, is why no child may be started.
	Childless error
}

type contextKey struct{}

// With returns a context that carries s.
func With(ctx context.Context, s Scope) context.Context {
	return context.WithValue(ctx, contextKey{}, s)
}

// Begin starts a job's scope, with its own copy of the environment that ctx has.
func Begin(ctx context.Context) context.Context {
	s := Of(ctx)
	s.Env = &Env{pairs: s.Env.Pairs()}
	return With(ctx, s)
}

// Of returns the scope that ctx carries, or a copy of the process's own.
func Of(ctx context.Context) Scope {
	if s, ok := ctx.Value(contextKey{}).(Scope); ok {
		return s
	}
	return Scope{Env: &Env{pairs: os.Environ()}}
}

// Env is a set of environment variables. It is safe for concurrent use.
type Env struct {
	mu    sync.Mutex
	pairs []string
}

// Pairs returns the variables as NAME=VALUE, in a new slice.
func (e *Env) Pairs() []string {
	e.mu.Lock()
	defer e.mu.Unlock()
	return slices.Clone(e.pairs)
}

// Lookup returns a variable's value, and whether it is set.
func (e *Env) Lookup(name string) (string, bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if i := slices.IndexFunc(e.pairs, Sets(name)); i >= 0 {
		return e.pairs[i][len(name)+1:], true
	}
	return "", false
}

// Set sets a variable.
func (e *Env) Set(name, text string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pairs = append(slices.DeleteFunc(e.pairs, Sets(name)), name+"="+text)
}

// Unset removes a variable.
func (e *Env) Unset(name string) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.pairs = slices.DeleteFunc(e.pairs, Sets(name))
}

// Sets returns a test of whether a NAME=VALUE pair sets the variable name.
func Sets(name string) func(pair string) bool {
	prefix := name + "="
	if runtime.GOOS == "windows" {
		return func(pair string) bool { return strings.EqualFold(pair[:min(len(prefix), len(pair))], prefix) }
	}
	return func(pair string) bool { return strings.HasPrefix(pair, prefix) }
}
