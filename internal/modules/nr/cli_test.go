package nr_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/host/proc"
)

func shows(outputs ...string) devicetest.Script {
	s := devicetest.Script{Outputs: map[string]string{}}
	for pair := range slices.Chunk(outputs, 2) {
		s.Outputs[pair[0]] = pair[1]
	}
	return s
}

func TestEveryExampleBinds(t *testing.T) {
	for _, f := range newLab(t, "").job().Functions.All() {
		if !strings.HasPrefix(f.Name, "nr.") {
			continue
		}
		_, line, _ := strings.Cut(f.Doc.Example, " "+f.Name)
		words, err := proc.Split(line)
		if signature := f.Signature(); err == nil {
			err = signature.Bind(f.Name, args.Parse(words, nil), reflect.New(signature.Type()).Interface())
		}
		if err != nil {
			t.Errorf("the example of %s: %v", f.Name, err)
		}
		for _, p := range f.Signature().Params {
			if p.Doc == "" && !p.Unsupported {
				t.Errorf("%s does not describe its argument %s", f.Name, p.Name)
			}
		}
	}
}

func TestCommandsAndTheShapesOfResults(t *testing.T) {
	l := newLab(t, "", shows("show a", "one", "show b", "two"), shows("show a", "uno"))
	for _, plugin := range []string{"netmiko", "scrapli", "napalm"} {
		l.expect(0, "{'r1': {'show a': 'one'}, 'r2': {'show a': 'uno'}}", "nr.cli", "show a", "plugin="+plugin)
	}
	if logins := l.routers[0].Logins(); logins != 1 {
		t.Errorf("three plugins took %d logins", logins)
	}
	l.expect(1, `{'r1': {'show b': 'two', 'show a': 'one'}, 'r2': {'show b': "the device rejected 'show b': ...", 'show a': 'uno'}}`, "nr.cli", "show b", "show a")
	l.expect(0, "[{'host': 'r2', 'name': 'show a', 'result': 'uno'}]", "nr.cli", "commands=show a", "FL=r2", "to_dict=False")
	l.expect(0, "{'r1': {'show a': {'result': 'one', 'changed': False, 'diff': '', 'failed': False, 'exception': None, 'connection_retry': 0, 'task_retry': 0}}}",
		"nr.cli", "show a", "FB=r1", "add_details=True")
	l.expect(0, `|  0 | r2     | show a | uno      |`, "nr.cli", "show a", "table=brief", "reverse=True")
	l.expect(1, "rejected", "nr.cli", "show a", "failed_when_contains=uno")
	l.expect(0, "{}", "nr.cli", "show a", "FB=none")
	l.expect(refused, "needs commands", "nr.cli")
	l.expect(refused, "does not support plugin=pyats", "nr.cli", "show a", "plugin=pyats")
	l.expect(refused, "does not support the argument 'run_ttp'", "nr.cli", "show a", "run_ttp=salt://t")
	l.expect(refused, "has no argument 'Fb'", "nr.cli", "show a", "Fb=r1")
}

func TestADeviceFailsAloneAndOnlyReadsAreRepeated(t *testing.T) {
	faulty := devicetest.Script{Faults: map[string]devicetest.Fault{"show version": devicetest.Drop, "clear counters": devicetest.Drop, "show clock": devicetest.Hang}}
	l := newLab(t, "hosts: {r3: {password: wrong}}", devicetest.Script{}, faulty, devicetest.Script{})
	l.expect(1, "'r1'...'failed': False...'r2': {'show version'...'failed': True...'task_retry': 3...'r3': {'nornir_salt.plugins.tasks.netmiko_send_commands'...'failed': True",
		"nr.cli", "show version", "add_details=True", "event_failed=True")
	l.expect(1, "'r2': {'clear counters'", "nr.cli", "clear counters", "FL=r2")
	l.expect(1, "'r2': {'show clock'", "nr.cli", "show clock", "FL=r2", "read_timeout=0.2", "run_task_retry=0")
	if got := fmt.Sprint(l.timesReceived(2, "show version"), l.timesReceived(2, "clear counters"), l.timesReceived(2, "show clock")); got != "4 1 1" {
		t.Errorf("the commands were received %s times", got)
	}
	if len(l.events) != 2 || !strings.Contains(l.events[0], "nornir-proxy/nrp/r2/task/failed/show version") {
		t.Errorf("the events are %q", l.events)
	}
}

func TestProgressEvents(t *testing.T) {
	l := newLab(t, "proxy: {event_progress_all: true}", devicetest.Script{})
	l.expect(0, "r1", "nr.tping", "event_progress=False")
	l.expect(0, fmt.Sprintf("{'r1': {'nornir_salt.plugins.tasks.tcp_ping': {%d: True}}}", l.routers[0].Port()), "nr.tping", "timeout=60")
	want := []string{"task/started", "r1/task/started", "r1/task/completed", "task/completed"}
	if !slices.EqualFunc(l.events, want, func(event, tag string) bool {
		return strings.Contains(event, "nornir-proxy/20260101/nrp/"+tag+"/nornir_salt.plugins.tasks.tcp_ping")
	}) {
		t.Errorf("the events are %q", l.events)
	}
	l.routers[0].Close()
	l.expect(0, ": False}", "nr.tping")
}

func TestRepeatsAndAnswers(t *testing.T) {
	var count atomic.Int32
	l := newLab(t, "proxy: {nr_cli: {repeat_interval: 0}}", devicetest.Script{
		Faults: map[string]devicetest.Fault{"reload": devicetest.Ask},
		Answer: func(line string) (string, bool) {
			if line != "show count" {
				return "", false
			}
			return fmt.Sprint("at ", count.Add(1)), true
		},
	})
	l.expect(0, "{'r1': {'2:show count': 'at 2', '3:show count': 'at 3'}}", "nr.cli", "show count", "repeat=9", "stop_pattern='*3'", "return_last=2")
	l.expect(1, "a dry run does not send it", "nr.cli", "reload", "dry_run=True")
	l.expect(0, "{'r1': {'reload': ...Proceed?...Password:", "nr.cli", "reload_br_y_br_word", "last_read=0.5")
}

func TestResultsAreProcessed(t *testing.T) {
	l := newLab(t, "", shows("show vlans", "VLANs\n10 red\n20 blue", "show json", `{"ports": [{"name": "Gi1", "mtu": 1500}, {"name": "Te1", "mtu": 9000}]}`))
	l.write("vlans.textfsm", "Value ID (\\d+)\nValue NAME (\\S+)\n\nStart\n  ^${ID} ${NAME} -> Record\n")
	l.write("index", "Template, Hostname, Platform, Command\nvlans.textfsm, .*, cisco_ios, sh[[ow]] vl[[ans]]\n")
	t.Setenv("NET_TEXTFSM", l.dir)
	for _, option := range []string{"use_textfsm=True", "ntfsm=True", "textfsm_template=salt://vlans.textfsm"} {
		l.expect(0, "[{'id': '10', 'name': 'red'}, {'id': '20', 'name': 'blue'}]", "nr.cli", "show vlans", option)
	}
	l.expect(0, `'show json': '{"ports"`, "nr.cli", "show json", "use_textfsm=True")
	l.expect(1, "no TextFSM template", "nr.cli", "show json", "ntfsm=True")
	l.expect(0, `'--\n10 red\n20 blue'`, "nr.cli", "show vlans", "match=bl", "before=1")
	l.expect(0, "['Te1']", "nr.cli", "show json", "jmespath=ports[?mtu>`1500`].name")
	l.expect(1, "cannot be processed", "nr.cli", "show json", "jmespath=ports[")
	l.expect(0, "[{'name': 'Gi1', 'mtu': 1500}]", "nr.cli", "show json", "dp=[load_json, {fun: find, path: ports, name: 'G*', mtu__lt: 2000}]")
	l.expect(0, "{'ports.1.mtu': 9000}", "nr.cli", "show json", "dp=[load_json, flatten, {fun: key_filter, pattern: '*1.mtu'}]")
	l.expect(refused, "no data processor 'load_xml'", "nr.cli", "show json", "dp=load_xml")
}

func TestNoCommandOfAShellIsTakenToOnlyRead(t *testing.T) {
	l := newLab(t, "hosts: {r1: {platform: linux}}", devicetest.Script{})
	l.expect(1, "a dry run does not send it", "nr.cli", "sh /root/upgrade.sh", "dry_run=True")
}
