package nr_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
)

func TestAPushIsTrueWithEveryPlugin(t *testing.T) {
	for plugin, key := range map[string]string{"napalm": "napalm_configure", "netmiko": "netmiko_send_config", "scrapli": "scrapli_send_config"} {
		l := newLab(t, "proxy: {nr_cfg: {plugin: "+plugin+"}}", devicetest.Script{}, devicetest.Script{Platform: "arista_eos"})
		both := func(want string) string {
			return "'r1': {'" + key + "'..." + want + "...'r2': {'" + key + "'..." + want
		}
		const line, differs = "ntp server {{ host.name }}.example", "'changed': True, 'diff': ...+...ntp server r"
		l.expect(0, both(differs), "nr.cfg", line, "dry_run=True")
		if strings.Contains(l.routers[0].Running()+l.routers[1].Running(), "ntp") || l.timesReceived(1, "ntp server r1.example") > 0 {
			t.Errorf("%s: a dry run sent a change", plugin)
		}
		l.expect(0, both(differs), "nr.cfg", line)
		if !strings.Contains(l.routers[1].Running(), "ntp server r2.example") {
			t.Errorf("%s: r2 has\n%s", plugin, l.routers[1].Running())
		}
		l.expect(0, both("'changed': False, 'diff': '', 'failed': False"), "nr.cfg", line)
		l.expect(1, "'r1'...rejected 'bogus'...'changed': True, 'diff': '+logging on', 'failed': True...'r2'...'changed': False...'failed': True", "nr.cfg", "logging on", "bogus")
	}
}

func TestAPushIsNeverRetried(t *testing.T) {
	l := newLab(t, "", devicetest.Script{Faults: map[string]devicetest.Fault{"logging on": devicetest.Drop}}, devicetest.Script{})
	l.expect(1, "'r1'...'failed': True...'task_retry': 0...'r2'...'changed': True...'failed': False", "nr.cfg", "logging on")
	if n := l.timesReceived(1, "logging on"); n != 1 {
		t.Errorf("the line was sent %d times", n)
	}
}

func TestCommitOptions(t *testing.T) {
	l := newLab(t, "", devicetest.Script{Platform: "juniper_junos"})
	l.expect(1, "does not support commit=False", "nr.cfg", "set system ntp server a", "commit=False")
	l.expect(0, "'changed': True", "nr.cfg", "set system ntp server a", "commit={confirm: true}", "commit_final_delay=0.01")
	if l.routers[0].ExpireTimedCommit() {
		t.Error("the commit was not confirmed")
	}
	l.expect(0, "'changed': True", "nr.cfg", "set system ntp server b", "revert_in=60")
	if !l.routers[0].ExpireTimedCommit() {
		t.Error("the commit was not timed")
	}
}

func TestTemplatesAreRenderedForEachHost(t *testing.T) {
	l := newLab(t, `
hosts: {r1: {data: {asn: 1}}, r2: {data: {ntp: [own]}}}
groups: {lab: {data: {ntp: [a, b]}}}
site: paris`, devicetest.Script{}, devicetest.Script{})
	gen := func(retcode int, want string, words ...string) {
		t.Helper()
		l.expect(retcode, want, "nr.cfg_gen", words...)
	}
	l.write("cisco_ios.j2", "{% for s in host['ntp'] %}ntp {{ s }};{% endfor %} {{ pillar.site }} {{ host.get('asn', 0) }} {{ 'lab' in host.groups }} {{ 'asn' in host }} {{ host }}")
	gen(0, "{'r1': {'salt_cfg_gen': 'ntp a;ntp b; paris 1 True True r1'}, 'r2': {'salt_cfg_gen': 'ntp own; paris 0 True False r2'}}", "filename=salt://{{ host.platform }}.j2")
	gen(1, "'r1': {'salt_cfg_gen': 'bgp 1'}...'r2'...asn", "bgp {{ host.data.asn }}")
	gen(0, "'a'...'b'", "config={r1: a, r2: b}")
	gen(1, "has no 'r2'", "config={r1: a}")
	l.write("job.sls", "mtu: {{ 9 * 1000 }}")
	gen(0, "9000 near far", "mtu {{ job_data.link.mtu }} {{ a }} {{ b }}", "job_data={link: 'salt://job.sls'}", "context={a: near}", "defaults={a: far, b: far}")
	gen(0, "x {{ raw }}", "x {{ raw }}", "render=[]")
	gen(0, "{% for", "filename=salt://cisco_ios.j2", "download=[filename]")
	gen(1, "gone.j2", "filename=salt://gone.j2")
	gen(refused, "exactly one of", "a", "filename=salt://cisco_ios.j2")
	for range 2 {
		gen(0, "x ['a', 'b', 'c']", "x {% do host.ntp.append('c') %}{{ host.ntp }}", "FL=r1")
	}

	gen(0, "r1", "kept {{ host.name }}", "hcache=True", "dcache=all")
	gen(0, "'kept r1, kept r2'", "{{ host.hcache.salt_cfg_gen }}, {{ host.defaults.data.all.r2.salt_cfg_gen }}", "FL=r1")
	l.expect(0, "{'hcache': True}", "nr.nornir", "clear_hcache", "FL=r1")
	l.expect(0, "{'all': True}", "nr.nornir", "clear_dcache")
	gen(0, "'has False False'...'has True False'", "has {{ 'hcache' in host }} {{ 'all' in host }}")
}
