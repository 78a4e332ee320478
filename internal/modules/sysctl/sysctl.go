// Package sysctl is the execution module for Linux's kernel parameters.
package sysctl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// ErrUnknown is the cause when the kernel has no such parameter.
var ErrUnknown = errors.New("the kernel has no such parameter")

// Kernel reads and sets parameters through /proc/sys.
type Kernel struct{ Host *machine.View }

// relative turns a name into a path. As sysctl.conf(5) has it, dots and slashes swap if the first separator is a dot.
func relative(name string) string {
	if at := strings.IndexAny(name, "./"); at >= 0 && name[at] == '.' {
		return strings.NewReplacer(".", "/", "/", ".").Replace(name)
	}
	return name
}

func (k Kernel) path(name string) (string, error) {
	if machine.FileName("a name", relative(name)) != nil {
		return "", fmt.Errorf("%s: %w", name, ErrUnknown)
	}
	path := filepath.Join(k.Host.Path("/proc/sys"), relative(name))
	if info, err := os.Stat(path); err != nil || info.IsDir() {
		return "", fmt.Errorf("%s: %w", name, ErrUnknown)
	}
	return path, nil
}

func (k Kernel) read(name string) (string, error) {
	if text, ok := machine.Assumed[string](k.Host, "sysctl "+name); ok {
		return text, nil
	}
	path, err := k.path(name)
	if err != nil {
		return "", err
	}
	data, err := os.ReadFile(path)
	return strings.TrimSpace(string(data)), err
}

func (k Kernel) write(name, text string) machine.Effect {
	return k.Host.Change("sysctl "+name, text, func(context.Context) error {
		path, err := k.path(name)
		if err == nil {
			err = os.WriteFile(path, []byte(text+"\n"), 0)
		}
		if err != nil {
			return fmt.Errorf("setting %s to '%s': %w", name, text, err)
		}
		return nil
	})
}

func (k Kernel) defaultConfig() string {
	if k.Host.Systemd() {
		return k.Host.Path("/etc/sysctl.d/99-salt.conf")
	}
	return k.Host.Path("/etc/sysctl.conf")
}

func setting(line string) (name, text string) {
	name, text, found := strings.Cut(strings.TrimSpace(line), "=")
	if !found || strings.HasPrefix(name, "#") || strings.HasPrefix(name, ";") {
		return "", ""
	}
	return strings.TrimSpace(name), strings.TrimSpace(text)
}

func same(a, b string) bool { return slices.Equal(strings.Fields(a), strings.Fields(b)) }

// Setting is a parameter with the value that it is to have, now and after a boot.
type Setting struct {
	Name   string      `arg:"name,required" doc:"The parameter, such as vm.swappiness."`
	Value  value.Value `arg:"value,required" doc:"Its value."`
	Config string      `arg:"config" doc:"The file that records it; by default /etc/sysctl.d/99-salt.conf under systemd, else /etc/sysctl.conf."`
}

// Persist returns what that takes. The kernel comes first, so that a value it refuses is not recorded.
func (k Kernel) Persist(s Setting) (effects machine.Effects, _ error) {
	want := value.Str(s.Value)
	have, err := k.read(s.Name)
	if errors.Is(err, fs.ErrPermission) { // some can only be written
		err = nil
	}
	if err := cmp.Or(err, machine.OneLine(want)); err != nil {
		return nil, err
	}
	if !same(have, want) {
		effects = machine.Effects{k.write(s.Name, want)}
	}
	file, err := k.Host.Read(cmp.Or(s.Config, k.defaultConfig()))
	if err != nil {
		return nil, err
	}
	if !file.Exists() {
		file.Lines = []string{"#", "# Kernel sysctl configuration", "#"}
	}
	found := false
	for i, line := range file.Lines {
		if name, text := setting(line); name == s.Name {
			if found = true; !same(text, want) {
				file.Lines[i] = s.Name + " = " + want
			}
		}
	}
	if !found {
		file.Lines = append(file.Lines, s.Name+" = "+want)
	}
	return append(effects, file.Save()...), nil
}

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	k := Kernel{host}
	doc := fn.Docs("sysctl")
	return []*fn.Function{
		fn.ReadOnly("get", func(_ context.Context, _ *fn.Job, a nameArg) (string, error) { return k.read(a.Name) },
			doc("Return a parameter's value.", "get vm.swappiness")),
		fn.ReadOnly("default_config", func(context.Context, *fn.Job, fn.NoArgs) (string, error) { return k.defaultConfig(), nil },
			doc("Return the file in which parameters are recorded.", "default_config")),
		fn.ReadOnly("show", k.show, doc("Return all the parameters.", "show")),
		fn.Acting("assign", k.assign, doc("Set a parameter until the next boot.", "assign vm.swappiness 10")),
		fn.Acting("persist", k.persist, doc("Set a parameter, and record it for later boots.", "persist vm.swappiness 10")),
	}
}

type nameArg struct {
	Name string `arg:"name,required" doc:"The parameter."`
}

type showArgs struct {
	ConfigFile value.Value `arg:"config_file" default:"false" doc:"Read this file instead of asking the kernel."`
}

func (k Kernel) show(ctx context.Context, _ *fn.Job, a showArgs) (value.Value, error) {
	var lines []string
	if value.Truthy(a.ConfigFile) {
		file, err := k.Host.Read(value.Str(a.ConfigFile))
		if err != nil || !file.Exists() {
			return value.NewList(), err
		}
		lines = file.Lines
	} else {
		result, err := proc.Tool("sysctl", "-a").Run(ctx) // it fails if any one is unreadable
		if err != nil {
			return nil, err
		}
		lines = machine.Lines(result.Stdout)
	}
	all := &value.Dict{}
	for _, line := range lines {
		if name, text := setting(line); name != "" {
			all.Set(name, text)
		}
	}
	return all, nil
}

type assignArgs struct {
	nameArg
	Value string `arg:"value,required" doc:"Its value."`
}

func (k Kernel) assign(ctx context.Context, _ *fn.Job, a assignArgs) (*value.Dict, error) {
	return value.DictOf(a.Name, a.Value), k.write(a.Name, a.Value).Apply(ctx)
}

func (k Kernel) persist(ctx context.Context, _ *fn.Job, a Setting) (string, error) {
	effects, err := k.Persist(a)
	if effects == nil {
		return "Already set", err
	}
	return "Updated", effects.Apply(ctx)
}
