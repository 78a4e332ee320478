package master_test

import (
	"bytes"
	"io/fs"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

const (
	password     = "hunter2-hunter2"
	secretConfig = autoAccept + "pillar_secrets: ['db:password']"
)

func fleetWithASecret(t *testing.T) *fleettest.Fleet {
	f := fleettest.New(t, secretConfig)
	f.Write("pillar/top.sls", "base: {web: [db]}")
	f.Write("pillar/db.sls", "db: {user: app, password: "+password+"}")
	return f
}

func expectNoFileHolds(t *testing.T, f *fleettest.Fleet, text string) {
	t.Helper()
	files := os.DirFS(f.Path(fleettest.Master))
	f.Check(fs.WalkDir(files, ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() && bytes.Contains(must(fs.ReadFile(files, path)), []byte(text)) {
			t.Errorf("%s holds %s", path, text)
		}
		return err
	}))
}

func TestSecretsAreShownWhenAskedForAndNeverStored(t *testing.T) {
	f := fleetWithASecret(t)
	f.AddMinion("web", "")
	for range 2 {
		for _, words := range [][]string{
			{"web", "pillar.get", "db:password"},
			{"-I", "db:password:" + password, "test.echo", password},
		} {
			if got := f.Run("salt", words...); got.Status != 0 || !strings.Contains(got.Stdout, password) {
				t.Errorf("salt %q gave %+v", words, got)
			}
		}
		f.Run("salt", "web", "test.arg", "pillar={db: {password: on-the-command-line}}")
		f.Daemon(fleettest.Master).Stop()
		expectNoFileHolds(t, f, password)
		expectNoFileHolds(t, f, "on-the-command-line")
		f.StartMaster(secretConfig) // the minion does not ask for its pillar again
		f.AwaitPing("web")
	}
}

func TestTheMasterMasksForAMinionThatDoesNot(t *testing.T) {
	f := fleetWithASecret(t)
	a := signedIn(t, f, "web", "")
	if got := must(a.Compile(t.Context(), pillar.Request{})); got.Has(pillar.NotesKey) || got.Dict("db").Text("password") != password {
		t.Fatalf("the pillar is %s", value.Repr(got))
	}
	f.Write("pillar/db.sls", "db: {password: its-successor}")
	must(a.Compile(t.Context(), pillar.Request{}))

	events := must(must(client.New(f.Path(fleettest.Master))).Listen("salt/job/"))
	defer events.Close()
	expectEvent := func(field, want string) {
		t.Helper()
		if e := must(events.Next(t.Context())); value.Repr(e.Data.Get(field)) != want {
			t.Errorf("%s has the %s %s, want %s", e.Tag, field, value.Repr(e.Data.Get(field)), want)
		}
	}
	key := string(must(os.ReadFile(pki.ClientKeyFile(f.Options(fleettest.Master).Text("cachedir"), pki.CurrentUser()))))
	send(t, f, value.DictOf("enc", "clear", "load", value.DictOf(
		"cmd", "publish", "key", key, "tgt", "*", "fun", "state.apply", "arg", value.NewList(password), "jid", "1")))
	expectEvent("arg", "['**********']")
	f.Check(a.Fire(t.Context(), "salt/job/1/prog/web/0", value.DictOf("ret", password)))
	expectEvent("data", "{'ret': '**********'}")
	f.Check(a.Return(t.Context(), value.DictOf("jid", "1", "fun", "state.apply", "return", value.DictOf("set "+password, "its-successor")), 0))
	expectEvent("return", "{'set **********': '**********'}")
	f.Check(a.Return(t.Context(), value.DictOf("jid", "req", "fun", value.NewList("state.apply", "pillar.get"),
		"fun_args", value.NewList(password), "return", value.DictOf("state.apply", password, "pillar.get", password)), 0))
	expectEvent("return", "{'state.apply': '**********', 'pillar.get': '"+password+"'}")
	f.Daemon(fleettest.Master).Stop()
	expectNoFileHolds(t, f, password)
}
