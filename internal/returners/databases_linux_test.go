//go:build integration

package returners_test

import (
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/returners"
	"github.com/brine-project/brine/internal/store"
	storeopen "github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

// A database is a real server, with Salt's schema.
type database struct {
	returner, options string
	create            string // a script that makes it
	start, stop       string
	// These print a line for each row: a return's id, function, result and success; a job's function; an event's tag and number.
	returns, jobs, events string
	success               string
}

func postgres(returner, passwordOption, column string) database {
	const psql = "psql -h 127.0.0.1 -U postgres -qAt -F ' ' "
	as := func(command string) string {
		return "cd /; setpriv --reuid postgres /usr/lib/postgresql/*/bin/" + command + " -D /run/pg >/dev/null\n"
	}
	start := as("pg_ctl start -l /run/pg/log -o '-F -h 127.0.0.1 -p 5432 -k /run/pg'")
	return database{
		returner: returner, options: fmt.Sprintf("returner.%s: {host: 127.0.0.1, %s: \"it's \\\\ é\"}\n", returner, passwordOption),
		create: "install -d -o postgres /run/pg\n" + as("initdb -N -E UTF8 -A trust") + "sed -i '1i host all salt 127.0.0.1/32 scram-sha-256' /run/pg/pg_hba.conf\n" +
			start + psql + strings.ReplaceAll(`<<'END'
CREATE USER salt PASSWORD 'it''s \ é'; CREATE DATABASE salt OWNER salt;
\c salt
SET ROLE salt;
CREATE TABLE jids (jid varchar(20) PRIMARY KEY, load DOC NOT NULL);
CREATE TABLE salt_returns (fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, return DOC NOT NULL, full_ret DOC, id varchar(255) NOT NULL,
  success varchar(10) NOT NULL, alter_time timestamptz DEFAULT now());
CREATE TABLE salt_events (id bigserial, tag varchar(255) NOT NULL, data DOC NOT NULL, alter_time timestamptz DEFAULT now(), master_id varchar(255) NOT NULL);
END`, "DOC", column),
		start: start, stop: as("pg_ctl stop -m immediate"), success: "true",
		returns: psql + `salt -c "SELECT id, full_ret::jsonb->>'fun', return, success FROM salt_returns WHERE fun = 'test.echo' ORDER BY jid"`,
		jobs:    psql + `salt -c "SELECT load::jsonb->>'fun' FROM jids WHERE load::jsonb->>'fun' = 'test.echo'"`,
		events:  psql + `salt -c "SELECT tag, data::jsonb->>'n' FROM salt_events ORDER BY id"`,
	}
}

func mariadb() database {
	const client = "mariadb --no-defaults -S /run/my/sock -NBr "
	const start = "mariadbd --no-defaults --user=root --datadir=/run/my --socket=/run/my/sock --pid-file=/run/my/pid --bind-address=127.0.0.1 >/run/my.log 2>&1 &\n" +
		"await " + client + "-e 'SELECT 1'\n"
	return database{
		returner: "mysql", options: "mysql.host: 127.0.0.1\nmysql.pass: 1234\nmysql.port: '3306'\nmysql.ssl_ca: None\n",
		create: "mariadb-install-db --no-defaults --user=root --datadir=/run/my --skip-test-db >/dev/null\n" + start + client + strings.ReplaceAll(`<<'END'
CREATE DATABASE salt CHARACTER SET utf8; USE salt; CREATE USER salt@localhost IDENTIFIED BY '1234'; GRANT ALL ON salt.* TO salt@localhost;
CREATE TABLE jids (jid varchar(255) NOT NULL UNIQUE, "load" mediumtext NOT NULL);
CREATE TABLE salt_returns (fun varchar(50) NOT NULL, jid varchar(255) NOT NULL, "return" mediumtext NOT NULL, id varchar(255) NOT NULL,
  success varchar(10) NOT NULL, full_ret mediumtext NOT NULL, alter_time timestamp DEFAULT CURRENT_TIMESTAMP);
CREATE TABLE salt_events (id bigint AUTO_INCREMENT PRIMARY KEY, tag varchar(255) NOT NULL, data mediumtext NOT NULL,
  alter_time timestamp DEFAULT CURRENT_TIMESTAMP, master_id varchar(255) NOT NULL);
END`, `"`, "`"),
		start: start, stop: client + "-e SHUTDOWN; await test ! -e /run/my/pid", success: "1",
		returns: client + `salt -e "SELECT CONCAT_WS(' ', id, JSON_VALUE(full_ret, '$.fun'), r.return, success) FROM salt_returns r WHERE fun = 'test.echo' ORDER BY jid"`,
		jobs:    client + `salt -e "SELECT JSON_VALUE(j.load, '$.fun') f FROM jids j HAVING f = 'test.echo'"`,
		events:  client + `salt -e "SELECT CONCAT_WS(' ', tag, JSON_VALUE(data, '$.n')) FROM salt_events ORDER BY id"`,
	}
}

func redis() database {
	const start = "redis-server --bind 127.0.0.1 --dir /run --appendonly yes --daemonize yes; await redis-cli -e dbsize\n"
	return database{
		returner: "redis", options: "redis.host: 127.0.0.1\nredis.db: '2'\n", create: start, start: start, stop: "redis-cli shutdown; await test ! -e /run/redis.pid", success: "true",
		returns: `for key in $(redis-cli -n 2 keys 'ret:*' | sort); do [ $(redis-cli -n 2 ttl $key) -gt 86000 ]; redis-cli -n 2 hvals $key; done |
			jq -r 'select(.fun == "test.echo") | "\(.id) \(.fun) \(.return | tojson) \(.success)"'`,
		jobs: `for key in $(redis-cli -n 2 keys 'load:*'); do redis-cli -n 2 get $key; done | jq -r 'select(.fun == "test.echo").fun'`,
	}
}

func TestPostgres(t *testing.T) { testDatabase(t, postgres("postgres", "passwd", "text")) }
func TestPgjsonb(t *testing.T)  { testDatabase(t, postgres("pgjsonb", "pass", "jsonb")) }
func TestMySQL(t *testing.T)    { testDatabase(t, mariadb()) }
func TestRedis(t *testing.T)    { testDatabase(t, redis()) }

// testDatabase has the master write in every role, through an outage, a restart and a record that the database refuses.
func testDatabase(t *testing.T, db database) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, db.create)
	f := fleettest.New(t, open+db.options)
	f.AddMinion("web1", "")
	await := func(query string, want ...string) {
		t.Helper()
		var got string
		f.Await(fmt.Sprint(want), func() bool {
			got = hosttest.Shell(t, query)
			return got != "" && strings.Count(got, "\n") >= len(want)-1
		})
		expect(t, query, got, strings.Join(want, "\n"))
	}
	row := func(result string) string { return fmt.Sprintf("web1 test.echo %q %s", result, db.success) }
	const quoted = "it's'); --"
	run(t, f, "salt", "web1", "test.echo", quoted, "--return", db.returner)
	await(db.returns, row(quoted))

	hosttest.Shell(t, db.stop)
	run(t, f, "salt", "web1", "test.echo", "outage", "--return", db.returner)
	f.Daemon(fleettest.Master).AwaitLog("Events are waiting", 1)
	f.Daemon(fleettest.Master).Stop()
	hosttest.Shell(t, db.start)
	f.StartMaster(open + db.options)
	await(db.returns, row(quoted), row("outage"))

	f.Stop()
	roles := "master_job_cache: " + db.returner
	if db.events != "" {
		roles += "\nevent_return_whitelist: [shop/*]\nevent_return: " + db.returner
	}
	f.StartMaster(open + db.options + roles)
	f.AddMinion("web1", "")
	run(t, f, "salt", "web1", "test.echo", "both", "--return", db.returner)
	run(t, f, "salt", "web1", "test.echo", "cached")
	f.RunAt("web1", "", "salt-call", "test.echo", "called")
	await(db.returns, row(quoted), row("outage"), row("both"), row("cached"), row("called"))
	await(db.jobs, "test.echo", "test.echo", "test.echo")
	if db.events == "" {
		expect(t, "the minions", hosttest.Shell(t, "redis-cli -n 2 sismember minions web1; redis-cli -n 2 exists web1:test.echo"), "1\n1")
		return
	}
	for n, tag := range []string{"shop/a", "shop/" + strings.Repeat("x", 300), "shop/b"} {
		run(t, f, "salt-run", "event.send", tag, fmt.Sprintf("{n: %d}", n))
	}
	await(db.events, "shop/a 0", "shop/b 2")
	f.Daemon(fleettest.Master).AwaitLog("refused a record", 1)

	f.Stop()
	rewind(t, f, "returner/"+db.returner)
	f.StartMaster(db.options + roles)
	run(t, f, "salt-run", "event.send", "shop/c", "{n: 3}")
	await(db.events, "shop/a 0", "shop/b 2", "shop/c 3")
	await(db.returns, row(quoted), row("outage"), row("both"), row("cached"), row("called"))
}

// rewind makes it as if the master had died before it could note that its last event with a shop/ tag was written.
func rewind(t *testing.T, f *fleettest.Fleet, reader string) {
	db, err := storeopen.Store(t.Context(), f.Options(fleettest.Master))
	f.Check(err)
	defer db.Close()
	for page, err := range db.Pages(t.Context(), "", time.Unix(0, 0)) {
		f.Check(err)
		if slices.ContainsFunc(page.Events, func(e store.Event) bool { return e.Tag == "shop/b" }) {
			_, err := db.Bookmark(t.Context(), page.Master+"/"+reader)
			f.Check(err, db.SetBookmark(t.Context(), page.Master+"/"+reader, page.At.Add(-time.Microsecond)))
			return
		}
	}
	t.Fatal("the event is not in the store")
}

func TestAMinionChoosesOnlyAmongTheMastersDatabases(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	db := redis()
	hosttest.Shell(t, db.create)
	f := fleettest.New(t, open+db.options+"audit.redis.db: 3\nrawfile_json.filename: /run/the-masters-file")
	f.AddMinion("web1", "")
	opts := f.Options("web1")
	a, err := agent.New(opts, nil, slog.New(slog.DiscardHandler))
	f.Check(err)
	defer a.Close()
	ask := func(returner string, fields ...value.Value) string {
		ret := value.DictOf("jid", "20260101000000000001", "fun", "test.echo", "return", "x", "success", true)
		ret.Update(value.DictOf(fields...))
		reply, err := a.Request(t.Context(), returners.RelayCommand, value.DictOf("returner", returner, "return", ret))
		f.Check(err)
		return value.Str(reply)
	}
	expectIn(t, ask("rawfile_json")+ask("mysql")+ask("audit.redis"), "options for rawfile_json", "options for mysql", "options for audit.redis")
	expectIn(t, ask("redis", "jid", "../x"), "failed")
	expectIn(t, ask("redis", "id", "db1", "ret_kwargs", value.DictOf("db", 5))+ask("redis", "ret_config", "audit"), "{'stored': True}{'stored': True}")
	hosttest.Shell(t, "for n in 2 3; do has() { redis-cli -n $n hkeys ret:20260101000000000001 | grep web1; }; await has; done")
	expect(t, "what was written", hosttest.Shell(t, db.returns+"; redis-cli -n 5 dbsize"), "web1 test.echo \"x\" true\n0")
}

func TestWithoutAMastersHelpTheMinionNeedsTheProgram(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	db := redis()
	hosttest.Shell(t, db.create)
	f := fleettest.New(t, open)
	f.AddMinion("web1", db.options)
	expectIn(t, f.RunAt("web1", "", "salt-call", "test.echo", "early", "--return", "redis").Stderr, "the master has no options for redis", "install the program brine")
	self, err := os.Executable()
	f.Check(err, os.Symlink(self, "/usr/local/bin/brine"))
	expect(t, "without a master", f.RunAt("web1", "", "salt-call", "--local", "test.echo", "alone", "--return", "redis").Stderr, "")
	run(t, f, "salt", "web1", "test.echo", "late", "--return", "redis")
	f.Await("three returns", func() bool { return strings.Count(hosttest.Shell(t, db.returns), "web1") == 3 })
	expectIn(t, hosttest.Shell(t, db.returns), "early", "alone", "late")
}
