//go:build integration

package events

import (
	"strings"
	"testing"
)

func TestATreesOwnBeaconRemembersAndFollowsItsCode(t *testing.T) {
	const code = `
def validate(config):
    return "word" in config[0], "give a word"

def beacon(config):
    __context__["polls"] = __context__.get("polls", 0) + 1
    if __context__["polls"] != 2:
        return []
    return [{"tag": "said", "text": "first " + config[0]["word"] + " " + __salt__["grains.get"]("id")}]
`
	f := newFleet(t, "")
	minion := f.AddMinion("m", "beacons: {parrot: [word: hello, interval: 0.1], mute: [beacon_module: parrot, other: 1]}")
	f.Write("salt/_beacons/parrot.py", code)
	has(t, call(f, "m", "saltutil.sync_beacons"), "beacons.parrot")
	awaitEvents(f, "salt/beacon/m/parrot/said", "first hello m", 1)
	minion.AwaitLog("give a word", 1)
	f.Write("salt/_beacons/parrot.py", strings.Replace(code, "first", "second", 1))
	f.Run("salt", "m", "saltutil.sync_all")
	awaitEvents(f, "salt/beacon/m/parrot/said", "second hello m", 1)
}

func TestATreesOwnRunnerTellsOfItsProgress(t *testing.T) {
	f := newFleet(t, "")
	f.Write("salt/_runners/shop.py", `
def restock():
    __jid_event__.fire_event({"message": "half way"}, "progress")
    return __jid__
`)
	has(t, run(f, "saltutil.sync_runners"), "runners.shop")
	got := f.Run("salt-run", "shop.restock")
	has(t, got.Stderr, "half way")
	has(t, got.Stdout, "!half way")
	awaitEvents(f, "salt/run/"+strings.TrimSpace(got.Stdout)+"/progress", "half way", 1)
}
