// Package libraries holds the execution modules for the installers of
// programming languages: pip, virtualenv, npm and gem.
package libraries

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

// Host is what the installers need of a job.
type Host struct {
	*machine.View
	Sources *source.Fetcher
	Forget  func() // called after an installation, which may change any file
}

// AbsentError says that an installer, or the user to run it as, is not on the host.
type AbsentError struct{ error }

// tool describes a run of a program that must be there, in the user's home unless dir is given.
func (h Host) tool(ctx context.Context, user, dir string, env Variables, args ...string) (proc.Command, error) {
	command, err := h.As(ctx, user, proc.Tool(args...))
	if err = errors.Join(err, machine.Need(ctx, args[0])); err != nil {
		return command, AbsentError{err}
	}
	if home := proc.Getenv(command.Env, "HOME"); dir == "" && home != "" && h.Has(home) {
		dir = home
	}
	if dir != "" {
		command.Dir = dir
	}
	command.Env = append(command.Env, env...)
	return command, nil
}

// Variables is an argument that gives environment variables, as a mapping or a list of mappings.
type Variables []string

// UnmarshalValue implements bind.Unmarshaler.
func (e *Variables) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		pairs, ok := item.(*value.Dict)
		if !ok {
			return fmt.Errorf("must map names to values, and not hold %s", value.Describe(item))
		}
		for name, text := range pairs.All() {
			*e = append(*e, value.Str(name)+"="+value.Str(text))
		}
	}
	return nil
}

// flags builds a command line.
type flags []string

func (f *flags) on(flag string, on bool) {
	if on {
		*f = append(*f, flag)
	}
}

// each adds the flag once for each text that is not empty.
func (f *flags) each(flag string, texts ...string) {
	for _, text := range texts {
		f.on(flag+"="+text, text != "")
	}
}

// checkOperands refuses names that a program would take for options.
func checkOperands(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '-' {
			return fmt.Errorf("'%s' is not the name of a package", name)
		}
	}
	return nil
}

// act runs an installer, and returns what it printed.
func (h Host) act(ctx context.Context, command proc.Command) (string, error) {
	defer h.Forget()
	out, err := command.Output(ctx)
	return strings.TrimSpace(out), err
}

// report runs an installer, and returns what cmd.run_all would.
func (h Host) report(ctx context.Context, job *fn.Job, command proc.Command) (*value.Dict, error) {
	defer h.Forget()
	result, err := command.Run(ctx)
	if result.Code != 0 {
		job.SetRetcode(1)
	}
	return value.DictOf("pid", value.From(result.PID), "retcode", value.From(result.Code),
		"stdout", strings.TrimSpace(result.Stdout), "stderr", strings.TrimSpace(result.Stderr)), err
}

func doc(summary, call string) fn.Doc { return fn.Doc{Summary: summary, Example: "salt '*' " + call} }
