//go:build integration

package sources

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/store/pgtest"
)

const (
	rows = `CREATE TABLE s (id varchar(40), k varchar(40), v text, n int, f float, d date, j json);
		INSERT INTO s VALUES ('web', 'a', 'x', 1, 0.1, '2020-01-02', '{"z": 1, "y": [2]}'), ('web', 'b', NULL, 2, NULL, NULL, NULL), ('db', 'c', 'other', 3, 0, NULL, NULL)`
	queries = `{all: {query: "SELECT k, v, n, f FROM s WHERE id = %s AND k LIKE '%%' ORDER BY k", depth: 1, ignore_null: true},
  day: "SELECT k, d FROM s WHERE id = %s AND n = 1", doc: {query: "SELECT j FROM s WHERE id = %s", as_json: true}}`
)

func checkDatabase(t *testing.T, f *fleettest.Fleet, kind, login string, stop func()) {
	config := kind + ": " + login + "\next_pillar: [{" + kind + ": " + queries + "}]\n"
	restart(f, config)
	const odd = "x' OR '1'='1"
	f.Configure("web", "")
	f.Configure(odd, "")
	is(t, call(f, "web", "pillar.item", "all", "doc"), "{'all': {'a': {'v': 'x', 'n': 1, 'f': 0.1}, 'b': {'n': 2}}, 'doc': {'z': 1, 'y': [2]}}")
	has(t, call(f, "web", "pillar.get", "day:a"), "2020")
	is(t, call(f, odd, "pillar.items"), "{'all': {}, 'day': {}, 'doc': {}}")
	stop()
	has(t, call(f, "web", "pillar.items"), "_errors", "The pillar source "+kind+" failed")
	f.Configure("alone", config+"file_client: local")
	has(t, call(f, "alone", "pillar.items"), "_errors", "brine master")
}

func TestPostgres(t *testing.T) {
	server := pgtest.Start(t)
	connection := server.NewDatabase(t)
	server.Exec(t, connection, rows)
	login := strings.NewReplacer("dbname=", "db: ", "=", ": ", " ", ", ").Replace(connection)
	checkDatabase(t, fleettest.New(t, ""), "postgres", "{"+login+"}", server.Stop)
}

func TestMySQL(t *testing.T) {
	f := fleettest.New(t, "")
	const options = " --no-defaults --user=mysql --datadir=/run/data --innodb-log-file-size=4M"
	shell(t, "/", "install -d -o mysql /run/data; mariadb-install-db"+options+" --skip-test-db")
	stop := serve(t, f, "3306", "mariadbd"+options+" --socket=/run/data/socket --bind-address=127.0.0.1")
	f.Write("rows.sql", "CREATE DATABASE salt; GRANT SELECT ON salt.* TO salt@localhost IDENTIFIED BY 'p@ss/word'; USE salt; "+rows)
	shell(t, f.Dir, "until [ -S /run/data/socket ]; do sleep 0.1; done; mariadb --no-defaults -S /run/data/socket <rows.sql")
	checkDatabase(t, f, "mysql", "{host: 127.0.0.1, pass: p@ss/word}", stop)
}

func TestConsul(t *testing.T) {
	f := fleettest.New(t, "")
	stop := serve(t, f, "8500", "consul agent -dev -bind=127.0.0.1 -node=test -hcl=disable_update_check=true")
	for key, text := range map[string]string{"salt/web/app/port": "80", "salt/web/list": "[a, b]", "salt/web/empty/": "", "salt/web2/x": "other", "role/front/n": "010"} {
		f.Await(key, func() bool { return put("http://127.0.0.1:8500/v1/kv/"+key, text) })
	}
	f.Configure("web", `
file_client: local
grains: {role: front}
c: {consul.host: 127.0.0.1, consul.port: 8500, consul.consistency: consistent, consul.dc: {'ba(?P<x>s)e': dc1, b: wrong}}
ext_pillar:
- consul: c root=salt/%(minion_id)s
- consul: c root=role/%(role)s/ pillar_root=a/b expand_keys=false target="G@role:front and w*"
- consul: c root=salt/web2 target="db*"
- consul: c root=nothing`)
	is(t, call(f, "web", "pillar.items"), "{'list': ['a', 'b'], 'app': {'port': 80}, 'a': {'b': {'n': '010'}}}")
	stop()
	has(t, call(f, "web", "pillar.items"), "_errors", "refused")
}
