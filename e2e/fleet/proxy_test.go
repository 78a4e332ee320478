package fleet

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

// proxyFleet gives each id the pillar pillar/ID.sls.
func proxyFleet(t *testing.T, pillars map[string]string) *fleettest.Fleet {
	f := fleettest.New(t, patient)
	f.Write("pillar/top.sls", "base: {'*': ['{{ grains.id }}']}")
	for id, text := range pillars {
		f.Write("pillar/"+id+".sls", text)
	}
	return f
}

func addProxy(f *fleettest.Fleet, id, extra string) *fleettest.Daemon {
	d := f.StartProxy(id, extra)
	f.AwaitPing(id)
	return d
}

func expectResult[R any](t *testing.T, f *fleettest.Fleet, want R, id string, words ...string) {
	t.Helper()
	if got := everyResult[R](t, f, append([]string{id}, words...)...)[id]; !reflect.DeepEqual(got, want) {
		t.Errorf("%s %v gave %v, want %v", id, words, got, want)
	}
}

func expectFailure(t *testing.T, f *fleettest.Fleet, want string, words ...string) {
	t.Helper()
	if got := f.Run("salt", append([]string{"--timeout=60"}, words...)...); got.Status == 0 || !strings.Contains(got.Stdout, want) {
		t.Errorf("%v gave %+v, want a failure with %q", words, got, want)
	}
}

const dummyPillar = "proxy: {proxytype: dummy}\n"

func TestAProxyManagesItsDeviceAndNotItsHost(t *testing.T) {
	f := proxyFleet(t, map[string]string{"r1": dummyPillar + "mine_functions: {pkg.version: [tinc]}"})
	f.Write("r1/proxy.d/r1/own.conf", "site: lab")
	f.Write("r1/proxy.d/other/own.conf", "site: core")
	f.Write("salt/device.sls", "samba: service.running\nntp: service.dead\nvim: {pkg.installed: [{version: '9.0'}]}\nredbull: pkg.removed")
	addProxy(f, "r1", "")

	expectResult(t, f, map[string]string{"os": "proxy", "dummy_grain_2": "two", "ipv4": ""}, "r1", "grains.item", "os", "dummy_grain_2", "ipv4")
	expectResult(t, f, "lab", "r1", "config.get", "site")
	if got := everyResult[bool](t, f, "-G", "dummy_grain_1:one", "test.ping"); !got["r1"] {
		t.Errorf("the master does not know the device's grains: %v", got)
	}
	expectFailure(t, f, "this minion is a proxy", "r1", "user.list_users")

	changed := func(words ...string) (n int) {
		type result struct {
			Result  *bool
			Changes map[string]any
		}
		for key, r := range everyResult[map[string]result](t, f, append([]string{"r1", "state.apply", "device"}, words...)...)["r1"] {
			if n += len(r.Changes); r.Result != nil && !*r.Result {
				t.Errorf("%s failed", key)
			}
		}
		return n
	}
	if dry, first, second := changed("test=True"), changed(), changed(); dry != 4 || first != 4 || second != 0 {
		t.Errorf("a dry run, a first and a second changed %d, %d and %d", dry, first, second)
	}
	expectResult(t, f, map[string]string{"role": "edge"}, "r1", "grains.setval", "role", "edge")
	f.Await("the mine", func() bool {
		return strings.Contains(f.Run("salt", "r1", "mine.get", "r1", "pkg.version").Stdout, "1.4")
	})

	f.Daemon("r1").Stop()
	addProxy(f, "r1", "")
	expectResult(t, f, map[string]string{"vim": "9.0", "redbull": ""}, "r1", "pkg.version", "vim", "redbull")
	expectResult(t, f, "edge", "r1", "grains.get", "role")
}

func TestAProxyWithoutADeviceSaysWhyAndCanBeMended(t *testing.T) {
	f := proxyFleet(t, map[string]string{"r1": "{}"})
	f.StartProxy("r1", "").AwaitLog("names a proxytype", 1)
	expectFailure(t, f, "names a proxytype", "r1", "test.ping")
	for pillar, want := range map[string]string{
		"proxy: {proxytype: dumy}":                     "there is no proxytype 'dumy'",
		"proxy: {proxytype: deltaproxy, ids: [../up]}": "in proxy:ids",
		"proxy: {proxytype: deltaproxy, ids: [r1]}":    "the deltaproxy itself",
		"proxy: [": "its pillar has errors",
	} {
		f.Write("pillar/r1.sls", pillar)
		f.Run("salt", "r1", "saltutil.refresh_pillar")
		expectFailure(t, f, want, "r1", "test.ping")
	}
	for _, pillar := range []string{dummyPillar, "proxy: ["} {
		f.Write("pillar/r1.sls", pillar)
		f.Run("salt", "r1", "saltutil.refresh_pillar")
		expectResult(t, f, true, "r1", "service.status", "ntp")
	}
}

func TestAProxysJobCanBeKilledAndItsReturnOutlivesIt(t *testing.T) {
	f := proxyFleet(t, map[string]string{"r1": dummyPillar})
	proxy, db := addProxy(f, "r1", ""), storeOf(t, f, fleettest.Master)
	sleeper := func() string {
		jid := publish(t, f, only("r1"), "test.sleep", 600)
		f.Await("the job to run", func() bool { return strings.Contains(f.Run("salt", "r1", "saltutil.running").Stdout, jid) })
		return jid
	}
	killed, cutShort := sleeper(), sleeper()
	expectFailure(t, f, "can only be stopped", "r1", "saltutil.signal_job", killed, "1")
	f.Run("salt", "r1", "saltutil.kill_job", killed)
	expectStopped := func(jid string) {
		f.Await("the return of "+jid, func() bool {
			ret, err := db.Return(t.Context(), jid, "r1")
			return err == nil && strings.Contains(ret.Load.Text("return"), "a signal stopped test.sleep")
		})
	}
	expectStopped(killed)
	proxy.Stop()
	addProxy(f, "r1", "")
	expectStopped(cutShort)
}

func TestADeltaproxyRunsAMinionForEachDevice(t *testing.T) {
	const controller = "proxy: {proxytype: deltaproxy, ids: [%s]}"
	f := proxyFleet(t, map[string]string{"ctl": fmt.Sprintf(controller, "a, b, bad"), "a": dummyPillar, "b": dummyPillar, "c": dummyPillar, "bad": "{}"})
	proxy := f.StartProxy("ctl", "")
	proxy.AwaitLog("ready for jobs", 4)
	expectFailure(t, f, "names a proxytype", "bad", "test.ping")
	expectResult(t, f, "running", "a", "service.start", "samba")
	if got := everyResult[bool](t, f, "-L", "a,b", "service.status", "samba"); !reflect.DeepEqual(got, map[string]bool{"a": true, "b": false}) {
		t.Errorf("the devices are not apart: %v", got)
	}
	keyOf := func(id string) string {
		return string(must(os.ReadFile(f.Path("master/etc/salt/pki/master/minions/" + id))))
	}
	if keyOf("a") == keyOf("b") || keyOf("a") == keyOf("ctl") {
		t.Error("two minions share a key")
	}

	f.Write("pillar/ctl.sls", fmt.Sprintf(controller, "a, c"))
	f.Run("salt", "ctl", "saltutil.refresh_pillar")
	proxy.AwaitLog("ready for jobs", 5)
	expectResult(t, f, true, "c", "test.ping")
	expectFailure(t, f, "Not connected", "b", "test.ping")
	if n := strings.Count(proxy.Log(), "ready for jobs"); n != 5 {
		t.Errorf("a device that stayed was started again: %d starts", n)
	}
}

func TestDevicesShareAKeyPairThatWasThereBefore(t *testing.T) {
	f := proxyFleet(t, map[string]string{"ctl": "proxy: {proxytype: deltaproxy, ids: [a], parallel_startup: false}", "a": dummyPillar})
	f.AddMinion("old", "")
	pair := func(ending string) string {
		return string(must(os.ReadFile(f.Path("old/etc/salt/pki/minion/minion" + ending))))
	}
	f.Write("ctl/etc/salt/pki/proxy/minion.pem", pair(".pem"))
	f.Write("ctl/etc/salt/pki/proxy/minion.pub", pair(".pub"))
	f.Write("master/etc/salt/pki/master/minions/a", pair(".pub"))
	f.StartProxy("ctl", "").AwaitLog("ready for jobs", 2)
	expectResult(t, f, true, "a", "test.ping")
}

const ownProxy = `
import os
__proxyenabled__ = ["box"]

class Line:
    calls = 0

def _note(word):
    with open(__opts__["proxy"]["diary"], "a") as diary:
        diary.write(word + " ")

def init(opts):
    if not os.path.exists(opts["proxy"]["cable"]):
        raise OSError("the cable is out")
    __context__["line"] = Line()
    _note("init")

def line():
    return __context__["line"]

def ping():
    return "pong"

def grains():
    return {"model": __opts__["proxy"]["model"]}

def alive(opts):
    return os.path.exists(opts["proxy"]["cable"])

def shutdown(opts):
    _note("shutdown")
`

const ownModule = `
import os
import salt.utils.platform

def __virtual__():
    return salt.utils.platform.is_proxy() and "box.line" in __proxy__

def count():
    line = __proxy__["box.line"]()
    line.calls += 1
    return line.calls

def nested():
    return __salt__["state.apply"]("counted")

def crash():
    os._exit(1)
`

func TestATreesOwnProxyKeepsItsConnection(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip(err)
	}
	f := proxyFleet(t, nil)
	describe := func(model string) {
		f.Write("pillar/r1.sls", fmt.Sprintf("proxy: {proxytype: box, model: %s, cable: %q, diary: %q}", model, f.Path("cable"), f.Path("diary")))
	}
	describe("x1")
	f.Write("salt/_proxy/box.py", ownProxy)
	f.Write("salt/_modules/box.py", ownModule)
	f.Write("salt/_grains/device.py", "__proxyenabled__ = ['box']\ndef seen(proxy):\n    return {'seen': proxy['box.ping']()}")
	f.Write("salt/_grains/host.py", "def host():\n    return {'for_hosts': 'yes'}")
	f.Write("salt/counted.sls", "{{ salt['box.count']() }}th: test.nop")
	proxy := f.StartProxy("r1", "proxy_keep_alive_interval: 0.005")
	proxy.AwaitLog("_proxy/box.py:14", 1)
	expectFailure(t, f, "the cable is out", "r1", "test.ping")

	f.Write("cable", "")
	f.Await("the device's grains", func() bool { return f.Run("salt", "-G", "model:x1", "test.ping").Status == 0 })
	expectResult(t, f, "pong", "r1", "test.ping")
	expectResult(t, f, map[string]string{"seen": "pong", "for_hosts": ""}, "r1", "grains.item", "seen", "for_hosts")
	expectResult(t, f, 1, "r1", "box.count")
	if got := f.Run("salt", "r1", "box.nested"); !strings.Contains(got.Stdout, "2th") {
		t.Errorf("a call within a call gave %+v", got)
	}
	expectResult(t, f, 3, "r1", "box.count")

	expectFailure(t, f, "interpreter ended", "r1", "box.crash")
	expectResult(t, f, 1, "r1", "box.count")
	describe("x2")
	f.Run("salt", "r1", "saltutil.refresh_pillar")
	expectResult(t, f, "x2", "r1", "grains.get", "model")
	proxy.Stop()
	if got := string(must(os.ReadFile(f.Path("diary")))); got != "init init shutdown init shutdown " {
		t.Errorf("the module was told: %s", got)
	}
}

func TestADevicesPasswordLeavesItsProxyInNoResultEventOrLog(t *testing.T) {
	f := proxyFleet(t, map[string]string{"r1": "proxy: {proxytype: dummy, passwd: open-sesame}\nmine_functions: {pillar.get: ['proxy:passwd']}"})
	f.Write("salt/tell.sls", "{% set word = pillar.proxy.passwd %}{% do salt.log.error('logged ' ~ word) %}\n"+
		"told: {event.send: [{data: {word: {{ word }}}}]}")
	proxy := addProxy(f, "r1", "")
	masked := "**********"

	expectResult(t, f, masked, "r1", "pillar.get", "proxy:passwd")
	f.Await("the mine", func() bool {
		return strings.Contains(f.Run("salt", "r1", "mine.get", "r1", "pillar.get").Stdout, masked)
	})
	f.Run("salt", "r1", "state.apply", "tell")
	proxy.AwaitLog("logged "+masked, 1)
	var events string
	f.Await("the event", func() bool {
		events = f.Run("salt-run", "--out=json", "event.replay", "1h", "told").Stdout
		return strings.Contains(events, `"word"`)
	})
	if all := events + f.Run("salt-run", "cache.mine", "r1").Stdout + proxy.Log(); strings.Contains(all, "sesame") {
		t.Errorf("the password is in:\n%s", all)
	}
	f.Write("pillar/r1.sls", "proxy: {proxytype: dummy, passwd: newer-word}")
	expectResult(t, f, map[string]map[string]string{"proxy": {"proxytype": "dummy", "passwd": masked}}, "r1", "pillar.items")
}

func TestADevicesPasswordIsMaskedInTheEventsOfEnginesAndLocalPrograms(t *testing.T) {
	f := proxyFleet(t, map[string]string{"r1": "proxy: {proxytype: dummy, passwd: open-sesame}"})
	f.Write("tell.sh", `#!/bin/sh
until [ -e "$0.go" ]; do sleep 0.1; done
echo '{"tag": "told/engine", "data": {"word": "open-sesame"}}'
exec sleep 600`)
	f.Check(os.Chmod(f.Path("tell.sh"), 0o755))
	addProxy(f, "r1", fmt.Sprintf("engines: [{script: {cmd: %q}}]", f.Path("tell.sh")))
	f.Write("tell.sh.go", "")
	f.Run("salt", "r1", "event.fire", "{tag: told/bus, data: {word: open-sesame}}", "fire_master")
	f.Run("salt", "r1", "event.fire_master", "{}", "told/preload", "preload={word: open-sesame}")
	var events string
	f.Await("the events", func() bool {
		events = f.Run("salt-run", "--out=json", "event.replay", "1h", "told/*").Stdout
		return strings.Count(events, `"word"`) == 3
	})
	if strings.Contains(events, "sesame") {
		t.Errorf("the password is in:\n%s", events)
	}
}
