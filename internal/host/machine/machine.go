// Package machine is what the modules for small system settings share: files
// that are edited line by line, and programs whose effect a dry run remembers.
package machine

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// View is one job's view of the machine. It is safe for concurrent use.
type View struct {
	FS       *files.FS
	Accounts *accounts.DB
	// Root is put before the system's own paths, such as /etc/localtime. It is "" on a real host.
	Root string

	assumed sync.Map
}

// Path returns where one of the system's own paths is.
func (v *View) Path(path string) string { return v.Root + path }

// Has reports whether one of the system's own paths leads anywhere.
func (v *View) Has(path string) bool {
	info, err := v.FS.Stat(v.Path(path))
	return err == nil && info.Exists()
}

// Systemd reports whether the machine was booted by systemd.
func (v *View) Systemd() bool { return v.Has("/run/systemd/system") }

// Reset drops what a dry run has assumed.
func (v *View) Reset() { v.assumed.Clear() }

// Assume makes a dry run take the fact called key to be fact.
func (v *View) Assume(key string, fact any) { v.assumed.Store(key, fact) }

// Assumed returns what a dry run takes the fact called key to be, if it has changed that.
func Assumed[T any](v *View, key string) (fact T, ok bool) {
	stored, _ := v.assumed.Load(key)
	fact, ok = stored.(T)
	return fact, ok
}

// Known returns what a dry run takes the fact called key to be, or else what ask finds.
func Known[T any](v *View, key string, ask func() (T, error)) (T, error) {
	if fact, ok := Assumed[T](v, key); ok {
		return fact, nil
	}
	return ask()
}

// Change is an effect on something other than a file. A dry run takes the fact called key to be fact.
func (v *View) Change(key string, fact any, apply func(context.Context) error) Effect {
	return change{apply, func() { v.Assume(key, fact) }}
}

// Run is the effect of a command whose result no planner reads.
func Run(command proc.Command) Effect { return Do(command.Do) }

// Do is Run for a function.
func Do(apply func(context.Context) error) Effect { return change{apply, func() {}} }

// Effect is a change that can be carried out, or assumed by a dry run.
type Effect interface {
	Apply(ctx context.Context) error
	Assume()
}

type change struct {
	apply  func(context.Context) error
	assume func()
}

func (c change) Apply(ctx context.Context) error { return c.apply(ctx) }
func (c change) Assume()                         { c.assume() }

// Effects are taken in order. None means that nothing needs to change.
type Effects []Effect

// Apply stops at the first failure.
func (es Effects) Apply(ctx context.Context) error {
	for _, e := range es {
		if err := e.Apply(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Assume assumes them all.
func (es Effects) Assume() {
	for _, e := range es {
		e.Assume()
	}
}

// Need returns a NotReadyError that names a program, unless it is installed.
func Need(ctx context.Context, program string) error {
	if proc.Which(ctx, program) == "" {
		return NotReady(fmt.Errorf("the program %s is not installed", program))
	}
	return nil
}

// As makes a command run as a user, unless that is "".
func (v *View) As(ctx context.Context, user string, command proc.Command) (proc.Command, error) {
	if user == "" {
		return command, nil
	}
	account, err := v.Accounts.User(ctx, user)
	if err != nil {
		return command, err
	}
	if account == nil {
		return command, fmt.Errorf("the user '%s' does not exist", user)
	}
	command.Env = append(command.Env, "HOME="+account.Home, "USER="+account.Name, "LOGNAME="+account.Name)
	command.As, err = v.Accounts.Identity(ctx, account)
	return command, err
}

// Word refuses a text that a program would take for an option, or a file for several fields or a comment.
func Word(what, text string) error {
	if text == "" || text[0] == '-' || text[0] == '#' || strings.ContainsAny(text, " \t\r\n\x00") {
		return fmt.Errorf("%q is not %s: that is one word, which starts with neither '-' nor '#'", text, what)
	}
	return nil
}

// FileName is Word for a text that must also stay inside its folder.
func FileName(what, text string) error {
	if !filepath.IsLocal(text) {
		return fmt.Errorf("%q is not %s", text, what)
	}
	return Word(what, text)
}

// OneLine refuses texts that hold a line break.
func OneLine(texts ...string) error {
	for _, text := range texts {
		if strings.ContainsAny(text, "\r\n") {
			return fmt.Errorf("%q must be on one line", text)
		}
	}
	return nil
}
