//go:build integration

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/mysql"
)

const mariadb = `q() { mariadb --no-defaults -NBre "$1"; }
logs_in() { MYSQL_PWD="$2" mariadb --no-defaults -u "$1" -e 'DO 1'; }
`

const startMariaDB = `install -d -o mysql /run/mysqld /run/data
mariadb-install-db --no-defaults --user=mysql --datadir=/run/data --skip-test-db --innodb-log-file-size=4M >/dev/null
mariadbd --no-defaults --user=mysql --datadir=/run/data --socket=/run/mysqld/mysqld.sock --skip-networking --innodb-log-file-size=4M \
	--plugin-load-add=auth_ed25519 --sql-mode=NO_BACKSLASH_ESCAPES,NO_AUTO_CREATE_USER >/dev/null 2>&1 &
for try in $(seq 300); do q 'DO 1' 2>/dev/null && break; sleep 0.1; done
`

func TestMySQL(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const odd, grant = `"o'd` + "`" + `d\\; --"`, "name: g, user: app, database: my_shop.*, "
	runOnHost(t, mariadb, []example{
		{name: "no server", state: "mysql_database.present {name: my_shop}", refusal: "ERROR 2002"},
		{name: "database", setup: startMariaDB, state: "mysql_database.present {name: my_shop, character_set: utf8, connection_port: 3306}", changes: "{my_shop: Present}"},
		{name: "database changed", state: "mysql_database.present {name: my_shop, character_set: ascii}",
			changes: "{character_set: {before: utf8mb3, now: ascii}, collate: {before: utf8mb3_general_ci, now: ascii_general_ci}}"},
		{name: "odd database", state: "mysql_database.present {name: " + odd + "}", changes: "{" + odd + ": Present}"},
		{name: "odd user", state: "mysql_user.present {name: " + odd + ", host: '%', allow_passwordless: true}", changes: "{" + odd + ": Present}"},
		{name: "odd grant", state: "mysql_grants.present {name: g, grant: all, host: '%', database: 'a`b.*', user: " + odd + "}", changes: "{g: Present}"},
		{name: "no password", state: "mysql_user.present {name: app}", refusal: "give a password"},
		{name: "user", state: `mysql_user.present {name: app, password: "it's"}`, changes: "{app: Present}", check: `logs_in app "it's"`},
		{name: "other plug-in", state: "mysql_user.present {name: app, password: é, auth_plugin: ed25519}", changes: "{app: Updated}", check: "logs_in app é"},
		{name: "any plug-in", state: "mysql_user.present {name: app, password: é}", changes: "{}"},
		{name: "hash", state: "mysql_user.present {name: app, password_hash: '*14E65567ABDB5135D0CFD9A70B3032C179A49EE7'}", changes: "{app: Updated}", check: "logs_in app secret"},
		{name: "socket", state: "mysql_user.present {name: nobody, unix_socket: true}", changes: "{nobody: Present}", check: "runuser -u nobody -- mariadb -e 'DO 1'"},
		{name: "file", setup: `printf 'CREATE TABLE t (n int, s text);\nINSERT t VALUES (1, NULL) -- done' > srv/t.sql`,
			state: "mysql_query.run_file {name: q, database: my_shop, query_file: 'salt://t.sql'}", changes: "{query: Executed}", repeats: true, check: `is $(q 'SELECT n FROM my_shop.t') 1`},
		{name: "output", state: "mysql_query.run {name: q, database: my_shop, query: 'SELECT n FROM t;', output: '@/out', overwrite: false}", opaque: true, check: "is $(cat out) n:1"},
		{name: "no shell", state: `mysql_query.run {name: q, database: my_shop, query: '\! touch @/ran'}`, refusal: "ERROR"},
		{name: "grant", state: "mysql_grants.present {" + grant + "grant: 'select,Insert', grant_option: true}", changes: "{g: Present}",
			check: `q 'SHOW GRANTS FOR app@localhost' | grep -F 'SELECT, INSERT ON ' | grep -F 'my\_shop'`},
		{name: "revoke", state: "mysql_grants.absent {" + grant + "grant: 'insert, delete'}", changes: "{g: Absent}"},
		{name: "revoke first", state: "mysql_grants.present {" + grant + "grant: update, revoke_first: true}", changes: "{g: Present}", check: `q 'SHOW GRANTS FOR app@localhost' | grep 'GRANT UPDATE ON'`},
		{name: "columns", state: "mysql_grants.present {name: g, user: app, database: my_shop.t, grant: 'select (n, s), delete'}", changes: "{g: Present}"},
		{name: "global", state: "mysql_grants.present {name: g, user: nobody, database: '*.*', grant: replication client, ssl_option: [{SSL: true}]}", changes: "{g: Present}",
			check: `q 'SHOW GRANTS FOR nobody@localhost' | grep 'REQUIRE SSL'`},
		{name: "not privileges", state: "mysql_grants.present {" + grant + "grant: 'all; drop'}", refusal: "not a list of privileges"},
		{name: "no user", state: "mysql_user.absent {name: " + odd + ", host: '%'}", changes: "{" + odd + ": Absent}"},
		{name: "no database", state: "mysql_database.absent {name: " + odd + "}", changes: "{" + odd + ": Absent}"},
		{name: "the server's own", state: "mysql_database.absent {name: mysql}", refusal: "is not dropped"},
	})
	newTestHost(t, true).returns(mysql.New(),
		"version {} => MariaDB", "db_tables {name: my_shop} => ['t']", "db_tables {name: none} => False",
		"query {database: my_shop, query: 'SELECT * FROM t'} => 'rows returned': 1, 'columns': ('n', 's'), 'results': (('1', None),)",
		"query {database: my_shop, query: 'DELETE FROM t'} => 'rows affected': 1", "query {database: my_shop, query: 'SELECT * FROM t'} => 'rows returned': 0",
		"db_create {name: d} => True", "db_list {} => 'd'", "db_exists {name: D} => False", "db_remove {name: d} => True", "db_exists {name: d} => False",
		"user_create {user: u, password: p} => True", "user_exists {user: u, password: p} => True", "user_exists {user: u, password: q} => False",
		"user_grants {user: u} => ['GRANT USAGE ON *.* TO `u`@`localhost`']", "user_list {} => {'User': 'u', 'Host': 'localhost'}",
		"user_chpass {user: u, password: q} => True", "user_exists {user: u, password: q} => True", "status {} => 'Uptime': '", "showglobal {} => {'Variable_name': 'port'",
		"grant_add {grant: 'select, insert', database: a.*, user: u} => True", "grant_revoke {grant: 'insert, drop', database: a.*, user: u} => True",
		"grant_exists {grant: select, database: a.*, user: u} => True", "grant_exists {grant: insert, database: a.*, user: u} => False",
		"user_remove {user: u} => True", "user_grants {user: u} => False")
	runOnHost(t, mariadb, []example{
		{name: "its own password", state: "mysql_user.present {name: root, password: new}", changes: "{root: Updated}", check: "logs_in root new"},
		{name: "option file", setup: `printf '[client]\npassword=new\n' > my.cnf`, state: "mysql_database.absent {name: my_shop, connection_default_file: '@/my.cnf'}", changes: "{my_shop: Absent}"},
	})
}
