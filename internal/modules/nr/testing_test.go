package nr_test

import (
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
)

func testedLab(t *testing.T) *lab {
	return newLab(t, "hosts: {r1: {data: {peer: a, checks: {ntp: [[show ntp, contains, peer a]]}}}, r2: {data: {peer: c}}}",
		devicetest.Script{Outputs: map[string]string{"show ntp": "peer a", "show r1": `{"ports": [{"mtu": 9000}]}`}},
		devicetest.Script{Outputs: map[string]string{"show ntp": "peer b", "show r2": "two"}})
}

func TestASingleTest(t *testing.T) {
	l := testedLab(t)
	l.expect(0, "[{'result': 'PASS', 'changed': False, 'diff': '', 'failed': False, 'exception': None, 'name': 'show ntp contains peer..', "+
		"'task': 'show ntp', 'test': 'contains', 'criteria': 'peer', 'success': True, 'count': 1...'host': 'r1'}...'PASS'",
		"nr.test", "show ntp", "contains", "peer", "count=1", "plugin=scrapli")
	l.expect(1, "[{'host': 'r2', 'name': 'own', 'result': 'FAIL'}]", "nr.test", "show ntp", "contains", "peer {{ host.peer }}", "own", "failed_only=True", "add_details=False")
	l.expect(1, "'ERROR'...rejected 'show nothing'", "nr.test", "show nothing", "ncontains", "x", "FL=r1")
	l.expect(0, "'PASS'", "nr.test", "show r1", "equal", "9000", "path=ports.*.mtu", "dp=load_json", "FL=r1")
	l.expect(0, "r1...PASS", "nr.test", "tests=checks.ntp", "table=brief")
	l.expect(refused, "the tests of r2: its data has no list at 'checks.ntp'", "nr.test", "tests=checks.ntp", "strict=True")
	l.expect(refused, "no test 'eval'", "nr.test", "show ntp", "eval", "expr=True")
	l.expect(1, "{'r1': {'peered': 'PASS'}, 'r2': {'peered': 'FAIL'}}", "nr.cli", "show ntp", "tests=[[show ntp, contains, peer a, peered]]")
	l.routers[1].Close()
	l.expect(1, "'PASS'...'r1'...'ERROR'...'r2'", "nr.test", "show ntp", "ncontains", "x")
}

func TestASuite(t *testing.T) {
	l := testedLab(t)
	l.write("lines.txt", "\uFEFFpeer\r\n")
	l.write("suite.j2", `
- {name: own, task: 'show {{ host.name }}', test: contains_re, pattern: 'ports|two'}
- {name: lines, task: show ntp, test: contains_lines, pattern: 'salt://lines.txt'}
- {name: second, task: show ntp, test: equal, pattern: peer b, cli: {FB: r2}}
- {name: made, test: equal, pattern: '{{ host.name }}', salt: {function: nr.cfg_gen, config: '{{ "{{ host.name }}" }}'}}
`)
	l.expect(0, "{'r1': {'own': 'PASS', 'lines': 'PASS', 'made': 'PASS'}, 'r2': {'own': 'PASS', 'lines': 'PASS', 'second': 'PASS', 'made': 'PASS'}}",
		"nr.test", "suite=salt://suite.j2", "to_dict=True", "add_details=False")
	l.expect(0, "{'r1': [{'name': 'own', 'task': 'show r1', 'test': 'contains_re', 'pattern': 'ports|two'}], 'r2'", "nr.test", "suite=salt://suite.j2", "subset=o*", "dry_run=True")
	l.expect(refused, "the tests of r1: test 2: the test equal needs a pattern", "nr.test", "suite=[[reload, contains, x], {task: a, test: equal}]")
	if n := l.timesReceived(1, "show ntp") + l.timesReceived(1, "reload"); n != 1 {
		t.Errorf("r1 got %q", l.routers[0].Received())
	}
}

func TestASuiteAsSaltNornirsManualWritesIt(t *testing.T) {
	l := testedLab(t)
	l.write("suite.txt", "- {name: core, task: show ntp, test: contains, pattern: peer a, FB: '*1', plugin: scrapli}")
	l.expect(0, "[{'host': 'r1', 'name': 'core', 'result': 'PASS'}]", "nr.test", "suite=salt://suite.txt", "add_details=False")
	l.expect(0, "'r1'...'scrapli'", "nr.nornir", "connections")
	l.expect(0, "'PASS'", "nr.test", "suite={{ host.checks.ntp }}", "FL=r1")
	l.expect(0, "'PASS'", "nr.test", `commands=["show ntp"]`, "test=contains", "pattern=peer", "enable=True")
	l.expect(0, "'PASS'", "nr.test", "show r1", "cerberus", "{ports: {type: list}}", "dp=load_json", "FL=r1")
}

func TestASuiteCannotPushOrRunItself(t *testing.T) {
	l := testedLab(t)
	l.write("self.txt", "- {test: contains, pattern: x, salt: {function: nr.test, suite: 'salt://self.txt'}}")
	l.expect(refused, "'function' cannot be 'nr.test'", "nr.test", "suite=salt://self.txt")
	l.expect(refused, "'function' cannot be 'nr.cfg'", "nr.test", "suite=[{test: contains, pattern: x, salt: {function: nr.cfg, config: ip routing}}]")
}

func TestAPatternIsMaskedBeforeItIsCutShort(t *testing.T) {
	testedLab(t).expect(0, "'name': 'show ntp ncontains key *****..'...'criteria': 'key ********** or ******", "nr.test", "show ntp", "ncontains", "key {{ host.password }} or {{ host.password }}")
}
