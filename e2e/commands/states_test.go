package commands

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/value"
)

func apply(sls string, keywords ...client.Value) client.Command {
	call := client.Call{Function: "state.apply", Args: []client.Value{sls}, Kwargs: client.DictOf(keywords...)}
	return client.Command{Target: client.Target{Expression: "web1"}, Calls: []client.Call{call}}
}

func connect(f *fleettest.Fleet) *client.Client {
	c, err := client.FromOptions(f.Options(fleettest.Master))
	f.Check(err)
	return c
}

// The run's own progress says when to work each brake.
func TestARunIsFollowedPausedAndEnded(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.Write("salt/site.sls", fmt.Sprintf("gate: {cmd.run: [name: 'until [ -e %s ]; do sleep 0.05; done']}\nheld: test.nop\ntimed: test.nop\nnever: test.nop\n", f.Path("open")))
	var seen []string
	command := apply("site")
	command.OnProgress = func(p client.Progress) {
		brake := func(function string, words ...string) fleettest.Result {
			return f.Run("salt", append([]string{"--out=txt", "web1", function, p.JID}, words...)...)
		}
		switch seen = append(seen, fmt.Sprintf("%d/%d %s %s", p.Number, p.Total, p.State, p.Function)); p.State {
		case "gate":
			expect(t, brake("state.pause", "held"), 0)
			expect(t, brake("state.pause", "timed", "2"), 0)
			expect(t, brake("state.soft_kill", "never"), 0)
			f.Write("open", "")
		case "held":
			expect(t, brake("state.get_pauses"), 0, "{'held': {}, 'timed': {'duration': 2}, 'never': {'kill': True}}")
			expect(t, brake("state.resume", "held"), 0)
		}
	}
	for ret, err := range connect(f).Roll(t.Context(), command, client.Rollout{}) {
		f.Check(err)
		if ran := value.Repr(ret.Value); ret.Failed() || !strings.Contains(ran, "timed") || strings.Contains(ran, "never") {
			t.Errorf("got %s", ran)
		}
	}
	if want := []string{"1/4 gate cmd.run", "2/4 held test.nop", "3/4 timed test.nop"}; !slices.Equal(seen, want) {
		t.Errorf("the progress was %q", seen)
	}
	f.Await("the pauses of a job that has ended to be forgotten", func() bool {
		return f.Run("salt", "--out=txt", "web1", "state.get_pauses").Stdout == "web1: {}\n"
	})
	expect(t, f.Run("salt", "web1", "state.pause", "../x"), 1, "cannot be a job id")
}

func TestStatesFireEvents(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	f.Write("salt/site.sls", "plain: test.nop\nnamed: {test.nop: [fire_event: true]}\nown: {test.nop: [fire_event: shop/up, name: hush, no_log: true]}\n")
	c := connect(f)
	for all, want := range map[bool][]string{
		false: {"salt/state_result/JID/web1/named", "salt/state_result/JID/web1/shop/up"},
		true:  {"salt/job/JID/prog/web1/0", "salt/state_result/JID/web1/named", "salt/state_result/JID/web1/shop/up"},
	} {
		events, err := c.Listen("salt/")
		f.Check(err)
		job, err := c.Publish(t.Context(), apply("site", "state_events", all))
		f.Check(err)
		var tags []string
		for {
			e, err := events.Next(t.Context())
			if f.Check(err); strings.HasSuffix(e.Tag, "/ret/web1") {
				break
			}
			if ret := e.Data.Dict("data").Dict("ret"); ret.Get("result") == true && e.Data.Text("jid") == job.ID && ret.Text("name") != "hush" {
				tags = append(tags, strings.Replace(e.Tag, job.ID, "JID", 1))
			}
		}
		if events.Close(); !slices.Equal(tags, want) {
			t.Errorf("with state_events=%v the tags are %q", all, tags)
		}
	}
}

func TestTheMinionsCachesAndKeys(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	f.Write("salt/_modules/shop.py", "")
	f.AddMinion("web1", "cache_jobs: true")
	salt := func(words ...string) fleettest.Result {
		return f.Run("salt", append([]string{"--out=txt", "web1"}, words...)...)
	}
	jid := strings.Fields(salt("--show-jid", "test.echo", "kept").Stdout)[1]
	expect(t, salt("saltutil.clear_job_cache"), 0)
	expect(t, salt("saltutil.find_cached_job", jid), 0, "'return': 'kept'")
	expect(t, salt("saltutil.clear_job_cache", "0"), 0)
	expect(t, salt("saltutil.find_cached_job", jid), 0, "not found")

	expect(t, salt("saltutil.sync_modules"), 0)
	expect(t, salt("saltutil.list_extmods"), 0, "{'modules': ['shop']}")
	expect(t, salt("saltutil.clear_cache"), 0, "True")
	expect(t, salt("saltutil.list_extmods"), 0, "web1: {}")

	key := f.Path("web1/etc/salt/pki/minion/minion.pem")
	before, err := os.ReadFile(key)
	f.Check(err)
	expect(t, salt("saltutil.regen_keys"), 0)
	if after, _ := os.ReadFile(key); slices.Equal(before, after) {
		t.Error("the minion still has its key")
	}
}
