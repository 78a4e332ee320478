package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/aliases"
	"github.com/brine-project/brine/internal/modules/apache"
	"github.com/brine-project/brine/internal/modules/cron"
	"github.com/brine-project/brine/internal/modules/hosts"
	"github.com/brine-project/brine/internal/modules/http"
	"github.com/brine-project/brine/internal/modules/iptables"
	"github.com/brine-project/brine/internal/modules/kmod"
	"github.com/brine-project/brine/internal/modules/locale"
	"github.com/brine-project/brine/internal/modules/mount"
	"github.com/brine-project/brine/internal/modules/shadow"
	"github.com/brine-project/brine/internal/modules/ssh"
	"github.com/brine-project/brine/internal/modules/supervisord"
	"github.com/brine-project/brine/internal/modules/sysctl"
	"github.com/brine-project/brine/internal/modules/temp"
	"github.com/brine-project/brine/internal/modules/timezone"
	"github.com/brine-project/brine/internal/state"
	aliasstates "github.com/brine-project/brine/internal/states/alias"
	apachestates "github.com/brine-project/brine/internal/states/apache"
	cronstates "github.com/brine-project/brine/internal/states/cron"
	environstates "github.com/brine-project/brine/internal/states/environ"
	grainsstates "github.com/brine-project/brine/internal/states/grains"
	hoststates "github.com/brine-project/brine/internal/states/host"
	httpstates "github.com/brine-project/brine/internal/states/http"
	iptablesstates "github.com/brine-project/brine/internal/states/iptables"
	kmodstates "github.com/brine-project/brine/internal/states/kmod"
	"github.com/brine-project/brine/internal/states/knownhosts"
	localestates "github.com/brine-project/brine/internal/states/locale"
	loopstates "github.com/brine-project/brine/internal/states/loop"
	modulestates "github.com/brine-project/brine/internal/states/module"
	mountstates "github.com/brine-project/brine/internal/states/mount"
	supervisordstates "github.com/brine-project/brine/internal/states/supervisord"
	sysctlstates "github.com/brine-project/brine/internal/states/sysctl"
	timezonestates "github.com/brine-project/brine/internal/states/timezone"
)

func systemModules(w *wiring) fn.Modules[*fn.Function] {
	m := w.host().machine
	return fn.Modules[*fn.Function]{
		"aliases":     func() []*fn.Function { return aliases.New(m) },
		"apache":      func() []*fn.Function { return apache.New(m) },
		"cron":        func() []*fn.Function { return cron.New(m) },
		"hosts":       func() []*fn.Function { return hosts.New(m) },
		"http":        http.New,
		"iptables":    func() []*fn.Function { return iptables.New(m) },
		"kmod":        func() []*fn.Function { return kmod.New(m) },
		"locale":      func() []*fn.Function { return locale.New(m) },
		"mount":       func() []*fn.Function { return mount.New(m) },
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
		"cron":            func() []*state.Function { return cronstates.New(m, w.host().sources) },
		"environ":         func() []*state.Function { return environstates.New(m) },
		"grains":          func() []*state.Function { return grainsstates.New(m, w.grainsChanged) },
		"host":            func() []*state.Function { return hoststates.New(m) },
		"http":            httpstates.New,
		"iptables":        func() []*state.Function { return iptablesstates.New(m) },
		"kmod":            func() []*state.Function { return kmodstates.New(m) },
		"locale":          func() []*state.Function { return localestates.New(m) },
		"loop":            func() []*state.Function { return loopstates.New(w.host().sources, w.host().outdate) },
		"module":          modulestates.New,
		"mount":           func() []*state.Function { return mountstates.New(m) },
		"ssh_known_hosts": func() []*state.Function { return knownhosts.New(m) },
		"supervisord":     func() []*state.Function { return supervisordstates.New(m) },
		"sysctl":          func() []*state.Function { return sysctlstates.New(m) },
		"timezone":        func() []*state.Function { return timezonestates.New(m) },
	}
}
