// Package compliance tests the runner of that name on whole fleets.
package compliance

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

type standing struct {
	Error  string
	Counts map[string]int
	Checks map[string]struct{ Status, Detail, Manual string }
}

// run calls a function of the runner, whose exit status must say whether the minions comply.
func run(t *testing.T, f *fleettest.Fleet, compliant bool, function string, words ...string) map[string]standing {
	t.Helper()
	r := f.Run("salt-run", append([]string{"--out=json", "compliance." + function}, words...)...)
	var report struct {
		Compliant bool
		Minions   map[string]standing
	}
	if err := json.Unmarshal([]byte(r.Stdout), &report); err != nil || report.Compliant != compliant || r.Status == 0 != compliant {
		t.Fatalf("%s %v: %v, status %d:\n%s%s", function, words, err, r.Status, r.Stdout, r.Stderr)
	}
	return report.Minions
}

func expect(t *testing.T, s standing, statuses map[string]string) {
	t.Helper()
	for check, want := range statuses {
		if got := s.Checks[check]; got.Status != want {
			t.Errorf("%s is %+v, want %s. %s", check, got, want, s.Error)
		}
	}
}

func TestAProfileWithExemptions(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.AddMinion("db1", "")
	f.Write("salt/compliance/site.yaml", fmt.Sprintf(`
checks:
  marked: {title: It is marked, states: [grains.present: {name: marked, value: yes}]}
  lapsed: {title: It is marked again, states: [grains.present: {name: again, value: yes}]}
  elsewhere: {title: It never applies, states: [file.managed: {name: %[1]s, onlyif: 'false'}]}
  by-hand: {title: A person has been here, manual: Go there., states: [file.managed: {name: %[1]s}]}
`, f.Path("visited")))
	f.Write("salt/compliance/exemptions.yaml", `
site:
  - {checks: [marked], minions: [db*], reason: It is special, expires: 2999-12-31}
  - {checks: [lapsed], minions: [db*], reason: It was special, expires: 2020-01-01}`)

	minions := run(t, f, false, "assess", "*", "site", "all=True")
	expect(t, minions["web1"], map[string]string{"marked": "failed", "elsewhere": "not applicable", "by-hand": "failed"})
	expect(t, minions["db1"], map[string]string{"marked": "exempt", "lapsed": "failed"})

	minions = run(t, f, false, "remediate", "*", "site")
	expect(t, minions["web1"], map[string]string{"marked": "fixed", "by-hand": "failed"})
	expect(t, minions["db1"], map[string]string{"marked": "exempt", "lapsed": "fixed"})
	run(t, f, true, "assess", "*", "site", "checks=marked,lapsed")
	f.Write("visited", "")
	run(t, f, true, "assess", "*", "site")

	f.Daemon("db1").Stop()
	if run(t, f, false, "assess", "*", "site")["db1"].Error == "" {
		t.Error("a silent minion was assessed")
	}
}

func TestAMisspeltArgumentDoesNotPass(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.Write("open", "")
	f.Write("salt/compliance/site.yaml", fmt.Sprintf("checks: {private: {title: It is private, states: [file.managed: {name: %s, mdoe: '0600'}]}}", f.Path("open")))
	if got := run(t, f, false, "assess", "web1", "site")["web1"].Checks["private"]; !strings.Contains(got.Detail, "no argument 'mdoe'") {
		t.Errorf("got %+v", got)
	}
}

func TestSlipsAreRefusedBeforeAnythingIsSent(t *testing.T) {
	f := fleettest.New(t, "")
	const sound = "checks: {a: {title: A, states: [test.nop: {name: a}]}}"
	for _, c := range []struct{ profile, exemptions, want string }{
		{"checks:\n  a: {titel: A}", "", "site.yaml:2"},
		{"checks: {a: {title: A, states: [test.nop]}}", "", "states"},
		{"checks: {a: {title: A, cis: 5.10, states: [test.nop: {name: a}]}}", "", "put it in quotes"},
		{"include: [nowhere]", "", "there is no profile 'nowhere'"},
		{"title: Empty", "", "has no checks"},
		{sound, "site: [{checks: [b], minions: [x], reason: r, expires: never}]", "has no check 'b'"},
		{sound, "site: [{checks: [a], minions: [x], reason: r, expires: soon}]", "which is no date"},
		{sound, "site: [{checks: [a], minions: [x], expires: never}]", "reason"},
		{sound, "stie: []", "there is no profile 'stie'"},
		{"\ufeff" + sound + "\r\n", "", "No minions matched"},
	} {
		f.Write("salt/compliance/site.yaml", c.profile)
		f.Write("salt/compliance/exemptions.yaml", c.exemptions)
		if r := f.Run("salt-run", "compliance.remediate", "*", "site"); r.Status != 1 || !strings.Contains(r.Stdout+r.Stderr, c.want) {
			t.Errorf("%+v: status %d:\n%s%s", c, r.Status, r.Stdout, r.Stderr)
		}
	}
}
