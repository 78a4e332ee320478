//go:build integration

package states_test

import (
	"golang.org/x/sys/unix"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/user"
)

// runInOrder runs examples on the sandbox's own accounts, packages and services; each builds on those before.
func runInOrder(t *testing.T, examples []example) {
	for i := range examples {
		examples[i].realHost = true
	}
	run(t, examples)
}

func TestAccounts(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const shadow = `is "$(getent shadow svc | cut -d: -f2,5,8)" `
	runInOrder(t, []example{
		{name: "group", state: "group.present {name: crew, gid: 5100, members: [daemon]}", changes: "{name: crew, passwd: x, gid: 5100, members: [daemon]}"},
		{name: "members", state: "group.present {name: crew, gid: 5101, addusers: [bin], delusers: [daemon]}", check: "is $(getent group crew) crew:x:5101:bin"},
		{name: "gid taken", state: "group.present {name: other, gid: 5101}", refusal: "belongs to the group crew"},
		{name: "user", state: "user.present {name: svc, uid: 5200, fullname: Batch Jobs, groups: [crew], optional_groups: [gone], password: $6$a$b, maxdays: 30}",
			check: shadow + `'$6$a$b:30:'; is "$(id -Gn svc)" "svc crew"; is $(stat -c %U /home/svc) svc`},
		{name: "drift", state: "user.present {name: svc, shell: /bin/bash, groups: [], roomnumber: 7}", changes: "{shell: /bin/bash, groups: [svc], roomnumber: '7'}"},
		{name: "more groups", setup: "usermod -G bin svc", state: "user.present {name: svc, groups: [crew], remove_groups: false}", changes: "{groups: [bin, crew, svc]}"},
		{name: "lock", state: "user.present {name: svc, password: $6$a$b, password_lock: true, expire: 40000}", changes: "{passwd: XXX-REDACTED-XXX, expire: 40000}", check: shadow + `'!$6$a$b:30:40000'`},
		{name: "clear password", state: "user.present {name: svc, password: hunter2, hash_password: true}", check: shadow + `"$(openssl passwd -6 -salt a hunter2):30:40000"`},
		{name: "lost home", state: "user.present {name: svc, home: /home/new/svc}", check: "is $(stat -c %U /home/new/svc) svc; is $(stat -c %U /home/new) root"},
		{name: "renumbering", state: "user.present {name: svc, uid: 5201}", refusal: "allow_uid_change"},
		{name: "runas", setup: "echo export FROM_PROFILE=yes > /home/new/svc/.profile", state: "cmd.run {name: 'echo $(id -Gn) $PWD $FROM_PROFILE', runas: svc, shell: /bin/sh}", repeats: true,
			changes: "{retcode: 0, stdout: svc bin crew /home/new/svc yes, stderr: ''}"},
		{name: "a user's link", setup: "su svc -c 'ln -s /etc ~/.ssh'", state: "ssh_auth.present {name: QUJD, user: svc}", refusal: "unsafe symbolic link", check: "test ! -e /etc/authorized_keys"},
		{name: "owners stop at links", state: "file.directory {name: /home/new/svc, user: bin, recurse: [user]}", check: "is $(stat -c %U /etc) root; is $(stat -c %U /home/new/svc/.ssh) bin"},
		{name: "set-id bits outlive a new owner", setup: "touch f; chmod 4755 f", state: "file.managed {name: '@/f', user: bin, mode: 4755}", changes: "{user: bin}"},
		{name: "user gone", state: "user.absent {name: svc}", changes: "{svc: removed, svc group: removed}"},
		{name: "group gone", state: "group.absent {name: crew}", changes: "{crew: ''}"},
	})
}

func TestMountPointsAndExtendedAttributes(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	runInOrder(t, []example{
		{name: "mount point", setup: "echo a longer old text > /etc/outer; touch /etc/inner; mount --bind /etc/outer /etc/inner",
			state: "file.managed {name: /etc/inner, contents: new}", check: "is $(cat /etc/outer) new; ! ls -a /etc | grep brine-"},
		{name: "moved to another file system", setup: "mkdir /etc/other; mount -t tmpfs none /etc/other; mkdir /etc/logs; touch -d @1000 /etc/logs/old /etc/logs",
			state: "file.symlink {name: /etc/logs, target: other/logs, backupname: /etc/other/logs}", check: `is "$(stat -c %Y /etc/other/logs /etc/logs/old | xargs)" "1000 1000"`},
	})
	if err := os.WriteFile("/etc/labelled", nil, 0o644); err != nil {
		t.Fatal(err)
	}
	if err := unix.Setxattr("/etc/labelled", "trusted.label", []byte("kept"), 0); err != nil {
		t.Fatal(err)
	}
	err := files.Write{FS: files.New(), Path: "/etc/labelled", Content: files.Text("new")}.Apply(t.Context())
	if size, _ := unix.Getxattr("/etc/labelled", "trusted.label", nil); err != nil || size != len("kept") {
		t.Errorf("the attribute has %d bytes, and the error is %v", size, err)
	}
}

func TestApt(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	const repository = `mkdir /var/repo; cd /var/repo
for spec in app=1.0 app=1.9 app=1:0.5 lib=1.0 solo=3.0; do
	name=${spec%=*}; mkdir -p $spec/DEBIAN $spec/etc; chmod 755 $spec/DEBIAN; echo x > $spec/etc/$name.conf; echo /etc/$name.conf > $spec/DEBIAN/conffiles
	needs=dpkg; test $name != app || needs=brine-lib
	printf 'Package: brine-%s\nVersion: %s\nArchitecture: all\nMaintainer: Tests <root@localhost>\nDepends: %s\nDescription: test\n' $name ${spec#*=} $needs > $spec/DEBIAN/control
	dpkg-deb -b $spec $(echo $spec | tr =: __).deb
done
mv solo_3.0.deb /var/; dpkg-scanpackages -m . > Packages
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/*; echo 'deb [trusted=yes] file:/var/repo ./' > /etc/apt/sources.list`
	runInOrder(t, []example{
		{name: "pinned, with what it needs", setup: repository, state: "pkg.installed {name: brine-app, version: '1.0', hold: true}",
			changes: "{brine-app: {old: '', new: '1.0'}, brine-lib: {old: '', new: '1.0'}}", check: "apt-mark showhold | grep brine-app"},
		{name: "a range, though held", state: "pkg.installed {name: x, pkgs: [brine-lib, brine-app: '>1.0,<2']}",
			changes: "{brine-app: {old: '1.0', new: '1.9'}}", check: "apt-mark showhold | grep brine-app"},
		{name: "freed", state: "pkg.installed {name: brine-app, hold: false}", changes: "{brine-app: {old: hold, new: install}}"},
		{name: "latest", state: "pkg.latest {name: brine-app}", changes: "{brine-app: {old: '1.9', new: '1:0.5'}}"},
		{name: "no such version", state: "pkg.installed {name: brine-app, version: '7'}", refusal: "the repositories have 1:0.5, 1.9, 1.0"},
		{name: "a name is no pattern", state: "pkg.installed {name: brine.app}", refusal: "Unable to locate"},
		{name: "from a file", state: "pkg.installed {name: x, sources: [brine-solo: /var/solo_3.0.deb]}", changes: "{brine-solo: {old: '', new: '3.0'}}"},
		{name: "removed", state: "pkg.removed {name: brine-solo}", changes: "{brine-solo: {old: '3.0', new: ''}}", check: "test -e /etc/solo.conf"},
		{name: "purged", state: "pkg.purged {name: brine-solo}", changes: "{removed: {brine-solo: {old: '3.0', new: ''}}, installed: {}}", check: "test ! -e /etc/solo.conf"},
	})
}

func TestBootLinks(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	header := strings.Join([]string{"#!/bin/sh", "### BEGIN INIT INFO", "# Provides: app", "# Default-Start: 2 3 4 5", "# Default-Stop: 0 1 6", "### END INIT INFO"}, `\n`)
	runInOrder(t, []example{
		{name: "enabled", setup: "rm -f /usr/bin/systemctl /bin/systemctl; printf '" + header + `\n' > /etc/init.d/app; chmod +x /etc/init.d/app`,
			state: "service.enabled {name: app}", changes: "{app: true}", check: "ls /etc/rc2.d/S??app"},
		{name: "disabled", state: "service.disabled {name: app}", changes: "{app: true}", check: "ls /etc/rc2.d/K??app"},
	})
}

func TestSystemd(t *testing.T) {
	if !underSystemd(t) {
		return
	}
	unit := func(name, program string) string {
		return `printf '[Service]\nType=exec\nExecStart=` + program + `\nExecReload=/bin/touch /run/reloaded\nStandardOutput=null\n[Install]\nWantedBy=multi-user.target\nAlias=also-` +
			name + `.service\n' > /lib/systemd/system/` + name + ".service"
	}
	runInOrder(t, []example{
		{name: "a unit just written", setup: unit("app", "/bin/sleep 600"), state: "service.running {name: app, enable: true}", changes: "{app: true}",
			check: "systemctl is-active app; systemctl is-enabled app"},
		{name: "by its alias", state: "service.running {name: also-app, enable: true}", changes: "{}"},
		{name: "reloaded", state: "service.running {name: app, reload: true}", watch: true, repeats: true, check: "test -e /run/reloaded"},
		{name: "restarted from its new file", setup: unit("app", "/bin/sleep 700"), state: "service.running {name: app}", watch: true, repeats: true,
			check: "grep -q 700 /proc/$(systemctl show --value -p MainPID app)/cmdline"},
		{name: "stopped", state: "service.dead {name: app, enable: false}", changes: "{app: true}", check: "is $(systemctl is-active app) inactive; is $(systemctl is-enabled app) disabled"},
		{name: "masked", state: "service.masked {name: app}", check: "is $(systemctl is-enabled app) masked"},
		{name: "masked until the next boot too", state: "service.masked {name: app, runtime: true}", changes: "{runtime masked: {old: false, new: true}}",
			check: "test -L /run/systemd/system/app.service"},
		{name: "unmasked", state: "service.unmasked {name: app}", check: "test ! -L /etc/systemd/system/app.service"},
		{name: "masked for good again", state: "service.masked {name: app}", changes: "{masked: {old: false, new: true}}", check: "test -L /etc/systemd/system/app.service"},
		{name: "rid of both masks to start", state: "service.running {name: app, unmask: true, unmask_runtime: true}", check: "systemctl is-active app"},
		{name: "no runtime mask to lift", setup: "systemctl stop app; systemctl mask app", state: "service.unmasked {name: app, runtime: true}", changes: "{}"},
		{name: "unmasked to start", state: "service.running {name: app, unmask: true}", check: "systemctl is-active app"},
		{name: "broken", setup: unit("broken", "/no/such/program"), state: "service.running {name: broken}", refusal: "broken.service"},
		{name: "unknown", state: "service.running {name: ghost}", refusal: "no service named ghost"},
	})
}

func TestChangingAUser(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	h := newTestHost(t, true)
	h.calls(user.New(h.machine.Accounts), [][2]string{
		{"add {name: svc, fullname: Batch, createhome: false}", "True"}, {"chuid [svc, 5300]", "True"}, {"chgid [svc, bin]", "True"},
		{"chworkphone [svc, 12]", "True"}, {"chfullname [svc, 'a,b']", "error: .*comma"}, {"rename [svc, jobs]", "True"},
		{"info [jobs]", "'gid': 2,.*'uid': 5300, 'fullname': 'Batch', 'roomnumber': '', 'workphone': '12'"},
	})
}
