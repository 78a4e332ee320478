package fleet

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

// patient keeps a master on a busy machine from giving minions up.
const patient = "auto_accept: true\ngather_job_timeout: 60\n"

// everyResult runs salt, and returns what each minion gave.
func everyResult[R any](t *testing.T, f *fleettest.Fleet, words ...string) (results map[string]R) {
	t.Helper()
	got := f.Run("salt", append([]string{"--static", "--out=json", "--timeout=60"}, words...)...)
	if err := json.Unmarshal([]byte(got.Stdout), &results); err != nil {
		t.Fatalf("salt %v: %v\n%+v", words, err, got)
	}
	return results
}

func TestASwarmIsManyMinions(t *testing.T) {
	const minions = 30
	f := fleettest.New(t, patient)
	f.Write("pillar/top.sls", "base: {'*': [own]}")
	f.Write("pillar/own.sls", "own: {{ grains.id }} is {{ grains.swarm_number }}")
	f.Write("salt/top.sls", "base: {'*': [own]}")
	f.Write("salt/own.sls", "{{ pillar.own }}: test.succeed_with_changes")
	swarm := f.AddSwarm("bee", minions, "")

	applied := everyResult[map[string]struct{ Result bool }](t, f, "*", "state.apply")
	for n := 1; n <= minions; n++ {
		id := fmt.Sprintf("bee%05d", n)
		if key := fmt.Sprintf("test_|-%[1]s is %[2]d_|-%[1]s is %[2]d_|-succeed_with_changes", id, n); !applied[id][key].Result {
			t.Errorf("%s gave %v", id, applied[id])
		}
	}
	if got := everyResult[bool](t, f, "-G", "swarm_number:7", "test.ping"); len(got) != 1 || !got["bee00007"] {
		t.Errorf("a grain's target gave %v", got)
	}

	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(patient)
	f.Daemon(fleettest.Master).AwaitLog("A minion is connected", minions)
	jid, db := publish(t, f, only("*"), "test.ping"), storeOf(t, f, fleettest.Master)
	f.Await("every return to be stored", func() bool { return len(must(db.Returns(t.Context(), jid))) == minions })
	if status := swarm.Stop(); status != 0 {
		t.Errorf("the swarm ended with %d", status)
	}
}

func TestALongListReachesOnlyItsMinionsAndIsNotSentToEach(t *testing.T) {
	f := fleettest.New(t, patient)
	f.AddSwarm("bee", 3, "")
	ids := []string{"bee00001", "bee00003"}
	for n := range 200 {
		ids = append(ids, fmt.Sprint("gone", n))
	}
	jid := publish(t, f, client.Target{Expression: strings.Join(ids, ","), Type: client.IDs}, "test.sleep", 600)
	type record struct{ Tgt any }
	var found map[string]record
	f.Await("the job to run", func() bool {
		found = everyResult[record](t, f, "*", "saltutil.find_job", jid)
		return found["bee00001"].Tgt != nil && found["bee00003"].Tgt != nil
	})
	if found["bee00001"].Tgt != "*" || found["bee00002"].Tgt != nil {
		t.Errorf("the minions have the job as %v", found)
	}
}

func TestASwarmLeavesItsHostAlone(t *testing.T) {
	const refusal = "does not change its host"
	f := fleettest.New(t, patient)
	victim := f.Path("victim")
	touch := "touch " + victim
	f.Write("salt/template.sls", "{{ salt['cmd.run']('"+touch+"') }}")
	f.Write("salt/python.sls", "#!py\ndef run():\n    open('"+victim+"', 'w')\n")
	f.AddSwarm("bee", 1, "")
	for _, c := range []struct {
		want  string
		words []string
	}{
		{refusal, []string{"cmd.run", touch}},
		{refusal, []string{"file.touch", victim}},
		{refusal, []string{"saltutil.sync_all"}},
		{refusal, []string{"state.single", "file.managed", victim, "contents=text"}},
		{refusal, []string{"state.single", "cmd.run", touch}},
		{refusal, []string{"state.single", "module.run", "file.touch", "m_name=" + victim}},
		{refusal, []string{"state.single", "test.nop", "guarded", "onlyif=" + touch}},
		{refusal, []string{"state.single", "salt.function", "test.ping", "tgt=*"}},
		{refusal, []string{"state.apply", "template"}},
		{"'py.render' is not available", []string{"state.apply", "python"}},
		{"calls no returner", []string{"test.ping", "--return", "rawfile_json"}},
		{`"result": null`, []string{"state.single", "file.managed", victim, "contents=text", "test=True"}},
	} {
		got := f.Run("salt", append([]string{"--out=json", "--timeout=60", "*"}, c.words...)...)
		if _, err := os.Stat(victim); err == nil || !strings.Contains(got.Stdout, c.want) {
			t.Errorf("%v: the file exists: %t; %+v", c.words, err == nil, got)
		}
	}
}

func TestASwarmRefuses(t *testing.T) {
	f := fleettest.New(t, "")
	for _, c := range []struct{ config, words, want string }{
		{"", "", "--minions"},
		{"", "--minions -1", "1 or more"},
		{"", "--minions many", "must be an integer"},
		{"", "--minions 2 --keys 0", "1 or more"},
		{"", "--minions 2 stray", "unexpected argument 'stray'"},
		{"", "--minions 2 --prefix a/", "--prefix"},
		{"", "--minions 2000000000", "ulimit -n"},
		{"file_client: local", "--minions 2", "file_client cannot be local"},
		{"master_type: disable", "--minions 2", "master_type cannot be disable"},
		{fmt.Sprintf("master: [%q, '127.0.0.1:1']", f.Address), "--minions 2", "one master each"},
	} {
		f.Configure("bee", c.config)
		if got := f.RunAt("bee", "", "swarm", strings.Fields(c.words)...); got.Status == 0 || !strings.Contains(got.Stderr, c.want) {
			t.Errorf("%q %q gave %+v", c.config, c.words, got)
		}
	}
}
