//go:build integration

package peertest

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

// Subsystem starts OpenSSH in a sandboxed test, with a command for its subsystem netconf. The login has a key, and trusts the host on first use.
func Subsystem(t *testing.T, command string) device.Login {
	return sshd(t, t.TempDir(), hosttest.FreePort(), command)
}

// Netconfd starts netconfd behind OpenSSH in a sandboxed test, with the model ietf-interfaces and nothing configured.
func Netconfd(t *testing.T, flags string) device.Login {
	dir, port := t.TempDir(), hosttest.FreePort()
	socket := fmt.Sprintf("/run/netconfd.%d", port)
	hosttest.Shell(t, fmt.Sprintf(`cd %s
sed -i 's|:/root:|:/run:|' /etc/passwd # it writes to root's home, which the sandbox does not cover
HOME=/run netconfd --no-startup --superuser=root --port=%d --ncxserver-sockname=%s --module=ietf-interfaces --module=iana-if-type %s >log 2>&1 &
await test -S %[3]s`, dir, port, socket, flags))
	return sshd(t, dir, port, fmt.Sprintf("/usr/sbin/netconf-subsystem --ncxserver-sockname=%d@%s", port, socket))
}

func sshd(t *testing.T, dir string, port int, command string) device.Login {
	write(t, filepath.Join(dir, "subsystem"), command)
	hosttest.Shell(t, fmt.Sprintf(`cd %s; mkdir -p /run/sshd; ssh-keygen -q -t ed25519 -N '' -f key
/usr/sbin/sshd -f /dev/null -h $PWD/key -p %d -o ListenAddress=127.0.0.1 -o PidFile=$PWD/pid -o AuthorizedKeysFile=$PWD/key.pub \
	-o StrictModes=no -o "Subsystem netconf /bin/sh $PWD/subsystem"
await test -s pid`, dir, port))
	return device.Login{
		Host: "127.0.0.1", Port: port, Credentials: device.Credentials{Username: "root"},
		SSH:    device.SSHSettings{KnownHosts: filepath.Join(dir, "known_hosts"), TrustOnFirstUse: true, ConfigFile: os.DevNull},
		Extras: value.DictOf("key_filename", filepath.Join(dir, "key"), "allow_agent", false),
	}
}

// Snmpd starts Net-SNMP's agent in a sandboxed test, and returns its port. The community "looker" may read; "changer" may write,
// and so may the user "ops" (sha1 with "auth-secret", aes with "priv-secret"). Its location is "Rack 4", and is fixed.
func Snmpd(t *testing.T) int {
	dir, port := t.TempDir(), 1161
	write(t, filepath.Join(dir, "conf"), `rocommunity looker 127.0.0.1
rwcommunity changer 127.0.0.1
createUser ops SHA auth-secret AES priv-secret
rwuser ops priv
sysLocation Rack 4
`)
	hosttest.Shell(t, fmt.Sprintf(`cd %s
MIBS= SNMP_PERSISTENT_DIR=/run/snmp snmpd -f -Lo -I -smux -C -c conf udp:127.0.0.1:%d >log 2>&1 &
await grep -q 'NET-SNMP version' log`, dir, port))
	return port
}

func write(t *testing.T, name, text string) {
	if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
