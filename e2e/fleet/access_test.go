package fleet

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

const logins = impatient + `
sharedsecret: sesame
token_expire_user_override: {sharedsecret: [admin]}
external_auth:
  sharedsecret:
    admin: ['.*', '@runner', '@wheel']
    dev: [test.ping, {'web*': [test.echo]}, {'@runner': [test.arg]}]
`

func as(f *fleettest.Fleet, name, password string) *client.Client {
	return clientOf(f, fleettest.Master).As(client.Credentials{Backend: "sharedsecret", Username: name, Password: password, Address: "192.0.2.7"})
}

func bearing(f *fleettest.Fleet, token string) *client.Client {
	return clientOf(f, fleettest.Master).As(client.Credentials{Token: token, Address: token})
}

// says runs a command, and checks its exit status and that its output has each of the texts.
func says(t *testing.T, got fleettest.Result, status int, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if got.Status != status || !strings.Contains(got.Stdout+got.Stderr, text) {
			t.Errorf("want %d and %q, got %+v", status, text, got)
		}
	}
}

func TestEveryWayInAsksWhoCalls(t *testing.T) {
	t.Parallel()
	f, ctx := fleettest.New(t, logins), t.Context()
	f.AddMinion("db1", "")
	expired, revoked := must(as(f, "admin", "sesame").Login(ctx, time.Second)), must(as(f, "admin", "sesame").Login(ctx, 0))
	f.Check(bearing(f, revoked.Token).Logout(ctx))
	time.Sleep(time.Until(expired.Expire))
	echo, limited := client.Call{Function: "test.echo", Args: []client.Value{"x"}}, must(as(f, "dev", "sesame").Login(ctx, time.Second))
	if got := limited.Expire.Sub(limited.Start); got != 12*time.Hour || len(limited.Permissions) != 3 {
		t.Errorf("dev has %v for %v", limited.Permissions, got)
	}
	errorOf := func(_ any, err error) error { return err }
	for way, try := range map[string]func(*client.Client) error{
		"publish": func(c *client.Client) error {
			return errorOf(c.Publish(ctx, client.Command{Target: only("db1"), Calls: []client.Call{echo}}))
		},
		"runner": func(c *client.Client) error { return errorOf(c.Runner(ctx, client.Call{Function: "fileserver.envs"})) },
		"async runner": func(c *client.Client) error {
			return errorOf(c.StartRunner(ctx, client.Call{Function: "fileserver.envs"}))
		},
		"wheel":       func(c *client.Client) error { return errorOf(c.Wheel(ctx, client.Call{Function: "key.list_all"})) },
		"async wheel": func(c *client.Client) error { return errorOf(c.StartWheel(ctx, client.Call{Function: "key.list_all"})) },
		"ssh":         func(c *client.Client) error { return c.Permit(ctx, []string{"db1"}, echo) },
	} {
		for who, c := range map[string]struct {
			*client.Client
			want error
		}{
			"no credentials": {bearing(f, ""), client.ErrUnauthenticated}, "a path": {bearing(f, "../.root_key"), client.ErrUnauthenticated},
			"a wrong password": {as(f, "admin", "wrong"), client.ErrUnauthenticated},
			"an expired token": {bearing(f, expired.Token), client.ErrUnauthenticated}, "a revoked token": {bearing(f, revoked.Token), client.ErrUnauthenticated},
			"a limited user": {as(f, "dev", "sesame"), client.ErrForbidden}, "a limited token": {bearing(f, limited.Token), client.ErrForbidden},
			"a pattern as name": {as(f, "*", "sesame"), client.ErrForbidden}, "the admin": {as(f, "admin", "sesame"), nil},
		} {
			if err := try(c.Client); !errors.Is(err, c.want) {
				t.Errorf("%s with %s: %v", way, who, err)
			}
		}
	}
}

func TestLoginsAtTheCommandLineAreAudited(t *testing.T) {
	t.Parallel()
	saved := filepath.Join(t.TempDir(), "token")
	f := fleettest.New(t, logins+fmt.Sprintf("token_file: %q\npillar_secrets: [db]", saved))
	f.Write("pillar/top.sls", "base: {'*': [db]}")
	f.Write("pillar/db.sls", "db: hunter2")
	f.AddMinion("web1", "")
	says(t, f.RunAt(fleettest.Master, "dev\nwrong\n", "salt", "-a", "sharedsecret", "web1", "test.ping"), 1, "Authentication error")
	says(t, f.RunAt(fleettest.Master, "dev\r\nsesame\r\n", "salt", "-T", "-a", "sharedsecret", "web1", "test.ping"), 0, "True")
	says(t, f.Run("salt", "-a", "sharedsecret", "web1", "test.echo", "is hunter2"), 0, "web1")
	says(t, f.Run("salt", "-a", "sharedsecret", "web1", "cmd.run", "id", "password=tiger"), 1, "dev may not run cmd.run")
	says(t, f.Run("salt-run", "-a", "sharedsecret", "test.arg", "1", "a=b"), 0, "kwargs")
	says(t, f.Run("salt-run", "-a", "sharedsecret", "jobs.active"), 1, "Authorization error")
	token := string(must(os.ReadFile(saved)))
	says(t, f.Run("salt-run", "auth.list_tokens"), 0, "dev")
	says(t, f.Run("salt-run", "auth.revoke", "user=dev"), 0, "sharedsecret")
	says(t, f.Run("salt", "-a", "sharedsecret", "--username=dev", "web1", "test.ping"), 1, "needs a password")
	must(as(f, "admin", "sesame").Wheel(t.Context(), client.Call{Function: "key.delete", Args: []client.Value{"web1"}}))

	var trail string
	f.Await("the last record", func() bool {
		trail = f.Run("salt-run", "audit.export", "csv").Stdout
		return strings.Contains(trail, ",key,admin,local access,,delete,web1,")
	})
	says(t, fleettest.Result{Stdout: trail}, 0,
		",key,,sign-in,127.0.0.1,accept,web1,", ",job,dev,sharedsecret,127.0.0.1,test.ping,,,,refused,sharedsecret: the name or the password is wrong,",
		",login,dev,sharedsecret,127.0.0.1,login,,,,succeeded,", ",test.echo,web1,'is **********',2", ",started,minions: 1,",
		`,cmd.run,web1,"'id', password='**********'",,refused,`, `,runner,dev,sharedsecret,127.0.0.1,test.arg,,"1, a='b'",`,
		",local access,,auth.revoke,,user='dev',", ",wheel,admin,sharedsecret,192.0.2.7,key.delete,")
	if !strings.HasPrefix(trail, "seq,time,") || strings.Contains(trail, "None") {
		t.Errorf("the export has more than CSV:\n%s", trail)
	}
	says(t, f.Run("salt-run", "audit.list", "1", "kind=runner", "outcome=refused", "since=1h", "--out=json"), 0, `"jobs.active"`)
	says(t, f.Run("salt-run", "audit.verify", "--out=json"), 0, `"intact": true`)
	says(t, f.Run("salt-run", "audit.verify", "anchor=abc"), 1, "no sound record")

	f.Stop()
	kept := f.Daemon(fleettest.Master).Log()
	for _, name := range must(filepath.Glob(open.SQLitePath(f.Options(fleettest.Master)) + "*")) {
		kept += string(must(os.ReadFile(name)))
	}
	if !strings.Contains(kept, "key.delete") {
		t.Fatal("the store was not found")
	}
	for _, secret := range []string{"sesame", "tiger", token} {
		if strings.Contains(kept, secret) {
			t.Errorf("the log or the store has %s", secret)
		}
	}
}

func TestKeysChangedByALoginOrWithoutTheMasterAreAudited(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, logins)
	f.AddMinion("web1", "").Stop()
	saltKey := func(user string, words ...string) fleettest.Result {
		return f.Run("salt-key", append(words, "-y", "--eauth=sharedsecret", "--username="+user, "--password=sesame")...)
	}
	says(t, saltKey("dev", "-d", "web1"), 1, "Authorization error")
	says(t, saltKey("admin", "-r", "web*", "--include-accepted"), 0, "web1 rejected")
	says(t, saltKey("admin", "-l", "rej"), 0, "web1")
	says(t, saltKey("admin", "-f", "web1"), 0, "Rejected Keys")
	f.Stop()
	says(t, f.Run("salt-key", "-d", "web1", "-y"), 0, "deleted")
	says(t, f.Run("salt-run", "test.arg", "offline"), 0, "offline")
	f.StartMaster(logins)
	f.Await("the records", func() bool { return strings.Contains(f.Run("salt-run", "audit.export").Stdout, "'offline'") })
	says(t, f.Run("salt-run", "audit.export", "csv", "kind=key"), 0, ",admin,local access,,reject,web1,", ",local access,,delete,web1,")
}

func TestALimitedJobGoesOnlyWhereItWasPermitted(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, logins)
	f.AddMinion("web1", "grains: {role: front}")
	f.AddMinion("db1", "grains: {role: front}")
	must(clientOf(f, fleettest.Master).Runner(t.Context(), client.Call{Function: "cache.clear_grains", Args: []client.Value{"db1"}})) // the master is now wrong about db1
	says(t, f.Run("salt", "-a", "sharedsecret", "--username=dev", "--password=sesame", "-G", "role:front", "test.echo", "x", "--out=txt"), 0, "web1: x")
	f.Run("salt", "*", "test.ping") // which follows it down the same lines
	db := storeOf(t, f, fleettest.Master)
	for job, err := range db.Jobs(t.Context(), time.Time{}, time.Time{}) {
		if f.Check(err); job.User == "dev" && len(must(db.Returns(t.Context(), job.JID))) != 1 {
			t.Errorf("db1 ran %s", value.Repr(job.Load))
		}
	}
}

func TestRulesHoldBelowASyndic(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, logins+"order_masters: true\nsyndic_wait: 1")
	f.AddMinion("web1", "")
	region(f, "").AwaitLog("ready for jobs", 1)
	dev := func(words ...string) fleettest.Result {
		return f.Run("salt", append(words, "-a", "sharedsecret", "--username=dev", "--password=sesame", "--out=txt")...)
	}
	f.Await("a ping through the syndic", func() bool { return strings.Contains(dev("edge", "test.ping").Stdout, "edge: True") })
	says(t, dev("edge", "test.echo", "x"), 1, "Authorization error")
	if got := dev("-L", "web1,edge", "test.echo", "x"); !strings.Contains(got.Stdout, "web1: x") || strings.Contains(got.Stdout, "edge: x") {
		t.Errorf("got %+v", got)
	}
	f.Daemon(second).AwaitLog("dev may run test.echo only on web*", 1)
}

func TestPeers(t *testing.T) {
	const rules = impatient + `
job_cache: false
pillar_secrets: [word]
nodegroups: {data: 'db*'}
peer: {web1: [test.*, pillar.get, publish.*]}
peer_run: {web1: [test.arg]}`
	bothWays(t, func(t *testing.T, way string) {
		f := fleettest.New(t, rules)
		f.Write("pillar/top.sls", "base: {db1: [word]}")
		f.Write("pillar/word.sls", "word: hunter2")
		f.AddMinion("db1", way)
		f.AddMinion("web1", way)
		for line, want := range map[string]string{
			"web1 publish.publish db1 pillar.get word":                            `{"db1": "hunter2"}`,
			"web1 publish.full_data data test.echo 010x tgt_type=nodegroup":       `{"db1": {"ret": "010x"}}`,
			"web1 publish.publish db1 test.kwarg arg=[a=1]":                       `{"db1": {"a": 1`,
			"web1 publish.publish word:hunter2 test.ping tgt_type=pillar":         `{"db1": true}`,
			"web1 publish.publish word:hun* test.ping tgt_type=pillar":            `{"local": {}}`,
			"web1 publish.publish db1 test.ping,test.echo arg=['',x]":             `{"db1": {"test.ping": true, "test.echo": "x"}}`,
			"web1 publish.publish db1 test.ping,cmd.run arg=['',id]":              `{"local": {}}`,
			"web1 publish.publish db1 test.ping,publish.runner arg=['',test.arg]": `{"local": {}}`,
			"db1 publish.publish web1 test.ping":                                  `{"local": {}}`,
			"db1 publish.publish web1 saltutil.find_job 1":                        `{"local": {}}`,
			"web1 publish.runner test.arg arg=[1,b=2]":                            `{"args": [1], "kwargs": {"b": 2}}`,
			"web1 publish.runner manage.up":                                       `{"local": {}}`,
			"db1 publish.runner test.arg":                                         `{"local": {}}`,
		} {
			words := strings.Fields(line)
			says(t, f.RunAt(words[0], "", "salt-call", append(words[1:], "--out=json", "--out-indent=-1")...), 0, want)
		}

		ask := func(id, command string, load *value.Dict) *value.Dict {
			a := must(agent.New(f.Options(id), nil, slog.New(slog.DiscardHandler)))
			defer a.Close()
			return must(a.Request(t.Context(), command, load)).(*value.Dict)
		}
		ping := value.DictOf("tgt", "db1", "fun", "test.ping", "arg", value.NewList(), "ret", "")
		if got := value.Repr(ask("web1", "minion_publish", ping.Clone())); got != "{'db1': True}" {
			t.Error(got)
		}
		mine := value.DictOf("jid", ask("web1", "minion_pub", ping).Get("jid"))
		f.Await("the return", func() bool { return ask("web1", "pub_ret", mine.Clone()).Has("db1") })
		if got := ask("db1", "pub_ret", mine).Len() + ask("web1", "pub_ret", value.DictOf("jid", "../../x")).Len(); got > 0 {
			t.Error("pub_ret gave another's returns")
		}

		says(t, f.RunAt("db1", "", "salt-call", "saltutil.revoke_auth", "--out=txt"), 0, "True")
		f.Await("the record", func() bool { return strings.Contains(f.Run("salt-run", "audit.list", "action=delete").Stdout, "db1") })
	})
}

func TestAPeerGetsItsCertificateSigned(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, impatient+"peer: {'.*': [x509.sign_remote_certificate]}")
	key, authority := f.Path("ca.key"), f.Path("ca.crt")
	f.AddMinion("ca", fmt.Sprintf("x509_signing_policies: {www: [{minions: 'web*'}, {signing_private_key: %q}, {signing_cert: %q}]}", key, authority))
	says(t, f.RunAt("ca", "", "salt-call", "x509.create_private_key", "algo=ec", "path="+key), 0, "")
	says(t, f.RunAt("ca", "", "salt-call", "x509.create_certificate", "CN=Root", "signing_private_key="+key, "path="+authority), 0, "")
	request := []string{"x509.create_certificate", "ca_server=ca", "signing_policy=www", "CN=site", "private_key=" + key}
	f.AddMinion("web1", "")
	f.AddMinion("db1", "")
	says(t, f.RunAt("web1", "", "salt-call", request...), 0, "BEGIN CERTIFICATE")
	says(t, f.RunAt("db1", "", "salt-call", request...), 1, "'db1' may not use")
}

func TestARunnersJobsAreAuditedAsTheirInstigators(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, logins+"peer_run: {web1: [salt.execute]}\nreactor: [go: ['salt://go.sls']]")
	f.Write("salt/go.sls", "go: {runner.salt.execute: [args: [tgt: web1, fun: test.false]]}")
	f.Write("salt/orch.sls", "test.ping: {salt.function: [tgt: web1]}")
	f.AddMinion("web1", "")
	must(as(f, "admin", "sesame").Runner(t.Context(), client.Call{Function: "state.orch", Args: []client.Value{"orch"}}))
	says(t, f.RunAt("web1", "", "salt-call", "publish.runner", "salt.execute", "arg=[web1,test.true]"), 0, "True")
	f.Run("salt-run", "event.send", "go")
	for _, record := range []string{"admin,runner,127.0.0.1,test.ping", "web1,runner,127.0.0.1,test.true", "Reactor,runner,127.0.0.1,test.false"} {
		f.Await(record, func() bool { return strings.Contains(f.Run("salt-run", "audit.export", "csv").Stdout, ",job,"+record) })
	}
}
