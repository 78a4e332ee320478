package fleet

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
)

// pillarUpToHosts ends where its hosts, which are scripted devices, are to be listed.
func pillarUpToHosts(knownHosts, sshConfig string) string {
	return fmt.Sprintf("proxy: {proxytype: nornir, trust_on_first_use: true, known_hosts: '%s', ssh_config_file: '%s', runner: {options: {connect_retry: 0}}}\n"+
		"defaults: {hostname: %s, username: %s, password: %s, platform: cisco_ios}\nhosts:\n",
		knownHosts, sshConfig, devicetest.Host, devicetest.Username, devicetest.Password)
}

func TestNornirsStatesAndRunner(t *testing.T) {
	f, routers := proxyFleet(t, nil), map[string]*devicetest.Device{}
	f.Write("ssh_config", "")
	for proxy, hosts := range map[string][]string{"east": {"e1", "e2"}, "west": {"w1"}} {
		pillar := pillarUpToHosts(f.Path(proxy+".known"), f.Path("ssh_config"))
		for _, host := range hosts {
			routers[host] = devicetest.New(t, devicetest.Script{Hostname: host})
			pillar += fmt.Sprintf("  %s: {port: %d}\n", host, routers[host].Port())
		}
		f.Write("pillar/"+proxy+".sls", pillar)
		addProxy(f, proxy, "")
	}
	has := func(host, line string) bool { return strings.Contains(routers[host].Running(), line) }

	f.Write("salt/ntp.j2", "ntp server {{ host.name }}.example")
	f.Write("salt/ntp.sls", "ntp: {nr.cfg: [filename: 'salt://ntp.j2']}")
	apply := func(want string, words ...string) (comment string) {
		t.Helper()
		r := everyResult[map[string]struct {
			Result  any
			Comment string
			Changes map[string]map[string]struct{ Diff string }
		}](t, f, append([]string{"east", "state.apply", "ntp"}, words...)...)["east"]["nr_|-ntp_|-ntp_|-cfg"]
		got := fmt.Sprint(r.Result)
		for _, host := range []string{"e1", "e2"} {
			if change, listed := r.Changes[host]; listed {
				got += " " + host
				if !strings.Contains(change["napalm_configure"].Diff, "+ntp server "+host) {
					t.Errorf("%s has the change %v", host, change)
				}
			}
		}
		if got != want {
			t.Errorf("%v gave %+v, want %s", words, r, want)
		}
		return r.Comment
	}
	routers["e2"].Configure("ntp server e2.example")
	if apply("<nil> e1", "test=True"); has("e1", "ntp") {
		t.Error("the dry run changed the device")
	}
	apply("true e1")
	apply("true")
	apply("true", "test=True")

	run := func(status int, words ...string) string {
		t.Helper()
		got := f.Run("salt-run", append([]string{"--out=json"}, words...)...)
		if got.Status != status {
			t.Errorf("%v gave %+v", words, got)
		}
		return got.Stdout + got.Stderr
	}
	if got := run(0, "nr.inventory", "*1"); !strings.Contains(got, "| west     | w1 ") || strings.Contains(got, "e2") {
		t.Errorf("the inventory is %s", got)
	}
	var called map[string][]struct {
		Result string
		Proxy  string `json:"minion_id"`
	}
	if err := json.Unmarshal([]byte(run(0, "nr.call", "cli", "show running-config", "FB=*1")), &called); err != nil ||
		len(called) != 2 || called["w1"][0].Proxy != "west" || !strings.Contains(called["e1"][0].Result, "ntp server e1") {
		t.Errorf("the call gave %+v, %v", called, err)
	}
	for host := range routers {
		f.Write("configs/"+host+".txt", "\uFEFFlogging host {{ host.name }}\r\n")
	}
	folder := "fromdir=" + f.Path("configs")
	for want, words := range map[string][]string{
		"interactive=False":            {"nr.cfg", folder},
		"no proxy has these hosts: x9": {"nr.cfg", "fromdict={x9: a, e1: b}", "interactive=False"},
		"no proxy has a host":          {"nr.call", "cli", "show clock", "FB=x*"},
		"does not have the runner":     {"nr.diagram"},
	} {
		if got := run(1, words...); !strings.Contains(got, want) {
			t.Errorf("%v gave %s", words, got)
		}
	}
	if got := run(0, "nr.cfg", folder, "dry_run=True"); !strings.Contains(got, "logging host e1") || has("e1", "logging") {
		t.Errorf("the dry run gave %s", got)
	}
	if run(0, "nr.cfg", folder, "interactive=False", "host_batch=1", "first_batch=2"); has("e1", "logging") || !has("e2", "logging host e2") || !has("w1", "logging host w1") {
		t.Error("the second and third batches alone should be configured")
	}

	routers["e1"].Configure("no ntp server e1.example")
	routers["e2"].Close()
	if comment := apply("false e1"); !strings.Contains(comment, "Failed on e2") {
		t.Errorf("the comment is %s", comment)
	}
	apply("false", "test=True")
	if got := run(1, "nr.call", "cli", "show running-config"); !strings.Contains(got, "hostname w1") {
		t.Errorf("one failure cost the others' results: %s", got)
	}

	heard := make(chan string, 1)
	go func() { heard <- f.Run("salt-run", "nr.event", "count=1").Stdout }()
	f.Await("an event", func() bool {
		run(0, "nr.call", "cli", "show clock", "FL=w1", "event_progress=True")
		return len(heard) > 0
	})
	if got := <-heard; !strings.HasPrefix(got, "nornir-proxy/") {
		t.Errorf("the event is %s", got)
	}
}

func TestTheRunnerReachesEveryHostOfAName(t *testing.T) {
	f, routers := proxyFleet(t, nil), map[string]*devicetest.Device{}
	f.Write("ssh_config", "")
	for _, proxy := range []string{"east", "west"} {
		routers[proxy] = devicetest.New(t, devicetest.Script{})
		f.Write("pillar/"+proxy+".sls", pillarUpToHosts(f.Path(proxy+".known"), f.Path("ssh_config"))+fmt.Sprintf("  edge: {port: %d}\n", routers[proxy].Port()))
		addProxy(f, proxy, "")
	}
	called := f.Run("salt-run", "nr.call", "cli", "show clock", "FL=edge")
	pushed := f.Run("salt-run", "nr.cfg", "fromdict={edge: ntp server a}", "interactive=False")
	for proxy, router := range routers {
		if !strings.Contains(called.Stdout, proxy) || !strings.Contains(router.Running(), "ntp server a") {
			t.Errorf("%s was left out of\n%+v\nor\n%+v", proxy, called, pushed)
		}
	}
}
