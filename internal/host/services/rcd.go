package services

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// rcd is the Backend of FreeBSD.
type rcd struct {
	view    *files.FS
	folders []string
}

// RCD returns the Backend for the base system's and the packages' rc.d folders, whose paths root is put before.
func RCD(view *files.FS, root string) Backend {
	return rcd{view, []string{root + "/etc/rc.d", root + "/usr/local/etc/rc.d"}}
}

func (rcd) Forget() {}

// rcScript describes a run of service(8), which gives the script the environment that it has at boot.
func rcScript(name, verb string) proc.Command { return proc.Tool("service", "--", name, verb) }

func (r rcd) Check(ctx context.Context, name string, fact Fact) (bool, error) {
	switch fact {
	case Exists:
		for _, folder := range r.folders {
			if info, err := r.view.Stat(folder + "/" + name); err != nil || info.Kind == files.File {
				return err == nil, err
			}
		}
	case Running:
		result, err := rcScript(name, "onestatus").Run(ctx)
		return err == nil && result.Code == 0, err
	case Enabled:
		result, err := rcScript(name, "rcvar").Run(ctx)
		variable, setting := parseRCVar(result.Stdout)
		on := variable == "" || slices.Contains([]string{"yes", "true", "on", "1"}, strings.ToLower(setting)) // with no variable, it always runs
		return err == nil && result.Code == 0 && on, err
	}
	return false, nil
}

// parseRCVar finds the first line such as sshd_enable="YES" among the comments.
func parseRCVar(text string) (variable, setting string) {
	for line := range strings.Lines(text) {
		if name, quoted, ok := strings.Cut(strings.TrimSpace(line), `="`); ok && !strings.ContainsAny(name, "# ") {
			return name, strings.TrimSuffix(quoted, `"`)
		}
	}
	return "", ""
}

// List leaves out the scripts with names in capitals, which only mark the stages of a boot.
func (r rcd) List(context.Context) (names []string, _ error) {
	for _, folder := range r.folders {
		scripts, err := scriptsIn(r.view, folder)
		if err != nil {
			return nil, err
		}
		names = append(names, slices.DeleteFunc(scripts, func(name string) bool { return name == strings.ToUpper(name) })...)
	}
	slices.Sort(names)
	return slices.Compact(names), nil
}

// Do puts "one" before a verb, without which a service that is not enabled would do nothing, and report success.
func (rcd) Do(ctx context.Context, a Action) error {
	switch a.Verb {
	case Mask, Unmask:
		return fmt.Errorf("only systemd can %s a service", a.Verb)
	case Enable:
		return setRCVar(ctx, a.Name, "YES")
	case Disable:
		return setRCVar(ctx, a.Name, "NO")
	case ForceReload:
		a.Verb = Restart
	}
	return rcScript(a.Name, "one"+string(a.Verb)).Do(ctx)
}

// setRCVar gives sysrc the service, so that a setting in its own file in rc.conf.d is the one that changes.
func setRCVar(ctx context.Context, name, setting string) error {
	out, err := rcScript(name, "rcvar").Output(ctx)
	variable, _ := parseRCVar(out)
	if err != nil || variable == "" {
		return cmp.Or(err, fmt.Errorf("%s has no rcvar, so it always runs at boot", name))
	}
	return proc.Tool("sysrc", "-s", name, variable+"="+setting).Do(ctx)
}
