// Package kmod is the execution module for Linux's kernel modules.
package kmod

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	k := Kernel{host}
	doc := fn.Docs("kmod")
	return []*fn.Function{
		fn.ReadOnly("available", k.available, doc("List the modules that the running kernel has or can load.", "available")),
		fn.ReadOnly("check_available", k.checkAvailable, doc("Report whether a module is available.", "check_available overlay")),
		fn.ReadOnly("lsmod", k.lsmod, doc("Describe the loaded modules.", "lsmod")),
		fn.ReadOnly("mod_list", k.modList, doc("List the loaded modules.", "mod_list")),
		fn.ReadOnly("is_loaded", func(_ context.Context, _ *fn.Job, a modArg) (bool, error) { return k.isLoaded(a.Mod) },
			doc("Report whether a module is loaded.", "is_loaded overlay")),
		fn.Acting("load", k.load, doc("Load a module, and list all that came with it.", "load overlay")),
		fn.Acting("remove", k.remove, doc("Unload a module.", "remove overlay")),
	}
}

func (k Kernel) available(context.Context, *fn.Job, fn.NoArgs) ([]string, error) {
	builtIn, err := k.indexed("modules.builtin")
	loadable, loadableErr := k.indexed("modules.dep")
	return slices.Sorted(slices.Values(append(builtIn, loadable...))), cmp.Or(err, loadableErr)
}

type modArg struct {
	Mod string `arg:"mod,required" doc:"The module."`
}

func (k Kernel) checkAvailable(ctx context.Context, job *fn.Job, a modArg) (bool, error) {
	all, err := k.available(ctx, job, fn.NoArgs{})
	return slices.Contains(all, canonical(a.Mod)), err
}

func (k Kernel) lsmod(context.Context, *fn.Job, fn.NoArgs) (*value.List, error) {
	lines, err := k.lines("/proc/modules")
	all := value.NewList()
	for _, line := range lines {
		if f := strings.Fields(line); len(f) > 3 {
			users := slices.DeleteFunc(strings.Split(f[3], ","), func(name string) bool { return name == "" || name == "-" })
			all.Append(value.DictOf("size", f[1], "module", f[0], "depcount", f[2], "deps", value.Strings(users)))
		}
	}
	return all, err
}

type listArgs struct {
	OnlyPersist bool `arg:"only_persist" doc:"List those to load at boot instead."`
}

func (k Kernel) modList(_ context.Context, job *fn.Job, a listArgs) (names []string, _ error) {
	if !a.OnlyPersist {
		return k.Loaded()
	}
	list, err := k.bootList(job)
	for _, line := range list.Lines {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			names = append(names, words[0])
		}
	}
	slices.Sort(names)
	return slices.Compact(names), err
}

type loadArgs struct {
	modArg
	Persist bool `arg:"persist" doc:"Do so for later boots too."`
}

func (k Kernel) load(ctx context.Context, job *fn.Job, a loadArgs) ([]string, error) {
	effects, touched, err := k.Load(job, []string{a.Mod}, a.Persist)
	if err != nil {
		return nil, err
	}
	return k.carryOut(ctx, effects, touched)
}

type removeArgs struct {
	loadArgs
	Comment bool `arg:"comment" default:"true" doc:"Keep its line in the boot list, as a comment."`
}

func (k Kernel) remove(ctx context.Context, job *fn.Job, a removeArgs) ([]string, error) {
	effects, touched, err := k.Unload(job, []string{a.Mod}, a.Persist, a.Comment)
	if err != nil {
		return nil, err
	}
	return k.carryOut(ctx, effects, touched)
}
