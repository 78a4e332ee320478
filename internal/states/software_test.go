//go:build unix

package states_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/modules/alternatives"
	"github.com/brine-project/brine/internal/modules/debconf"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/libraries"
	"github.com/brine-project/brine/internal/modules/pkg"
	"github.com/brine-project/brine/internal/modules/pkgrepo"
	"github.com/brine-project/brine/internal/modules/service"
	"github.com/brine-project/brine/internal/modules/system"
	"github.com/brine-project/brine/internal/state"
	alternativesstates "github.com/brine-project/brine/internal/states/alternatives"
	debconfstates "github.com/brine-project/brine/internal/states/debconf"
	librarystates "github.com/brine-project/brine/internal/states/libraries"
	pkgrepostates "github.com/brine-project/brine/internal/states/pkgrepo"
	"github.com/brine-project/brine/internal/value"
)

func softwareStates(h *testHost, manager *packages.Manager, sources *source.Fetcher) fn.Modules[*state.Function] {
	installers := librarystates.States{Host: libraries.Host{View: h.machine, Sources: sources, Forget: h.forget}}
	return fn.Modules[*state.Function]{
		"alternatives": func() []*state.Function { return alternativesstates.New(h.machine) },
		"debconf":      func() []*state.Function { return debconfstates.New(h.machine, sources) },
		"pkgrepo": func() []*state.Function {
			return pkgrepostates.New(pkgrepo.Repos{Host: h.machine, Packages: manager, Sources: sources})
		},
		"gem": installers.Gem, "npm": installers.Npm, "pip": installers.Pip, "virtualenv": installers.Virtualenv,
	}
}

// softwareCalls takes pairs of "module.function [positional] or {keywords}" and its result in YAML.
// A result of "*" is any, and one that starts with "!" is a part of an error. units may be nil for the host's own.
func softwareCalls(h *testHost, units services.Backend, pairs ...string) {
	h.Helper()
	manager, running, sources := packages.New(), services.New(h.view), &source.Fetcher{FS: h.view}
	if units != nil {
		running = services.With(units)
	}
	installers, repos := libraries.Host{View: h.machine, Sources: sources, Forget: h.forget}, pkgrepo.Repos{Host: h.machine, Packages: manager, Sources: sources}
	h.job.Functions = fn.NewRegistry(fn.Modules[*fn.Function]{
		"alternatives": func() []*fn.Function { return alternatives.New(h.machine) },
		"debconf":      func() []*fn.Function { return debconf.New(h.machine, sources) },
		"pkg":          func() []*fn.Function { return append(pkg.New(manager, sources, manager.Forget), repos.Functions()...) },
		"service":      func() []*fn.Function { return service.New(running) },
		"system":       func() []*fn.Function { return system.New(manager) },
		"gem":          installers.GemFunctions, "npm": installers.NpmFunctions, "pip": installers.PipFunctions, "virtualenv": installers.VirtualenvFunctions,
	})
	for i := 0; i < len(pairs); i += 2 {
		name, arguments, _ := strings.Cut(pairs[i], " ")
		var args bind.Args
		if keywords, ok := h.load(arguments).(*value.Dict); ok {
			args.Keywords = keywords
		} else {
			args = bind.Positional(value.Listed(h.load(arguments))...)
		}
		got, err := h.job.Call(h.Context(), name, args)
		if words, fails := strings.CutPrefix(pairs[i+1], "!"); fails {
			if err == nil || !strings.Contains(err.Error(), words) {
				h.Errorf("%s: got the error %v, want one with %q", pairs[i], err, words)
			}
		} else if err != nil || pairs[i+1] != "*" && !value.Equal(got, h.load(pairs[i+1])) {
			h.Errorf("%s: got %s and the error %v, want %s", pairs[i], value.Repr(got), err, pairs[i+1])
		}
	}
}

func TestPackagesAggregate(t *testing.T) {
	h := newTestHost(t, false)
	installed, err := h.states.Lookup("pkg.installed")
	if err != nil {
		t.Fatal(err)
	}
	var others []*value.Dict
	for _, text := range []string{"{name: b, version: '1'}", "{name: x, pkgs: [a, c]}", "{name: d, fromrepo: backports}"} {
		others = append(others, h.load(text).(*value.Dict))
	}
	for own, want := range map[string]string{"{name: a}": "{name: a, pkgs: [a, b: '1', c]}", "{name: a, hold: true}": "{name: a, hold: true}"} {
		if got := installed.Aggregate(h.load(own).(*value.Dict), others); !value.Equal(got, h.load(want)) {
			t.Errorf("%s became %s, want %s", own, value.Repr(got), want)
		}
	}
}

func TestOpenRC(t *testing.T) {
	h := newTestHost(t, false)
	t.Setenv("PATH", h.dir+"/bin:/usr/bin:/bin")
	h.ctx = scope.Begin(t.Context())
	h.sh(`mkdir -p bin etc/init.d etc/runlevels/default; touch etc/init.d/app; chmod +x etc/init.d/app; echo 3 > status
cat > bin/rc-service <<'END'
#!/bin/sh
case $3 in status) exit $(cat @/status);; stop) echo 3 > @/status;; *) echo 0 > @/status;; esac; echo $3 >> @/log
END
cat > bin/rc-update <<'END'
#!/bin/sh
case $1 in add) ln -s ../../init.d/$3 @/etc/runlevels/$4/;; *) rm @/etc/runlevels/*/$4;; esac
END
chmod +x bin/*`)
	units := services.OpenRC(h.view, h.dir+"/etc")
	softwareCalls(h, units, "service.get_all", "[app]", "service.get_disabled", "[app]", "service.get_enabled", "[]", "service.get_running", "[]", "service.available [app]", "true", "service.missing [ghost]", "true",
		"service.status [app]", "false", "service.start [app]", "true", "service.status [app]", "true", "service.reload [app]", "true", "service.stop [app]", "true",
		"service.enable [app]", "true", "service.enabled [app]", "true", "service.disable [app]", "true", "service.disable [app]", "true", "service.disabled [app]", "true",
		"service.mask [app]", "!only systemd")
	h.sh("echo 32 > status")
	softwareCalls(h, units, "service.status [app]", "false", "service.start [app]", "true")
	h.sh(`is "$(xargs < log)" "start reload stop restart"`)
}
