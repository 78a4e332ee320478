package migration

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
	"github.com/brine-project/brine/internal/yaml"
)

const cacheDir = "master/var/cache/salt/master/"

// A legacy is a stopped master, with the files that Salt would have left it.
type legacy struct{ *fleettest.Fleet }

func newLegacy(t *testing.T, ids ...string) legacy {
	f := legacy{fleettest.New(t, "")}
	f.Daemon(fleettest.Master).Stop()
	opts := f.Options(fleettest.Master)
	f.Check(os.RemoveAll(open.DataDir(opts)))
	keys := pki.Registry{Dir: opts.Text("pki_dir")}
	for _, id := range ids {
		f.Check(keys.Write(pki.Accepted, id, string(must(os.ReadFile(filepath.Join(keys.Dir, "master.pub"))))))
	}
	return f
}

// save writes YAML as msgpack. It sets the time itself, as the kernel's may lag.
func (f legacy) save(name, text string) {
	f.Write(cacheDir+name, string(must(wire.Marshal(must(yaml.LoadPlain(text, nil, yaml.Limits{}))))))
	f.Check(os.Chtimes(f.Path(cacheDir+name), time.Now(), time.Now()))
}

func jobDir(jid string) string {
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
	return "jobs/" + name[:2] + "/" + name[2:] + "/"
}

func (f legacy) saveJob(jid, function, result string) {
	f.save(jobDir(jid)+".load.p", fmt.Sprintf("{jid: '%s', fun: %s, arg: [a], tgt: '*', tgt_type: glob, user: ann, kwargs: {password: hunter2}}", jid, function))
	f.save(jobDir(jid)+".minions.p", "[web1, web2]")
	f.save(jobDir(jid)+"web1/return.p", "{retcode: 0, success: true, return: "+result+"}")
	f.Check(os.Chtimes(f.Path(cacheDir+jobDir(jid)), time.Now(), time.Now()))
}

// files describes all of Salt's.
func (f legacy) files() map[string]string {
	all := map[string]string{}
	for _, folder := range []string{"minions", "jobs"} {
		f.Check(filepath.WalkDir(f.Path(cacheDir+folder), func(path string, entry fs.DirEntry, err error) error {
			if err == nil {
				content, _ := os.ReadFile(path)
				all[path] = fmt.Sprint(must(entry.Info()).ModTime(), must(entry.Info()).Mode(), string(content))
			}
			return err
		}))
	}
	return all
}

func (f legacy) mine(function string) string {
	return said(f.Fleet, "salt-run", "mine.get", "*", function)
}

const firstJob, secondJob, oldJob = "20260102030405000006", "20260102030405000007", "20200102030405000006"

func TestTheFirstStartImportsAndChangesNothing(t *testing.T) {
	f := newLegacy(t, "web1", "web2", "web3")
	f.save("minions/web1/data.p", "{grains: {role: web}, pillar: {db: {password: opensesame}}}")
	f.save("minions/web1/mine.p", "{address: 10.0.0.1, guarded: {__saltmine_acl__: 1, __data__: inner, allow_tgt: lb}}")
	f.Write(cacheDir+"minions/web2/data.p", "\x82\xa6gra")
	f.save("minions/web2/mine.p", "{address: 10.0.0.2}")
	f.save("minions/web3/mine.p", "[not, a, dict]")
	f.saveJob(firstJob, "cmd.run", "said opensesame")
	f.Write(cacheDir+jobDir(firstJob)+"web2/return.p", "")
	f.Write(cacheDir+jobDir(secondJob)+".load.p", "\xc1")
	f.saveJob(oldJob, "test.ping", "true")
	f.Check(os.Chtimes(f.Path(cacheDir+jobDir(oldJob)), time.Time{}, time.Now().Add(-48*time.Hour)))
	before := f.files()

	f.StartMaster("pillar_secrets: ['db:password']")
	expect(t, f.mine("address"), `"web1": "10.0.0.1", "web2": "10.0.0.2" }`)
	expect(t, f.mine("guarded"), `"web1": "inner"`)
	expect(t, said(f.Fleet, "salt-run", "cache.grains", "G@role:web", "tgt_type=compound"), `"web1": { "role": "web" }`)
	master := f.Daemon(fleettest.Master)
	master.AwaitLog("Imported Salt's job history jobs=1 returns=1", 1)
	expect(t, said(f.Fleet, "salt-run", "jobs.list_job", firstJob),
		`"Function": "cmd.run"`, `"User": "ann"`, `"Minions": [ "web1", "web2" ]`, "2026, Jan 02 03:04:05.000006", `"return": "said `, "!opensesame")
	master.Stop()
	expect(t, master.Log(), "web2/data.p", "web3/mine.p holds a list", "web2/return.p", jobDir(secondJob)+".load.p")
	expect(t, string(must(os.ReadFile(open.SQLitePath(f.Options(fleettest.Master))))), "10.0.0.1", "!hunter2", "!opensesame")
	if after := f.files(); !maps.Equal(before, after) {
		t.Errorf("Salt's files were\n%v\nand are\n%v", before, after)
	}
}

func TestALaterStartTakesOnlyWhatIsNewer(t *testing.T) {
	f := newLegacy(t, "web1", "web2", "web3")
	for _, id := range []string{"web1", "web2", "web3"} {
		f.save("minions/"+id+"/mine.p", "{address: first, gone: 1}")
	}
	f.StartMaster("")
	said(f.Fleet, "salt-run", "cache.clear_mine", "web1")
	f.Daemon(fleettest.Master).Stop()

	f.save("minions/web2/mine.p", "{address: second}")
	f.Check(os.Remove(f.Path(cacheDir+"minions/web3/mine.p")), os.Chtimes(f.Path(cacheDir+"minions/web3"), time.Now(), time.Now()))
	f.saveJob(secondJob, "test.ping", "true")
	f.StartMaster("")
	expect(t, f.mine("address"), `{ "web2": "second" }`)
	expect(t, f.mine("gone"), "!web")
	f.Daemon(fleettest.Master).AwaitLog("Imported Salt's job history jobs=1 returns=1", 1)
}

func TestAStaleCacheDoesNotReplaceWhatAMinionHasSaidSince(t *testing.T) {
	f := legacy{fleettest.New(t, autoAccept)}
	began := time.Now()
	f.AddMinion("web1", "")
	said(f.Fleet, "salt", "web1", "mine.send", "address", "mine_function=test.echo", "fresh")
	f.Stop()
	f.save("minions/web1/mine.p", "{address: stale}")
	f.Check(os.Chtimes(f.Path(cacheDir+"minions/web1/mine.p"), began, began))
	f.StartMaster("")
	expect(t, f.mine("address"), `"web1": "fresh"`)
}

func TestAPushedFileIsNotTakenForAMineThatSaltRemoved(t *testing.T) {
	f := newLegacy(t, "web1")
	f.save("minions/web1/mine.p", "{address: kept}")
	f.StartMaster("")
	f.Stop()
	f.Check(os.Remove(f.Path(cacheDir + "minions/web1/mine.p")))
	f.Write(cacheDir+"minions/web1/files/etc/motd", "pushed")
	f.Check(os.Chtimes(f.Path(cacheDir+"minions/web1"), time.Now(), time.Now()))
	f.StartMaster("")
	expect(t, f.mine("address"), `"web1": "kept"`)
}

func TestAnInterruptedImportIsFinished(t *testing.T) {
	const count = 1500
	f := newLegacy(t, "web1")
	for i := range count {
		f.saveJob(fmt.Sprintf("20260102030405%06d", i), "test.ping", "true")
	}
	f.Processes = true
	f.StartMaster("")
	f.Daemon(fleettest.Master).Kill()
	f.StartMaster("")
	db := must(open.Store(t.Context(), f.Options(fleettest.Master)))
	defer db.Close()
	for i := range count {
		f.Await("a job and its return", func() bool {
			jid := fmt.Sprintf("20260102030405%06d", i)
			_, err := db.Job(t.Context(), jid)
			return err == nil && len(must(db.Returns(t.Context(), jid))) == 1
		})
	}
}

func TestExportLeavesSaltAWholeMine(t *testing.T) {
	f := legacy{fleettest.New(t, autoAccept+"pillar_secrets: [password]")}
	f.Write("pillar/top.sls", "base: {'*': [db]}")
	f.Write("pillar/db.sls", "password: opensesame")
	f.AddMinion("web1", "grains: {role: web}")
	said(f.Fleet, "salt", "web1", "mine.send", "address", "mine_function=test.echo", "sent")
	words := strings.Fields(f.Run("salt", "--async", "web1", "test.echo", "hello").Stdout)
	jid := words[len(words)-1]
	f.Await("the return", func() bool { return strings.Contains(said(f.Fleet, "salt-run", "jobs.lookup_jid", jid), "hello") })
	expect(t, said(f.Fleet, "store", "export"), "stop it first")
	f.Stop()
	f.save("minions/web2/mine.p", "{address: newer}")
	expect(t, said(f.Fleet, "store", "export"), "Wrote 2 minions")
	for name, want := range map[string][]string{
		"minions/web1/mine.p": {"{'address': 'sent'}"}, "minions/web2/mine.p": {"{'address': 'newer'}"},
		"minions/web1/data.p":   {"'role': 'web'", "'pillar': {'password': 'opensesame'}"},
		jobDir(jid) + ".load.p": {"'fun': 'test.echo'"}, jobDir(jid) + "web1/return.p": {"'return': 'hello'"},
	} {
		expect(t, value.Repr(must(wire.Unmarshal(must(os.ReadFile(f.Path(cacheDir+name)))))), want...)
	}
}

func TestTheDoctorListsWhatWouldChange(t *testing.T) {
	f := newLegacy(t, "old", "older", "new", "windows", "unseen")
	for id, grains := range map[string]string{"old": "3007.3", "older": "3006.9", "new": "3006.12", "windows": "3007.4, kernel: Windows"} {
		version, rest, _ := strings.Cut(grains, ",")
		f.save("minions/"+id+"/data.p", fmt.Sprintf("{grains: {saltversion: '%s', %s}}", version, rest))
	}
	f.Write(cacheDir+"minions/new/mine.p", "\xc1")
	f.Write("salt/_modules/ours.py", "__virtualname__ = 'zpool'\n\ndef status():\n    pass\n")
	for i, function := range []string{"test.ping", "zpool.status", "zpool.scrub", "acme_corp.deploy", "runner.jobs.list_jobs", "runner.lxc.list"} {
		f.saveJob(fmt.Sprint(firstJob, i), function, "true")
	}
	f.saveJob(secondJob, "state.apply", "{'file_|-a_|-a_|-managed': {}, 'zfs_|-a_|-a_|-filesystem_present': {}}")
	f.Write("master/master.d/test.conf", "fips_mode: true\npillar_opts: true\nworker_threads: 9\nengines: [slack, webhook]\next_pillar: [{reclass: {}}, {cmd_json: cat}]")
	before := f.files()
	expect(t, said(f.Fleet, "doctor", "--migration"),
		"FAIL configuration "+f.Path("master/master.d/test.conf")+":1:1: Brine does not support the option 'fips_mode'", "'pillar_opts'", "!worker_threads",
		"engines that Brine lacks: slack cure", "every pillar would fail: reclass cure",
		"could not sign in: old (3007.3), older (3006.9) cure", "no grains of them: unseen cure", "windows (Windows)", "new/mine.p",
		"functions that Brine lacks, with the number of jobs: zpool.scrub (1) cure", "found in the tree: acme_corp.deploy (1) cure",
		"states that Brine lacks, with the number of jobs: zfs.filesystem_present (1) cure", "runners that Brine lacks, with the number of jobs: lxc.list (1) cure")
	if _, err := os.Stat(f.Path("master/var/lib/brine/master")); err == nil || !maps.Equal(before, f.files()) {
		t.Error("the doctor has changed something")
	}
	f.Write("master/master.d/test.conf", "minimum_auth_version: 2")
	expect(t, said(f.Fleet, "doctor", "--migration"), "!could not sign in", "!FAIL configuration", "to be imported: the grains of 4")
}
