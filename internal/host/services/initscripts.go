package services

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
)

// initScripts is the Backend of System V init.
type initScripts struct {
	view     *files.FS
	etc      string
	runlevel string // "" until asked for
}

// InitScripts returns the Backend for the init.d and rc?.d folders in etc.
func InitScripts(view *files.FS, etc string) Backend { return &initScripts{view: view, etc: etc} }

func (*initScripts) Forget() {}

func (s *initScripts) path(name string) string { return filepath.Join(s.etc, "init.d", name) }

// script describes a run in the bare environment that a script has at boot.
func (s *initScripts) script(name, verb string) proc.Command {
	return proc.Command{
		Args: []string{s.path(name), verb}, Dir: "/", Daemonizes: true,
		CleanEnv: true, Env: []string{"PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"},
	}
}

func (s *initScripts) Check(ctx context.Context, name string, fact Fact) (bool, error) {
	switch fact {
	case Exists:
		info, err := s.view.Stat(s.path(name))
		return info.Kind == files.File, err
	case Running:
		if proc.Which(ctx, s.path(name)) == "" {
			return false, nil
		}
		result, err := s.script(name, "status").Run(ctx)
		return err == nil && result.Code == 0, err
	case Enabled:
		return s.enabled(ctx, name)
	}
	return false, nil
}

func (s *initScripts) enabled(ctx context.Context, name string) (bool, error) {
	if s.runlevel == "" {
		s.runlevel = "2"
		out, _ := proc.Tool("runlevel").Output(ctx) // a container has none
		if levels := strings.Fields(out); len(levels) == 2 {
			s.runlevel = levels[1]
		}
	}
	links, err := filepath.Glob(filepath.Join(s.etc, "rc[S"+s.runlevel+"].d", "S[0-9][0-9]"+name))
	return len(links) > 0, err
}

func (s *initScripts) List(context.Context) ([]string, error) {
	return scriptsIn(s.view, filepath.Join(s.etc, "init.d"))
}

// scriptsIn names the programs in a folder, which may be missing.
func scriptsIn(view *files.FS, path string) ([]string, error) {
	dir, err := view.Stat(path)
	if err != nil || dir.Kind != files.Dir {
		return nil, err
	}
	entries, err := view.List(dir)
	var names []string
	for _, entry := range entries {
		if entry.Kind != files.Dir && entry.Mode&0o111 != 0 {
			names = append(names, filepath.Base(entry.Path))
		}
	}
	return names, err
}

func (s *initScripts) Do(ctx context.Context, a Action) error {
	switch a.Verb {
	case Mask, Unmask:
		return fmt.Errorf("only systemd can %s a service", a.Verb)
	case Enable, Disable:
		return setBootLinks(ctx, a)
	}
	return s.script(a.Name, string(a.Verb)).Do(ctx)
}

func setBootLinks(ctx context.Context, a Action) error {
	if proc.Which(ctx, "update-rc.d") == "" {
		setting := "off"
		if a.Verb == Enable {
			setting = "on"
		}
		return proc.Tool("chkconfig", a.Name, setting).Do(ctx)
	}
	// A new script has no links yet to turn on or off; existing ones are left as they are.
	if err := proc.Tool("update-rc.d", a.Name, "defaults").Do(ctx); err != nil {
		return err
	}
	return proc.Tool("update-rc.d", a.Name, string(a.Verb)).Do(ctx)
}
