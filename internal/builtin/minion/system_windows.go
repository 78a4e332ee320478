package minion

import (
	"maps"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts/sam"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/registry"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	filestates "github.com/brine-project/brine/internal/states/file"
	pkgstates "github.com/brine-project/brine/internal/states/pkg"
	winstates "github.com/brine-project/brine/internal/states/win"
)

func (h *host) windows() win.Host {
	return win.Host{Run: proc.Command.Run, Registry: registry.System{}, Accounts: h.accounts.SAM, Sources: h.sources, View: h.machine}
}

// adapt gives the views their Windows backends.
func (h *host) adapt(w *wiring) {
	h.accounts.SAM = sam.New(sam.System{})
	h.services = services.With(services.ControlManager{})
	h.packages = packages.With(&win.Repo{Host: h.windows(), Job: func() *fn.Job { return w.plugins.Job }})
}

func (w *wiring) adaptFunctions(groups []fn.Modules[*fn.Function]) []fn.Modules[*fn.Function] {
	h := w.host()
	own := h.windows().Modules()
	own["disk"], own["status"] = win.DiskFunctions, win.StatusFunctions
	own["file"] = func() []*fn.Function { return h.windows().FileFunctions(file.New(h.files, h.accounts)) }
	own["pkg"] = func() []*fn.Function { return winstates.PkgFunctions(pkg.New(h.packages, h.sources, h.outdate)) }
	return replaceUnix(groups, own)
}

func (w *wiring) adaptStates(groups []fn.Modules[*state.Function]) []fn.Modules[*state.Function] {
	for _, group := range groups {
		delete(group, "network") // unlike the functions of that name, they are for Linux
	}
	h := w.host()
	own := winstates.Modules(h.windows())
	own["file"] = func() []*state.Function {
		return winstates.WithAccessLists(h.windows(), filestates.New(h.files, h.accounts, h.sources))
	}
	own["pkg"] = func() []*state.Function { return winstates.PkgStates(pkgstates.New(h.packages, h.sources)) }
	return replaceUnix(groups, own)
}

// replaceUnix drops the modules that own replaces, and those that manage what only Unix has.
func replaceUnix[F fn.Declared](groups []fn.Modules[F], own fn.Modules[F]) []fn.Modules[F] {
	unixOnly := []string{
		"acl", "alias", "aliases", "alternatives", "apache", "apache_conf", "apache_module", "apache_site", "blockdev", "cron", "debconf",
		"firewalld", "ip", "ipset", "iptables", "kmod", "locale", "logrotate", "lvm", "mount", "nftables", "pkgrepo", "ps",
		"selinux", "shadow", "ssh", "ssh_auth", "ssh_known_hosts", "supervisord", "sysctl", "timezone",
	}
	for _, group := range groups {
		maps.DeleteFunc(group, func(name string, _ func() []F) bool { return own[name] != nil || slices.Contains(unixOnly, name) })
	}
	return append(groups, own)
}
