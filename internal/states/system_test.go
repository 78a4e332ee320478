//go:build unix

package states_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/fn"
	apachemodule "github.com/brine-project/brine/internal/modules/apache"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/ip"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/apache"
	"github.com/brine-project/brine/internal/states/blockdev"
	"github.com/brine-project/brine/internal/states/cron"
	"github.com/brine-project/brine/internal/states/environ"
	"github.com/brine-project/brine/internal/states/firewalld"
	"github.com/brine-project/brine/internal/states/grains"
	"github.com/brine-project/brine/internal/states/host"
	httpstates "github.com/brine-project/brine/internal/states/http"
	"github.com/brine-project/brine/internal/states/ipset"
	"github.com/brine-project/brine/internal/states/iptables"
	"github.com/brine-project/brine/internal/states/kmod"
	"github.com/brine-project/brine/internal/states/knownhosts"
	"github.com/brine-project/brine/internal/states/locale"
	"github.com/brine-project/brine/internal/states/lvm"
	"github.com/brine-project/brine/internal/states/mount"
	"github.com/brine-project/brine/internal/states/network"
	"github.com/brine-project/brine/internal/states/nftables"
	"github.com/brine-project/brine/internal/states/selinux"
	"github.com/brine-project/brine/internal/states/supervisord"
	"github.com/brine-project/brine/internal/states/sysctl"
	"github.com/brine-project/brine/internal/states/timezone"
)

func systemStates(h *testHost, sources *source.Fetcher) fn.Modules[*state.Function] {
	m, modules := h.machine, fn.Modules[*state.Function]{}
	for name, states := range map[string][]*state.Function{
		"apache_conf": apache.New(m, apachemodule.Conf), "apache_module": apache.New(m, apachemodule.Module), "apache_site": apache.New(m, apachemodule.Site),
		"cron": cron.New(m, sources), "environ": environ.New(m), "host": host.New(m), "http": httpstates.New(), "iptables": iptables.New(m), "kmod": kmod.New(m),
		"locale": locale.New(m), "mount": mount.New(m), "ssh_known_hosts": knownhosts.New(m), "supervisord": supervisord.New(m),
		"blockdev": blockdev.New(m), "firewalld": firewalld.New(m), "ipset": ipset.New(m), "lvm": lvm.New(m), "nftables": nftables.New(m), "selinux": selinux.New(m, sources),
		"network": network.New(ip.Host{View: m, Packages: h.software, Services: h.units}),
		"sysctl":  sysctl.New(m), "timezone": timezone.New(m), "grains": grains.New(m, func(context.Context, *fn.Job, bool) error { return nil }),
	} {
		modules[name] = func() []*state.Function { return states }
	}
	return modules
}

// standIns puts scripts before the host's own programs. It returns a setup that lets them work in the scratch folder.
func standIns(t *testing.T, scripts map[string]string) (setup string) {
	bin := t.TempDir()
	for name, script := range scripts {
		if err := os.WriteFile(bin+"/"+name, []byte("#!/bin/sh -e\ncd \"$(cat "+bin+"/root)\"\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("PATH", bin+":"+os.Getenv("PATH"))
	return "echo @/ > " + bin + "/root; "
}

func fileHolds(path, text string) string { return "printf '" + text + "' | diff - " + path }

func TestHostsFile(t *testing.T) {
	const hosts = `printf '# lan\n\n10.0.0.1   gw  old # router\n10.0.0.2 db\n' > etc/hosts`
	run(t, []example{
		{name: "new file", state: "host.present {name: db, ip: [10.0.0.2, '::2'], comment: main}", check: fileHolds("etc/hosts", `10.0.0.2\t\tdb\t\t# main\n::2\t\tdb\t\t# main\n`)},
		{name: "moved", setup: hosts, state: "host.present {name: db, ip: 10.0.0.3, clean: true}", changes: "{added: {10.0.0.3: [db]}, removed: {10.0.0.2: [db]}}",
			check: fileHolds("etc/hosts", `# lan\n\n10.0.0.1   gw  old # router\n10.0.0.3\t\tdb\n`)},
		{name: "one name of two", setup: hosts, state: "host.absent {name: old, ip: 10.0.0.1}", changes: "{host: old}", check: "grep -q 'gw..# router' etc/hosts"},
		{name: "only", setup: hosts, state: "host.only {name: 10.0.0.1, hostnames: []}", changes: "{10.0.0.1: {old: gw old, new: ''}}"},
		{name: "a comment for a name", setup: hosts, state: "host.present {name: 'db#2', ip: 10.0.0.2}", refusal: "begins a comment"},
		{name: "bad address", setup: hosts, state: "host.present {name: db, ip: 10.0.0.300}", refusal: "not an IP address"},
	})
}

func TestCrontabs(t *testing.T) {
	setup := standIns(t, map[string]string{"crontab": `test ! -e broken || { echo no spool >&2; exit 1; }
if [ $1 = - ]; then cat > tab; else cat tab 2> /dev/null || { echo no crontab for me >&2; exit 1; }; fi`})
	const marker = `# Lines below here are managed by Salt, do not edit\n`
	old := setup + `printf '@daily mine\n` + marker + `# why SALT_CRON_IDENTIFIER:job\n7 * * * * a  b\n1 2 3 4 5 bare\n' > tab`
	run(t, []example{
		{name: "first", setup: setup, state: `cron.present {name: x=1 y, user: me, hour: 3, dayweek: MON, comment: "a\nb\n", commented: true}`, changes: "{me: x=1 y}",
			check: fileHolds("tab", marker+`# a\n# b\n#  SALT_CRON_IDENTIFIER:x=1 y\n#DISABLED#* 3 * * mon x=1 y\n`)},
		{name: "drawn before", setup: old, state: "cron.present {name: a  b, user: me, identifier: job, minute: random}", changes: "{}"},
		{name: "drawn anew", setup: old, state: "cron.present {name: a, user: me, identifier: job, minute: '10:11'}", check: "grep -q '^1[01] ' tab"},
		{name: "made special", setup: old, state: "cron.present {name: c, user: me, identifier: job, special: '@reboot'}",
			check: fileHolds("tab", `@daily mine\n`+marker+`1 2 3 4 5 bare\n# why SALT_CRON_IDENTIFIER:job\n@reboot c\n`)},
		{name: "known by its command", setup: old, state: "cron.absent {name: bare, user: me}", check: "test $(wc -l < tab) = 4"},
		{name: "empty variable", setup: old, state: "cron.env_present {name: MAILTO, user: me}", check: `grep -qx 'MAILTO=""' tab`},
		{name: "variable gone", setup: old + "; echo A=b >> tab", state: "cron.env_absent {name: A, user: me}", changes: "{me: A}"},
		{name: "whole file", setup: old + "; printf '@daily {{ x }}' > srv/tab", state: "cron.file {name: 'salt://tab', user: me, template: jinja, context: {x: z}}", check: fileHolds("tab", `@daily z\n`)},
		{name: "a variable with its value for a name", setup: old, state: "cron.env_present {name: A=b, user: me}", refusal: "holds no '='"},
		{name: "saved on Windows", setup: old + `; printf '\357\273\277@daily z\r\n' > srv/tab`, state: "cron.file {name: 'salt://tab', user: me}", check: fileHolds("tab", `@daily z\n`)},
		{name: "two lines", setup: old, state: `cron.present {name: "a\n@reboot b", user: me}`, refusal: "one line"},
		{name: "shifted fields", setup: old, state: "cron.present {name: a, user: me, minute: '1, 2'}", refusal: "not a cron job"},
		{name: "unreadable", setup: old + "; touch broken", state: "cron.present {name: a, user: me}", refusal: "no spool"},
		{name: "no user", setup: setup, state: "cron.absent {name: a, user: gone}", changes: "{}"},
	})
}

func TestEnvironmentAndGrains(t *testing.T) {
	t.Setenv("LEFT_OVER", "1")
	roles := []string{"grains.list_present {name: 'app:roles', value: [a, b]}"}
	run(t, []example{
		{name: "variables", state: "environ.setenv {name: x, value: {NEW_ONE: a, LEFT_OVER: false}, false_unsets: true}", changes: "{NEW_ONE: a, LEFT_OVER: null}"},
		{name: "number", state: "environ.setenv {name: N, value: 1}", refusal: "put it in quotes"},
		{name: "nested", state: "grains.present {name: a|b, value: 1, delimiter: '|'}", changes: "{a: {b: 1}}", check: fileHolds("etc/grains", `a:\n  b: 1\n`)},
		{name: "overlap", earlier: roles, state: "grains.list_present {name: 'app:roles', value: [b, c]}", changes: "{new: {app: {roles: [a, b, c]}}}"},
		{name: "item gone", earlier: roles, state: "grains.list_absent {name: 'app:roles', value: [a, z]}", changes: "{deleted: [a]}"},
		{name: "converted", state: "grains.append {name: id, value: b, convert: true}", check: fileHolds("etc/grains", `id:\n- web1\n- b\n`)},
		{name: "mapping kept", earlier: roles, state: "grains.absent {name: app}", refusal: "force"},
		{name: "deleted", earlier: roles, state: "grains.absent {name: app, force: true, destructive: true}", changes: "{deleted: app}"},
		{name: "missing", state: "grains.exists {name: app}", refusal: "does not exist"},
	})
}

// A kernel is shared with everything else on its machine, so these files and scripts stand in for one.
func TestKernelSettings(t *testing.T) {
	setup := standIns(t, map[string]string{
		"modprobe": `printf '%s 1 0 - Live\nhelper 1 1 %s, Live\n' $2 $2 | sed 's/\(.\)-\([a-z]\)/\1_\2/' >> proc/modules`,
		"rmmod":    `grep -v "^$1 " proc/modules > rest || true; mv rest proc/modules`,
		"swapon":   `echo "$2 file 1020 0 -2" >> proc/swaps`,
	}) + `mkdir -p proc/sys/kernel proc/sys/net/eth0.5 lib/modules/6.1; echo 6.1 > proc/sys/kernel/osrelease; printf '1\t2\n' > proc/sys/net/eth0.5/range
		echo kernel/fs/ext4/ext4.ko > lib/modules/6.1/modules.builtin; echo 'old 1 0 - Live' > proc/modules; echo old > etc/modules; echo Filename > proc/swaps; touch etc/fstab; `
	run(t, []example{
		{name: "parameter", setup: setup + "mkdir -p run/systemd/system", state: "sysctl.present {name: net.eth0/5.range, value: 3 4}", changes: "{net.eth0/5.range: 3 4}",
			check: "grep -qx 'net.eth0/5.range = 3 4' etc/sysctl.d/99-salt.conf; " + fileHolds("proc/sys/net/eth0.5/range", `3 4\n`)},
		{name: "spacing", setup: setup + "echo 'net.eth0/5.range=1  2' > etc/sysctl.conf", state: "sysctl.present {name: net.eth0/5.range, value: 1 2}", changes: "{}"},
		{name: "outside", setup: setup, state: "sysctl.present {name: net/../../modules, value: 1}", refusal: "no such parameter"},
		{name: "load", setup: setup, state: "kmod.present {name: br-filter, persist: true}", changes: "{br-filter: loaded, helper: loaded}", check: fileHolds("etc/modules", `old\nbr-filter\n`)},
		{name: "built in", setup: setup, state: "kmod.present {name: x, mods: [ext4, old]}", changes: "{}"},
		{name: "unload", setup: setup, state: "kmod.absent {name: old, persist: true}", changes: "{old: removed}", check: fileHolds("etc/modules", `#old\n`)},
		{name: "option", setup: setup, state: "kmod.present {name: -r}", refusal: "not a kernel module"},
		{name: "swap", setup: setup, state: "mount.swap {name: /no/swapfile, config: '@/etc/fstab'}", changes: "{type: file, size: '1020', used: '0', priority: '-2', persist: new}",
			check: fileHolds("etc/fstab", `/no/swapfile\t\tnone\tswap\tdefaults\t0 0\n`)},
	})
}

func TestFileSystemTables(t *testing.T) {
	const table, config = `printf '# all\n/dev/a /x/ ext4 ro,nodev\ntmpfs /t tmpfs size=1m 0 0\n' > fstab`, ", config: '@/fstab'}"
	run(t, []example{
		{name: "same", setup: table, state: "mount.fstab_present {name: /dev/a, fs_file: /x, fs_vfstype: ext4, fs_mntops: [nodev, ro]" + config, changes: "{}"},
		{name: "moved", setup: table, state: "mount.fstab_present {name: /dev/a, fs_file: /my disk, fs_vfstype: ext4" + config, changes: "{persist: change}", check: `grep -qF '/my\040disk' fstab`},
		{name: "second tmpfs", setup: table, state: "mount.fstab_present {name: tmpfs, fs_file: /u, fs_vfstype: tmpfs, mount: false" + config, changes: "{persist: new}"},
		{name: "removed", setup: table, state: "mount.fstab_absent {name: /dev/a, fs_file: /x" + config, changes: "{persist: removed}", check: fileHolds("fstab", `# all\ntmpfs /t tmpfs size=1m 0 0\n`)},
		{name: "bad field", setup: table, state: "mount.fstab_present {name: /dev/a, fs_file: /x, fs_vfstype: ext4, match_on: size" + config, refusal: "not 'size'"},
	})
}

func TestMountedWithASecret(t *testing.T) {
	const share = "mkdir -p proc/self; echo '1 0 0:9 / /no/share rw - cifs //nas/share rw,username=me' > proc/self/mountinfo"
	run(t, []example{{name: "not remounted", setup: share, changes: "{}",
		state: "mount.mounted {name: /no/share, device: //nas/share, fstype: cifs, opts: 'username=me,pass=sesame', persist: false}"}})
}

func TestZoneAndDefaultLocale(t *testing.T) {
	const zones = `mkdir -p usr/share/zoneinfo/Asia; echo TZif-tokyo > usr/share/zoneinfo/Asia/Tokyo; echo UTC > etc/timezone; printf '0 0 0\n0\nLOCAL\n' > etc/adjtime`
	run(t, []example{
		{name: "zone", setup: zones, state: "timezone.system {name: Asia/Tokyo}", changes: "{timezone: Asia/Tokyo, utc: true}", check: "is $(cat etc/timezone) Asia/Tokyo; grep -qx UTC etc/adjtime"},
		{name: "no such zone", setup: zones, state: "timezone.system {name: Asia}", refusal: "not a time zone"},
		{name: "locale", setup: `printf 'LANG=C\nLC_TIME=C\n' > etc/locale.conf`, state: "locale.system {name: nb_NO.UTF-8}", check: fileHolds("etc/locale.conf", `LANG="nb_NO.UTF-8"\nLC_TIME=C\n`)},
		{name: "shell text", state: "locale.system {name: $(id)}", refusal: "not a locale"},
	})
}

func TestKnownHosts(t *testing.T) {
	const known = `mkdir etc/ssh; printf 'git,10.0.0.1 ssh-rsa QUJD note\ngit ssh-ed25519 REVG\n@revoked git ssh-rsa R0hJ\n' > etc/ssh/ssh_known_hosts`
	run(t, []example{
		{name: "hashed", state: "ssh_known_hosts.present {name: git, user: me, port: 2222, enc: ssh-rsa, key: QUJD}", check: "grep -q '^|1|' home/.ssh/known_hosts; is $(mode home/.ssh) drwx------"},
		{name: "fingerprint", setup: known, state: "ssh_known_hosts.present {name: git, fingerprint: '90:2f:bd:d2:b1:df:0c:4f:70:b4:a5:d2:35:25:e9:32', fingerprint_hash_type: md5}", changes: "{}"},
		{name: "new key", setup: known, state: "ssh_known_hosts.present {name: git, enc: ssh-rsa, key: SktM, hash_known_hosts: false}",
			check: fileHolds("etc/ssh/ssh_known_hosts", `git ssh-ed25519 REVG\n@revoked git ssh-rsa R0hJ\ngit ssh-rsa SktM\n`)},
		{name: "removed", setup: known, state: "ssh_known_hosts.absent {name: git}", check: fileHolds("etc/ssh/ssh_known_hosts", `@revoked git ssh-rsa R0hJ\n`)},
		{name: "short type", state: "ssh_known_hosts.present {name: git, enc: ed25519, key: QUJD, hash_known_hosts: false}", check: fileHolds("etc/ssh/ssh_known_hosts", `git ssh-ed25519 QUJD\n`)},
		{name: "no type", state: "ssh_known_hosts.present {name: git, key: QUJD}", refusal: "key and enc"},
	})
}

func TestWebChecks(t *testing.T) {
	var tries atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/gone" || r.URL.Path == "/slow" && tries.Add(1) < 3 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		user, _, _ := r.BasicAuth()
		fmt.Fprint(w, r.Method, " ", r.FormValue("q"), " ", r.Header.Get("X-A"), " ", user)
	}))
	defer server.Close()
	at := func(state string) string {
		return strings.Replace(state, "URL", "verify_ssl: false, name: "+server.URL, 1)
	}
	run(t, []example{
		{name: "body", state: at("http.query {URL, method: post, data: {q: a&b}, header_list: ['X-A: 1'], username: me, match: POST a&b 1 me}"), repeats: true},
		{name: "awaited error", state: at("http.query {URL/gone, status: '5..', status_type: pcre}"), repeats: true},
		{name: "third try", state: at("http.wait_for_successful_query {URL/slow, status: [200, 204], status_type: list, request_interval: 0.01}"), repeats: true},
		{name: "time up", state: at("http.wait_for_successful_query {URL/gone, status: 200, wait_for: 0.02, request_interval: 0.01}"), refusal: "503, not 200"},
		{name: "other text", state: at("http.query {URL, match: PUT}"), refusal: "does not hold 'PUT'"},
		{name: "untrusted", state: "http.query {status: 200, name: " + server.URL + "}", refusal: "certificate"},
	})
}
