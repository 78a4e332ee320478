//go:build integration && unix

package api

import (
	"bufio"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/python"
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

func TestAnEngineIsAClientAndAListenerOutlivesTheMaster(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, "")
	f.Check(python.Install(f.Path("site"), must(os.Executable())))
	listener := exec.CommandContext(t.Context(), "python3", "-uBc", `
import salt.config, salt.utils.event
bus = salt.utils.event.get_event("master", opts=salt.config.master_config(None))
print("listening")
print(bus.get_event(wait=60, tag="census", auto_reconnect=True)["keys"])`)
	listener.Env = append(os.Environ(), "PYTHONPATH="+f.Path("site"), "SALT_CONFIG_DIR="+f.Path(fleettest.Master))
	listener.Stderr = t.Output()
	lines := bufio.NewScanner(must(listener.StdoutPipe()))
	f.Check(listener.Start())
	lines.Scan()

	f.Write("salt/_engines/census.py", `
import time
import salt.utils.event
import salt.wheel

def start():
    while True:
        keys = salt.wheel.WheelClient(__opts__).cmd("key.list_all")["local"]
        salt.utils.event.get_event("master", opts=__opts__, listen=False).fire_event({"keys": keys}, "census")
        time.sleep(0.3)
`)
	f.Run("salt-run", "saltutil.sync_engines")
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster("engines: [census]")
	if lines.Scan(); lines.Text() != "['master.pem', 'master.pub']" {
		t.Errorf("the listener heard %q", lines.Text())
	}
	f.Check(listener.Wait())
}
