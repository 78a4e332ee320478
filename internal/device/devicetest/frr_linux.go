//go:build integration

package devicetest

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// ShellUser logs in to FRR's host with Password and gets bash, where Username gets vtysh.
const ShellUser = "shell"

const startFRR = `ip link set lo up
hostname r1
install -d -o frr -g frr /run/frr
mkdir -p /run/sshd
rm -f /etc/frr/*.conf
echo 'service integrated-vtysh-config' > /etc/frr/vtysh.conf
install -o frr -g frr -m 660 /dev/null /etc/frr/frr.conf
useradd -m -s /usr/bin/vtysh -G frrvty,frr ` + Username + `
useradd -m -s /bin/bash -G frrvty,frr ` + ShellUser + `
printf '%s:` + Password + `\n' ` + Username + ` ` + ShellUser + ` | chpasswd
for daemon in zebra staticd; do /usr/lib/frr/$daemon -d -A 127.0.0.1 -P 0; done
ssh-keygen -q -t ed25519 -N '' -f key
echo "[127.0.0.1]:2222 $(cat key.pub)" > known_hosts
/usr/sbin/sshd -f /dev/null -h $PWD/key -p 2222 -o ListenAddress=127.0.0.1 -o PidFile=none
`

// FRR starts zebra and staticd behind OpenSSH, as the router r1, and returns the login to vtysh.
// It is for the run in which hosttest.Sandboxed returned true, whose end they share.
// A route such as `ip route 192.0.2.0/24 blackhole` needs no interface.
func FRR(t *testing.T) device.Login {
	t.Helper()
	if !hosttest.Inside() {
		t.Fatal("FRR changes the machine: call hosttest.Sandboxed first")
	}
	folder := t.TempDir()
	// A file, as the daemons would hold a pipe open.
	script := exec.Command("sh", "-ec", "exec >log 2>&1\n"+startFRR)
	script.Dir = folder
	if err := script.Run(); err != nil {
		log, _ := os.ReadFile(filepath.Join(folder, "log"))
		t.Fatalf("%v\n%s", err, log)
	}
	login := device.Login{
		Name: "r1", Host: Host, Port: 2222, Platform: "frr", Credentials: device.Credentials{Username: Username, Password: Password},
		SSH: device.SSHSettings{KnownHosts: filepath.Join(folder, "known_hosts"), ConfigFile: os.DevNull, Options: []string{"PubkeyAuthentication no"}},
	}
	await(t, "FRR and sshd to start", func() bool {
		conn, err := net.Dial("tcp", net.JoinHostPort(Host, strconv.Itoa(login.Port)))
		if err != nil {
			return false
		}
		conn.Close()
		daemons, _ := exec.Command("vtysh", "-c", "show daemons").Output()
		return strings.Contains(string(daemons), "zebra") && strings.Contains(string(daemons), "staticd")
	})
	return login
}

// AwaitRoute waits until the kernel has a route to a prefix, or has none.
func AwaitRoute(t *testing.T, prefix string, present bool) {
	t.Helper()
	await(t, "the kernel's route to "+prefix+" to be there: "+strconv.FormatBool(present), func() bool {
		routes, err := exec.Command("ip", "route", "show", prefix).Output()
		return err == nil && (len(routes) > 0) == present
	})
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}
