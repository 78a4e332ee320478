//go:build unix

package states_test

import (
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/host/services"
	pkgmodule "github.com/brine-project/brine/internal/modules/pkg"
	servicemodule "github.com/brine-project/brine/internal/modules/service"
	"github.com/brine-project/brine/internal/modules/shadow"
	sysrcmodule "github.com/brine-project/brine/internal/modules/sysrc"
	usermodule "github.com/brine-project/brine/internal/modules/user"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/group"
	"github.com/brine-project/brine/internal/states/macpackage"
	"github.com/brine-project/brine/internal/states/pkg"
	"github.com/brine-project/brine/internal/states/service"
	"github.com/brine-project/brine/internal/states/sysrc"
	"github.com/brine-project/brine/internal/states/user"
)

// become makes the host one of another system, whose programs are the stand-ins in a folder of testdata.
func (h *testHost) become(system string, db *accounts.DB, software packages.Backend, units services.Backend) {
	if err := os.CopyFS(h.dir+"/bin", os.DirFS("testdata/"+system)); err != nil {
		h.Fatal(err)
	}
	h.Setenv("PATH", h.dir+"/bin:/usr/bin:/bin")
	h.Setenv("PKG_DBDIR", h.dir+"/db")
	h.ctx, h.machine.Accounts, h.software, h.units = scope.Begin(h.T.Context()), db, packages.With(software), services.With(units)
	h.forget = func() { h.view.Forget(); db.Forget(); h.units.Forget(); h.software.Forget() }
	h.reset = func() { h.view.Reset(); h.machine.Reset(); db.Reset(); h.units.Reset(); h.software.Reset() }
	h.states = h.states.With(fn.Modules[*state.Function]{
		"group":      func() []*state.Function { return group.New(db) },
		"macpackage": func() []*state.Function { return macpackage.New(h.machine) },
		"pkg":        func() []*state.Function { return pkg.New(h.software, h.sources) },
		"service":    func() []*state.Function { return service.New(h.units) },
		"sysrc":      func() []*state.Function { return sysrc.New(h.machine) },
		"user":       func() []*state.Function { return user.New(db, h.view) },
	})
}

func runOn(t *testing.T, system func(*testHost), examples []example) {
	for i := range examples {
		examples[i].system = system
	}
	run(t, examples)
}

func freeBSD(h *testHost) {
	h.become("freebsd", accounts.FreeBSD(h.dir+"/etc"), packages.FreeBSD(), services.RCD(h.view, h.dir))
	h.sh(`mkdir -p db etc/defaults etc/rc.conf.d etc/rc.d usr/local/etc/rc.d
		printf '%s\n' 'jq 1.7 textproc/jq' 'nginx 1.24.0_1,3 www/nginx' 'nginx 1.26.1,3 www/nginx' > catalogue
		echo 'syslogd_flags="-s"' > etc/defaults/rc.conf; echo 'hostname="web1"' > etc/rc.conf
		echo rcvar=my_app_enable > usr/local/etc/rc.d/my-app; touch usr/local/etc/rc.d/always etc/rc.d/LOGIN; chmod +x usr/local/etc/rc.d/* etc/rc.d/*
		echo 'old:$6$a$b:900:900::0:0:Old:/:/bin/sh' > etc/master.passwd; echo 'old:*:900:900:Old:/:/bin/sh' > etc/passwd
		printf '%s\n' 'wheel:*:0:root,old' 'video:*:44:' 'old:*:900:' > etc/group`)
}

func TestFreeBSDPackages(t *testing.T) {
	const older, newer = "echo 'nginx 1.24.0_1,3 www/nginx 0' > db/local.sqlite", "echo 'nginx 1.26.1,3 www/nginx 0' > db/local.sqlite"
	const locked, upgraded = "echo 'nginx 1.24.0_1,3 www/nginx 1' > db/local.sqlite", "{nginx: {old: '1.24.0_1,3', new: '1.26.1,3'}}"
	runOn(t, freeBSD, []example{
		{name: "on a new host, by origin", state: "pkg.installed {name: textproc/jq}", changes: "{jq: {old: '', new: '1.7'}}"},
		{name: "an origin at a version", state: "pkg.installed {name: www/nginx, version: '1.24.0_1,3'}", changes: "{nginx: {old: '', new: '1.24.0_1,3'}}"},
		{name: "a range with epochs", setup: older, state: "pkg.installed {name: nginx, version: '>=1.24,3,<1.25,3'}", changes: "{}"},
		{name: "downgraded", setup: newer, state: "pkg.installed {name: nginx, version: '1.24.0_1,3'}", changes: "{nginx: {old: '1.26.1,3', new: '1.24.0_1,3'}}"},
		{name: "latest", setup: older, state: "pkg.latest {name: nginx}", changes: upgraded},
		{name: "up to date", setup: older, state: "pkg.uptodate {name: all}", changes: upgraded},
		{name: "locked", setup: locked, state: "pkg.latest {name: nginx}", refusal: "set update_holds"},
		{name: "locked again", setup: locked, state: "pkg.latest {name: nginx, update_holds: true}", changes: upgraded, check: "grep -q ' 1$' db/local.sqlite"},
		{name: "the only one held", setup: locked, state: "pkg.held {name: nginx, replace: true}", changes: "{}"},
		{name: "removed", setup: older, state: "pkg.removed {name: nginx}", changes: "{nginx: {old: '1.24.0_1,3', new: ''}}"},
		{name: "unknown", state: "pkg.latest {name: ghost}", refusal: "no repository has ghost"},
	})
	h := newTestHost(t, false)
	freeBSD(h)
	h.sh(older)
	h.calls(pkgmodule.New(h.software, h.sources, h.forget), [][2]string{
		{"list_pkgs {versions_as_list: true}", `^\{'nginx': \['1.24.0_1,3'\]\}$`},
		{"version [www/nginx]", "^'?1.24.0_1,3"},
		{"refresh_db []", "^True$"},
		{"install ['-f']", "error: .*not the name of a package"},
	})
}

func TestFreeBSDServices(t *testing.T) {
	runOn(t, freeBSD, []example{
		{name: "started though not enabled", state: "service.running {name: my-app}", changes: "{my-app: true}", check: "! grep -q my_app etc/rc.conf"},
		{name: "enabled", state: "service.running {name: my-app, enable: true}", check: `grep -qx 'my_app_enable="YES"' etc/rc.conf`},
		{
			name: "disabled in its own file", setup: `echo 'my_app_enable="on"' > etc/rc.conf.d/my-app; touch my-app.pid`,
			state: "service.dead {name: my-app, enable: false}", check: "grep -q NO etc/rc.conf.d/my-app; test ! -e my-app.pid",
		},
		{name: "reloaded", setup: "touch my-app.pid", state: "service.running {name: my-app, reload: true}", watch: true, repeats: true, check: "is $(cat my-app.pid) onereload"},
		{name: "no rcvar", state: "service.enabled {name: always}", changes: "{}"},
		{name: "no rcvar to turn off", state: "service.disabled {name: always}", refusal: "has no rcvar"},
		{name: "missing", state: "service.running {name: ghost}", refusal: "no service named ghost"},
		{name: "a faulty sig", state: "service.running {name: my-app, sig: 'a('}", refusal: "pgrep exited with status 2"},
	})
	h := newTestHost(t, false)
	freeBSD(h)
	h.calls(servicemodule.New(h.units), [][2]string{{"get_all []", `^\['always', 'my-app'\]$`}, {"get_disabled []", `^\['my-app'\]$`}})
}

func TestSysrc(t *testing.T) {
	runOn(t, freeBSD, []example{
		{name: "a boolean", state: "sysrc.managed {name: sshd_enable, value: true}", changes: "{old: null, new: {'@/etc/rc.conf': {sshd_enable: 'YES'}}}"},
		{name: "a default that suits", state: "sysrc.managed {name: syslogd_flags, value: -s}", changes: "{}"},
		{name: "colons", state: "sysrc.managed {name: motd, value: 'a: b: c', file: '@/other'}", check: `is "$(cat other)" 'motd="a: b: c"'`},
		{name: "empty", state: "sysrc.managed {name: hostname, value: ''}", check: `is "$(cat etc/rc.conf)" 'hostname=""'`},
		{name: "another variable in it", state: "sysrc.managed {name: flags, value: '-h ${hostname}'}"},
		{name: "shell code", state: `sysrc.managed {name: flags, value: 'a" b'}`, refusal: "as shell code"},
		{name: "no name", state: "sysrc.managed {name: flags+, value: a}", refusal: "not the name of a variable"},
		{name: "removed", state: "sysrc.absent {name: hostname}", changes: "{old: {'@/etc/rc.conf': {hostname: web1}}, new: hostname removed}"},
		{name: "only a default", state: "sysrc.absent {name: syslogd_flags}", changes: "{}"},
	})
	h := newTestHost(t, false)
	freeBSD(h)
	h.calls(sysrcmodule.New(), [][2]string{
		{"set [kld_list, 7]", `rc.conf': \{'kld_list': '7'\}`}, {"get {}", `\{'hostname': 'web1', 'kld_list': '7'\}`},
		{"remove [kld_list]", "kld_list removed"}, {"get {name: kld_list}", "^None$"},
	})
}

func TestFreeBSDAccounts(t *testing.T) {
	runOn(t, freeBSD, []example{
		{
			name: "a new user", state: "user.present {name: web, uid: 1500, groups: [wheel], fullname: Web, createhome: false, password: $6$c$d, loginclass: staff, expire: 1900000000}",
			check: `grep -qxF 'web:$6$c$d:1500:1001:staff:0:1900000000:Web:/home/web:/bin/sh' etc/master.passwd; grep -qx 'wheel:.:0:root,old,web' etc/group`,
		},
		{name: "a group more", state: "user.present {name: old, groups: [video], remove_groups: false}", changes: "{groups: [old, video, wheel]}"},
		{name: "no groups", state: "user.present {name: old, groups: []}", changes: "{groups: [old]}"},
		{name: "locked", state: "user.present {name: old, password_lock: true}", check: `grep -qF 'old:*LOCKED*$6$a$b:' etc/master.passwd`},
		{name: "no password", state: "user.present {name: old, empty_password: true}", check: "grep -q ^old:: etc/master.passwd"},
		{name: "never expires", state: "user.present {name: old, expire: -1}", changes: "{}"},
		{name: "ageing", state: "user.present {name: web, maxdays: 90}", refusal: "FreeBSD keeps no"},
		{name: "a uid that is taken", earlier: []string{"user.present {name: web, createhome: false}"}, state: "user.present {name: old, uid: 1001, allow_uid_change: true}", refusal: "belongs to web"},
		{name: "too long to hash", state: "user.present {name: old, hash_password: true, password: " + strings.Repeat("a", 257) + "}", refusal: "1 to 256 bytes"},
		{name: "a user gone", state: "user.absent {name: old}", changes: "{old group: removed, old: removed}"},
		{name: "a new group", state: "group.present {name: ops, gid: 1200, members: [old]}", check: "grep -qx 'ops:.:1200:old' etc/group"},
		{name: "renumbered and emptied", state: "group.present {name: wheel, gid: 5, members: []}", check: "grep -qx 'wheel:.:5:' etc/group"},
		{name: "renumbered to 0", state: "group.present {name: video, gid: 0, non_unique: true}", refusal: "cannot change a group's id to 0"},
		{name: "a group gone", state: "group.absent {name: video}"},
	})
	h := newTestHost(t, false)
	freeBSD(h)
	h.calls(shadow.New(h.machine.Accounts), [][2]string{
		{"lock_password [old]", "True"}, {"info [old]", `'passwd': '\*LOCKED\*\$6`}, {"unlock_password [old]", "True"},
		{"set_expire [old, '2030-01-01']", "True"}, {"info [old]", `'passwd': '\$6.*'expire': 1893456000`},
	})
	h.calls(usermodule.New(h.machine.Accounts), [][2]string{{"rename [old, new]", "True"}, {"list_users []", `^\['new'\]$`}})
}
