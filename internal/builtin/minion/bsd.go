//go:build !windows

package minion

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/modules/launchd"
	"github.com/brine-project/brine/internal/modules/macpackage"
	"github.com/brine-project/brine/internal/modules/sysrc"
	"github.com/brine-project/brine/internal/state"
	macpackagestates "github.com/brine-project/brine/internal/states/macpackage"
	sysrcstates "github.com/brine-project/brine/internal/states/sysrc"
	"github.com/brine-project/brine/internal/value"
)

// This file turns a Linux minion's modules into those of macOS or FreeBSD.

func (h *host) adaptToMacOS() {
	h.packages = packages.With(packages.Homebrew(h.machine))
	h.services = services.With(services.NewLaunchd(h.files, h.machine.Root))
}

func (h *host) macOSFunctions(groups []fn.Modules[*fn.Function]) []fn.Modules[*fn.Function] {
	all := portableFunctions(groups)
	delete(all, "shadow")
	amend(all, "service", func(functions []*fn.Function) []*fn.Function {
		return append(functions, launchd.New(services.NewLaunchd(h.files, h.machine.Root), h.services.Forget)...)
	})
	all["macpackage"] = func() []*fn.Function { return macpackage.New(h.outdate) }
	return []fn.Modules[*fn.Function]{all}
}

func (h *host) macOSStates(groups []fn.Modules[*state.Function]) []fn.Modules[*state.Function] {
	all := portable(groups, "network")
	all["macpackage"] = func() []*state.Function { return macpackagestates.New(h.machine) }
	return []fn.Modules[*state.Function]{all}
}

func (h *host) adaptToFreeBSD() {
	h.packages = packages.With(packages.FreeBSD())
	h.services = services.With(services.RCD(h.files, h.machine.Root))
}

func (*host) freeBSDFunctions(groups []fn.Modules[*fn.Function]) []fn.Modules[*fn.Function] {
	all := portableFunctions(groups)
	amend(all, "pkg", each(func(f *fn.Function) *fn.Function {
		guarded := fn.Foreign(f.Declaration, func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
			if err := checkFreeBSDArguments("pkg", args); err != nil {
				return nil, err
			}
			return f.Call(ctx, job, args)
		})
		guarded.ReadOnly = f.ReadOnly
		return guarded
	}))
	all["sysrc"] = sysrc.New
	return []fn.Modules[*fn.Function]{all}
}

func (h *host) freeBSDStates(groups []fn.Modules[*state.Function]) []fn.Modules[*state.Function] {
	all := portable(groups, "network")
	for _, module := range []string{"pkg", "service"} {
		amend(all, module, each(func(f *state.Function) *state.Function {
			plan := f.Plan // which a watch comes after
			f.Plan = func(ctx context.Context, run *state.Run, args bind.Args) (state.Plan, error) {
				if err := checkFreeBSDArguments(module, args); err != nil {
					return state.Plan{}, err
				}
				return plan(ctx, run, args)
			}
			return f
		}))
	}
	all["sysrc"] = func() []*state.Function { return sysrcstates.New(h.machine) }
	return []fn.Modules[*state.Function]{all}
}

// checkFreeBSDArguments refuses what Salt takes there, and pkg and service, which take any argument, would pass over.
// They would then change the host in place of a jail, or in earnest in place of a rehearsal.
func checkFreeBSDArguments(module string, args bind.Args) error {
	refused := map[string][]string{
		"pkg":     {"jail", "chroot", "root", "dryrun", "force", "glob", "regex", "pcre", "orphan", "local", "reinstall_requires", "all_installed", "recurse", "with_origin", "fetchonly"},
		"service": {"jail", "chroot", "config"},
	}
	for _, name := range refused[module] {
		if value.Truthy(args.Keywords.Get(name)) {
			return fmt.Errorf("the argument '%s' is not supported on FreeBSD; run %s with cmd.run", name, module)
		}
	}
	return nil
}

// portable merges the groups, less the modules for what only Linux has, and some more.
func portable[F fn.Declared](groups []fn.Modules[F], more ...string) fn.Modules[F] {
	all := fn.Modules[F]{}
	for _, group := range groups {
		maps.Copy(all, group)
	}
	for _, module := range append(more,
		"acl", "alternatives", "apache_conf", "apache_module", "apache_site", "blockdev", "debconf", "firewalld", "ip", "ipset", "iptables",
		"kmod", "locale", "logrotate", "lvm", "mount", "nftables", "pkgrepo", "ps", "selinux", "status", "sysctl", "timezone",
	) {
		delete(all, module)
	}
	return all
}

func portableFunctions(groups []fn.Modules[*fn.Function]) fn.Modules[*fn.Function] {
	all := portable(groups)
	drop := func(module string, unwanted func(name string) bool) {
		amend(all, module, func(functions []*fn.Function) []*fn.Function {
			return slices.DeleteFunc(functions, func(f *fn.Function) bool { return unwanted(f.Name) })
		})
	}
	drop("disk", func(name string) bool { return name != "usage" && name != "percent" })
	drop("network", func(name string) bool { return name == "mod_hostname" })
	drop("pkg", func(name string) bool {
		return slices.Contains([]string{"list_repos", "get_repo", "mod_repo", "del_repo"}, name)
	})
	drop("service", func(name string) bool { return name == "systemctl_reload" })
	return all
}

// amend has a module's functions changed when they are made.
func amend[F fn.Declared](modules fn.Modules[F], module string, change func([]F) []F) {
	build := modules[module]
	modules[module] = func() []F { return change(build()) }
}

func each[F any](change func(F) F) func([]F) []F {
	return func(functions []F) []F {
		for i, f := range functions {
			functions[i] = change(f)
		}
		return functions
	}
}
