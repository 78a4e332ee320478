package services

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

var errNoLabel = errors.New("it has no Label")

// Launchd is the Backend of macOS. To start a service is to load it, and to stop one is to unload it.
type Launchd struct {
	view   *files.FS
	root   string
	parsed sync.Map // property lists by their text, so that none is ever out of date
}

// NewLaunchd returns the Backend for the folders in /Library and their kin, whose paths root is put before.
func NewLaunchd(view *files.FS, root string) *Launchd { return &Launchd{view: view, root: root} }

// Forget implements Backend.
func (*Launchd) Forget() {}

func launchctl(args ...string) proc.Command {
	return proc.Tool(append([]string{"launchctl"}, args...)...)
}

// Loaded reports whether launchd has a job, and whether that has a process.
func (j Job) Loaded(ctx context.Context) (loaded, hasProcess bool, _ error) {
	if j.domain == "" {
		return false, false, nil
	}
	result, err := launchctl("print", j.target()).Run(ctx)
	return err == nil && result.Code == 0, strings.Contains(result.Stdout, "\tpid = "), err
}

// disabled gives launchd's own record, or if it has none, what the property list says.
func (j Job) disabled(ctx context.Context) (bool, error) {
	var out string
	var err error
	if j.domain != "" {
		out, err = launchctl("print-disabled", j.domain).Output(ctx)
	}
	for line := range strings.Lines(out) {
		if word, ok := strings.CutPrefix(strings.TrimSpace(line), `"`+j.Label()+`" => `); ok {
			return word == "disabled" || word == "true", err // the latter before macOS 13
		}
	}
	return j.Plist.Get("Disabled") == true, err
}

// Check counts a job that is loaded as running, unless it is to be kept alive and has no process: most run only on demand.
func (l *Launchd) Check(ctx context.Context, name string, fact Fact) (bool, error) {
	job, err := l.Find(ctx, name)
	if job == nil || err != nil {
		return false, err
	}
	switch fact {
	case Running:
		loaded, hasProcess, err := job.Loaded(ctx)
		return loaded && (hasProcess || job.Plist.Get("KeepAlive") != true), err
	case Enabled:
		disabled, err := job.disabled(ctx)
		return !disabled, err
	}
	return fact == Exists, nil
}

// Do restarts a job that is to be reloaded, for which launchd has no command.
func (l *Launchd) Do(ctx context.Context, a Action) error {
	job, err := l.Find(ctx, a.Name)
	switch {
	case job == nil || err != nil:
		return cmp.Or(err, fmt.Errorf("there is no service named %s", a.Name))
	case job.domain == "":
		return fmt.Errorf("%s is an agent, which runs in the session of the user at the console, and nobody is logged in", a.Name)
	}
	switch a.Verb {
	case Mask, Unmask:
		return fmt.Errorf("only systemd can %s a service", a.Verb)
	case Enable, Disable:
		return launchctl(string(a.Verb), job.target()).Do(ctx)
	case Start:
		return job.start(ctx)
	case Stop:
		return job.stop(ctx)
	}
	if err := job.stop(ctx); err != nil {
		return err
	}
	return job.start(ctx)
}

// start enables a disabled job for as long as it takes to load it, which launchd would otherwise refuse.
func (j Job) start(ctx context.Context) (err error) {
	if loaded, _, err := j.Loaded(ctx); err != nil {
		return err
	} else if loaded {
		return launchctl("kickstart", j.target()).Do(ctx)
	}
	disabled, err := j.disabled(ctx)
	if err == nil && disabled {
		defer func() { err = errors.Join(err, launchctl("disable", j.target()).Do(context.WithoutCancel(ctx))) }()
		err = launchctl("enable", j.target()).Do(ctx)
	}
	if err != nil {
		return err
	}
	return launchctl("bootstrap", j.domain, j.Path).Do(ctx)
}

// stop waits, since bootout may return, or even fail, while the process is still ending.
func (j Job) stop(ctx context.Context) error {
	const patience, inProgress = time.Minute, 36
	gone := func() (bool, error) {
		loaded, _, err := j.Loaded(ctx)
		return !loaded, err
	}
	if done, err := gone(); done {
		return err
	}
	if err := launchctl("bootout", j.target()).Do(ctx); err != nil {
		if exit, ok := errors.AsType[*proc.ExitError](err); !ok || exit.Code != inProgress {
			return err
		}
	}
	if done, err := machine.Poll(ctx, patience, 100*time.Millisecond, gone); done || err != nil {
		return err
	}
	return fmt.Errorf("%s is still loaded a minute after it was told to stop", j.Label())
}
