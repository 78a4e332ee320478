//go:build unix && integration

package cmd_test

import (
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
)

func TestPowerShellGivesData(t *testing.T) {
	quiet := value.DictOf("POWERSHELL_TELEMETRY_OPTOUT", 1, "POWERSHELL_UPDATECHECK", "Off", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT", 1)
	for _, c := range []struct {
		commands, want string
		retcode        int
	}{
		{`Write-Host noise; 1; @{a = "Café 🙂"} # a comment`, "[1, {'a': 'Café 🙂'}]", 0},
		{"$unused = 1", "{}", 0},
		{"throw 'no'", "{}", 1},
	} {
		job := newJob(t, nil)
		got, err := job.Call(t.Context(), "cmd.powershell", bind.Args{Positional: []value.Value{c.commands}, Keywords: value.DictOf("shell", "pwsh", "env", quiet)})
		if err != nil || value.Repr(got) != c.want || job.Retcode() != c.retcode {
			t.Errorf("%s gave %s with the status %d, %v", c.commands, value.Repr(got), job.Retcode(), err)
		}
	}
}
