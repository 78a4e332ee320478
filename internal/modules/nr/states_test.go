package nr_test

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
)

const stateFailed = 2

func TestTheStateTask(t *testing.T) {
	l := newLab(t, "{}", devicetest.Script{Outputs: map[string]string{"clear counters": "done"}})
	l.write("read.sls", "a: {nr.task: [plugin: nornir_netmiko.tasks.netmiko_send_command, command_string: show version]}")
	l.expect(0, "'changes': {}...'result': True...No host has changed...r1", "state.apply", "read")
	l.write("act.sls", "a: {nr.task: [plugin: nornir_netmiko.tasks.netmiko_send_command, command_string: clear counters]}")
	l.expect(0, "'result': None...cannot be foreseen", "state.apply", "act", "test=True")
	l.expect(0, "'changes': {'r1'...done...'result': True", "state.apply", "act")
	if n := l.timesReceived(1, "clear counters"); n != 1 {
		t.Errorf("the command was sent %d times", n)
	}
}

const ntpWorkflow = `
ntp:
  nr.workflow:
    - options: {OPTIONS}
    - before:
      - {name: has, function: nr.test, args: [show running-config, contains, ntp server 192.0.2.1]}
    - change:
      - {name: push, function: nr.cfg, kwargs: {config: 'LINE'}, run_if_fail_any: [has]}
      - {name: took, function: nr.test, args: [show running-config, contains, ntp server 192.0.2.1], run_if_pass_all: [push]}
      - {name: undo, function: nr.cfg, args: ['no LINE'], run_if_fail_any: [took]}
`

func workflowLab(t *testing.T, options, line string) *lab {
	l := newLab(t, "{}", devicetest.Script{}, devicetest.Script{Config: "ntp server 192.0.2.1"})
	l.write("flow.sls", strings.NewReplacer("OPTIONS", options, "LINE", line).Replace(ntpWorkflow))
	return l
}

func TestAWorkflowIsRehearsedAndConverges(t *testing.T) {
	l := workflowLab(t, "", "ntp server 192.0.2.1")
	l.expect(0, "+ntp server 192.0.2.1...'r1': [{'has': 'FAIL'}, {'push': 'PENDING'}, {'took': 'PENDING'}, {'undo': 'SKIP'}], "+
		"'r2': [{'has': 'PASS'}, {'push': 'SKIP'}...'result': None...Would run push", "state.apply", "flow", "test=True")
	if strings.Contains(l.routers[0].Running(), "ntp") {
		t.Error("the dry run changed the device")
	}
	l.expect(0, "'r1': [{'has': 'FAIL'}, {'push': 'PASS'}, {'took': 'PASS'}, {'undo': 'SKIP'}]...'result': True", "state.apply", "flow")
	l.expect(0, "'changes': {}...'result': True", "state.apply", "flow")
	l.expect(0, "'changes': {}...'result': True", "state.apply", "flow", "test=True")
	l.expect(0, "{'r1': {'salt_cfg_gen': 'False'}", "nr.cfg_gen", "{{ host.has is defined }}")
}

func TestAWorkflowFailsWhenAHostDoes(t *testing.T) {
	l := workflowLab(t, "sumtable: true", "ntp server 192.0.2.9")
	l.expect(stateFailed, "(4) undo...r1      FAIL  PASS  FAIL  PASS...'result': False...Failed 'took' on r1", "state.apply", "flow")
	if strings.Contains(l.routers[0].Running(), "ntp") {
		t.Error("the change was not undone")
	}
	workflowLab(t, "", "bogus").expect(stateFailed, "'result': False...Failed 'push' on r1", "state.apply", "flow")
	for options, retcode := range map[string]int{
		"fail_if_any_host_fail_any_step: [took]": 0, "fail_if_any_host_fail_any_step: [took, push]": stateFailed,
		"fail_if_any_host_fail_all_step: [took, push]": 0, "fail_if_any_host_fail_all_step: [has, push]": stateFailed,
		"fail_if_all_host_fail_any_step: [push]": 0, "fail_if_all_host_fail_any_step: [push], filters: {FL: r1}": stateFailed,
		"fail_if_all_host_fail_all_step: [has, push]": 0, "fail_if_all_host_fail_all_step: [has, push], filters: {FL: r1}": stateFailed,
	} {
		t.Run(options, func(t *testing.T) { workflowLab(t, options, "bogus").expect(retcode, "", "state.apply", "flow") })
	}
}

func TestAWorkflowsOtherSteps(t *testing.T) {
	l := newLab(t, "{}", devicetest.Script{Outputs: map[string]string{"show peer": "p1"}}, devicetest.Script{})
	l.write("flow.sls", `
a:
  nr.workflow:
    - steps:
      - {name: peer, function: nr.cli, args: [show peer], stop_if_fail: true}
      - {name: use, function: nr.cfg_gen, args: ['to {% raw %}{{ host.peer["show peer"].result }}{% endraw %}']}
      - {name: say, function: test.echo, args: [hello], report: false}
`)
	l.expect(0, "{'say': 'PENDING'}...'result': None...Would fail 'peer' on r2", "state.apply", "flow", "test=True")
	l.expect(stateFailed, "'to p1'...'r1': [{'peer': 'PASS'}, {'use': 'PASS'}, {'say': 'PASS'}], 'r2': [{'peer': 'FAIL'}, {'use': 'SKIP'}", "state.apply", "flow")
	l.write("typo.sls", "a:\n  nr.workflow:\n  - steps:\n    - {name: first, function: nr.cli, args: [reload]}\n    - {name: b, function: nr.cli, run_if_pass_any: [frist]}")
	l.expect(stateFailed, "typo.sls:5...no earlier step is named 'frist'...did you mean 'first'", "state.apply", "typo")
}

func TestAStateThatSavesItsResultsStillKnowsWhatChanged(t *testing.T) {
	l := newLab(t, "{}", devicetest.Script{})
	l.write("ntp.sls", "a: {nr.cfg: [config: ntp server 192.0.2.1, tf: pushes]}")
	l.expect(0, "+ntp server 192.0.2.1...'result': None", "state.apply", "ntp", "test=True")
	l.expect(0, "'changes': {'r1'...'result': True", "state.apply", "ntp")
	l.expect(0, "'changes': {}...'result': True", "state.apply", "ntp")
	l.expect(0, "'r1'...napalm_configure", "nr.file", "read", "pushes")
}

func TestADryRunByDefaultIsNoChange(t *testing.T) {
	l := newLab(t, "proxy: {nr_cfg: {dry_run: true}}", devicetest.Script{})
	l.write("ntp.sls", "a: {nr.cfg: [config: ntp server 192.0.2.1]}")
	l.expect(0, "'changes': {}...No host has changed", "state.apply", "ntp")
}

func TestTheWayToADryRunIsNamed(t *testing.T) {
	newLab(t, "{}").expect(refused, "does not take test=True", "nr.cfg", "ip routing", "test=True")
}
