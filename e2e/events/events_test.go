package events

import (
	"os"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

func newFleet(t *testing.T, config string) *fleettest.Fleet {
	t.Parallel()
	return fleettest.New(t, "auto_accept: true\n"+config)
}

// run gives a runner's result as one line of JSON.
func run(f *fleettest.Fleet, words ...string) string {
	got := f.Run("salt-run", append(words, "--out=json", "--out-indent=-1")...)
	return strings.TrimSpace(got.Stdout + got.Stderr)
}

func call(f *fleettest.Fleet, id string, words ...string) string {
	got := f.RunAt(id, "", "salt-call", append(words, "--out=json", "--out-indent=-1")...)
	return strings.TrimSpace(got.Stdout + got.Stderr)
}

// has requires each of some texts, or with a "!" before it, its absence.
func has(t *testing.T, got string, wants ...string) {
	t.Helper()
	for _, want := range wants {
		if text, absent := strings.CutPrefix(want, "!"); strings.Contains(got, text) == absent {
			t.Errorf("want %s in:\n%s", want, got)
		}
	}
}

func awaitEvents(f *fleettest.Fleet, tags, text string, count int) (all string) {
	f.Await(text+" in "+tags, func() bool {
		all = run(f, "event.replay", "1h", tags)
		return strings.Count(all, text) >= count
	})
	return all
}

func TestStoredEventsOutliveTheMasterAndHoldNoSecret(t *testing.T) {
	f := newFleet(t, "pillar_secrets: [password]")
	f.Write("pillar/top.sls", "base: {'*': [db]}")
	f.Write("pillar/db.sls", "password: tangerine")
	f.AddMinion("m", "")
	run(f, "event.send", "shop/early")
	between := time.Now().UTC().Format("2006-01-02T15:04:05.000000")
	call(f, "m", "event.send", "shop/late", "with_pillar=True")
	has(t, f.Run("salt", "m", "pillar.get", "password").Stdout, "tangerine")
	has(t, run(f, "salt.execute", "m", "pillar.get", "[password]"), "tangerine")
	has(t, run(f, "pillar.show_pillar", "m"), "tangerine")
	f.Daemon(fleettest.Master).Stop()

	has(t, run(f, "event.replay", between), "!shop/early", "shop/late", `"__pub_tgt": "salt-call"`, `"password": "**********"`, `"fun": "pillar.get"`, `"return": "**********"`, "!tangerine")
	f.StartMaster("")
	got := f.Run("salt-run", "state.event", "shop/*", "since=1h", "count=2").Stdout
	if lines := strings.Split(got, "\n"); !strings.HasPrefix(got, "shop/early\t{") || !strings.HasPrefix(lines[1], "shop/late\t{") {
		t.Errorf("state.event printed:\n%s", got)
	}
}

func TestAMinionCannotForgeTagsOrFloodTheBus(t *testing.T) {
	f := newFleet(t, "minion_event_rate: 0.001\nminion_event_burst: 12")
	f.AddMinion("m", "")
	f.AddMinion("other", "")
	for _, tag := range []string{"salt/beacon/other/load/", "salt/minion/other/start", "salt/job/1/ret/m", "salt/key", "salt/netapi/hook/x", "brine/job/1/outcome", "salt/state_result/1/other/x"} {
		has(t, call(f, "m", "event.send", tag), "belongs to the master, or to another minion")
	}
	var last string
	for range 8 {
		last = call(f, "m", "event.send", "shop/noise")
	}
	has(t, last, "minion_event_rate")
	has(t, awaitEvents(f, "brine/flood/*", "dropped", 1), "brine/flood/m")
	has(t, f.Daemon(fleettest.Master).Log(), "more events than minion_event_rate")
	has(t, call(f, "other", "event.send", "shop/quiet"), "true")
	has(t, f.Run("salt", "m", "test.echo", "still served").Stdout, "still served")
}

func TestPresence(t *testing.T) {
	f := newFleet(t, "presence_events: true")
	f.AddMinion("a", "")
	f.AddMinion("b", "brine_link: false")
	awaitEvents(f, "salt/presence/change", `"b"`, 1)
	has(t, run(f, "manage.present", "show_ip=True"), `{"a": "127.0.0.1", "b": "127.0.0.1"}`)
	f.Daemon("a").Stop()
	awaitEvents(f, "salt/presence/change", `"lost": ["a"]`, 1)
	has(t, run(f, "manage.not_present"), `["a"]`)
}

func TestTheMineObeysBothItsOwnersAndTheMaster(t *testing.T) {
	f := newFleet(t, "mine_get: {'web.*': ['.*'], db: [open]}")
	f.Write("pillar/top.sls", "base: {db: [tier], web1: [peers]}")
	f.Write("pillar/tier.sls", "tier: gold")
	f.Write("pillar/peers.sls", "peers: {{ salt['mine.get']('*', 'open') | json }}")
	for _, id := range []string{"db", "web1", "web2"} {
		f.AddMinion(id, "")
	}
	call(f, "db", "mine.send", "open", "mine_function=test.echo", "for all")
	call(f, "db", "mine.send", "token", "mine_function=test.echo", "for one", "allow_tgt=web1")
	has(t, call(f, "web1", "mine.get", "*", "open,token"), "for all", "for one")
	has(t, call(f, "web2", "mine.get", "*", "open,token"), "for all", "!for one")
	has(t, call(f, "db", "mine.get", "*", "open,token"), "for all", "!for one")
	has(t, call(f, "web2", "mine.get", "tier:gold", "open", "pillar"), "for all")
	has(t, call(f, "web2", "mine.get", "I@tier:g*", "open", "compound"), `{"local": {}}`)
	has(t, call(f, "web1", "pillar.get", "peers"), `{"db": "for all"}`)
	has(t, run(f, "mine.get", "*", "token"), "for one")
	run(f, "cache.clear_mine_func", "db", "clear_mine_func_flag=token")
	has(t, run(f, "cache.mine", "db"), "for all", "!for one")
}

func TestTheMastersScheduleRunsRunners(t *testing.T) {
	f := newFleet(t, "schedule: {tick: {function: event.send, args: [shop/tick], seconds: 1}}")
	awaitEvents(f, "shop/*", "shop/tick", 2)
	has(t, run(f, "jobs.list_jobs", "search_metadata={schedule: tick}"), "runner.event.send")
}

func TestBeaconsAndTheScheduleFollowThePillar(t *testing.T) {
	f := newFleet(t, "")
	f.AddMinion("m", "loop_interval: 0.1")
	f.Write("pillar/top.sls", "base: {'*': [routine]}")
	f.Write("pillar/routine.sls", "{beacons: {memusage: [percent: 0%, run_once: true]}, schedule: {hello: {function: test.echo, args: [on time], seconds: 1, metadata: {team: web}}}}")
	f.Run("salt", "m", "saltutil.refresh_pillar")
	awaitEvents(f, "salt/beacon/m/memusage/", `"memusage":`, 1)
	has(t, awaitEvents(f, "salt/job/*/ret/m", `"schedule": "hello"`, 1), `"return": "on time"`, `"team": "web"`, `"_TS": "`)
}
