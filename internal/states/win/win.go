// Package win holds the states that only Windows has, a file for each module.
package win

import (
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ win.Host }

// Modules returns the state modules by their names.
func Modules(host win.Host) fn.Modules[*state.Function] {
	m := module{host}
	return fn.Modules[*state.Function]{
		"chocolatey": m.chocolateyStates, "group": m.groupStates, "reg": m.regStates, "system": m.systemStates,
		"user": m.userStates, "win_firewall": m.firewallStates, "win_pki": m.certificateStates, "win_servermanager": m.featureStates, "wua": m.updateStates,
	}
}

// step words a change: "Would add x" in a dry run, and "Added x" after a real one.
func step(verb, past, what string, effect state.Effect, changes *value.Dict) state.Step {
	return state.Step{Would: "Would " + verb + " " + what, Did: past + " " + what, Effect: effect, Changes: changes}
}

// orMissing lets a dry run wait for a program or an account that an earlier state may install.
func orMissing(err error) error {
	if _, ok := errors.AsType[machine.NotReadyError](err); ok {
		return state.Missing("%v", err)
	}
	return err
}

// without returns those of names that others lack.
func without(names, others []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return win.ContainsFold(others, name) })
}

// factKey names a fact for a dry run. Windows does not tell names apart by case.
func factKey(parts ...string) string { return strings.ToLower(strings.Join(parts, "\x00")) }
