package minion

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/event"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/test"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// A Device is what a proxy minion stands in for. It is safe for concurrent use.
type Device interface {
	// Functions and States return the device's modules for one job. Each replaces a minion's module of its name.
	Functions(Tools) fn.Modules[*fn.Function]
	States(Tools) fn.Modules[*state.Function]
	// Ping answers test.ping.
	Ping(ctx context.Context, job *fn.Job) (value.Value, error)
	// Grains may return some grains with an error.
	Grains(ctx context.Context, job *fn.Job) (*value.Dict, error)
}

// Tools are what a job lends to a device's modules. The job itself has the tree's Python, as Plugins.
type Tools struct {
	Sources  *source.Fetcher
	Renderer *render.Renderer
	// Master fires events, with Send.
	Master event.Request
	// FileStates are for a state that keeps something of the device's in a file.
	FileStates func() []*state.Function
}

func (w *wiring) tools() Tools {
	return Tools{w.host().sources, w.renderer, w.Request, hostStates(w)["file"]}
}

// LearnPasswords adds those of the devices that a pillar, or the options, describe.
func LearnPasswords(passwords *secret.Words, data *value.Dict) {
	for _, key := range []string{"proxy", "hosts", "groups", "defaults"} {
		passwords.AddNamed(data.Get(key))
	}
}

// managesHost reports whether a module of functions or states is for the host's own operating system. A proxy lacks
// those, or `salt '*' system.reboot` would reach its host once for each device.
func managesHost(module string) bool {
	return slices.Contains([]string{
		"alias", "aliases", "alternatives", "apache", "apache_conf", "apache_module", "apache_site", "blockdev", "cron", "debconf",
		"firewalld", "group", "ip", "ipset", "iptables", "kmod", "locale", "lvm", "macpackage", "mount", "nftables", "pkg", "pkgrepo",
		"selinux", "service", "shadow", "sysctl", "sysrc", "system", "timezone", "user",
	}, module)
}

func withoutHost[F fn.Declared](groups []fn.Modules[F]) []fn.Modules[F] {
	for _, group := range groups {
		maps.DeleteFunc(group, func(module string, _ func() []F) bool { return managesHost(module) })
	}
	return groups
}

func (w *wiring) deviceFunctions(groups []fn.Modules[*fn.Function]) []fn.Modules[*fn.Function] {
	if w.Device == nil {
		return groups
	}
	probes := func() []*fn.Function {
		ping := func(ctx context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
			return w.Device.Ping(ctx, job)
		}
		// Of two functions with one name, the later stands.
		return append(test.New(), fn.ReadOnly("ping", ping, fn.Docs("test")("Report whether the device answers.", "ping")))
	}
	return append(withoutHost(groups), fn.Modules[*fn.Function]{"test": probes}, w.Device.Functions(w.tools()))
}

func (w *wiring) deviceStates(groups []fn.Modules[*state.Function]) []fn.Modules[*state.Function] {
	if w.Device == nil {
		return groups
	}
	for _, group := range groups {
		delete(group, "network") // unlike the functions of that name, they change the host
	}
	return append(withoutHost(groups), w.Device.States(w.tools()))
}

// lacking adds to a registry's hints the reason why a proxy has no such name.
func (w *wiring) lacking(hint func(name string) string) func(name string) string {
	if w.Device == nil {
		return hint
	}
	return func(name string) string {
		if module, _, _ := strings.Cut(name, "."); managesHost(module) {
			return "this minion is a proxy, whose device does not offer that; test.ping tells whether it is connected"
		}
		return hint(name)
	}
}
