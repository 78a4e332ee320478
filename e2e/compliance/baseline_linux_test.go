//go:build integration

package compliance

import (
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

// confine covers what the baseline changes and the sandbox shares with the machine: /boot, and the kernel's settings that no namespace divides.
const confine = `
[ ! -d /boot ] || mount -t tmpfs empty /boot
for part in kernel fs; do mount --bind -o ro /proc/sys/$part /proc/sys/$part; done
for setting in kernel/randomize_va_space=0 kernel/yama/ptrace_scope=0 fs/suid_dumpable=1; do
	[ -e /proc/sys/${setting%=*} ] || continue
	file=$(mktemp -p /run); echo ${setting#*=} >$file; mount --bind $file /proc/sys/${setting%=*}
done
mount -t tmpfs empty /var/log`

// neglect leaves right what only a person may mend, and wrong much else.
const neglect = `
mkdir -p /run/sshd /etc/cron.d /etc/sysctl.d; ssh-keygen -A
rm -rf /etc/ssh/sshd_config.d /etc/rsyslog.conf
printf '%s\n' 'ListenAddress 127.0.0.1' 'PermitRootLogin no' 'UsePAM yes' 'MaxAuthTries 4' 'LogLevel QUIET' 'MaxSessions 50' \
	'PermitUserEnvironment yes' 'Match User nobody' '  MaxSessions 2' >/etc/ssh/sshd_config
printf 'root:x:0:0::/root:/bin/sh\nsshd:x:100:65534::/run/sshd:/usr/sbin/nologin\n' >/etc/passwd
printf 'root:x:0:\nshadow:x:42:\nnogroup:x:65534:\n' >/etc/group
printf 'root:*:19000::::::\nsshd:!:19000::::::\n' >/etc/shadow
printf 'PASS_MAX_DAYS 99999\nENCRYPT_METHOD MD5\n' >/etc/login.defs
chmod 666 /etc/passwd /etc/shadow; chmod 777 /etc/cron.d
for scope in all default; do
	echo 1 >/proc/sys/net/ipv4/conf/$scope/rp_filter
	[ ! -d /proc/sys/net/ipv6 ] || { echo 0 >/proc/sys/net/ipv6/conf/$scope/forwarding; echo 0 >/proc/sys/net/ipv6/conf/$scope/accept_ra; }
done
echo 0 >/proc/sys/net/ipv4/ip_forward; echo 0 >/proc/sys/net/ipv4/tcp_syncookies
touch -d '1 minute ago' /etc/ssh/sshd_config
/usr/sbin/sshd; await test -s /run/sshd.pid`

// abuse breaks each check that is manual, and can be broken here.
const abuse = `
sed -i -e '1i PermitRootLogin yes\nUsePAM no\nMaxAuthTries 9\nCiphers aes128-cbc\nMACs hmac-md5\nKexAlgorithms diffie-hellman-group14-sha1' \
	-e '1i GSSAPIAuthentication yes\nHostbasedAuthentication yes\nIgnoreRhosts no\nPermitEmptyPasswords yes' /etc/ssh/sshd_config
printf 'toor:hash:0:999::/:/bin/sh\nsshd:x:101:42::/:/bin/sh\n' >>/etc/passwd
printf 'wheel:x:0:\nnogroup:x:7:\n' >>/etc/group
echo 'toor::19000::::::' >>/etc/shadow
echo '$FileCreateMode 0644' >/etc/rsyslog.conf; install -m 666 /dev/null /var/log/open
echo 1 >/proc/sys/net/ipv4/ip_forward; echo 0 >/proc/sys/net/ipv4/conf/all/rp_filter`

func TestAssessRemediateAssessEndsClean(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, confine+neglect)
	f := fleettest.New(t, "auto_accept: true")
	f.AddMinion("web1", "")
	planted := func(status string) map[string]string {
		statuses := map[string]string{}
		for _, check := range []string{
			"sshd-log-level", "sshd-sessions", "sshd-client-alive", "sshd-config-mode", "accounts-password-age", "accounts-password-hash",
			"files-passwd", "files-shadow", "files-cron-d", "kernel-address-randomization", "kernel-syn-cookies", "logging-journal-kept",
		} {
			statuses[check] = status
		}
		return statuses
	}
	const look = "stat -c %a /etc/shadow; cat /proc/sys/net/ipv4/tcp_syncookies; /usr/sbin/sshd -T | grep ^loglevel; tail -n 1 /etc/ssh/sshd_config"
	expect(t, run(t, f, false, "assess", "web1")["web1"], planted("failed"))
	if got := hosttest.Shell(t, look); got != "666\n0\nloglevel SILENT\n  MaxSessions 2" && got != "666\n0\nloglevel QUIET\n  MaxSessions 2" {
		t.Errorf("after the assessment:\n%s", got)
	}
	expect(t, run(t, f, true, "remediate", "web1")["web1"], planted("fixed"))
	if got := hosttest.Shell(t, look+"; ssh-keyscan -T 60 127.0.0.1 >/dev/null 2>&1"); got != "640\n1\nloglevel VERBOSE\n  MaxSessions 2" {
		t.Errorf("after the remedies:\n%s", got)
	}
	if clean := run(t, f, true, "assess", "web1")["web1"]; clean.Counts["passed"] < 70 || len(clean.Checks) > 0 {
		t.Errorf("got %+v", clean)
	}

	hosttest.Shell(t, abuse)
	for name, check := range run(t, f, false, "remediate", "web1", "all=True")["web1"].Checks {
		if check.Status == "failed" != (check.Manual != "") || check.Status == "fixed" {
			t.Errorf("%s is %+v", name, check)
		}
	}
	if failed := run(t, f, false, "assess", "web1")["web1"].Counts["failed"]; failed != 24 {
		t.Errorf("%d manual checks fail", failed)
	}

	hosttest.Shell(t, "sed -i '1i NoSuchSetting yes' /etc/ssh/sshd_config")
	if check := run(t, f, false, "assess", "web1", "checks=sshd-banner")["web1"].Checks["sshd-banner"]; !strings.Contains(check.Detail, "NoSuchSetting") {
		t.Errorf("a check that cannot be made is %+v", check)
	}
}
