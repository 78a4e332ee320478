//go:build integration

package backend

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

func shell(t *testing.T, script string) {
	t.Helper()
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestPAM(t *testing.T) {
	if proc.Companion(t.Context(), pamProgram) == "" {
		dir := t.TempDir()
		shell(t, "go build -o "+dir+" ../../../cmd/brine-pam")
		t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
	}
	if !hosttest.Sandboxed(t) {
		return
	}
	shell(t, `groupadd brine-ops
		for user in ana locked expired open; do useradd -M -G brine-ops brine-$user; echo "brine-$user:pi ckle:é" | chpasswd; done
		passwd -l brine-locked; chage -E 1 brine-expired; passwd -d brine-open
		printf 'auth required pam_unix.so nodelay nullok\naccount required pam_unix.so\n' > /etc/pam.d/quick`)
	expect(t, must(open("external_auth: {pam: {}}")), "brine-ana", "pi ckle:é", "[brine-ana brine-ops]")
	quick := must(open("{external_auth: {pam: {}}, auth.pam.service: quick}"))
	expect(t, quick, "brine-ana", "pi ckle:é", "brine-ops")
	expect(t, quick, "brine-ana", "wrong", "refused")
	for _, name := range []string{"brine-locked", "brine-expired", "brine-open", "brine-none", "-h"} {
		expect(t, quick, name, "pi ckle:é", "refused")
	}
}

const slapdSetUp = `ip link set lo up; mkdir -p /run/ldap/db; cd /run/ldap
openssl req -x509 -newkey rsa:2048 -nodes -keyout key -out cert -subj /CN=ldap -addext subjectAltName=IP:127.0.0.1
cat > conf <<END
$(for schema in core cosine nis inetorgperson; do echo include /etc/ldap/schema/$schema.schema; done)
objectclass ( 1.3.6.1.4.1.32473.1 NAME 'computer' SUP top STRUCTURAL MUST cn )
modulepath /usr/lib/ldap
moduleload back_mdb
TLSCertificateFile /run/ldap/cert
TLSCertificateKeyFile /run/ldap/key
allow bind_anon_dn
database mdb
suffix dc=x
rootdn cn=admin,dc=x
rootpw admin
directory /run/ldap/db
END
entry() { printf 'dn: %s\nobjectClass: %s\n' "$1" "$2"; shift 2; printf '%s\n' "$@" ''; }
{
	entry dc=x domain
	for ou in People Groups Hosts; do entry ou=$ou,dc=x organizationalUnit; done
	entry uid=ana,ou=People,dc=x inetOrgPerson 'cn: Ana' 'sn: A' 'userPassword: pickle'
	entry 'uid=o\,b(*),ou=People,dc=x' inetOrgPerson 'cn: O' 'sn: O' 'userPassword: olive'
	entry cn=ops,ou=Groups,dc=x posixGroup 'gidNumber: 1' 'memberUid: ana'
	entry cn=others,ou=Groups,dc=x posixGroup 'gidNumber: 2' 'memberUid: bo'
	entry cn=named,ou=Groups,dc=x groupOfNames 'member: uid=ana,ou=People,dc=x'
	entry cn=WEB1.x.test,ou=Hosts,dc=x computer
	entry 'cn=a or *,ou=Hosts,dc=x' computer
} | slapadd -f conf
slapd -f conf -h 'ldap://127.0.0.1:1389 ldaps://127.0.0.1:1636'`

func TestOpenLDAP(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	shell(t, slapdSetUp)
	for range 100 {
		if conn, err := net.Dial("tcp", "127.0.0.1:1389"); err == nil {
			conn.Close()
			break
		}
		time.Sleep(50 * time.Millisecond)
	}
	configure := func(options string) auth.Backend {
		config := "external_auth: {ldap: {}}\nauth.ldap.basedn: dc=x\nauth.ldap.server: 127.0.0.1\n"
		for option := range strings.SplitSeq(options, "; ") {
			config += strings.Replace("auth.ldap."+option+"\n", "auth.ldap.ca_bundle", "ca_bundle", 1)
		}
		return must(open(config))
	}
	const (
		direct    = "binddn: uid={{ username }},ou=People,dc=x"
		searching = "port: 1389; binddn: cn=admin,dc=x; bindpw: admin; filter: uid={{username}}"
	)
	for options, groups := range map[string]string{
		searching: "[ops]", direct + "; port: 1389": "[ops]",
		"port: 1389; anonymous: true; filter: (uid={{ username }})":                                                                                         "[ops]",
		direct + "; uri: ldap://127.0.0.1:1 ldaps://127.0.0.1:1636; ca_bundle: /run/ldap/cert":                                                              "[ops]",
		direct + "; port: 1389; starttls: true; no_verify: true":                                                                                            "[ops]",
		searching + "; groupou: Absent":                                                                                                                     passed,
		searching + "; activedirectory: true; accountattributename: uid; groupclass: groupOfNames":                                                          "[named]",
		searching + "; freeipa: true; accountattributename: member; group_basedn: ou=Groups,dc=x; group_filter: (member=uid={{ username }},ou=People,dc=x)": "[named]",
	} {
		b := configure(options)
		expect(t, b, "ana", "pickle", groups)
		expect(t, b, "ana", "wrong", "refused")
		expect(t, b, "ana", "", "refused")
		for _, name := range []string{"a*", "*", "ana)(uid=*", " ana", "ana,ou=People"} {
			expect(t, b, name, "pickle", "refused")
		}
	}
	expect(t, configure(searching), "o,b(*)", "olive", passed)
	expect(t, configure(direct+"; port: 1389"), "o,b(*)", "olive", passed)
	expect(t, configure(direct+"; port: 1636; tls: true"), "ana", "pickle", "certificate")
	expect(t, configure(direct+"; port: 1389; starttls: true"), "ana", "pickle", "certificate")

	rules := auth.Rules{"test.ping", value.DictOf("ldap(ou=Hosts,dc=x)", "cmd.run"), value.DictOf("ldap(ou=None,dc=x)", ".*")}
	expanded := must(configure(searching+"; minion_stripdomains: [.x.test]").(auth.Expander).Expand(t.Context(), rules))
	if got := value.Repr(value.NewList(expanded...)); got != "['test.ping', {'L@web1': 'cmd.run'}]" {
		t.Error("expanded to", got)
	}
}
