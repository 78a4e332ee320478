//go:build unix

package minion_test

import (
	"testing"

	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/builtin/othersystems"
	"github.com/brine-project/brine/internal/proxy"
)

func TestEveryExampleBinds(t *testing.T) {
	functions, states, err := proxy.Declarations()
	if err != nil {
		t.Fatal(err)
	}
	minion.CheckFunctions(t, functions)
	minion.CheckStates(t, states)
	for _, system := range othersystems.All() {
		functions, states := system.Declarations()
		minion.CheckFunctions(t, functions)
		minion.CheckStates(t, states)
	}
}
