//go:build unix

package plans

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
)

func TestAStateWithATimestampNeverSettles(t *testing.T) {
	s := newSite(t, "", "web1", "web2")
	s.Write("salt/top.sls", "base: {'*': [site]}")
	s.sls("site", `
motd: {file.managed: [name: 'HOST/motd', source: 'salt://motd', template: jinja]}
steady: {file.managed: [name: 'HOST/steady', contents: steady]}
`)
	for _, greeting := range []string{"Hello", "Hello", "Welcome"} {
		s.has(s.report("drift.report"), "never_settle", "{}")
		s.Write("salt/motd", greeting+"\n\n# Written at {{ None | strftime('%H:%M:%S.%f') }}\n")
		s.expect(0, "salt web* state.apply")
	}
	report := s.report("drift.report")
	s.has(report, "in_line", "['web1', 'web2']")
	s.has(report, "never_settle>file.managed motd (site)>minions", "['web1', 'web2']")
	s.has(report, "never_settle>file.managed motd (site)>runs", 3)
	restless := report.Dict("never_settle")
	lines := value.Repr(restless.Dict("file.managed motd (site)").Get("lines"))
	if restless.Len() != 1 || !regexp.MustCompile(`^\['-# Written at [\d:.]+', '\+# Written at [\d:.]+'\]$`).MatchString(lines) {
		t.Errorf("these never settle: %s", value.Repr(restless))
	}
	s.expect(0, "salt-run drift.report", "timestamp")

	s.Write("salt/motd", "Welcome\n")
	s.expect(0, "salt web* state.apply")
	s.expect(0, "salt web* state.apply")
	s.has(s.report("drift.report"), "never_settle", "{}")
}

func TestScheduledDryRunsShowDrift(t *testing.T) {
	s := newShop(t, "web1", "idle")
	s.Write("salt/top.sls", "base: {'web*': [shop]}")
	s.add("web2", "")
	s.expect(0, "salt web* state.apply")
	s.Write("hosts/web2/shop.conf", "port = 1\n")
	s.expect(0, `salt web2 schedule.add audit function=state.apply job_kwargs={"test":true} seconds=1`)
	drifted := func() *value.Dict { return s.report("drift.report").Dict("out_of_line").Dict("web2") }
	s.Await("a dry run", func() bool { return drifted() != nil })
	since := drifted().Dict("since").Text("jid")
	s.Await("another", func() bool { return drifted().Dict("latest").Text("jid") != since })

	report := s.report("drift.report")
	s.has(report, "out_of_line>web2>since>jid", since)
	s.has(report, "out_of_line>web2>states>file.managed config (shop)>status", "would change")
	s.has(report, "in_line", "['web1']")
	s.has(report, "no_runs", "['idle']")
	s.has(report, "never_settle", "{}")
	s.has(s.report("drift.report", "web1"), "out_of_line", "{}")
	s.expect(0, "salt-run drift.report", "out_of_line")
	s.expect(1, "salt-run drift.report limit=-1", "limit must be from 1")

	s.Write("hosts/web2/shop.conf", "port = 8080\n")
	s.Await("it to be in line", func() bool { return drifted() == nil })
	s.expect(0, "salt web2 schedule.delete audit")
}

func TestAdviceAndRisk(t *testing.T) {
	s := newSite(t, "")
	for i, rack := range []string{"a", "b", "a", "b"} { // in turns, so that no grain that changes with time splits them alike
		s.add(fmt.Sprint("web", i+1), "grains: {rack: "+rack+"}")
	}
	tree := `
folder: {cmd.run: [name: 'mkdir -p HOST/data']}
uplink: {cmd.run: [name: 'test {{ grains.rack }} = a']}
mirror: {cmd.run: [name: 'test {{ pillar.get("round", 0) % 2 }} = 1 -o {{ grains.id }} != web1']}
{% for i in range(10) %}
filler{{ i }}: test.succeed_with_changes
{% endfor %}
`
	s.sls("site", tree)
	s.expect(0, "plan web* site --risk", "too little history")
	for round := range 6 {
		s.expect(1, fmt.Sprintf(`salt --out=quiet --metadata {"synthetic":true} web* state.apply site pillar={"round":%d}`, round))
	}
	report := s.report("advise.report", "top=3")
	s.has(report, "commands>0>state", "cmd.run folder (site)")
	s.has(report, "commands>0>instead", "['file.directory']")
	s.has(report, "flaky>0>state", "cmd.run mirror (site)")
	s.has(report, "flaky>0>minions", "['web1']")
	s.has(report, "grains>0>state", "cmd.run uplink (site)")
	s.has(report, "grains>0>grain", "rack:b")
	s.has(report, "slow>2>runs", 24)
	s.has(report, "model>synthetic_runs", 24)
	s.has(report, "model>score>attempts", 104)
	s.expect(0, "salt-run advise.report top=1", "That may well be luck")

	shown := s.expect(0, "plan web* site --risk", "that it had not seen", "the plain failure rate's", "24 were synthetic")
	for _, group := range strings.Split(shown, "changes on")[1:] {
		risk := 0
		_, err := fmt.Sscan(regexp.MustCompile(`uplink .*\[risk (?:under )?(\d+)%`).FindStringSubmatch(group)[1], &risk)
		if inRackB := strings.Contains(group, "test b = a"); err != nil || inRackB != (risk > 50) {
			t.Errorf("the risk of uplink is %d%% in %s", risk, group)
		}
	}
	s.expect(1, "salt-run advise.risk 1", "no return of job 1")
}
