//go:build unix

package states_test

import (
	"cmp"
	"fmt"
	"os"
	"testing"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/modules/launchd"
	"github.com/brine-project/brine/internal/modules/macpackage"
	pkgmodule "github.com/brine-project/brine/internal/modules/pkg"
	servicemodule "github.com/brine-project/brine/internal/modules/service"
	usermodule "github.com/brine-project/brine/internal/modules/user"
)

// macUID is that of the user who owns Homebrew, and sits at the console.
func macUID() int { return cmp.Or(os.Geteuid(), 60000) }

// dsRecord is a shell function that makes a record of dscl's from its path and some attributes.
const dsRecord = `record() { dir=ds/$1; mkdir -p $dir; echo ${1#*/} > $dir/RecordName; shift; while [ "$1" ]; do echo "$2" >> $dir/$1; shift 2; done; }; `

func macOS(h *testHost) {
	h.become("macos", accounts.MacOS(), packages.Homebrew(h.machine), services.NewLaunchd(h.view, h.dir))
	h.sh(fmt.Sprintf("uid=%d; gid=%d; ", macUID(), cmp.Or(os.Getegid(), 20)) + dsRecord + `
		record Users/me UniqueID $uid PrimaryGroupID $gid NFSHomeDirectory @/home UserShell /bin/zsh RealName 'Me & Co'
		record Groups/staff PrimaryGroupID 20; record Groups/everyone PrimaryGroupID 12; record Groups/_www PrimaryGroupID 70
		record Groups/admin PrimaryGroupID 80 GroupMembership gone GroupMembership me

		job() { mkdir -p $(dirname $1); echo "$4<plist><dict><key>Label</key><string>$2</string>$3</dict></plist>" > $1.plist; }
		job Library/LaunchDaemons/org.example.web org.example.web '<key>KeepAlive</key><true/>'
		job System/Library/LaunchDaemons/ssh com.openssh.sshd '<key>Disabled</key><true/>' bplist00
		job Library/LaunchAgents/org.example.agent org.example.agent
		echo 'org.example.web com.openssh.sshd' > Library/LaunchDaemons/faulty.plist

		mkdir -p dev launchd/system brew/jq brew/python@3 brew/browser brew/.acme/tools/tool; touch receipts brew/browser/cask
		echo 1.7.1_2 > brew/jq/newest; echo 3.13.0 > brew/python@3/newest; echo 4.2,100 > brew/browser/newest
		echo 1.0 > brew/.acme/tools/tool/newest; echo acme/tools > brew/.acme/tools/tool/tap
		chmod 755 . ..; chown -R $uid brew bin/brew`)
}

func TestHomebrew(t *testing.T) {
	const older, upgraded = "echo 1.7.1 > brew/jq/installed; chmod 666 brew/jq/installed; ", "{jq: {old: 1.7.1, new: 1.7.1_2}}"
	examples := []example{
		{name: "by an alias", state: "pkg.installed {name: python3}", changes: "{python@3: {old: '', new: 3.13.0}}"},
		{
			name: "a cask", state: "pkg.installed {name: homebrew/cask/browser, version: '4.2,100', options: [--cask]}",
			changes: "{browser: {old: '', new: '4.2,100'}}", check: "grep -q ^--cask brew/browser/how",
		},
		{name: "from a tap", state: "pkg.installed {name: acme/tools/tool, taps: acme/tools}", changes: "{tool: {old: '', new: '1.0'}}"},
		{name: "a new revision", setup: older, state: "pkg.latest {name: jq}", changes: upgraded},
		{name: "up to date", setup: older, state: "pkg.uptodate {name: all}", changes: upgraded},
		{name: "pinned", setup: older, state: "pkg.installed {name: jq, hold: true}", changes: "{jq: {old: install, new: hold}}"},
		{name: "removed", setup: older, state: "pkg.removed {name: jq}", changes: "{jq: {old: 1.7.1, new: ''}}"},
		{name: "no such version", state: "pkg.installed {name: jq, version: '1.6'}", refusal: "the repositories have 1.7.1_2"},
		{name: "no brew", setup: "rm bin/brew", state: "pkg.installed {name: jq}", refusal: "pkg needs Homebrew"},
	}
	if os.Geteuid() == 0 {
		examples = append(examples, example{name: "never as root", setup: "chown 0 bin/brew", state: "pkg.installed {name: jq}", refusal: "belongs to root"})
	}
	runOn(t, macOS, examples)
	h := newTestHost(t, false)
	macOS(h)
	h.sh(older)
	h.calls(pkgmodule.New(h.software, h.sources, h.forget), [][2]string{
		{"list_pkgs []", `^\{'homebrew/core/jq': '1.7.1', 'jq': '1.7.1'\}$`}, {"list_upgrades []", `^\{'jq': '1.7.1_2'\}$`}, {"owner [/bin/sh]", "error: .*only for dpkg"},
	})
}

func TestLaunchd(t *testing.T) {
	const web, sshd = "launchd/system/org.example.web", "launchd/system/com.openssh.sshd"
	runOn(t, macOS, []example{
		{name: "loaded", state: "service.running {name: org.example.web}", changes: "{org.example.web: true}", check: "test -e " + web},
		{name: "loaded, but dead", setup: "touch " + web, state: "service.running {name: org.example.web}", check: "grep -q 71 " + web},
		{name: "on demand, by its file", setup: "touch " + sshd, state: "service.running {name: ssh}", changes: "{}"},
		{name: "enabled, by its label", state: "service.running {name: com.openssh.SSHD, enable: true}", check: "is $(cat " + sshd + ".override) enabled"},
		{name: "running, but disabled", state: "service.running {name: org.example.web, enable: false}", check: "is $(cat " + web + ".override) disabled"},
		{name: "an older macOS", setup: "echo true > " + web + ".override", state: "service.disabled {name: org.example.web}", changes: "{}"},
		{name: "unloaded", setup: "touch " + sshd, state: "service.dead {name: ssh}", check: "test ! -e " + sshd},
		{name: "loaded afresh", setup: "printf '\\tpid = 1\\n' > " + web, state: "service.running {name: org.example.web, reload: true}", watch: true, repeats: true, check: "grep -q 70 " + web},
		{
			name: "an agent", setup: fmt.Sprintf("touch dev/console; chown %d dev/console", macUID()),
			state: "service.running {name: org.example.agent}", check: fmt.Sprintf("test -e launchd/gui/%d/org.example.agent", macUID()),
		},
		{name: "an agent with no session", state: "service.running {name: org.example.agent}", refusal: "nobody is logged in"},
		{name: "a faulty file", state: "service.running {name: faulty}", refusal: "faulty.plist: not a property list"},
		{name: "missing", state: "service.running {name: org.example}", refusal: "no service named org.example"},
	})
	h := newTestHost(t, false)
	macOS(h)
	h.calls(append(servicemodule.New(h.units), launchd.New(services.NewLaunchd(h.view, h.dir), h.forget)...), [][2]string{
		{"get_all []", `^\['com.openssh.sshd', 'org.example.agent', 'org.example.web'\]$`},
		{"get_disabled []", `^\['com.openssh.sshd'\]$`},
		{"show [com.openssh.sshd]", `'file_name': 'ssh.plist'.*'plist': \{'Label': 'com.openssh.sshd', 'Disabled': True\}`},
		{"loaded [ssh]", "False"}, {"start [ssh]", "True"}, {"loaded [ssh]", "True"},
		{"launchctl [bootout, system/com.openssh.sshd]", "True"}, {"status [ssh]", "False"},
	})
}

func TestMacPackages(t *testing.T) {
	const made = `mkdir -p image/Tool.app Applications; echo new > image/Tool.app/code
		for part in core cli; do printf '<?xml version="1.0"?>\n<pkg-info version="1" identifier="org.example.%s"><bundle id="x"/></pkg-info>\n' $part; done > image/Tool.pkg
		tar -cf tool.dmg -C image .; `
	const there = made + "mkdir Applications/Tool.app; touch Applications/Tool.app/stale; "
	runOn(t, macOS, []example{
		{
			name: "a package", setup: made + "echo org.example.core > receipts", state: "macpackage.installed {name: '@/image/Tool.pkg', allow_untrusted: true}",
			changes: "{installed: [org.example.cli]}", check: `is "$(cat installer.log)" '-target LocalSystem -allowUntrusted'`,
		},
		{name: "a package in an image", setup: made, state: "macpackage.installed {name: '@/tool.dmg', dmg: true, target: /}", changes: "{installed: [org.example.core, org.example.cli]}"},
		{
			name: "an app in an image", setup: made, state: "macpackage.installed {name: '@/tool.dmg', dmg: true, app: true}",
			changes: "{installed: [Tool.app]}", check: "is $(cat Applications/Tool.app/code) new; is $(ls -A Applications) Tool.app",
		},
		{name: "an app that is there", setup: there, state: "macpackage.installed {name: '@/image/Tool.app', app: true}", changes: "{}"},
		{name: "forced", setup: there, state: "macpackage.installed {name: '@/image/Tool.app', app: true, force: true}", repeats: true, check: "is $(ls Applications/Tool.app) code"},
		{name: "by its version", setup: there, opaque: true, state: "macpackage.installed {name: '@/image/Tool.app', app: true, version_check: 'cat @/Applications/Tool.app/code=ne.'}"},
		{name: "no metapackage", setup: made, state: "macpackage.installed {name: '@/tool.dmg', dmg: true, mpkg: true}", refusal: "there is no .mpkg"},
		{name: "missing", state: "macpackage.installed {name: '@/none.pkg'}", refusal: "does not exist"},
	})
	h := newTestHost(t, false)
	macOS(h)
	h.sh(made + `mkdir -p All.mpkg/Old.pkg/Contents; cp image/Tool.pkg All.mpkg
		echo '<plist><dict><key>CFBundleIdentifier</key><string>org.example.old</string></dict></plist>' > All.mpkg/Old.pkg/Contents/Info.plist`)
	h.calls(macpackage.New(h.forget), [][2]string{
		{"get_mpkg_ids ['@/All.mpkg']", `^\['org.example.old', 'org.example.core', 'org.example.cli'\]$`},
		{"install ['@/image/*.pkg']", "'retcode': 0"}, {"installed_pkgs []", `^\['org.example.core', 'org.example.cli'\]$`},
		{"install_app ['@/image/Tool.app', '@/home/Own.app']", "^'*$"}, {"uninstall_app ['@/home/Own.app']", "True"}, {"uninstall_app ['@/home']", "error: .*whole path of an app"},
	})
}

func TestMacAccounts(t *testing.T) {
	runOn(t, macOS, []example{
		{
			name: "a new user", state: `user.present {name: web, uid: 600, groups: [admin], fullname: Web, createhome: false, password: "it's a\"b"}`,
			check: `cd ds/Users/web; is "$(cat UniqueID PrimaryGroupID NFSHomeDirectory | xargs)" '600 20 /Users/web'; grep -qxF "\"it\\'s a\\\"b\"" password`,
		},
		{name: "a system user", state: "user.present {name: _app, system: true, usergroup: true, createhome: false}", check: "is $(cat ds/Users/_app/UniqueID) 499; is $(cat ds/Groups/_app/PrimaryGroupID) 499"},
		{name: "everyone cannot be left", state: "user.present {name: me, groups: [admin], fullname: Me & Co}", changes: "{}"},
		{name: "other groups", state: "user.present {name: me, groups: [_www], shell: /bin/sh}", check: "is $(cat ds/Groups/admin/GroupMembership) gone; is $(cat ds/Groups/_www/GroupMembership) me"},
		{name: "a new password", state: "user.present {name: me, password: secret}", changes: "{passwd: XXX-REDACTED-XXX}"},
		{name: "a hash", state: "user.present {name: me, password: $6$a$b}", refusal: "looks like a hash"},
		{name: "a room", state: "user.present {name: web, roomnumber: '7'}", refusal: "macOS keeps"},
		{name: "a path for a name", state: "user.present {name: ../Groups/x}", refusal: "cannot be the name"},
		{name: "a uid that is taken", state: "user.present {name: web, uid: 7000}", refusal: "belongs to far"},
		{name: "a directory's user", state: "user.present {name: far, shell: /bin/sh, createhome: false}", refusal: "no local user 'far'"},
		{
			name: "purged, but not of a home that is another's", setup: dsRecord + "record Users/web UniqueID 59999 PrimaryGroupID 20 NFSHomeDirectory @/srv; record Groups/_www GroupMembership web",
			state: "user.absent {name: web, purge: true}", changes: "{web: removed}", check: "test -d srv; ! grep -q web ds/Groups/_www/GroupMembership",
		},
		{name: "a new group", state: "group.present {name: ops, addusers: [me]}", check: "is $(cat ds/Groups/ops/PrimaryGroupID) 501"},
		{name: "a member who is no more", state: "group.present {name: admin, gid: 81, members: [me]}", check: "is $(cat ds/Groups/admin/GroupMembership) me"},
		{name: "a group gone", state: "group.absent {name: _www}"},
	})
	h := newTestHost(t, false)
	macOS(h)
	h.sh(fmt.Sprintf("chown %d home", macUID()))
	h.calls(usermodule.New(h.machine.Accounts), [][2]string{
		{"info [far]", `'gid': 20, 'groups': \['everyone', 'staff'\].*'fullname': 'Far, Away'`},
		{"rename [me, you]", "True"}, {"list_groups [you]", `^\['admin', `},
		{"chhome [you, '@/srv', true]", "error: .*which exists"}, {"chhome [you, '@/moved', true]", "True"},
	})
	h.sh("test -d moved; test ! -e home")
}

func TestAMacProcessHasSixteenGroups(t *testing.T) {
	h := newTestHost(t, false)
	macOS(h)
	h.sh(dsRecord + "for n in $(seq 100 120); do record Groups/g$n PrimaryGroupID $n GroupMembership far; done")
	far, err := h.machine.Accounts.User(h.ctx, "7000")
	if err != nil {
		t.Fatal(err)
	}
	if who, err := h.machine.Accounts.Identity(h.ctx, far); err != nil || len(who.Groups) != 16 || who.Groups[0] != 20 || who.Groups[1] != 100 {
		t.Errorf("got %+v, %v", who, err)
	}
}
