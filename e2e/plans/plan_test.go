//go:build unix

package plans

import (
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const shop = `
config:
  file.managed:
    - name: HOST/shop.conf
    - contents: port = {{ pillar.get('port', 8080) }}
reload:
  cmd.run:
    - name: echo reloaded >> HOST/log
    - onchanges: [config]
`

func newShop(t *testing.T, minions ...string) site {
	s := newSite(t, "", minions...)
	s.sls("shop", shop)
	for _, id := range minions {
		s.Write("hosts/"+id+"/shop.conf", "port = 80\n")
	}
	return s
}

func TestAHostEditedSinceThePlanIsLeftAlone(t *testing.T) {
	s := newShop(t, "web1", "web2", "web3")
	s.Write("hosts/web3/shop.conf", "port = 8080\n")
	s.expect(0, "plan web* shop -o FILE", "~ file.managed config at shop.sls:3", "-port = 80\n", "+port = 8080\n",
		"? cmd.run reload at shop.sls:7", "[unpredicted]", "Nothing to do on 1 minion: web3", "Plan: 2 to change, 1 with nothing to do, 0 unplanned.")
	s.holds("web1/shop.conf", "port = 80\n")
	s.holds("web1/log", absent)

	s.Write("hosts/web2/shop.conf", "port = 81\n")
	s.expect(1, "apply FILE", "Applied on 2 of 3 minions.", "Left alone, as their plans have changed: web2", "the host has changed", "-port = 81\n")
	s.holds("web1/shop.conf", "port = 8080\n")
	s.holds("web1/log", "reloaded\n")
	s.holds("web2/shop.conf", "port = 81\n")
	s.holds("web2/log", absent)

	// With the edit undone the plan holds again, and where it has been carried out it is spent.
	s.Write("hosts/web2/shop.conf", "port = 80\n")
	s.expect(1, "apply --out json FILE", `"Nothing was done, because its plan has changed."`, "now has nothing to do", "have changed: web1")
	s.holds("web1/log", "reloaded\n")
	s.holds("web2/log", "reloaded\n")
}

func TestMinionsThatWouldChangeAlikeAreGrouped(t *testing.T) {
	s := newSite(t, "", "web1", "web2", "db1", "gone")
	s.Daemon("gone").Stop()
	s.Daemon(fleettest.Master).AwaitLog("A minion has gone", 1)
	s.Write("salt/top.sls", "base: {'*': [motd]}")
	s.sls("motd", "motd: {file.managed: [name: "+s.Path("motd")+", contents: '{{ grains.id[:2] }}']}")
	s.expect(1, "plan * --new-files -o FILE", "1 change on 2 minions: web1, web2", "+we\n", "1 change on 1 minion: db1", "+db\n",
		"Unplanned: gone", "Not connected", "the plan leaves out 1 minion", "Saved.")
	s.expect(1, "plan web1 nosuch -o FILE", "Unplanned: web1", "nosuch", "was not written")
	s.expect(2, "plan nobody", "No minions matched")
	s.expect(64, "plan web1 motd saltnev=dev", "did you mean 'saltenv'")
}

func TestWhatMakesAPlanStale(t *testing.T) {
	s := newShop(t, "web1")
	tree := shop + `
page: {file.managed: [name: 'HOST/page', source: 'salt://page', template: jinja]}
script: {cmd.script: [name: 'salt://setup.sh', template: jinja]}
old: {file.absent: [name: 'HOST/old']}
probe: {cmd.run: [name: 'true', stateful: [test_name: 'echo changed=yes']]}
kept: {file.managed: [name: 'HOST/kept', contents: kept]}
`
	pristine := func() {
		s.sls("shop", tree)
		s.Write("salt/page", "one")
		s.Write("salt/setup.sh", "#!/bin/sh\necho {{ pillar.word }}")
		s.Write("pillar/top.sls", "base: {'*': [data]}")
		s.Write("pillar/data.sls", "word: one")
		s.Check(os.RemoveAll(s.Path("hosts/web1/old")))
		s.Write("hosts/web1/old/junk", "")
		s.Write("hosts/web1/kept", "kept\n")
	}
	pristine()
	s.expect(0, "plan web1 shop -o FILE")
	for _, c := range []struct{ file, text, reason string }{
		{"salt/page", "two", "file.managed page at shop.sls:11"},
		{"salt/setup.sh", "#!/bin/sh\nfalse", "cmd.script script at shop.sls:12"},
		{"pillar/data.sls", "word: two", "The pillar has changed"},
		{"pillar/data.sls", "{word: one, port: 1}", "Its arguments have changed"},
		{"hosts/web1/old/precious", "", "file.absent old"},
		{"hosts/web1/kept", "edited\n", "It was to do nothing, and now it would act"},
		{"salt/shop.sls", "other: test.nop", "SLS shop"},
	} {
		s.Write(c.file, c.text)
		s.expect(1, "apply FILE", "Applied on 0 of 1", c.reason)
		s.holds("web1/shop.conf", "port = 80\n")
		pristine()
	}
	s.expect(0, "apply FILE", "Applied on 1 of 1")
	s.holds("web1/page", "one")
}

// grains.present stands in for the states, such as pkgrepo.managed, that need root and whose steps do not hold the file's text.
func TestAPlanIsHeldToTheSourceOfAnyState(t *testing.T) {
	s := newSite(t, "", "web1")
	s.sls("site", "mark: {grains.present: [value: 'salt://mark']}")
	s.Write("salt/mark", "one")
	s.expect(0, "plan web1 site -o FILE", "~ grains.present")
	s.Write("salt/mark", "two")
	s.expect(1, "apply FILE", "the state's source file")
}

func TestBatchesStopAtTheFirstFailure(t *testing.T) {
	s := newShop(t, "web1", "web2", "web3")
	s.sls("shop", shop+"probe: {cmd.run: [name: 'test {{ grains.id }} != web2']}")
	s.expect(0, "plan web* shop -o FILE")
	s.expect(64, "apply -b 0 FILE", "cannot be the size of a batch")
	s.expect(1, "apply -b 1 FILE", "Applied on 1 of 3", "Failed: web2", "Skipped, as the batches stopped: web3")
	s.holds("web1/shop.conf", "port = 8080\n")
	s.holds("web3/shop.conf", "port = 80\n")

	// A stale plan stops them too.
	s.expect(1, "apply -b 1 FILE", "have changed: web1", "Skipped, as the batches stopped: web2, web3")
	s.holds("web3/shop.conf", "port = 80\n")
}

func TestAMinionHeldToDryRunsStaysSo(t *testing.T) {
	s := newShop(t)
	s.add("web1", "test: true")
	s.expect(0, "plan web1 shop -o FILE")
	s.expect(1, "apply FILE", "test is set, so nothing was done")
	s.expect(64, "apply FILE test=True", "has no dry run")
	s.holds("web1/shop.conf", absent)
	s.expect(0, "apply FILE test=False")
	s.holds("web1/shop.conf", "port = 8080\n")
}

func TestAFaultyFileIsRefusedBeforeAnythingRuns(t *testing.T) {
	s, other := newShop(t, "web1"), newShop(t, "web1")
	other.expect(0, "plan web1 shop -o FILE")
	s.expect(0, "plan web1 shop -o FILE")
	good := s.read("site.plan")
	for _, c := range []struct{ text, reason string }{
		{"", "it is damaged"},
		{good[:len(good)/2], "it is damaged"},
		{good + good, "it is damaged"},
		{"\xff\xfe{\x00}\x00", "JSON in UTF-8"},
		{`{"name": "shop"}`, "it is not a plan"},
		{strings.Replace(good, `"brine_plan": 1`, `"brine_plan": 2`, 1), "it has format 2"},
		{strings.Replace(good, `"jid"`, `"force": true, "jid"`, 1), "has been edited"},
		{strings.Replace(good, `"shop"`, `"other"`, 1), "changed since it was sealed"},
		{strings.Replace(good, `"web1"`, `"web2"`, 1), "changed since it was sealed"},
		{strings.Replace(good, `"by": "`, `"by": "not-`, 1), "changed since it was sealed"},
		{other.read("site.plan"), "sealed by another master"},
	} {
		s.Write("site.plan", c.text)
		s.expect(1, "apply FILE", "site.plan is refused, and nothing was run", c.reason, "hint: make a new plan")
	}
	if jobs := s.report("jobs.list_jobs", "search_function=state.apply_plan"); jobs.Len() > 0 {
		t.Errorf("%d jobs were published", jobs.Len())
	}

	// What a checkout or an editor does to a file is no edit, and a seal outlasts the master's process.
	s.Write("site.plan", "\uFEFF"+strings.ReplaceAll(good, "\n", "\r\n\t"))
	s.Daemon(fleettest.Master).Stop()
	s.StartMaster(autoAccept)
	s.AwaitPing("web1")
	s.expect(0, "apply FILE")
	s.holds("web1/shop.conf", "port = 8080\n")
}

func TestThePlanHoldsNoSecret(t *testing.T) {
	s := newSite(t, "pillar_secrets: [password]")
	s.Write("pillar/top.sls", "base: {'*': [data]}")
	s.Write("pillar/data.sls", "{password: hush-declared, token: hush-undeclared}")
	s.add("db1", "")
	s.Write("hosts/db1/db.conf", "hush-on-the-host\n")
	s.sls("db", `
config: {file.managed: [name: 'HOST/db.conf', contents: '{{ pillar.password }} {{ pillar.token }} {{ pillar.given }}']}
new: {file.managed: [name: 'HOST/new', contents_pillar: password]}
unlogged: {file.managed: [name: 'HOST/unlogged', contents: hush-unlogged, no_log: true]}
unshown: {file.managed: [name: 'HOST/unshown', contents: hush-unshown, show_changes: false]}
true {{ pillar.token }}: cmd.run
`)
	shown := s.expect(0, `plan db1 db pillar={"given":"hush-given"} --new-files -o FILE`, "+********** hush-undeclared hush-given")
	for _, secret := range []string{"hush-declared", "hush-unlogged", "hush-unshown"} {
		if strings.Contains(shown, secret) {
			t.Errorf("%s is shown", secret)
		}
	}
	if file := s.read("site.plan"); strings.Contains(file, "hush-") || !strings.Contains(file, "db.sls:6") {
		t.Errorf("the file has:\n%s", file)
	}
	s.expect(1, "apply FILE", "give the same again")
	s.expect(1, `apply FILE pillar={"given":"another"}`, "Its arguments have changed")
	s.expect(0, `apply FILE pillar={"given":"hush-given"}`)
	s.holds("db1/db.conf", "hush-declared hush-undeclared hush-given\n")
}

func TestOneUserPlansAndAnotherApplies(t *testing.T) {
	s := newSite(t, "sharedsecret: sesame\nexternal_auth: {sharedsecret: {dev: [state.plan], ops: [state.apply_plan]}}", "web1")
	s.sls("shop", shop)
	const as = " -a sharedsecret --password sesame --username "
	s.expect(1, "plan web1 shop"+as+"ops", "state.plan")
	s.expect(1, "plan web1 shop --risk -o FILE"+as+"dev", "the risks are unknown", "Saved.")
	s.expect(1, "apply FILE"+as+"dev", "state.apply_plan")
	s.holds("web1/shop.conf", absent)
	s.expect(0, "apply FILE"+as+"ops")
	s.holds("web1/shop.conf", "port = 8080\n")
	s.expect(0, "salt-run jobs.last_run function=state.apply_plan --out=json", `"planned_by": "dev"`, `"User": "ops"`)
}
