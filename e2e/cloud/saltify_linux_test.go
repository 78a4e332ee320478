//go:build integration

package cloud

import (
	"net/http"
	"net/http/httptest"
	"os"
	"runtime"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// sshd takes root's key /root/key, and the password of the user deploy, who may use sudo.
const sshd = `mount -t tmpfs -o mode=700 fresh /root
mkdir -p /run/sshd /root/.ssh; cd /root
for key in key host; do ssh-keygen -q -t ed25519 -N '' -f $key; done
cp key.pub .ssh/authorized_keys
useradd -m deploy; echo 'deploy:` + credential + `' | chpasswd
echo 'deploy ALL=(ALL) ALL' > /etc/sudoers.d/deploy
/usr/sbin/sshd -f /dev/null -h /root/host -p 2222 -o ListenAddress=127.0.0.1 -o PidFile=none -E /root/sshd.log
await ssh-keyscan -p 2222 127.0.0.1`

func saltifySite(t *testing.T, profile string) *site {
	s := newSite(t, sshd)
	s.Write("master/cloud.providers", "rack: {driver: saltify, ssh_host: 127.0.0.1, ssh_port: 2222, tmp_dir: /var/tmp}")
	s.Write("master/cloud.profiles", "old: {provider: rack, grains: {role: web}, "+profile+"}\nterminal: {extends: old, tty: True}")
	s.Write("salt/top.sls", "base: {'role:web': [match: grain, motd]}")
	s.Write("salt/motd.sls", "/etc/motd: {file.managed: [contents: 'This is {{ grains.id }}']}")
	return s
}

func (s *site) expectItGone() {
	s.expect("salt-cloud -d -y edge", 0, `"key_removed": "edge"`)
	s.expectShell("await test ! -e /etc/salt/pki/minion; await eval '! pgrep -r D,R,S -x \"(salt|brine)-minion\"'; find /etc/systemd -type l -name 'salt-*'", "")
	s.expect("salt-key -L", 0, "!edge")
}

func TestSaltifyMakesAMinionThatTakesItsHighstate(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	s := saltifySite(t, "ssh_username: [nobody, deploy], password: "+credential+", start_action: state.highstate, inline_script: [test -e /run/ready]")
	s.expect("salt-cloud -p old edge", 1, "command 1 after the installation ended with status 1", "left: accepted key edge")
	s.expectShell("touch /run/ready", "")
	s.expect("salt-cloud -p terminal edge", 0, "systemd does not run here", "+This is edge")
	s.expectShell("cat /etc/motd; stat -c %a /etc/salt/pki/minion/minion.pem; ls /var/tmp | grep -c brine-cloud || true", "This is edge\n400\n0")
	s.expect("salt edge test.ping", 0, "true")
	s.expect("salt-cloud -p old edge", 0, "Already running.")
	s.expect("salt-cloud -Q", 0, `"saltify": {"edge": {"id": "edge", "image": "terminal"`)
	s.expect("salt-cloud -b 127.0.0.1 other minion={\"id\":\"edge\"}", 1, "another machine is the minion edge")
	s.expectItGone()
}

func TestUnderSystemdTheMinionIsAService(t *testing.T) {
	if !hosttest.UnderSystemd(t) {
		return
	}
	hosttest.Shell(t, "mkdir -p /etc/systemd/system/service.d; printf '[Service]\nStandardOutput=null\n' > /etc/systemd/system/service.d/no-journal.conf")
	s := saltifySite(t, "key_filename: /root/key, ssh_gateway: 127.0.0.1, ssh_gateway_port: 2222, ssh_gateway_private_key: /root/key")
	s.expect("salt-cloud -p old edge", 0, `"deployed": true`, "!systemd does not run")
	s.expectShell("systemctl is-active salt-minion; systemctl is-enabled salt-minion", "active\nenabled")
	s.expect("salt edge state.highstate", 0, "+This is edge")
	s.expectItGone()
}

func TestALoginThatFailsLeavesNoKey(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	s := saltifySite(t, "ssh_username: deploy, password: mistaken")
	s.expect("salt-cloud -p old edge", 1, "Permission denied for deploy@127.0.0.1", "!left")
	s.expect("salt-cloud --no-deploy -p old edge", 1, "Permission denied")
	s.expectShell(`echo "[127.0.0.1]:2222 $(cat /root/key.pub)" > ~/.ssh/known_hosts`, "")
	s.expect("salt-cloud -b 127.0.0.1 edge ssh_port=2222 key_filename=/root/key", 1, "Host key verification failed")
	s.expect("salt-key -L", 0, "!edge")
	s.Daemon(fleettest.Master).Stop()
	s.expect("salt-cloud -d -y edge", 1, "cannot tell whether 'edge' exists")
}

// TestTheBareMetalExample runs the commands that its two installers would.
func TestTheBareMetalExample(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	s := newSite(t, "mount -t tmpfs fresh /root; echo db7 > /etc/hostname")
	server := httptest.NewServer(http.FileServer(http.Dir(s.Path("www"))))
	defer server.Close()
	example := func(name string) string {
		text, err := os.ReadFile("../../examples/bare-metal/" + name)
		s.Check(err)
		return strings.NewReplacer("http://install.example.com", server.URL, "salt.example.com", s.Address).Replace(string(text))
	}
	_, preseed, _ := strings.Cut(example("preseed.cfg"), "late_command string in-target ")
	_, kickstart, _ := strings.Cut(strings.TrimSuffix(example("kickstart.cfg"), "%end\n"), "%post --erroronfail")
	s.Write("master/cloud", example("cloud"))
	s.Write("salt/top.sls", "base: {'hardware:metal': [match: grain, done]}")
	s.Write("salt/done.sls", "/run/configured: file.touch")
	s.Write("www/db7.sh", s.expect("salt-cloud --install-script -p metal db7", 0))

	build := "www/brine-minion-linux-" + runtime.GOARCH
	s.Write(build, "#!/bin/sh\n")
	s.expectShell("("+preseed+") 2>&1 | grep -o 'wrong SHA-256'; ls /usr/bin | grep -c brine || true", "wrong SHA-256\n0")
	s.expectShell("cp "+s.bin+"/brine-minion "+s.Path(build), "")
	for _, commands := range []string{preseed, kickstart} {
		s.expectShell("rm -rf /etc/salt\n"+commands+"\nsystemctl is-enabled salt-minion; pgrep -x salt-minion || ls /root", "enabled")
	}
	s.expectShell("/usr/bin/salt-minion --daemon; await test -e /run/configured", "")
}
