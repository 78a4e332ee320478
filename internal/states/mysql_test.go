//go:build unix

package states_test

import "testing"

// This client answers as MySQL 9.6 does, for a server with fewer privileges.
func TestNewerMySQL(t *testing.T) {
	setup := standIns(t, map[string]string{"mariadb": `rows() { echo '<resultset>'; sed 's|.*|<row><field>&</field></row>|'; echo '</resultset>'; }
case $(cat) in
*'SHOW GRANTS'*) rows < grants;;
*'SHOW PRIVILEGES'*) printf '%s\n' 'Create role' 'Grant option' Proxy Select Usage BACKUP_ADMIN | rows;;
*VERSION*) echo 9.6.0 | rows;;
*'SELECT 1'*) true | rows;;
*'CREATE USER'*caching_sha2_password*) touch created;;
*) echo "ERROR 1: unexpected" >&2; exit 1;;
esac`}) + "echo 'GRANT SELECT, CREATE ROLE ON *.* TO a@localhost' > grants; "
	const all = "mysql_grants.present {name: g, user: a, database: '*.*', grant: all privileges}"
	run(t, []example{
		{name: "all", setup: setup + "echo 'GRANT BACKUP_ADMIN ON *.* TO a@localhost' >> grants", state: all, changes: "{}"},
		{name: "all but one", setup: setup, state: all, refusal: "unexpected"},
		{name: "no native plug-in", setup: setup, earlier: []string{"mysql_user.present {name: a, password: x}"}, state: "mysql_user.absent {name: b}", changes: "{}", check: "test -e created"},
	})
}
