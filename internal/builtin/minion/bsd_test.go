//go:build unix

package minion

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func declared[F fn.Declared](t *testing.T, registry *fn.Registry[F], has, lacks string) (all []*fn.Declaration) {
	t.Helper()
	for name := range strings.FieldsSeq(has + " " + lacks) {
		if _, found := registry.Builtin(name); found != strings.Contains(has, name) {
			t.Errorf("finding %s gave %t", name, found)
		}
	}
	for _, f := range registry.All() {
		all = append(all, f.Declared())
	}
	return all
}

func linuxModules(t *testing.T) (*host, []fn.Modules[*fn.Function], []fn.Modules[*state.Function]) {
	w, err := newWiring(bareEnvironment())
	if err != nil {
		t.Fatal(err)
	}
	return w.host(), []fn.Modules[*fn.Function]{dataModules(w), hostModules(w), softwareModules(w), systemModules(w), lookingModules(w)},
		[]fn.Modules[*state.Function]{hostStates(w), softwareStates(w), systemStates(w)}
}

func TestModulesOfMacOS(t *testing.T) {
	h, functions, states := linuxModules(t)
	h.adaptToMacOS()
	CheckFunctions(t, declared(t, fn.NewRegistry(h.macOSFunctions(functions)...),
		"macpackage.install service.show service.start disk.usage network.routes", "shadow.info status.uptime pkg.mod_repo disk.blkid sysrc.get"))
	CheckStates(t, declared(t, fn.NewRegistry(h.macOSStates(states)...), "macpackage.installed cron.present", "network.managed sysctl.present"))
}

func TestModulesOfFreeBSD(t *testing.T) {
	h, linuxFunctions, linuxStates := linuxModules(t)
	h.adaptToFreeBSD()
	functions, states := fn.NewRegistry(h.freeBSDFunctions(linuxFunctions)...), fn.NewRegistry(h.freeBSDStates(linuxStates)...)
	CheckFunctions(t, declared(t, functions, "sysrc.get shadow.info pkg.install", "network.mod_hostname mount.active"))
	CheckStates(t, declared(t, states, "sysrc.managed sysrc.absent", "pkgrepo.managed macpackage.installed"))

	inJail := bind.Args{Keywords: value.DictOf("name", "nginx", "jail", "web")}
	refused := func(name string, err error) {
		if err == nil || !strings.Contains(err.Error(), "'jail' is not supported") {
			t.Errorf("%s in a jail gave %v", name, err)
		}
	}
	remove, _ := functions.Builtin("pkg.remove")
	_, err := remove.Call(t.Context(), nil, inJail)
	refused(remove.Name, err)
	for _, name := range []string{"pkg.removed", "service.dead"} {
		f, _ := states.Builtin(name)
		_, err := f.Plan(t.Context(), nil, inJail)
		refused(name, err)
	}
}
