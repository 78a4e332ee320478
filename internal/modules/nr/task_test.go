package nr_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
)

func TestNativeTasks(t *testing.T) {
	l := newLab(t, "", shows("show a", "one", "show b", "two"))
	task := func(want, path string, words ...string) {
		t.Helper()
		l.expect(0, "{'r1': {'"+path+"': "+want, "nr.task", append([]string{path}, words...)...)
	}
	const changed, details = "...'changed': True", "add_details=True"
	task("'one'", "nornir_netmiko.tasks.netmiko_send_command", "command_string=show a")
	task("'one'", "nornir_scrapli.tasks.send_command", "command=show a")
	task(`'one\n\ntwo'`, "nornir_scrapli.tasks.core.send_commands", "commands=[show a, show b]")
	task("{'show a': 'one'}", "nornir_napalm.plugins.tasks.napalm_cli", "commands=[show a]")
	task(changed, "nornir_netmiko.netmiko_send_config", "config_commands=[ntp server a]", details)
	task(changed, "nornir_scrapli.tasks.send_configs", "configs=[ntp server b]", details)
	task(changed, "nornir_napalm.plugins.tasks.napalm_configure", "configuration=ntp server c", details)
	task("...'diff': '-ntp server c'", "nornir_napalm.plugins.tasks.napalm_rollback", details)
	task(`{'config': {...ntp server b`, "nornir_napalm.plugins.tasks.napalm_get", "getters=[config]", "retrieve=running")
	task(changed, "nornir_netmiko.tasks.netmiko_save_config", details, "dry_run=True")
	task(changed, "nornir_netmiko.tasks.netmiko_save_config", details)
	task("...'changed': False", "nornir_netmiko.tasks.netmiko_save_config", details)
	if !strings.Contains(l.routers[0].Startup(), "ntp server a") {
		t.Errorf("the saved configuration is\n%s", l.routers[0].Startup())
	}
	l.expect(0, "{'r1': {'show a': 'one'}}", "nr.task", "nornir_salt.plugins.tasks.scrapli_send_commands", "commands=[show a]")
	l.expect(1, "rejected 'show c'", "nr.task", "nornir_napalm.plugins.tasks.napalm_cli", "commands=[show a, show c]")
	l.expect(1, "getter optics", "nr.task", "nornir_napalm.plugins.tasks.napalm_get", "getters=optics")
	l.expect(refused, "Brine has no task nornir_pyez.get", "nr.task", "nornir_pyez.get")
}

const ownTask = `from nornir.core.task import Result, Task
from nornir_netmiko import netmiko_send_command, netmiko_send_config
from nornir_salt.plugins.tasks import scrapli_send_commands
import re

def server(task, command):
    return re.sub("^at ", "", task.run(netmiko_send_command, command_string=command, name="_hidden").result)

def task(task: Task, command) -> Result:
    found = task.run(server, command=command)[0].result
    pushed = task.run(task=netmiko_send_config, config_commands=[f"ntp server {found}.{task.host['domain']}"], name="push")
    task.run(scrapli_send_commands, commands=[command])
    task.name = "own"
    return Result(host=task.host, result=[task.host.name, pushed.changed, task.host.data["__task__"], task.host.has_parent_group("lab")])
`

func TestATaskInPython(t *testing.T) {
	if _, err := exec.LookPath("python3"); err != nil {
		t.Skip("there is no python3")
	}
	l := newLab(t, "defaults: {data: {domain: example}}", shows("show ntp", "at one"), devicetest.Script{})
	l.write("own.py", ownTask)
	call := []string{"salt://own.py", "command=show ntp", "config=for {{ host.name }}"}
	l.expect(0, "'own': ['r1', True,", "nr.task", append(call, "FL=r1", "dry_run=True")...)
	if strings.Contains(l.routers[0].Running(), "ntp") {
		t.Error("a dry run changed the device")
	}
	l.expect(1, "{'r1': {'own': ['r1', True, {'config': 'for r1'}, True], 'server': 'one', 'push': ...'show ntp': 'at one'}, "+
		"'r2': {'salt://own.py': 'salt://own.py:10: ...Subtask: server (failed)...rejected 'show ntp'", "nr.task", call...)
	if !strings.Contains(l.routers[0].Running(), "ntp server one.example") {
		t.Errorf("r1 has\n%s", l.routers[0].Running())
	}
	for text, want := range map[string]string{
		"def task(:":                      "salt://bad.py:1",
		"x = 1":                           "defines no function named task",
		"def task(task):\n  return 1 / 0": "salt://bad.py:2: ZeroDivisionError",
		"def task(task):\n  task.host.get_connection('netmiko', task.nornir.config)": "reach the device with task.run",
	} {
		l.write("bad.py", text)
		retcode := refused // a file that cannot be loaded is run on no host
		if strings.Contains(text, "(task)") {
			retcode = 1
		}
		l.expect(retcode, want, "nr.task", "salt://bad.py", "FL=r1")
	}
}
