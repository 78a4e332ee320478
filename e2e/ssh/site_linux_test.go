//go:build integration

package ssh

import (
	"net"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

// A site is a master, with a server on port 2222 and a jump host on 2200. Both take root's key
// /root/key, and the password of the user deploy, who may use sudo.
type site struct {
	*fleettest.Fleet
	t *testing.T
}

const prepare = `ip link set lo up
mount -t tmpfs -o mode=700 fresh /root
mount -t tmpfs -o mode=1777 fresh /var/tmp
mount -t devpts -o newinstance,ptmxmode=666,gid=5 devpts /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx
echo "127.0.0.1 localhost $(hostname)" >> /etc/hosts
mkdir /run/sshd /root/.ssh; cd /root
for key in key host; do ssh-keygen -q -t ed25519 -N '' -f $key; done
ssh-keygen -q -t ecdsa -N '' -f host2
cp key.pub .ssh/authorized_keys
useradd -m deploy; useradd -m app; echo 'deploy:pass word' | chpasswd
echo 'deploy ALL=(ALL) ALL' > /etc/sudoers.d/deploy
for port in 2222 2200; do
	/usr/sbin/sshd -f /dev/null -h /root/host -h /root/host2 -p $port -o ListenAddress=127.0.0.1 -o PidFile=none -E /root/sshd.$port
done`

const edge = "edge: {host: 127.0.0.1, port: 2222, priv: /root/key}\n"

// newSite returns nil in the run that only starts the sandbox.
func newSite(t *testing.T, masterConfig string) *site {
	if !hosttest.Sandboxed(t) {
		return nil
	}
	t.Setenv("HOME", "/root")
	t.Setenv("SSH_AUTH_SOCK", "")
	t.Setenv("SUDO_USER", "")
	s := &site{t: t}
	s.sh(prepare)
	s.Fleet = fleettest.New(t, masterConfig)
	for _, address := range []string{"127.0.0.1:2222", "127.0.0.1:2200"} {
		s.Await("sshd", func() bool {
			conn, err := net.Dial("tcp", address)
			return err == nil && conn.Close() == nil
		})
	}
	s.roster(edge)
	return s
}

func (s *site) sh(script string) string {
	s.t.Helper()
	out, err := exec.Command("sh", "-ec", script).CombinedOutput()
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", script, err, out)
	}
	return strings.TrimSpace(string(out))
}

func (s *site) rosterFile() string { return s.Options(fleettest.Master).Text("config_dir") + "/roster" }

func (s *site) roster(text string) { s.Check(os.WriteFile(s.rosterFile(), []byte(text), 0o600)) }

// expect runs a command, whose words are divided by |. What it prints must hold each text, or with a leading ! lack it.
func (s *site) expect(command string, status int, texts ...string) {
	s.t.Helper()
	words := strings.Split(command, "|")
	r := s.Run(words[0], append([]string{"--out=json", "--out-indent=-1"}, words[1:]...)...)
	ok := r.Status == status
	for _, text := range texts {
		text, unwanted := strings.CutPrefix(text, "!")
		ok = ok && strings.Contains(r.Stdout+r.Stderr, text) != unwanted
	}
	if !ok {
		s.t.Errorf("%s\nwant status %d and %q\ngot status %d\n%s%s", command, status, texts, r.Status, r.Stdout, r.Stderr)
	}
}

func (s *site) expectShell(script, want string) {
	s.t.Helper()
	if got := s.sh(script); got != want {
		s.t.Errorf("%s\nprinted %q, want %q", script, got, want)
	}
}
