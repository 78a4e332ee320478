package services

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// systemd is the Backend that talks to systemctl.
type systemd struct {
	view    *files.FS
	offline bool
	units   map[string]unit // by the name that was asked for; nil until the first question
}

// unit is what systemd has loaded under some name, which may be an alias.
type unit struct {
	id, load, active string
	outdated         bool // its files have changed since
}

func (s *systemd) Forget() { s.units = nil }

// unitName adds ".service" to a name that has no unit type.
func unitName(name string) string {
	switch filepath.Ext(name) {
	case ".service", ".socket", ".device", ".mount", ".automount", ".swap", ".target", ".path", ".timer", ".slice", ".scope":
		return name
	}
	return name + ".service"
}

func systemctl(args ...string) proc.Command {
	return proc.Tool(append([]string{"systemctl", "--no-pager", "--no-ask-password"}, args...)...)
}

// unit answers from one listing of the loaded units, and asks about any other by name.
func (s *systemd) unit(ctx context.Context, name string) (unit, error) {
	if s.offline {
		return unit{id: name, load: "not-found"}, nil
	}
	if s.units == nil {
		out, err := systemctl("list-units", "--all", "--plain", "--full", "--no-legend").Output(ctx)
		if err != nil {
			return unit{}, err
		}
		s.units = map[string]unit{}
		for line := range strings.Lines(out) {
			if words := strings.Fields(line); len(words) >= 3 {
				s.units[words[0]] = unit{id: words[0], load: words[1], active: words[2]}
			}
		}
	}
	u, listed := s.units[name]
	if listed {
		return u, nil
	}
	u, err := show(ctx, name)
	if err == nil {
		s.units[name] = u
	}
	return u, err
}

func show(ctx context.Context, name string) (unit, error) {
	out, err := systemctl("show", "--property=Id,LoadState,ActiveState,NeedDaemonReload", "--", name).Output(ctx)
	properties := strings.Split(out, "\n")
	return unit{
		id: proc.Getenv(properties, "Id"), load: proc.Getenv(properties, "LoadState"), active: proc.Getenv(properties, "ActiveState"),
		outdated: proc.Getenv(properties, "NeedDaemonReload") == "yes",
	}, err
}

func (s *systemd) Check(ctx context.Context, name string, fact Fact) (bool, error) {
	name = unitName(name)
	switch fact {
	case Masked:
		return s.masked("/etc/systemd/system/" + name)
	case RuntimeMasked:
		return s.masked("/run/systemd/system/" + name)
	}
	u, err := s.unit(ctx, name)
	switch {
	case err != nil:
		return false, err
	case fact == Running:
		return u.active == "active" || u.active == "reloading", nil
	case fact == Exists && u.load != "not-found":
		return true, nil
	case fact == Exists:
		return s.hasFile(name)
	}
	// The link that `systemctl enable` makes spares a process for each service.
	if links, _ := filepath.Glob("/etc/systemd/system/*.wants/" + u.id); len(links) > 0 && u.load == "loaded" {
		return true, nil
	}
	result, err := systemctl("is-enabled", "--", u.id).Run(ctx)
	return err == nil && result.Code == 0, err
}

func (s *systemd) masked(path string) (bool, error) {
	link, err := s.view.Lstat(path)
	return err == nil && link.Target == "/dev/null", err
}

// hasFile finds a unit that systemd has not been told of yet.
func (s *systemd) hasFile(name string) (bool, error) {
	if prefix, _, instance := strings.Cut(name, "@"); instance {
		name = prefix + "@" + filepath.Ext(name)
	}
	for _, path := range []string{
		"/etc/systemd/system/" + name, "/run/systemd/system/" + name, "/usr/local/lib/systemd/system/" + name,
		"/usr/lib/systemd/system/" + name, "/lib/systemd/system/" + name, "/etc/init.d/" + strings.TrimSuffix(name, ".service"),
	} {
		if info, err := s.view.Lstat(path); err != nil || info.Exists() {
			return err == nil, err
		}
	}
	return false, nil
}

func (s *systemd) List(ctx context.Context) ([]string, error) {
	out, err := systemctl("list-unit-files", "--full", "--no-legend").Output(ctx)
	var names []string
	for line := range strings.Lines(out) {
		if words := strings.Fields(line); len(words) > 0 {
			names = append(names, strings.TrimSuffix(words[0], ".service"))
		}
	}
	slices.Sort(names)
	return names, err
}

func (s *systemd) Do(ctx context.Context, a Action) error {
	name := unitName(a.Name)
	onlyFiles := a.Verb == Enable || a.Verb == Disable || a.Verb == Mask || a.Verb == Unmask
	if s.offline && !onlyFiles {
		return fmt.Errorf("%s cannot be told to %s, as systemd is installed but not running", a.Name, a.Verb)
	}
	if !s.offline {
		u, err := show(ctx, name)
		if err == nil && (u.outdated || u.load != "loaded") {
			err = ReloadSystemd(ctx)
		}
		if err != nil {
			return err
		}
		if a.Verb == Enable || a.Verb == Disable {
			name = u.id // systemctl refuses an alias here
		}
	}
	args := []string{string(a.Verb)}
	if a.NoBlock && !onlyFiles {
		args = append(args, "--no-block")
	}
	if a.Runtime {
		args = append(args, "--runtime")
	}
	return systemctl(append(args, "--", name)...).Do(ctx)
}

// ReloadSystemd makes systemd read its unit files again.
func ReloadSystemd(ctx context.Context) error { return systemctl("daemon-reload").Do(ctx) }
