//go:build integration

package states_test

import "testing"

func TestMounts(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const scratch, options = "mount.mounted {name: /var/my data/, device: tmpfs, fstype: tmpfs, mkmnt: true, ", "findmnt -no OPTIONS '/var/my data' | grep -q "
	runInOrder(t, []example{
		{name: "new", setup: ": > /etc/fstab", state: scratch + "opts: 'size=1m,noexec,mode=0750,uid=daemon,nofail,x-note'}", changes: "{mount: true, persist: new}", check: options + "noexec"},
		{name: "larger", state: scratch + "opts: [size=2M, noexec, mode=750, uid=1]}", changes: "{umount: Forced remount because options (size=2M) changed, persist: update}", check: options + "size=2048k"},
		{name: "option dropped", state: scratch + "opts: size=2M}", check: "! " + options + "noexec"},
		{name: "respelt by the kernel", state: "mount.mounted {name: /var/odd, device: tmpfs, fstype: tmpfs, mkmnt: true, opts: 'size=1000000,nr_inodes=10k,nolazytime,norelatime'}"},
		{name: "a number with a name", state: "mount.mounted {name: /var/proc, device: proc, fstype: proc, mkmnt: true, opts: hidepid=2}"},
		{name: "defaults of ext4", setup: "truncate -s 16M /var/image; mkfs.ext4 -q /var/image",
			state: "mount.mounted {name: /var/ext, device: /var/image, fstype: ext4, mkmnt: true, opts: 'loop,barrier=1,data=ordered'}", check: "umount /var/ext"},
		{name: "watch", state: scratch + "opts: size=2M}", watch: true, repeats: true},
		{name: "bind", state: "mount.mounted {name: /var/bound, device: /usr/share, fstype: none, opts: [bind, ro], mkmnt: true}", check: "test -d /var/bound/doc"},
		{name: "other source", state: "mount.mounted {name: /var/bound, device: /usr/lib, fstype: none, opts: bind}", check: "test -e /var/bound/os-release"},
		{name: "no folder", state: "mount.mounted {name: /var/none, device: tmpfs, fstype: tmpfs}", refusal: "mkmnt"},
		{name: "unmountable", state: "mount.mounted {name: /var/tmp, device: tmpfs, fstype: tmpfs, opts: size=big}", refusal: "mount", check: "! grep /var/tmp /etc/fstab"},
		{name: "gone", state: "mount.unmounted {name: /var/my data, persist: true}", changes: "{umount: true, persist: purged}"},
		{name: "by the table", state: "mount.fstab_present {name: tmpfs, fs_file: /var/my data, fs_vfstype: tmpfs}", check: options + "rw"},
	})
}

func TestSystemPrograms(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const sshd = `ip link set lo up; mkdir /run/sshd; ssh-keygen -q -t ed25519 -N '' -f /run/key
		/usr/sbin/sshd -f /dev/null -h /run/key -p 2222 -o ListenAddress=127.0.0.1; until ssh-keyscan -p 2222 127.0.0.1 | grep -q .; do sleep 0.1; done`
	const server = "ssh_known_hosts.present {name: 127.0.0.1, port: 2222, config: /etc/known"
	runInOrder(t, []example{
		{name: "a parameter of this network alone", state: "sysctl.present {name: net.ipv4.ip_default_ttl, value: 70, config: /etc/ttl.conf}", check: "is $(sysctl -n net.ipv4.ip_default_ttl) 70"},
		{name: "a refused value", state: "sysctl.present {name: net.ipv4.ip_default_ttl, value: 999, config: /etc/ttl.conf}", refusal: "invalid argument", check: "grep -q 70 /etc/ttl.conf"},
		{name: "job", state: "cron.present {name: tidy, user: daemon, minute: 5}", check: "crontab -u daemon -l | grep -qx '5 . . . . tidy'"},
		{name: "a refused job", state: "cron.present {name: tidy, user: daemon, hour: 99}", refusal: "bad hour"},
		{name: "locale", setup: ": > /etc/locale.gen", state: "locale.present {name: is_IS}", check: "grep -qx 'is_IS ISO-8859-1' /etc/locale.gen"},
		{name: "unknown locale", state: "locale.present {name: xx_YY.UTF-8}", refusal: "SUPPORTED"},
		{name: "wrong fingerprint", setup: sshd, state: server + ", fingerprint: 'aa:bb'}", refusal: "has the fingerprint", check: "test ! -e /etc/known"},
		{name: "scanned key", state: server + "}", check: "ssh-keygen -F '[127.0.0.1]:2222' -f /etc/known | grep -qF $(cut -d' ' -f2 /run/key.pub)"},
		{name: "module", state: "apache_module.enabled {name: rewrite}", changes: "{old: null, new: rewrite}", check: "test -L /etc/apache2/mods-enabled/rewrite.load"},
		{name: "site", state: "apache_site.disabled {name: 000-default}", changes: "{old: 000-default, new: null}"},
		{name: "conf", state: "apache_conf.disabled {name: security.conf}", check: "test ! -L /etc/apache2/conf-enabled/security.conf"},
		{name: "no module", state: "apache_module.disabled {name: rewrite}", check: "test ! -L /etc/apache2/mods-enabled/rewrite.load"},
		{name: "site again", state: "apache_site.enabled {name: 000-default}", check: "test -L /etc/apache2/sites-enabled/000-default.conf"},
		{name: "conf again", state: "apache_conf.enabled {name: security}", check: "test -L /etc/apache2/conf-enabled/security.conf"},
		{name: "unknown module", state: "apache_module.enabled {name: nonesuch}", refusal: "does not exist"},
	})
}

func TestSupervisor(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	program := func(command string) string {
		return `printf '[program:nap]\nstartsecs=0\ncommand=` + command + `\n' > /etc/supervisor/conf.d/nap.conf`
	}
	runInOrder(t, []example{
		{name: "no daemon", state: "supervisord.running {name: nap}", refusal: "cannot reach"},
		{name: "added", setup: "supervisord -c /etc/supervisor/supervisord.conf; until supervisorctl pid; do sleep 0.1; done; " + program("sleep 100"), state: "supervisord.running {name: nap}"},
		{name: "updated", setup: program("sleep 200"), state: "supervisord.running {name: nap, update: true}", check: "grep -q 200 /proc/$(supervisorctl pid nap)/cmdline"},
		{name: "watch", state: "supervisord.running {name: nap}", watch: true, repeats: true, changes: "{nap: 'Restarting service: nap'}"},
		{name: "stopped", state: "supervisord.dead {name: nap}", changes: "{nap: 'Stopping service: nap'}"},
		{name: "unknown", state: "supervisord.running {name: nonesuch}", refusal: "no such process"},
	})
}
