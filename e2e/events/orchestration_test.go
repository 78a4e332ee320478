package events

import (
	"os"
	"regexp"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

func steps(t *testing.T, output string) map[string]*value.Dict {
	loaded, err := json.Load(output, nil)
	if err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	byID := map[string]*value.Dict{}
	for _, results := range loaded.(*value.Dict).Dict("data").All() {
		for _, result := range results.(*value.Dict).All() {
			byID[result.(*value.Dict).Text("__id__")] = result.(*value.Dict)
		}
	}
	return byID
}

func TestStepsJudgeTheirMinions(t *testing.T) {
	f := newFleet(t, "")
	for _, id := range []string{"good", "bad", "gone"} {
		f.AddMinion(id, "")
	}
	f.Daemon("gone").Stop()
	f.Write("salt/work.sls", "work: test.{{ 'fail' if grains.id == 'bad' else 'succeed' }}_with_changes")
	f.Write("salt/inner.sls", "inner: test.{{ pillar.how }}_with_changes")
	f.Write("salt/orch.sls", `
strict: {salt.state: [tgt: 'go*', sls: work]}
lenient: {salt.state: [tgt: 'go*', sls: work, expect_minions: false]}
within: {salt.state: [tgt: '*', sls: work, allow_fail: 2]}
beyond: {salt.state: [tgt: '*', sls: work, allow_fail: 1]}
preview: {salt.state: [tgt: good, sls: work, test: true, bacth: 1]}
judged: {salt.function: [name: test.echo, tgt: good, arg: [''], fail_function: test.echo]}
retried: {salt.function: [name: cmd.run, tgt: good, arg: ['test -e once || ! touch once'], kwarg: {cwd: `+f.Dir+`, python_shell: true}, retry: {attempts: 2, interval: 0}]}
both: {salt.parallel_runners: [runners: {a: [name: state.orch, kwarg: {mods: inner, pillar: {how: succeed}}], b: [name: state.orch, kwarg: {mods: inner, pillar: {how: fail}}]}]}
unknown: {salt.runner: [name: no.such]}
`)
	got := steps(t, run(f, "state.orch", "orch"))
	for id, want := range map[string]value.Value{
		"strict": false, "lenient": true, "within": true, "beyond": false, "preview": nil, "judged": false, "retried": true, "both": false, "unknown": false,
	} {
		if got[id] == nil || got[id].Get("result") != want {
			t.Errorf("%s: want %v, got %s", id, want, value.Repr(got[id].Clone()))
		}
	}
	has(t, got["strict"].Text("comment"), "gone: Minion did not return. [Not connected]")
	has(t, value.Repr(got["preview"].Get("warnings")), "'bacth' means nothing")
	has(t, value.Repr(got["retried"]), "!warnings")
	has(t, got["both"].Text("comment"), "failed: b")
	has(t, run(f, "jobs.lookup_jid", got["lenient"].Text("__jid__")), "succeed_with_changes")
}

func TestADryRunAsksTheMinionsAndChangesNothing(t *testing.T) {
	f := newFleet(t, "")
	f.AddMinion("m", "")
	f.Write("salt/work.sls", f.Path("made")+": file.managed")
	f.Write("salt/orch.sls", "work: {salt.state: [tgt: m, sls: work]}\nkey.delete: {salt.wheel: [match: m]}")
	got := steps(t, run(f, "state.orch", "orch", "test=True"))
	if _, err := os.Stat(f.Path("made")); err == nil || got["work"].Get("result") != nil || !got["work"].Dict("changes").Dict("ret").Has("m") {
		t.Errorf("the dry run gave %s, and the file: %v", value.Repr(got["work"]), err)
	}
	has(t, run(f, "manage.up"), `["m"]`)
}

func TestAnOrchestrationThatDiesWithTheMasterShowsItsFinishedSteps(t *testing.T) {
	f := newFleet(t, "")
	f.Daemon(fleettest.Master).Stop()
	f.Processes = true
	f.StartMaster("reactor: [go: salt://go.sls]")
	f.Write("salt/go.sls", "go: {runner.state.orch: [mods: orch]}")
	f.Write("salt/orch.sls", "first: test.succeed_with_changes\nsecond: {salt.wait_for_event: [id_list: [nobody]]}")
	run(f, "event.send", "go")
	jid := regexp.MustCompile(`salt/run/(\d+)/step`).FindStringSubmatch(awaitEvents(f, "salt/run/*/step", "first", 1))[1]
	f.Daemon(fleettest.Master).Kill()
	has(t, run(f, "jobs.lookup_jid", jid), "test_|-first", "!second", "was cut off")
	has(t, run(f, "jobs.list_job", jid), `"Function": "runner.state.orch"`, `"Steps"`, `"User": "Reactor"`)
}

func TestAnOrchestrationThatCallsItselfEnds(t *testing.T) {
	f := newFleet(t, "")
	f.Write("salt/orch.sls", "state.orch: {salt.runner: [mods: orch]}")
	has(t, run(f, "state.orch", "orch"), "does it call itself?", `"retcode": 1`)
}

func TestAStepsSecretResultIsShownAndNotStored(t *testing.T) {
	f := newFleet(t, "")
	f.Write("salt/keys.sls", "key: {salt.wheel: [name: key.gen]}")
	f.Write("salt/outer.sls", "both: {salt.parallel_runners: [runners: {a: [name: state.orch, kwarg: {mods: keys}]}]}")
	for _, sls := range []string{"keys", "outer"} {
		has(t, run(f, "state.orch", sls), "PRIVATE KEY")
	}
	has(t, run(f, "event.replay", "1h"), "salt_|-key_|-key.gen_|-wheel", `"return": "**********"`, "!PRIVATE KEY")
}

func TestTheSecretsThatStepsHandOnAreNotStored(t *testing.T) {
	f := newFleet(t, "pillar_secrets: [password]")
	f.AddMinion("m", "")
	f.Write("pillar/top.sls", "base: {'*_master': [own]}")
	f.Write("pillar/own.sls", "password: tangerine")
	f.Write("salt/orch.sls", `
minion: {salt.function: [name: file.write, tgt: m, arg: [`+f.Path("given")+`, 'it is {{ pillar.password }}']]}
echo: {salt.function: [name: test.echo, tgt: m, arg: ['{{ pillar.password }}']]}
runner: {salt.runner: [name: salt.execute, arg: [m, test.arg, ['{{ pillar.password }}']]]}
`)
	has(t, run(f, "state.orch", "orch"), `"retcode": 0`)
	given, err := os.ReadFile(f.Path("given"))
	f.Check(err)
	has(t, string(given), "it is tangerine")
	has(t, run(f, "event.replay", "1h")+run(f, "jobs.list_jobs")+run(f, "audit.list"), "it is **********", "runner.salt.execute", "!tangerine")
}
