//go:build integration

package ssh

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"testing"
)

func TestHostKeys(t *testing.T) {
	s := newSite(t, "")
	if s == nil {
		return
	}
	s.expect("salt-ssh|edge|-r|true", 20, "The host key needs to be accepted", "SHA256:", `"retcode": 254`)
	s.expect("salt-ssh|--no-host-keys|edge|-r|true", 0)
	s.expect("salt-ssh|edge|-r|true", 20, "The host key needs to be accepted")
	s.expect("salt-ssh|-i|edge|-r|true", 0)
	s.expect("salt-ssh|edge|-r|echo out; echo err >&2; exit 3", 20, `{"stdout": "out\n", "stderr": "err\n", "retcode": 3}`)
	s.expectShell("ssh -o BatchMode=yes -i /root/key -p 2222 127.0.0.1 echo known to OpenSSH", "known to OpenSSH")

	s.sh(`cd /root; echo "[127.0.0.1]:2222 $(cat host2.pub)" > .ssh/known_hosts`) // not the type that we prefer
	s.expect("salt-ssh|edge|-r|true", 0)

	s.sh(`cd /root; echo "RevokedHostKeys /root/host2.pub" > .ssh/config`)
	s.expect("salt-ssh|edge|-r|true", 0, "config:1: Brine does not read RevokedHostKeys")
	s.sh(`cd /root; rm .ssh/config; echo "@revoked * $(cat host2.pub)" >> .ssh/known_hosts`)
	s.expect("salt-ssh|edge|-r|true", 20, "Host key verification failed", "revoked")

	s.sh(`cd /root; echo "[127.0.0.1]:2222 $(cat key.pub)" > .ssh/known_hosts`)
	s.expect("salt-ssh|edge|-r|touch /root/reached", 20, "Host key verification failed", "line 1 of /root/.ssh/known_hosts", "ssh-keygen -f")
	s.expectShell("ls /root/reached 2>/dev/null || echo untouched", "untouched")
	s.expect("salt-ssh|-i|edge|-r|true", 0, "A host key has changed")
	s.roster("edge: {host: 127.0.0.1, port: 2222, user: deploy, passwd: pass word}")
	s.expect("salt-ssh|-i|edge|-r|true", 20, "gets no password")
	s.expectShell("grep -c 'password for deploy' /root/sshd.2222 || true", "0")

	s.roster("edge: {host: 127.0.0.1, port: 2201, priv: /root/key}")
	s.sh(`cd /root; ssh-keygen -q -s key -I edge -h -n 127.0.0.1 host.pub
		/usr/sbin/sshd -f /dev/null -h /root/host -c /root/host-cert.pub -p 2201 -o ListenAddress=127.0.0.1 -o PidFile=none
		echo "@cert-authority [127.0.0.1]:2201 $(cat key.pub)" > .ssh/known_hosts`)
	s.Await("sshd", func() bool { return s.Run("salt-ssh", "--no-host-keys", "edge", "-r", "true").Status == 0 })
	s.expect("salt-ssh|edge|-r|true", 0)
}

func TestPasswordsKeysAndTheAgent(t *testing.T) {
	s := newSite(t, "")
	if s == nil {
		return
	}
	s.roster("edge: {host: 127.0.0.1, port: 2222, user: deploy}")
	s.expect("salt-ssh|-i|edge|-r|id -un", 20, "Permission denied for deploy@127.0.0.1", "salt-ssh.rsa")
	s.expect("salt-ssh|--passwd=wrong|edge|-r|id -un", 20, "tried the password", "!wrong")
	for range 2 {
		s.expect("salt-ssh|--passwd=pass word|--key-deploy|edge|-r|id -un", 0, `"deploy\n"`)
	}
	s.expect("salt-ssh|edge|-r|wc -l < .ssh/authorized_keys", 0, `"1\n"`)

	s.sh("cd /root; ssh-keygen -q -t ed25519 -N sesame -f locked; cat locked.pub >> .ssh/authorized_keys")
	s.roster("edge: {host: 127.0.0.1, port: 2222, priv: /root/locked}")
	s.expect("salt-ssh|edge|-r|true", 20, "give priv_passwd")
	s.expect("salt-ssh|--priv-passwd=sesame|edge|-r|true", 0)

	t.Setenv("SSH_AUTH_SOCK", "/root/agent")
	s.sh("ssh-agent -a /root/agent >/dev/null 2>&1; ssh-add -q /root/key")
	s.expect("salt-ssh|--identities-only|edge|-r|true", 20, "Permission denied")
	s.roster("edge: {host: 127.0.0.1, port: 2222, priv: agent-forwarding}")
	s.expect("salt-ssh|--ssh-option=ForwardAgent=yes|edge|-r|ssh-add -l", 0, "ED25519")
	s.expect("salt-ssh|edge|-r|ssh-add -l", 20, "Could not open a connection")
}

func TestJumpHostsAndForwards(t *testing.T) {
	s := newSite(t, "")
	if s == nil {
		return
	}
	s.roster(`{% for n in range(3) %}
behind{{ n }}: {host: 127.0.0.1, port: 2222, priv: /root/key, ssh_options: [ProxyJump=root@127.0.0.1:2200]}
{% endfor %}
piped:
  host: 127.0.0.1
  port: 2222
  priv: /root/key
  ssh_options: ['ProxyCommand="ssh -i /root/key -p 2200 -W %h:%p root@127.0.0.1"']
cutoff: {host: 127.0.0.1, port: 2222, ssh_options: ['ProxyJump 127.0.0.1:1']}
broken: {host: 127.0.0.1, ssh_options: ['ProxyCommand=no-such-program %h']}
strange: {host: 127.0.0.1, ssh_options: [ProxyJum=x]}
`)
	s.expect("salt-ssh|-i|behind*|-r|echo through", 0, "behind0", "behind1", "behind2", "through")
	s.expectShell("grep -c 'Accepted publickey' /root/sshd.2200", "1")
	s.expect("salt-ssh|piped|-r|echo through", 0, "through")
	s.expectShell("grep -c 'Accepted publickey' /root/sshd.2200", "2")
	s.expect("salt-ssh|cutoff|-r|true", 20, "the jump host 127.0.0.1:1", "Connection refused")
	s.expect("salt-ssh|broken|-r|true", 20, "no-such-program: not found")
	s.expect("salt-ssh|strange|-r|true", 20, "did you mean 'proxyjump'")

	s.Check(os.WriteFile("/root/.ssh/config", []byte(`Host inner
  HostName 127.0.0.1
  Port 2222
  ProxyJump gate
Host gate
  HostName 127.0.0.1
  Port 2200
Host *
  IdentityFile ~/key
`), 0o600))
	s.expect("salt-ssh|--roster=sshconfig|inner|-r|echo $SSH_CONNECTION", 0, ` 2222\n`)
	s.expectShell("grep -c 'Accepted publickey' /root/sshd.2200", "3")

	mirror := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write([]byte("packages")) }))
	defer mirror.Close()
	s.expect("salt-ssh|--remote-port-forwards=8899:"+mirror.Listener.Addr().String()+"|behind0|-r|curl -s --noproxy '*' 127.0.0.1:8899", 0, `"packages"`)
}

func TestHostsFailAlone(t *testing.T) {
	s := newSite(t, "max_message_size: 1000000\n")
	if s == nil {
		return
	}
	mute, err := net.Listen("tcp", "127.0.0.1:2300")
	s.Check(err)
	defer mute.Close()
	s.roster("dead: {host: 127.0.0.1, port: 1}\nmute: {host: 127.0.0.1, port: 2300, timeout: 1}\n" + edge)
	s.expect("salt-ssh|-i|--max-procs=1|*|-r|echo alive", 20,
		`{"dead": "ssh: connect to host 127.0.0.1 port 1: Connection refused"}`, "no login within 1s", `"alive\n"`)
	s.expect("salt-ssh|edge|-r|kill -9 $PPID", 20, "the connection was closed before the command had ended")
	s.expect("salt-ssh|edge|-r|yes >&2", 20, "max_message_size")
	s.expect("salt-ssh|no*|test.ping", 0, "No matching targets found in roster.")
}

func TestHostsOutsideTheRoster(t *testing.T) {
	s := newSite(t, "ssh_port: 2222\n")
	if s == nil {
		return
	}
	s.expect("salt-ssh|-i|--roster=scan|--scan-ports=2221,2222|--scan-timeout=5|--priv=/root/key|127.0.0.0/29|-r|true", 0, `{"127.0.0.1": `, "!127.0.0.2")
	s.expect("salt-ssh|-i|--update-roster|--passwd=pass word|deploy@localhost|-r|id -un", 0, `"deploy\n"`)
	s.expect("salt-ssh|local*|-r|id -un", 0, `"deploy\n"`)
	s.expect("salt-ssh|-H", 0, `{"edge": "127.0.0.1", "localhost": "localhost"}`)
}

func TestASaltfile(t *testing.T) {
	s := newSite(t, "")
	if s == nil {
		return
	}
	t.Chdir(t.TempDir())
	s.Check(
		os.WriteFile("Saltfile", []byte("salt-ssh: {roster_file: hosts, ssh_log_file: ./log, ssh_priv: /root/key, ignore_host_keys: true}"), 0o600),
		os.WriteFile("hosts", []byte("lab: {host: 127.0.0.1, port: 2222}"), 0o600),
	)
	s.expect("salt-ssh|lab|-r|true", 0, `{"lab": `)
	s.expect("salt-ssh|edge*|-r|true", 0)
	s.expectShell("grep -c 'No matching targets' log", "1")
}
