//go:build integration

package engines_test

import (
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const echoEngine = `
import time
import salt.utils.event

def start(greeting):
    bus = salt.utils.event.get_master_event(__opts__, __opts__["sock_dir"])
    time.sleep(1.5)
    bus.fire_event({"said": __runners__["test.arg"](greeting)["args"][0]}, "echo/ready")
    event = bus.get_event(wait=0, tag="shop/*", match_type="fnmatch", full=True)
    __salt__["event.send"]("echo/heard", {"what": event["tag"]})
    raise RuntimeError("enough")
`

func TestATreesOwnEngineOnTheMaster(t *testing.T) {
	f := newFleet(t, "python_timeout: 1\nengines: [{echo: {greeting: hello}}]\nengines_dirs: ["+filepath.Dir(writeFile(t, "echo.py", echoEngine))+"]")
	f.awaitEvent("echo/ready", `"said": "hello"`)
	f.Run("salt-run", "event.send", "shop/sale")
	f.awaitEvent("echo/heard", `"what": "shop/sale"`)
	f.Daemon(fleettest.Master).AwaitLog("echo.py:11", 1)
}

func TestAMinionStartsAnEngineOnceItIsSynced(t *testing.T) {
	f := newFleet(t, "")
	f.Write("salt/_engines/hello.py", "import time\ndef start():\n    __salt__['event.send']('hello/' + __grains__['id'])\n    time.sleep(600)\n")
	f.AddMinion("web1", "engines: [hello]").AwaitLog("Brine has no engine 'hello'", 1)
	f.Run("salt", "web1", "saltutil.sync_engines")
	f.awaitEvent(`"tag": "hello/web1"`)
}
