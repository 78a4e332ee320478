package console_test

import (
	"encoding/base64"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/console/db"
)

type (
	Console = consoletest.Console
	fields  = map[string]string
)

const (
	password = consoletest.Password
	kind     = "error.detail.kind"
)

func authorized(c *Console, header string) *consoletest.Client {
	client := c.Browser()
	client.Header.Del("X-Xsrftoken")
	client.Header.Set("Authorization", header)
	return client
}

func basic(name, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(name+":"+password))
}

func TestAOneTimeLoginMustSetAPassword(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		if again, err := c.FirstLogin(t.Context()); again != nil || err != nil {
			t.Fatal("a second first login:", again, err)
		}
		once, err := c.ResetLogin(t.Context(), "")
		consoletest.Must(t, err)
		c.Root.Refused("unauthenticated", "auth.whoami", "")
		authorized(c, basic("root", once.Password)).Refused("password_change", "auth.whoami", "")
		b := c.Browser()
		b.TryLogIn(fields{"username": "root", "password": once.Password}).Expect(kind, "password_change")
		b.TryLogIn(fields{"username": "root", "password": once.Password, "new_password": "short"}).Expect(kind, "invalid")
		b.Refused("unauthenticated", "auth.whoami", "")
		b.MustLogIn(fields{"username": "root", "password": once.Password, "new_password": "quite another one"})
		b.Call("auth.whoami", "").Expect("name", "root", "superuser", "True")
		b.TryLogIn(fields{"username": "root", "password": once.Password, "new_password": password}).Expect(kind, "unauthenticated")
		b.TryLogIn(fields{"username": "no\x00body", "password": password}).Expect(kind, "unauthenticated")
		b.Post("/account/logout", "").Expect("error", "None")
		b.Refused("unauthenticated", "auth.whoami", "")
	})
}

func TestFailedLoginsAreSlowedDown(t *testing.T) {
	t.Parallel()
	c := consoletest.Start(t, "", "")
	b, began := c.Browser(), time.Now()
	for range 4 {
		b.TryLogIn(fields{"username": "root", "password": "a guess"}).Expect(kind, "unauthenticated")
		authorized(c, basic("root", "a guess")).Refused("unauthenticated", "auth.whoami", "")
	}
	b.MustLogIn(fields{"username": "root", "password": password})
	// Only a lower bound, which no load can break: the pauses after the fifth failure, whichever way each came.
	if took, pauses := time.Since(began), (500+1000+2000+4000)*time.Millisecond; took < pauses {
		t.Errorf("the logins took %v, and must wait for %v", took, pauses)
	}
}

func TestTokens(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		ana, bo := c.User("ana"), c.User("bo")
		authorized(c, basic("ana", password)).Call("auth.whoami", "").Expect("name", "ana")
		jwt := c.Browser().MustLogIn(fields{"username": "ana", "password": password, "config_name": "internal", "token_type": "jwt"}).Text("jwt")
		session := authorized(c, "JWT "+jwt)
		session.Call("auth.whoami", "").Expect("name", "ana")
		session.Post("/account/logout", "")
		session.Refused("unauthenticated", "auth.whoami", "")

		made := ana.Call("auth.create_token", "name: ci")
		script := authorized(c, "Bearer "+made.Text("token"))
		script.Refused("forbidden", "auth.create_token", "name: longer")
		script.Call("auth.get_tokens", "").Expect("results.*.kind", "api token session")
		bo.Refused("not_found", "auth.delete_token", "uuid: "+made.Text("uuid"))
		bo.Refused("forbidden", "auth.get_tokens", "all_users: true")
		c.Root.Call("auth.delete_token", "uuid: "+made.Text("uuid"))
		script.Refused("unauthenticated", "auth.whoami", "")

		brief := authorized(c, "Bearer "+ana.Call("auth.create_token", "name: brief, days: 0.000001").Text("token"))
		consoletest.Eventually(t, "the token's end", func() bool { return brief.Try("auth.whoami", "").Text(kind) == "unauthenticated" })
		c.Root.Call("auth.save_user", "username: ana, disabled: true")
		ana.Refused("unauthenticated", "auth.whoami", "")
		authorized(c, basic("ana", password)).Refused("unauthenticated", "auth.whoami", "")
	})
}

func TestOtherSitesAreRefused(t *testing.T) {
	c := consoletest.Start(t, "", "")
	c.Root.Header.Set("Origin", "https://other.test")
	c.Root.Refused("forbidden", "auth.whoami", "")
	if _, err := c.Root.Dial(); err == nil {
		t.Error("a socket opened from another site")
	}
	c.Root.Header.Set("Origin", c.URL)
	_, err := c.Root.Dial()
	consoletest.Must(t, err)
	c.Root.Header.Del("X-Xsrftoken")
	c.Root.Refused("forbidden", "auth.whoami", "")
	c.Root.TryLogIn(fields{"username": "root", "password": password}).Expect(kind, "forbidden")
}

func TestTLSAndHeaders(t *testing.T) {
	c := consoletest.Start(t, "", "tls: true")
	_, header, _ := c.Root.Request("POST", "/account/login", `{"username": "root", "password": "`+password+`"}`)
	if cookie := header.Get("Set-Cookie"); !strings.HasSuffix(cookie, "HttpOnly; Secure; SameSite=Lax") {
		t.Error("the cookie is", cookie)
	}
	status, header, page := c.Root.Request("GET", "/minions/a", "")
	if status != 200 || !strings.Contains(string(page), "<title>") || !strings.Contains(header.Get("Content-Security-Policy"), "script-src 'self';") {
		t.Error(status, header, string(page))
	}
	if status, _, _ := c.Root.Request("GET", "/absent.js", ""); status != 404 {
		t.Error("a missing script has the status", status)
	}
}

func TestBadOptions(t *testing.T) {
	for options, want := range map[string]string{
		"listen: '8443'": "HOST:PORT", "tls_cert: a": "together", "public_url: https://a.test/salt": "no path", "keep_days: -1": "keep_days",
		"oidc: {issuer: a}": "public_url", "{public_url: 'https://a.test', oidc: {issuer: a}}": "client_id",
		"ldap: {sever: a}": "no key 'sever'", "ldap: {binddn: cn=x}": "{{ username }}",
	} {
		read, err := console.ReadOptions(consoletest.YAML(t, options))
		if err == nil {
			_, err = console.Open(t.Context(), read, console.Setting{DataDir: t.TempDir()})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: %v", options, err)
		}
	}
}

func TestMigrations(t *testing.T) {
	consoletest.OnEachDatabase(t, "", func(t *testing.T, c *Console) {
		open, where := db.OpenPostgres, c.Postgres
		if where == "" {
			open, where = db.OpenSQLite, c.DataDir+"/console.db"
		}
		database, err := open(where)
		consoletest.Must(t, err)
		defer database.Close()
		steps := []string{"CREATE TABLE console_own (a TEXT); INSERT INTO console_own VALUES ('kept')", "ALTER TABLE console_own ADD COLUMN b TEXT NOT NULL DEFAULT '!'"}
		consoletest.Must(t, database.Migrate(t.Context(), "own", steps[0]))
		consoletest.Must(t, database.Migrate(t.Context(), "own", steps...))
		if err := database.Migrate(t.Context(), "own", steps[0]); err == nil || !strings.Contains(err.Error(), "upgrade Brine") {
			t.Error("an older version:", err)
		}
		if row, err := db.One[string](t.Context(), database.Handle, "SELECT a || b FROM console_own"); row != "kept!" {
			t.Error(row, err)
		}
	})
}

func TestTheEnvelope(t *testing.T) {
	c := consoletest.Start(t, "", "")
	c.Root.Post("/rpc", `{"resource": "test", "method": "echo", "arg": [[NaN, "a\u0000"]], "riq": 7}`).
		Expect("", `{'riq': 7, 'ret': ['nan', 'a\x00'], 'error': None, 'warnings': []}`)
	c.Root.Try("test.ecko", "").Expect(kind, "invalid", "error.detail.hint", "did you mean 'test.echo'?")
	c.Root.Call("api.discover", "").Expect("cmd.route_cmd.permission", "cmd-run")
	c.Root.Call("cmd.get_function", "fun: state.apply").Expect("params.0.name", "mods")
	c.Root.Call("auth.get_all_roles", "sort_by: name, reverse: true, limit: 2, page: 1").Expect("count", "3", "results.*.name", "Administrator")
	for _, kwarg := range []string{"limit: 1001", "page: -1", "sort_by: 'jid; --'", "since: soon", "state: done"} {
		c.Root.Refused("invalid", "cmd.get_cmds", kwarg)
	}
	c.Root.Refused("invalid", "events.follow", "")
	for _, body := range []string{"", "[]", `{"resource": "test"}`, strings.Repeat("[", 100_000), strings.Repeat(" ", 8<<20+1)} {
		c.Root.Post("/rpc", body).Expect(kind, "invalid")
	}
}
