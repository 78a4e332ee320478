//go:build integration

package returners_test

import (
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const ownReturner = `
import json

def _write(name, document):
    with open(__salt__["config.option"]("ledger.dir") + "/" + name, "a") as file:
        file.write(json.dumps(document) + "\n")

def returner(ret):
    _write("returns", ret)

def save_load(jid, load, minions=None):
    _write("jobs", {"fun": load["fun"], "minions": minions})

def event_return(events):
    for event in events:
        _write("events", {"n": event["data"]["n"]})
`

func TestATreesOwnReturnerServesTheMaster(t *testing.T) {
	dir := t.TempDir()
	f := fleettest.New(t, open+"event_return: ledger\nevent_return_whitelist: [shop/*]\nmaster_job_cache: ledger\nrunner_returns: false\nledger.dir: "+dir)
	f.AddMinion("web1", "")
	f.Daemon(fleettest.Master).AwaitLog("there is no returner 'ledger'", 1)
	f.Write("salt/_returners/ledger.py", ownReturner)
	run(t, f, "salt-run", "saltutil.sync_returners")
	for _, data := range []string{"{n: 1}", "{}", "{n: 2}"} {
		run(t, f, "salt-run", "event.send", "shop/sale", data)
	}
	expect(t, "events", at("n", awaitLines(t, f, filepath.Join(dir, "events"), 2)...), "1 2")
	f.Daemon(fleettest.Master).AwaitLog("_returners/ledger.py:16", 1)
	returns, jobs := awaitLines(t, f, filepath.Join(dir, "returns"), 1), awaitLines(t, f, filepath.Join(dir, "jobs"), 1)
	expect(t, "the job cache", at("id", returns...)+at("return", returns...)+at("fun", jobs[0])+at("minions", jobs[0]), "web1Truetest.ping['web1']")
}
