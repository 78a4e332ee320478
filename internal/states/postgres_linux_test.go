//go:build integration

package states_test

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/postgres"
)

// runOnHost runs examples that build on each other, with shell functions defined for their scripts.
func runOnHost(t *testing.T, functions string, examples []example) {
	for i := range examples {
		e := &examples[i]
		e.realHost, e.setup, e.check = true, functions+e.setup, functions+e.check
	}
	run(t, examples)
}

// returns checks lines of the form "function {arguments} => result", in order.
func (h *testHost) returns(module []*fn.Function, lines ...string) {
	h.Helper()
	for _, line := range lines {
		call, want, _ := strings.Cut(line, " => ")
		h.calls(module, [][2]string{{call, regexp.QuoteMeta(want)}})
	}
}

const psql = `q() { (cd /; runuser -u postgres -- psql -XAtqd "${2:-postgres}" -c "$1"); }
logs_in() { PGPASSWORD="$2" psql -Xwh 127.0.0.1 -U "$1" postgres -c ''; }
`

func TestPostgres(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	h := newTestHost(t, true)
	h.sh(`ip link set lo up; rm -rf /etc/postgresql/*; install -d -o postgres /run/postgresql /var/fast`)
	t.Setenv("LC_ALL", "C.UTF-8")
	version := "version: " + newestPostgres(t)
	const odd, table = `"o'd\"d\\ :x; --"`, "name: app, maintenance_db: shop, object_type: table, "
	runOnHost(t, psql, []example{
		{name: "no server", state: "postgres_user.present {name: app}", refusal: "psql exited with status 2"},
		{name: "cluster", state: "postgres_cluster.present {name: t, port: 5432, data_checksums: true, " + version + "}",
			check: `pg_conftool $(ls /etc/postgresql) t set fsync off; pg_ctlcluster $(ls /etc/postgresql) t start >/dev/null 2>&1; is "$(q 'SHOW data_checksums')" on`},
		{name: "cluster's port", state: "postgres_cluster.present {name: t, port: 1, " + version + "}", refusal: "has the port 5432"},
		{name: "group", state: "postgres_group.present {name: staff}", changes: "{staff: Present}", check: `is "$(q "SELECT rolcanlogin FROM pg_roles WHERE rolname = 'staff'")" f`},
		{name: "user", state: `postgres_user.present {name: app, password: "it's", encrypted: scram-sha-256, valid_until: '2999-01-02'}`, changes: "{app: Present}", check: `logs_in app "it's"`},
		{name: "user changed", state: "postgres_user.present {name: app, password: sécret, encrypted: scram-sha-256, createdb: true, groups: staff}",
			changes: "{app: {createdb: true, password: true, groups: [staff]}}", check: "logs_in app sécret"},
		{name: "default password", state: "postgres_user.present {name: app, default_password: other, createdb: false}", changes: "{app: {createdb: false}}", check: "logs_in app sécret"},
		{name: "over TCP", state: "postgres_group.present {name: staff, db_host: 127.0.0.1, db_port: 5432, db_user: app, db_password: sécret}", changes: "{}"},
		{name: "md5", state: "postgres_user.present {name: old, password: 123}", changes: "{old: Present}", check: `is "$(q "SELECT passwd = 'md5' || md5('123old') FROM pg_shadow WHERE usename = 'old'")" t`},
		{name: "half a user", state: "postgres_user.present {name: half, groups: [nobody]}", refusal: `"nobody" does not exist`, check: `is "$(q "SELECT 1 FROM pg_roles WHERE rolname = 'half'")" ''`},
		{name: "odd name", state: "postgres_user.present {name: " + odd + "}", changes: "{" + odd + ": Present}"},
		{name: "tablespace", state: "postgres_tablespace.present {name: fast, directory: /var/fast/, options: {seq_page_cost: 1.5}}", changes: "{fast: Present}"},
		{name: "tablespace changed", state: "postgres_tablespace.present {name: fast, directory: /var/fast, owner: app, options: {seq_page_cost: 2}}", changes: "{fast: {owner: app, options: {seq_page_cost: 2}}}"},
		{name: "database", state: "postgres_database.present {name: shop, encoding: utf-8, template: template0, owner: " + odd + "}", changes: "{shop: Present}"},
		{name: "database changed", state: "postgres_database.present {name: shop, owner: old, tablespace: fast}", changes: "{shop: Parameters changed}"},
		{name: "encoding", state: "postgres_database.present {name: shop, encoding: LATIN1}", refusal: "has the Encoding UTF8"},
		{name: "schema", state: "postgres_schema.present {name: sales, dbname: shop, owner: app}", changes: "{sales: Present}"},
		{name: "extension", state: "postgres_extension.present {name: hstore, maintenance_db: shop, ext_version: '1.4'}", changes: "{hstore: Installed}"},
		{name: "extension changed", state: "postgres_extension.present {name: hstore, maintenance_db: shop, ext_version: '1.7', schema: sales}", changes: "{hstore: Upgraded}"},
		{name: "extension is newer", state: "postgres_extension.present {name: hstore, maintenance_db: shop, ext_version: '1.5'}", changes: "{}"},
		{name: "grant", setup: `q 'CREATE TABLE a (n serial); CREATE TABLE b (); CREATE FUNCTION f(int) RETURNS int RETURN 1' shop`,
			state: "postgres_privileges.present {" + table + "object_name: a, privileges: [select, INSERT], grant_option: true}", changes: "{app: Present}",
			check: `is "$(q "SELECT has_table_privilege('app', 'a', 'INSERT WITH GRANT OPTION')" shop)" t`},
		{name: "grant on all", state: "postgres_privileges.present {" + table + "object_name: ALL, privileges: [SELECT]}", changes: "{app: Present}"},
		{name: "revoke", state: "postgres_privileges.absent {" + table + "object_name: a, privileges: [INSERT, DELETE]}", changes: "{app: Absent}"},
		{name: "less than all", state: "postgres_privileges.absent {" + table + "object_name: a, privileges: [ALL]}", changes: "{}"},
		{name: "no privilege", state: "postgres_privileges.present {" + table + "object_name: a, privileges: [USAGE]}", refusal: `not "USAGE"`},
		{name: "on a sequence", state: "postgres_privileges.present {name: app, maintenance_db: shop, object_type: sequence, object_name: a_n_seq, privileges: [ALL]}", changes: "{app: Present}"},
		{name: "on a function", state: "postgres_privileges.present {name: app, maintenance_db: shop, object_type: function, object_name: f(int), privileges: [EXECUTE]}", changes: "{app: Present}"},
		{name: "from everyone", state: "postgres_privileges.absent {name: public, object_type: database, object_name: shop, privileges: [CONNECT]}", changes: "{public: Absent}"},
		{name: "membership", state: "postgres_privileges.present {name: old, object_type: group, object_name: staff, grant_option: true}", changes: "{old: Present}"},
		{name: "all given away", setup: `q 'CREATE SEQUENCE "a;b"; CREATE VIEW sales.v AS SELECT 1' shop`, state: "postgres_database.present {name: shop, owner: staff, owner_recurse: true}",
			changes: "{shop: Parameters changed}", check: `is "$(q "SELECT relname FROM pg_class WHERE relowner = 'staff'::regrole AND relkind <> 'i' UNION SELECT proname FROM pg_proc
				WHERE proowner = 'staff'::regrole" shop | LC_ALL=C sort | xargs)" 'a a;b a_n_seq b f v'; q 'DROP VIEW sales.v' shop`},
		{name: "no extension", state: "postgres_extension.absent {name: hstore, maintenance_db: shop}", changes: "{hstore: Absent}"},
		{name: "no schema", state: "postgres_schema.absent {name: sales, dbname: shop}", changes: "{sales: Absent}"},
		{name: "no database", state: "postgres_database.absent {name: shop}", changes: "{shop: Absent}"},
		{name: "no tablespace", state: "postgres_tablespace.absent {name: fast}", changes: "{fast: Absent}"},
		{name: "no group", earlier: []string{"postgres_group.present {name: gone}"}, state: "postgres_group.absent {name: gone}", changes: "{gone: Absent}"},
		{name: "no user", state: "postgres_user.absent {name: " + odd + "}", changes: "{" + odd + ": Absent}"},
	})
	h.returns(postgres.New(h.machine),
		"version {} => '"+newestPostgres(t)+".",
		`psql_query {query: "SELECT 1 AS n, 'a,b' AS t;"} => [{'n': '1', 't': 'a,b'}]`,
		"user_create {username: u, connlimit: 3, groups: staff} => True", "user_create {username: u} => False",
		"user_update {username: u, superuser: true} => True", "role_get {name: u} => 'superuser': True", "user_list {} => 'groups': ['staff']",
		"db_create {name: d, owner: u} => True", "db_list {} => 'd': {'Owner': 'u'", "db_remove {name: d} => True", "db_exists {name: d} => False",
		"user_remove {username: u} => True", "user_exists {name: u} => False", "is_installed_extension {name: plpgsql} => True")
	h.calls(postgres.New(h.machine), [][2]string{{`psql_query {query: 'SELECT 1 \! touch /run/postgresql/ran'}`, `error: .*syntax error at or near "\\"`}})
	h.sh("test ! -e /run/postgresql/ran")
	const usage = "{name: g, object_name: s, object_type: schema, privileges: USAGE}"
	h.returns(postgres.New(h.machine),
		"group_create {groupname: g} => True", "role_get {name: g} => 'can login': False",
		"schema_create {dbname: postgres, name: s} => True", "schema_list {dbname: postgres} => 's': {'owner': 'postgres'",
		"privileges_grant "+usage+" => True", "privileges_list {name: s, object_type: schema} => 'g': {'USAGE': False}",
		"privileges_revoke "+usage+" => True", "has_privileges "+usage+" => False", "schema_remove {dbname: postgres, name: s} => True",
		"create_extension {name: hstore} => True", "get_installed_extension {name: hstore} => 'schema_name': 'public'", "drop_extension {name: hstore} => True",
		"get_available_extension {name: hstore} => 'default_version'", "db_alter {name: postgres, owner: postgres} => True", "group_remove {groupname: g} => True",
		"tablespace_alter {name: pg_default, set_option: {seq_page_cost: 2}} => True", "tablespace_list {} => seq_page_cost=2", "cluster_list {verbose: true} => 'status': 'online'")

	h.mustPlan(example{state: "postgres_database.present {name: later}"}, "in a dry run", true).Steps[0].Effect.Assume()
	h.mustPlan(example{state: "postgres_schema.present {name: s, dbname: later}"}, "in a database that is only foreseen", true)
	runOnHost(t, "", []example{{name: "no cluster", state: "postgres_cluster.absent {name: t, " + version + "}", changes: "{t: Absent}"}})
}

func newestPostgres(t *testing.T) string {
	versions, err := os.ReadDir("/usr/lib/postgresql")
	if len(versions) == 0 {
		t.Fatal("PostgreSQL is not installed: ", err)
	}
	return versions[len(versions)-1].Name()
}
