//go:build integration && unix

package api

import (
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestPythonScriptsAndRunnersUseOurSaltPackage(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, logins)
	f.AddMinion("web1", "grains: {role: web}")
	f.AddMinion("db1", "")
	f.AddMinion("gone", "").Stop()
	install := func(dir string) (int, string) {
		var output strings.Builder
		return brine.Main(t.Context(), []string{"brine", "python", f.Path(dir)}, nil, &output, &output), output.String()
	}
	f.Write("taken/salt/__init__.py", "")
	if status, output := install("taken"); status != 1 || !strings.Contains(output, "Brine did not write it") {
		t.Errorf("over another's package: %d %s", status, output)
	}
	for range 2 {
		if status, output := install("site"); status != 0 {
			t.Fatal(output)
		}
	}
	script := exec.Command("python3", "-B", "-W", "error", "testdata/script.py", f.Dir)
	script.Env = append(os.Environ(), "PYTHONPATH="+f.Path("site"), "SALT_CONFIG_DIR="+f.Path(fleettest.Master))
	if output, err := script.CombinedOutput(); err != nil || string(output) != "passed\n" {
		t.Errorf("%v\n%s", err, output)
	}

	f.Write("salt/_runners/census.py", `
import salt.client
import salt.wheel

def take():
    keys = salt.wheel.WheelClient(__opts__).cmd("key.list_all")["minions"]
    return [len(keys), salt.client.get_local_client(__opts__["conf_file"]).cmd("web1", "grains.get", ["role"])]
`)
	f.Run("salt-run", "saltutil.sync_runners")
	if got := f.Run("salt-run", "census.take", "--out=json", "--out-indent=-1"); strings.TrimSpace(got.Stdout) != `[3, {"web1": "web"}]` {
		t.Errorf("the runner gave %+v", got)
	}
}
