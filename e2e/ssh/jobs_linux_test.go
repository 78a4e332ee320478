//go:build integration

package ssh

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestStatesAndTheirRecord(t *testing.T) {
	s := newSite(t, "pillar_secrets: ['*token']\n")
	if s == nil {
		return
	}
	s.roster(`{% for id in ['web', 'db'] %}
{{ id }}:
  host: 127.0.0.1
  port: 2222
  priv: /root/key
  grains: {role: {{ id }}}
  minion_opts: {flavour: {{ id }}-flavour}
  mine_functions:
    role: [{mine_function: grains.get}, role]
{% endfor %}`)
	s.Write("pillar/top.sls", "base: {web: [web], 'role:db': [match: grain, db]}")
	s.Write("pillar/web.sls", "token: web-s3cret-token")
	s.Write("pillar/db.sls", "token: db-s3cret-token")
	s.Write("salt/top.sls", "base: {'*': [site]}")
	s.Write("salt/big", strings.Repeat("0123456789abcde\n", 200_000))
	s.Write("salt/_modules/own.py", "def hello():\n    return 'from the tree'\n")
	s.Write("salt/site.sls", `/root/{{ grains.id }}:
  file.managed:
    - contents: {{ pillar.token }} {{ salt['config.get']('flavour') }} {{ salt['mine.get']('*', 'role').values() | sort | join('+') }}
/root/big-{{ grains.id }}:
  file.managed: [source: salt://big]
echo {{ pillar.token }}:
  cmd.run: [onchanges: [file: /root/{{ grains.id }}]]
`)
	s.expect("salt-ssh|-i|--jid=20300101000000000001|*|state.apply", 0, "!s3cret")
	s.expectShell("cat /root/web /root/db; wc -c < /root/big-db", "web-s3cret-token web-flavour db+web\ndb-s3cret-token db-flavour db+web\n3200000")
	s.expect("salt-ssh|-l|info|-G|role:web|state.apply", 0, "!Uploading", "!New file", `!{"db"`)
	s.expect("salt-ssh|web|grains.setval|role|db", 0)
	s.expect("salt-ssh|web|pillar.items", 0, "web-s3cret", "!db-s3cret")
	s.expect("salt-ssh|web|mine.get|db|pillar.items", 0, `{"web": {}}`)
	s.expect("salt-ssh|web|own.hello", 0, "from the tree")
	s.expect("salt-ssh|web|test.echo|$(reboot) 'x'", 0, `"$(reboot) 'x'"`)
	s.expect("salt-ssh|web|test.pign", 20, "'test.pign' is not available", `"retcode": 255`)
	s.expect("salt-ssh|web|publish.publish|*|test.ping", 20, "and not minion_pub")
	s.expect("salt-run|jobs.lookup_jid|20300101000000000001", 0, "/root/big-web", "/root/big-db", "!s3cret")

	s.Write("salt/rollout.sls", `deploy:
  salt.state: [tgt: web, ssh: true, roster: flat, sls: site]
cmd.run:
  salt.function: [tgt: db, ssh: true, arg: [echo orchestrated]]
`)
	s.expect("salt-run|state.orchestrate|rollout", 0, "States ran successfully", `{"db": "orchestrated"}`)
	s.Await("the audit trail", func() bool {
		trail := s.Run("salt-run", "audit.list", "--out=json").Stdout
		return strings.Contains(trail, "succeeded on 2 of 2 hosts") && strings.Contains(trail, "echo orchestrated")
	})
	s.Daemon(fleettest.Master).Stop()
	s.expect("salt-ssh|web|test.ping", 0, `{"web": true}`)
}

func TestSudo(t *testing.T) {
	s := newSite(t, "")
	if s == nil {
		return
	}
	const deploy = "edge: {host: 127.0.0.1, port: 2222, user: deploy, priv: /root/key, sudo: true, "
	s.sh("install -D -o deploy /root/key.pub /home/deploy/.ssh/authorized_keys; echo 'Defaults !authenticate' > /etc/sudoers.d/more")
	s.roster(deploy + "}")
	s.expect("salt-ssh|-i|edge|cmd.run|id -un", 0, `"root"`)
	s.sh("rm /etc/sudoers.d/more")
	s.expect("salt-ssh|edge|test.ping", 20, "Sudo password is required but not provided")
	s.expect("salt-ssh|--passwd=wrong|edge|test.ping", 20, "sudo has refused the password of deploy")
	s.roster(deploy + "passwd: pass word, sudo_user: app, cmd_umask: 0o27}")
	s.expect("salt-ssh|edge|cmd.run|id -un; umask", 0, `"app\n0027"`)

	s.sh("echo 'Defaults requiretty' > /etc/sudoers.d/more")
	s.expect("salt-ssh|edge|test.ping", 20, "tty: true")
	s.roster(deploy + "passwd: pass word, tty: true}")
	s.Write("salt/big", strings.Repeat("x", 300_000))
	s.expect("salt-ssh|-w|edge|cp.get_file|salt://big|/root/big", 0, "!pass word", "!not wholly wiped")
	s.expectShell("wc -c < /root/big; ls -d /var/tmp/.brine_deploy 2>/dev/null || echo wiped", "300000\nwiped")
}

func TestTheProgramsFolder(t *testing.T) {
	s := newSite(t, "")
	if s == nil {
		return
	}
	s.sh("install -d -o app /var/tmp/theirs; install -d -m 777 /var/tmp/open; ln -s /etc /var/tmp/link")
	for dir, reason := range map[string]string{
		"theirs": "belongs to the user", "open": "others can write in it", "open/below": "others can write in /var/tmp/open", "link": "it is a link",
	} {
		s.roster("edge: {host: 127.0.0.1, port: 2222, priv: /root/key, thin_dir: /var/tmp/" + dir + "}")
		s.expect("salt-ssh|-i|edge|test.ping", 20, reason)
	}
	s.expectShell("find /var/tmp/*/ -name 'brine-minion-*'", "")

	s.sh(`mount -o remount,noexec /var/tmp; cd /root; echo 'echo "$@" >> /root/flown' > flight; echo 'echo Welcome' > .bashrc`)
	s.roster("edge: {host: 127.0.0.1, port: 2222, priv: /root/key, ssh_pre_flight: /root/flight, ssh_pre_flight_args: a 'b;c'}")
	s.expect("salt-ssh|-l|info|edge|test.ping", 0, "noexec", "Uploading", `{"edge": true}`)
	s.expect("salt-ssh|-l|info|edge|test.ping", 0, "!Uploading", `{"edge": true}`)
	s.expectShell("cat /root/flown; ls /root/.brine_root | grep -c brine-minion", "a b;c\n1")
	s.sh("echo 'exit 7' > /root/flight")
	s.expect("salt-ssh|--pre-flight|edge|test.ping", 20, `"retcode": 7`)

	s.sh(`mkdir /root/bin; printf '#!/bin/sh\necho Linux mips64\n' > /root/bin/uname; chmod +x /root/bin/uname`)
	s.roster("edge: {host: 127.0.0.1, port: 2222, priv: /root/key, set_path: '/root/bin:$PATH'}")
	s.expect("salt-ssh|edge|test.ping", 20, "/usr/lib/brine/brine-minion-linux-mips64")
}
