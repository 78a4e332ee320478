//go:build unix

package states_test

import (
	"os"
	"testing"
)

func TestAliases(t *testing.T) {
	bin := t.TempDir() // its newaliases stands before the host's own
	if err := os.WriteFile(bin+"/newaliases", []byte("#!/bin/sh\necho >> $0.ran\n"), 0o755); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	const aliases = `printf '# web: x\nweb:\told # why\nteam: a,\n\tb\n' > etc/aliases`
	holds := func(text string) string { return "printf '" + text + "' | cmp - etc/aliases" }
	run(t, []example{
		{name: "new", state: "alias.present {name: root, target: [a, b]}", changes: "{alias: root}", check: holds(`root: a, b\n`) + "; test -e " + bin + "/newaliases.ran"},
		{name: "changed", setup: aliases, state: "alias.present {name: web, target: new}", check: holds(`# web: x\nweb: new # why\nteam: a,\n\tb\n`)},
		{name: "continued", setup: aliases, state: "alias.present {name: team, target: 'a, b'}", changes: "{}"},
		{name: "removed", setup: aliases, state: "alias.absent {name: team}", check: holds(`# web: x\nweb:\told # why\n`)},
		{name: "a hash in quotes", state: `alias.present {name: web, target: '"|post #ops"'}`, check: holds(`web: "|post #ops"\n`)},
		{name: "a comment", state: "alias.present {name: web, target: 'a #b'}", refusal: "comment"},
		{name: "empty", state: "alias.present {name: web, target: ''}", refusal: "one line"},
	})
}

func TestAnswersAsTheyAreWritten(t *testing.T) {
	setup := standIns(t, map[string]string{"debconf-communicate": "echo 0 $(cat answer)", "debconf-set-selections": "cut -d' ' -f4- > answer"}) + "touch answer; "
	run(t, []example{
		{name: "Python's False", setup: setup, state: "debconf.set {name: x, data: {x/a: {type: boolean, value: 'False'}}}", changes: "{x/a: 'false'}"},
		{name: "saved on Windows", setup: setup + `printf '\357\273\277# for the mail server\r\nx x/a string a\\\r\nb\r\n' > srv/a`, state: "debconf.set_file {name: x, source: 'salt://a'}", changes: "{x/a: ab}"},
	})
}

func TestSSHAuth(t *testing.T) {
	const keys = `mkdir home/.ssh; printf '# note\ncommand="echo a b" ssh-rsa QUJD old\nssh-ed25519 REVG other' > home/.ssh/authorized_keys`
	holds := func(text string) string { return "printf '" + text + "' | cmp - home/.ssh/authorized_keys" }
	run(t, []example{
		{name: "first key", state: "ssh_auth.present {name: QUJD work laptop, user: me, enc: ed25519}", changes: "{QUJD: New}",
			check: holds(`ssh-ed25519 QUJD work laptop\n`) + "; is $(mode home/.ssh) drwx------; is $(mode home/.ssh/authorized_keys) -rw-------"},
		{name: "same", setup: keys, state: `ssh_auth.present {name: 'command="echo a b" ssh-rsa QUJD old', user: me}`, changes: "{}"},
		{name: "updated in place", setup: keys, state: "ssh_auth.present {name: QUJD, user: me, comment: new, options: [no-pty, restrict]}", changes: "{QUJD: Updated}",
			check: holds(`# note\nno-pty,restrict ssh-rsa QUJD new\nssh-ed25519 REVG other\n`)},
		{name: "from a file", setup: `printf 'ssh-rsa QUJD a\r\n\r\nssh-rsa REVG b' > srv/k`, state: "ssh_auth.present {name: team, user: me, source: 'salt://k'}",
			changes: "{team: New}", check: holds(`ssh-rsa QUJD a\nssh-rsa REVG b\n`)},
		{name: "removed", setup: keys, state: "ssh_auth.absent {name: QUJD, user: me}", changes: "{QUJD: Removed}", check: holds(`# note\nssh-ed25519 REVG other\n`)},
		{name: "not a key", state: "ssh_auth.present {name: my-key, user: me}", refusal: "not a public key"},
		{name: "a second line", state: `ssh_auth.present {name: QUJD, user: me, comment: "x\nssh-rsa REVG"}`, refusal: "line break"},
	})
}

func TestCommands(t *testing.T) {
	run(t, []example{
		{name: "run", state: `cmd.run {name: 'echo "$A" $(umask) > f; cat; echo e >&2', cwd: '@/home', env: [A: 1], stdin: 'x\ny', umask: 27}`, repeats: true,
			changes: `{retcode: 0, stdout: "x\ny", stderr: e}`, check: `is "$(cat home/f)" "1 0027"`},
		{name: "accepted status", state: "cmd.run {name: exit 3, success_retcodes: '2, 3'}", repeats: true, changes: "{retcode: 0, stdout: '', stderr: ''}"},
		{name: "stateful", state: `cmd.run {name: "echo work; echo changed=yes n=\\'1 2\\'", stateful: true}`, repeats: true, changes: "{changed: 'yes', n: 1 2, retcode: 0, stdout: work, stderr: ''}"},
		{name: "script", setup: `printf '#!/bin/sh\necho {{ n }} "$2"' > srv/s`, state: `cmd.script {name: "s a 'b c'", source: 'salt://s', template: jinja, context: {n: 1}, cwd: '@/home'}`,
			repeats: true, changes: "{retcode: 0, stdout: 1 b c, stderr: ''}", check: `is "$(ls -A home)" ""`},
		{name: "waits", state: "cmd.wait {name: touch @/f}", changes: "{}"},
		{name: "notified", state: "cmd.wait {name: touch @/f}", watch: true, repeats: true, check: "test -f f"},
		{name: "by its other name", state: "cmd.watch {name: touch @/f}", watch: true, repeats: true, check: "test -f f"},
		{name: "a script waits", state: "cmd.wait_script {name: 'salt://s'}", changes: "{}"},
		{name: "a script notified", setup: "printf '#!/bin/sh\ntouch @/f' > srv/s", state: "cmd.wait_script {name: 'salt://s'}", watch: true, repeats: true, check: "test -f f"},
		{name: "fails", state: "cmd.run {name: exit 4}", refusal: "status 4"},
		{name: "too slow", state: "cmd.run {name: sleep 600, timeout: 0.1}", refusal: "killed after"},
		{name: "no folder", state: "cmd.run {name: touch f, cwd: '@/gone'}", refusal: "@/gone"},
		{name: "no user", state: "cmd.run {name: touch @/f, runas: ghost}", refusal: "'ghost' does not exist"},
	})
}

func TestServicesFromInitScripts(t *testing.T) {
	script := func(start string) string {
		return `mkdir etc/init.d; cat > etc/init.d/app <<'END'
#!/bin/sh
case $1 in status) test -e @/up;; start) ` + start + `;; stop) rm @/up;; *) echo $1 > @/told;; esac
END
chmod +x etc/init.d/app; `
	}
	working := script("touch @/up")
	run(t, []example{
		{name: "start", setup: working, state: "service.running {name: app}", changes: "{app: true}", check: "test -e up"},
		{name: "stop", setup: working + "touch up", state: "service.dead {name: app}", changes: "{app: true}", check: "test ! -e up"},
		{name: "restart", setup: working + "touch up", state: "service.running {name: app}", watch: true, repeats: true, check: "is $(cat told) restart"},
		{name: "reload", setup: working + "touch up", state: "service.running {name: app, reload: true}", watch: true, repeats: true, check: "is $(cat told) reload"},
		{name: "enabled already", setup: working + "mkdir etc/rcS.d; touch etc/rcS.d/S20app", state: "service.enabled {name: app}", changes: "{}"},
		{name: "will not start", setup: script("echo port taken; exit 1"), state: "service.running {name: app}", refusal: "port taken"},
		{name: "dies at once", setup: script("true"), state: "service.running {name: app}", refusal: "init_delay"},
		{name: "unknown", state: "service.running {name: app}", refusal: "no service named app"},
		{name: "unknown is dead", state: "service.dead {name: app, enable: false}", changes: "{}"},
	})
}
