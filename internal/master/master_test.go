package master_test

import (
	"crypto/sha256"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const autoAccept = "auto_accept: true\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// newAgent returns a minion's agent, without a daemon around it. It speaks Salt's protocol unless config mentions the link.
func newAgent(t *testing.T, f *fleettest.Fleet, id, config string) *agent.Agent {
	if !strings.Contains(config, "brine_link") {
		config += "\nbrine_link: false"
	}
	f.Configure(id, config)
	a := must(agent.New(f.Options(id), nil, slog.New(slog.DiscardHandler)))
	t.Cleanup(a.Close)
	return a
}

func signedIn(t *testing.T, f *fleettest.Fleet, id, config string) *agent.Agent {
	a := newAgent(t, f, id, config)
	f.Check(a.SignIn(t.Context()))
	return a
}

// send gives the master a message, and returns the reply.
func send(t *testing.T, f *fleettest.Fleet, message value.Value) value.Value {
	r := transport.NewRequester(f.Address, 1<<20)
	defer r.Close()
	return must(wire.Unmarshal(must(r.Request(t.Context(), must(wire.Marshal(message))))))
}

// sealed makes an envelope with a's keys and token, and any fields at all.
func sealed(a *agent.Agent, version int, outerID string, fields ...value.Value) *value.Dict {
	credentials := a.Credentials()
	key := must(wire.ParseKey(credentials.Text(map[int]string{2: "shared", 3: "private"}[version])))
	load := value.DictOf("nonce", wire.NewNonce(), "tok", credentials.Get("token"))
	load.Update(value.DictOf(fields...))
	if load.Get("tok") == nil {
		load.Delete("tok")
	}
	return value.DictOf("enc", "aes", "version", version, "id", outerID, "load", must(key.Seal(load, "")))
}

func storedReturns(t *testing.T, f *fleettest.Fleet, jid string) (minions []string) {
	db := must(open.Store(t.Context(), f.Options(fleettest.Master)))
	defer db.Close()
	for _, ret := range must(db.Returns(t.Context(), jid)) {
		minions = append(minions, ret.Minion+" "+value.Repr(ret.Load.Get("return")))
		if ret.Load.Has("tok") {
			t.Error("a token was stored")
		}
	}
	return minions
}

func TestNoMinionPassesForAnother(t *testing.T) {
	f := fleettest.New(t, autoAccept+"minimum_auth_version: 2")
	f.Write("pillar/top.sls", "base: {db: [secret], 'id:db': [{match: grain}, secret]}")
	f.Write("pillar/secret.sls", "password: hunter2")
	db, web := signedIn(t, f, "db", ""), signedIn(t, f, "web", "")
	if got := must(db.Compile(t.Context(), pillar.Request{})); got.Text("password") != "hunter2" {
		t.Errorf("db has the pillar %s", value.Repr(got))
	}
	if got := must(web.Compile(t.Context(), pillar.Request{Grains: value.DictOf("id", "db")})); got.Len() > 0 {
		t.Errorf("a claim in the grains gave the pillar %s", value.Repr(got))
	}
	for _, command := range []string{"_pillar", "_return", "_minion_event"} {
		fields := []value.Value{"cmd", command, "jid", "1", "return", "forged", "tag", "hello"}
		for name, envelope := range map[string]*value.Dict{
			"another's id inside":     sealed(web, 3, "web", append(fields, "id", "db")...),
			"another's id throughout": sealed(web, 3, "db", append(fields, "id", "db")...),
			"no token":                sealed(web, 3, "web", append(fields, "id", "web", "tok", nil)...),
			"version 2 with a token":  sealed(web, 2, "db", append(fields, "id", "db")...),
			"version 2 without":       sealed(web, 2, "db", append(fields, "id", "db", "tok", nil)...),
			"an id without a key":     sealed(web, 2, "", append(fields, "id", "../master.pub", "tok", nil)...),
		} {
			if reply := send(t, f, envelope); reply != wire.BadLoad {
				t.Errorf("%s with %s was answered", command, name)
			}
		}
	}
	for _, result := range []string{"first", "again"} {
		f.Check(web.Return(t.Context(), value.DictOf("id", "db", "jid", "1", "return", result), 0))
	}
	if got := storedReturns(t, f, "1"); !slices.Equal(got, []string{"web 'first'"}) {
		t.Errorf("stored: %q", got)
	}
	if err := web.Return(t.Context(), value.DictOf("jid", "1/ret/db", "return", true), 0); err == nil {
		t.Error("a jid may hold a part of a tag")
	}
}

func TestInVersion2APillarOpensForItsOwnerAlone(t *testing.T) {
	f := fleettest.New(t, autoAccept+"minimum_auth_version: 2")
	signedIn(t, f, "db", "auth_version: 2")
	web := signedIn(t, f, "web", "auth_version: 2")
	reply, _ := send(t, f, sealed(web, 2, "", "cmd", "_pillar", "id", "db", "tok", nil)).(*value.Dict)
	for id, opens := range map[string]bool{"db": true, "web": false} {
		key := must(pki.LoadPair(f.Options(id).Text("pki_dir"), pki.MinionPair, 0))
		if _, err := key.Decrypt("", wire.Binary(reply.Get("key"))); (err == nil) != opens {
			t.Errorf("the key of %s gives %v", id, err)
		}
	}
}

func TestVersion2IsRefusedByDefault(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	if err := newAgent(t, f, "old", "auth_version: 2").SignIn(t.Context()); err == nil || !strings.Contains(err.Error(), "minimum_auth_version") {
		t.Errorf("got %v", err)
	}
	if reply := send(t, f, sealed(signedIn(t, f, "new", ""), 2, "", "cmd", "_file_envs")); reply != wire.BadLoad {
		t.Error("a request under the shared key was answered")
	}
}

func TestFiles(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	large := strings.Repeat("\xff0123456", 300_000) // three chunks
	for name, text := range map[string]string{"salt/web/large": large, "salt/web/empty": "", "salt/odd?saltenv=x": "odd", "secret": "hunter2"} {
		f.Write(name, text)
	}
	f.Check(os.Chmod(f.Path("salt/web/large"), 0o750), os.Mkdir(f.Path("salt/bare"), 0o755), os.Symlink("large", f.Path("salt/web/link")))
	ctx, a := t.Context(), signedIn(t, f, "web", "")
	files := a.Files()
	for path, want := range map[string]string{"web/large": large, "web/empty": "", "odd?saltenv=x": "odd"} {
		if got, err := files.Read(ctx, "base", path); string(got) != want || err != nil {
			t.Errorf("%s has %d bytes, %v", path, len(got), err)
		}
	}
	got := fmt.Sprint(must(files.Envs(ctx)), must(files.Files(ctx, "base", "web/")), must(files.Dirs(ctx, "base", "w")),
		must(files.EmptyDirs(ctx, "base", "")), must(files.Symlinks(ctx, "base", "")), must(files.Mode(ctx, "base", "web/large")))
	if want := "[base] [web/empty web/large web/link] [web] [bare] map[web/link:large] -rwxr-x---"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}

	f.Check(os.Remove(f.Path("salt/web/empty")))
	f.Write("salt/web/empty/now-a-folder", "new")
	if _, err := files.Read(ctx, "base", "web/empty"); err != nil {
		t.Errorf("a job did not keep its view: %v", err)
	}
	if _, err := a.Files().Read(ctx, "base", "web/empty"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a file that has gone gives %v", err)
	}
	if got, err := a.Files().Read(ctx, "base", "web/empty/now-a-folder"); string(got) != "new" {
		t.Errorf("the old copy was in the way: %v", err)
	}
}

func TestNoPathLeavesTheRoots(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(autoAccept + fmt.Sprintf("file_roots: {base: [%q], __env__: [%q]}", f.Path("salt"), f.Path("envs/__env__")))
	for _, name := range []string{"salt/web/inside", "envs/dev/inside", "secret"} {
		f.Write(name, name)
	}
	a := signedIn(t, f, "web", "")
	ask := func(command, saltenv, path string) string {
		return value.Repr(must(a.Request(t.Context(), command, value.DictOf("saltenv", saltenv, "path", path, "prefix", path, "loc", 0))))
	}
	if got := ask("_serve_file", "base", "inside?saltenv=dev"); !strings.Contains(got, "envs/dev/inside") {
		t.Errorf("a file inside gives %s", got)
	}
	for _, place := range [][2]string{
		{"base", "../secret"}, {"base", "web/../../secret"}, {"base", f.Path("secret")}, {"base", "|../secret"},
		{"..", "secret"}, {"dev/../..", "secret"}, {"base", "secret?saltenv=.."}, {"base", "../"}, {"..", ""},
	} {
		for command, want := range map[string]string{
			"_serve_file": "{'data': '', 'dest': ''}", "_file_hash": "''", "_file_find": "{'path': '', 'rel': ''}",
			"_file_hash_and_stat": "['', None]", "_file_list": "[]", "_dir_list": "[]", "_symlink_list": "{}",
		} {
			if got := ask(command, place[0], place[1]); got != want {
				t.Errorf("%s of %q gives %s", command, place, got)
			}
		}
	}
	if _, err := a.Compile(t.Context(), pillar.Request{Pillarenv: "../.."}); err == nil {
		t.Error("a pillarenv may be a path")
	}
}

func TestNothingIsGivenAwayWithoutAKey(t *testing.T) {
	f := fleettest.New(t, "")
	clearText := func(fields ...value.Value) *value.Dict {
		return value.DictOf("enc", "clear", "version", 3, "load", value.DictOf(fields...))
	}
	for _, c := range []struct {
		message value.Value
		want    string
	}{
		{"hello", "'bad load'"},
		{value.DictOf("enc", "aes", "version", 3, "id", value.NewList(), "load", 5), "'bad load'"},
		{value.DictOf("enc", "clear", "load", value.DictOf("cmd", "_auth")), "'bad load'"},
		{clearText("cmd", "_auth", "pub", strings.Repeat("x", 70_000)), "'bad load'"},
		{clearText("cmd", "_auth", "sig_algo", "none"), "bad sig algo"},
		{clearText("cmd", "_prep_auth_info"), "{}"},
		{clearText("cmd", "_file_list", "saltenv", "base"), "{}"},
		{clearText("cmd", "publish", "tgt", "*", "fun", "test.ping", "user", "root"), "AuthenticationError"},
		{clearText("cmd", "brine_match", "tgt", "*", "key", "guess"), "AuthenticationError"},
	} {
		if got := value.Repr(send(t, f, c.message)); !strings.Contains(got, c.want) || len(got) > 200 {
			t.Errorf("%.200s gives %.200s", value.Repr(c.message), got)
		}
	}
}

func TestKeysAreFiledOnce(t *testing.T) {
	f := fleettest.New(t, "max_pending_keys: 1")
	signIn := func(folder, id string) error { return newAgent(t, f, folder, "id: "+id).SignIn(t.Context()) }
	for _, step := range []struct{ folder, id, want string }{
		{"a", "web", "salt-key -a web"}, {"a", "web", "salt-key -a web"}, {"b", "db", "max_pending_keys"}, {"b", "web", "another key"},
	} {
		if err := signIn(step.folder, step.id); err == nil || !strings.Contains(err.Error(), step.want) {
			t.Errorf("%+v: %v", step, err)
		}
	}
	want := `{"minions": [], "minions_pre": ["web"], "minions_rejected": [], "minions_denied": ["web"]}` + "\n"
	if got := f.Run("salt-key", "--out=json", "--out-indent=-1"); got.Stdout != want {
		t.Errorf("got %+v", got)
	}
}

func TestAMinionHoldsToItsMastersKey(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	keys := f.Options(fleettest.Master).Text("pki_dir")
	finger := must(pki.Fingerprint(must(pki.ReadPublic(filepath.Join(keys, "master.pub"))).PEM(), "sha256"))
	if err := newAgent(t, f, "web", "master_finger: 'aa:bb'").SignIn(t.Context()); err == nil || !strings.Contains(err.Error(), finger) {
		t.Errorf("a wrong master_finger gives %v", err)
	}
	a := signedIn(t, f, "web", "master_finger: '"+finger+"'")
	f.Daemon(fleettest.Master).Stop()
	f.Check(os.Remove(filepath.Join(keys, "master.pem")))
	f.StartMaster(autoAccept)
	if err := a.SignIn(t.Context()); err == nil || !strings.Contains(err.Error(), pki.KnownMaster) {
		t.Errorf("a master with a new key gives %v", err)
	}
}

func TestRemovingAKeyEndsItsSessionAndTheSharedKey(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	gone, stays := signedIn(t, f, "gone", ""), signedIn(t, f, "stays", "")
	before := stays.Credentials()
	if got := f.Run("salt-key", "-y", "-r", "gone", "--include-accepted"); got.Status != 0 {
		t.Fatalf("%+v", got)
	}
	if _, err := gone.Request(t.Context(), "_file_envs", nil); !errors.Is(err, agent.ErrRejected) {
		t.Errorf("a rejected minion's request gives %v", err)
	}
	f.Check(stays.SignIn(t.Context()))
	if after := stays.Credentials(); after.Text("shared") == before.Text("shared") || after.Text("private") != before.Text("private") {
		t.Error("the shared key must change, and a session key must not")
	}
}

func TestAMinionCannotFireTheTagsOfOthers(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	a := signedIn(t, f, "web", "")
	events := must(event.Dial(event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir"))))
	defer events.Close()
	f.Run("salt", "--async", "web", "test.ping") // after which the master has taken the reader on
	must(events.Next("salt/job/"))
	for _, tag := range []string{"salt/job/1/ret/web", "salt/job/1/prog/db/0", "salt/auth", "salt/key", "salt/minion/web2/start", "salt/beacon/db/x", "salt/run/1/ret"} {
		f.Check(a.Fire(t.Context(), tag, nil))
		batch := value.NewList(value.DictOf("tag", tag, "data", value.NewDict(0)))
		must(a.Request(t.Context(), "_minion_event", value.DictOf("events", batch)))
	}
	batch := value.NewList(value.DictOf("tag", "auth", "data", value.DictOf("id", "db")))
	must(a.Request(t.Context(), "_minion_event", value.DictOf("events", batch, "pretag", "salt")))
	batch = value.NewList(value.DictOf("tag", "nameless", "data", value.DictOf("data", value.DictOf("id", "db"))))
	must(a.Request(t.Context(), "_minion_event", value.DictOf("events", batch)))
	f.Check(a.Fire(t.Context(), "salt/minion/web/start", "hello"))
	for _, want := range []string{"auth", "nameless", "salt/minion/web/start"} {
		if e := must(events.Next("")); e.Tag != want || e.Data.Text("id") != "web" || e.Data.Has("tok") {
			t.Errorf("got %s with %v; want %s", e.Tag, e.Data.Names(), want)
		}
	}
}

func TestSaltsClientFindsItsJobUntilItExpires(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	a := signedIn(t, f, "web", "")
	cache := f.Options(fleettest.Master).Text("cachedir")
	secret := string(must(os.ReadFile(pki.ClientKeyFile(cache, pki.CurrentUser()))))
	send(t, f, value.DictOf("enc", "clear", "load", value.DictOf("cmd", "publish", "key", secret, "tgt", "*", "fun", "test.ping", "jid", "7")))
	f.Check(a.Return(t.Context(), value.DictOf("jid", "7", "return", true), 0))
	name := fmt.Sprintf("%x", sha256.Sum256([]byte("7")))
	path := filepath.Join(cache, "jobs", name[:2], name[2:], ".load.p")
	if load := must(wire.UnmarshalDict(must(os.ReadFile(path)))); load.Text("fun") != "test.ping" || load.Has("key") || len(storedReturns(t, f, "7")) != 1 {
		t.Errorf("the job is %s", value.Repr(load))
	}
	f.Daemon(fleettest.Master).Stop()
	f.StartMaster(fmt.Sprint("keep_jobs_seconds: ", time.Millisecond.Seconds()))
	f.Await("the job to expire", func() bool {
		_, err := os.Stat(path)
		return err != nil && len(storedReturns(t, f, "7")) == 0
	})
}

func TestDeletingTheCacheLosesNeitherClientsNorARotation(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	stays, goes := signedIn(t, f, "stays", ""), signedIn(t, f, "goes", "")
	f.Run("salt-key", "-y", "-d", "goes")
	f.Check(os.RemoveAll(f.Options(fleettest.Master).Text("cachedir")))
	f.Await("a job to be published", func() bool { return f.Run("salt", "--async", "stays", "test.ping").Status == 0 })
	f.Check(stays.SignIn(t.Context()))
	if stays.Credentials().Text("shared") == goes.Credentials().Text("shared") {
		t.Error("the removed minion still knows the shared key")
	}
}

func TestAJobWhoseIDAnotherMasterHasTakenGetsANewOne(t *testing.T) {
	f := fleettest.New(t, "auto_accept: true")
	signedIn(t, f, "m", "")
	db := must(open.Store(t.Context(), f.Options(fleettest.Master)))
	defer db.Close()
	// The trigger stands in for the other master, which gets to the first id first.
	raw := must(sql.Open("sqlite", open.SQLitePath(f.Options(fleettest.Master))))
	defer raw.Close()
	must(raw.Exec(`CREATE TRIGGER rival BEFORE INSERT ON jobs WHEN NOT EXISTS (SELECT 1 FROM jobs)
		BEGIN INSERT INTO jobs (jid, fun, user, started, load, minions) VALUES (NEW.jid, 'rival', NEW.user, NEW.started, NEW.load, NEW.minions); END`))
	command := client.Command{Target: client.Target{Expression: "m"}, Calls: []client.Call{{Function: "test.ping"}}}
	job := must(must(client.FromOptions(f.Options(fleettest.Master))).Publish(t.Context(), command))
	if stored := must(db.Job(t.Context(), job.ID)); stored.Function != "test.ping" || stored.Load.Text("jid") != job.ID {
		t.Errorf("the job went out under the id of %+v", stored)
	}
}
