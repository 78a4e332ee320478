//go:build integration

package console_test

import (
	"net"
	"os/exec"
	"testing"

	"github.com/brine-project/brine/internal/console/consoletest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

const slapdSetUp = `ip link set lo up; mkdir -p /run/ldap/db; cd /run/ldap
for schema in core cosine nis inetorgperson; do echo include /etc/ldap/schema/$schema.schema; done > conf
printf '%s\n' 'modulepath /usr/lib/ldap' 'moduleload back_mdb' 'database mdb' 'suffix dc=x' 'directory /run/ldap/db' >> conf
entry() { printf 'dn: %s\nobjectClass: %s\n' "$1" "$2"; shift 2; printf '%s\n' "$@" ''; }
{
	entry dc=x domain
	entry ou=Groups,dc=x organizationalUnit
	entry uid=ana,dc=x inetOrgPerson 'cn: Ana' 'sn: A' 'userPassword: pickle'
	entry uid=root,dc=x inetOrgPerson 'cn: Root' 'sn: R' 'userPassword: olive'
	entry cn=Ops,ou=Groups,dc=x posixGroup 'gidNumber: 1' 'memberUid: ana'
} | slapadd -f conf
slapd -f conf -h ldap://127.0.0.1:1389`

func TestOpenLDAP(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	if out, err := exec.Command("sh", "-ec", slapdSetUp).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	consoletest.Eventually(t, "slapd", func() bool {
		conn, err := net.Dial("tcp", "127.0.0.1:1389")
		return err == nil && conn.Close() == nil
	})
	c := consoletest.Start(t, "", "ldap: {uri: 'ldap://127.0.0.1:1389', basedn: dc=x, binddn: 'uid={{ username }},dc=x'}")
	c.Root.Call("auth.save_group", "group_name: admins, roles: [Administrator]")
	c.Root.Call("auth.save_group_link", "group_name: admins, config_name: ldap, external_group: ops")
	b := c.Browser()
	b.TryLogIn(fields{"config_name": "ldap", "username": "ana", "password": "wrong"}).Expect(kind, "unauthenticated")
	b.MustLogIn(fields{"config_name": "ldap", "username": "ana", "password": "pickle"})
	b.Call("auth.whoami", "").Expect("name", "ldap:ana", "roles.*.name", "User Administrator")
	authorized(c, basic(`ldap\root`, "olive")).Call("auth.whoami", "").Expect("name", "ldap:root", "roles.*.name", "User")
	c.Root.Call("auth.save_user", "username: ana, config_name: ldap, disabled: true")
	b.TryLogIn(fields{"config_name": "ldap", "username": "ANA", "password": "pickle"}).Expect(kind, "unauthenticated")
}
