package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/aliases"
	"github.com/brine-project/brine/internal/modules/apache"
	"github.com/brine-project/brine/internal/modules/cron"
	"github.com/brine-project/brine/internal/modules/firewalld"
	"github.com/brine-project/brine/internal/modules/hosts"
	"github.com/brine-project/brine/internal/modules/http"
	"github.com/brine-project/brine/internal/modules/ip"
	"github.com/brine-project/brine/internal/modules/ipset"
	"github.com/brine-project/brine/internal/modules/iptables"
	"github.com/brine-project/brine/internal/modules/kmod"
	"github.com/brine-project/brine/internal/modules/locale"
	"github.com/brine-project/brine/internal/modules/lvm"
	"github.com/brine-project/brine/internal/modules/mount"
	"github.com/brine-project/brine/internal/modules/nftables"
	"github.com/brine-project/brine/internal/modules/selinux"
	"github.com/brine-project/brine/internal/modules/shadow"
	"github.com/brine-project/brine/internal/modules/ssh"
	"github.com/brine-project/brine/internal/modules/supervisord"
	"github.com/brine-project/brine/internal/modules/sysctl"
	"github.com/brine-project/brine/internal/modules/temp"
	"github.com/brine-project/brine/internal/modules/timezone"
	"github.com/brine-project/brine/internal/state"
	aliasstates "github.com/brine-project/brine/internal/states/alias"
	apachestates "github.com/brine-project/brine/internal/states/apache"
	blockdevstates "github.com/brine-project/brine/internal/states/blockdev"
	cronstates "github.com/brine-project/brine/internal/states/cron"
	environstates "github.com/brine-project/brine/internal/states/environ"
	firewalldstates "github.com/brine-project/brine/internal/states/firewalld"
	grainsstates "github.com/brine-project/brine/internal/states/grains"
	hoststates "github.com/brine-project/brine/internal/states/host"
	httpstates "github.com/brine-project/brine/internal/states/http"
	ipsetstates "github.com/brine-project/brine/internal/states/ipset"
	iptablesstates "github.com/brine-project/brine/internal/states/iptables"
	kmodstates "github.com/brine-project/brine/internal/states/kmod"
	"github.com/brine-project/brine/internal/states/knownhosts"
	localestates "github.com/brine-project/brine/internal/states/locale"
	loopstates "github.com/brine-project/brine/internal/states/loop"
	lvmstates "github.com/brine-project/brine/internal/states/lvm"
	modulestates "github.com/brine-project/brine/internal/states/module"
	mountstates "github.com/brine-project/brine/internal/states/mount"
	networkstates "github.com/brine-project/brine/internal/states/network"
	nftablesstates "github.com/brine-project/brine/internal/states/nftables"
	selinuxstates "github.com/brine-project/brine/internal/states/selinux"
	supervisordstates "github.com/brine-project/brine/internal/states/supervisord"
	sysctlstates "github.com/brine-project/brine/internal/states/sysctl"
	timezonestates "github.com/brine-project/brine/internal/states/timezone"
)

func (h *host) network() ip.Host {
	return ip.Host{View: h.machine, Packages: h.packages, Services: h.services}
}

func systemModules(w *wiring) fn.Modules[*fn.Function] {
	m := w.host().machine
	return fn.Modules[*fn.Function]{
		"aliases":     func() []*fn.Function { return aliases.New(m) },
		"apache":      func() []*fn.Function { return apache.New(m) },
		"cron":        func() []*fn.Function { return cron.New(m) },
		"firewalld":   firewalld.New,
		"hosts":       func() []*fn.Function { return hosts.New(m) },
		"http":        http.New,
		"ip":          func() []*fn.Function { return ip.New(w.host().network()) },
		"ipset":       func() []*fn.Function { return ipset.New(m) },
		"iptables":    func() []*fn.Function { return iptables.New(m) },
		"kmod":        func() []*fn.Function { return kmod.New(m) },
		"locale":      func() []*fn.Function { return locale.New(m) },
		"lvm":         lvm.New,
		"mount":       func() []*fn.Function { return mount.New(m) },
		"nftables":    func() []*fn.Function { return nftables.New(m) },
		"selinux":     func() []*fn.Function { return selinux.New(m, w.host().sources) },
		"shadow":      func() []*fn.Function { return shadow.New(m.Accounts) },
		"ssh":         func() []*fn.Function { return ssh.New(m) },
		"supervisord": func() []*fn.Function { return supervisord.New(m) },
		"sysctl":      func() []*fn.Function { return sysctl.New(m) },
		"temp":        temp.New,
		"timezone":    func() []*fn.Function { return timezone.New(m) },
	}
}

func systemStates(w *wiring) fn.Modules[*state.Function] {
	m := w.host().machine
	return fn.Modules[*state.Function]{
		"alias":           func() []*state.Function { return aliasstates.New(m) },
		"apache_conf":     func() []*state.Function { return apachestates.New(m, apache.Conf) },
		"apache_module":   func() []*state.Function { return apachestates.New(m, apache.Module) },
		"apache_site":     func() []*state.Function { return apachestates.New(m, apache.Site) },
		"blockdev":        func() []*state.Function { return blockdevstates.New(m) },
		"cron":            func() []*state.Function { return cronstates.New(m, w.host().sources) },
		"environ":         func() []*state.Function { return environstates.New(m) },
		"firewalld":       func() []*state.Function { return firewalldstates.New(m) },
		"grains":          func() []*state.Function { return grainsstates.New(m, w.grainsChanged) },
		"host":            func() []*state.Function { return hoststates.New(m) },
		"http":            httpstates.New,
		"ipset":           func() []*state.Function { return ipsetstates.New(m) },
		"iptables":        func() []*state.Function { return iptablesstates.New(m) },
		"kmod":            func() []*state.Function { return kmodstates.New(m) },
		"locale":          func() []*state.Function { return localestates.New(m) },
		"loop":            func() []*state.Function { return loopstates.New(w.host().sources, w.host().outdate) },
		"lvm":             func() []*state.Function { return lvmstates.New(m) },
		"module":          modulestates.New,
		"mount":           func() []*state.Function { return mountstates.New(m) },
		"network":         func() []*state.Function { return networkstates.New(w.host().network()) },
		"nftables":        func() []*state.Function { return nftablesstates.New(m) },
		"selinux":         func() []*state.Function { return selinuxstates.New(m, w.host().sources) },
		"ssh_known_hosts": func() []*state.Function { return knownhosts.New(m) },
		"supervisord":     func() []*state.Function { return supervisordstates.New(m) },
		"sysctl":          func() []*state.Function { return sysctlstates.New(m) },
		"timezone":        func() []*state.Function { return timezonestates.New(m) },
	}
}
