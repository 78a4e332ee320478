package services

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// openRC is the Backend of Alpine and Gentoo. Its scripts lie where System V's do.
type openRC struct{ initScripts }

// OpenRC returns the Backend for the init.d and runlevels folders in etc.
func OpenRC(view *files.FS, etc string) Backend { return &openRC{initScripts{view: view, etc: etc}} }

// rcService describes a run of rc-service, which gives the script a bare environment itself.
func rcService(name string, verb Verb) proc.Command {
	return proc.Tool("rc-service", "--", name, string(verb))
}

func (o *openRC) Check(ctx context.Context, name string, fact Fact) (bool, error) {
	switch fact {
	case Running:
		result, err := rcService(name, "status").Run(ctx)
		return err == nil && result.Code == 0, err
	case Enabled:
		links, err := filepath.Glob(filepath.Join(o.etc, "runlevels", "*", name))
		return len(links) > 0, err
	}
	return o.initScripts.Check(ctx, name, fact)
}

func (o *openRC) Do(ctx context.Context, a Action) error {
	switch a.Verb {
	case Mask, Unmask:
		return fmt.Errorf("only systemd can %s a service", a.Verb)
	case Enable:
		return proc.Tool("rc-update", "add", "--", a.Name, "default").Do(ctx)
	case Disable:
		if enabled, err := o.Check(ctx, a.Name, Enabled); !enabled { // rc-update would call that an error
			return err
		}
		return proc.Tool("rc-update", "--all", "delete", "--", a.Name).Do(ctx)
	case ForceReload:
		a.Verb = Restart
	case Start:
		const crashed = 32 // it counts as started until it is stopped
		if status, _ := rcService(a.Name, "status").Run(ctx); status.Code == crashed {
			a.Verb = Restart
		}
	}
	return rcService(a.Name, a.Verb).Do(ctx)
}
