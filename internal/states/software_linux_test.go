//go:build integration

package states_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/modules/pkg"
)

// softwareSandbox is sandboxed, with the system's own programs and a home that is thrown away too.
func softwareSandbox(t *testing.T) bool {
	if !sandboxed(t) {
		return false
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PATH", "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin")
	return true
}

// patching checks what every package manager must do, given app 1.0, 1.9 and 1:0.5, which need lib 1.0, and solo 3.0 in a file.
// Each version is followed by release.
func patching(t *testing.T, release, soloFile string) {
	withRelease := strings.NewReplacer("%", release).Replace
	examples := []example{
		{name: "pinned", state: "pkg.installed {name: brine-app, version: '1.0'}", changes: "{brine-app: {old: '', new: '1.0%'}, brine-lib: {old: '', new: '1.0%'}}"},
		{name: "some upgraded", state: "pkg.uptodate {name: x, pkgs: [brine-app]}", changes: "{brine-app: {old: '1.0%', new: '1:0.5%'}}"},
		{name: "downgraded to a range", state: "pkg.installed {name: brine-app, version: '>1.0,<2'}", changes: "{brine-app: {old: '1:0.5%', new: '1.9%'}}"},
		{name: "all upgraded", state: "pkg.uptodate {name: x, refresh: true}", changes: "{brine-app: {old: '1.9%', new: '1:0.5%'}}"},
		{name: "unknown", state: "pkg.latest {name: brine-ghost, refresh: false}", refusal: "no repository has brine-ghost"},
		{name: "from a file", state: "pkg.installed {name: x, skip_verify: true, sources: [brine-solo: " + soloFile + "]}", changes: "{brine-solo: {old: '', new: '3.0%'}}"},
		{name: "removed", state: "pkg.removed {name: brine-lib}", changes: "{brine-app: {old: '1:0.5%', new: ''}, brine-lib: {old: '1.0%', new: ''}}"},
	}
	for i := range examples {
		examples[i].changes = withRelease(examples[i].changes)
	}
	runInOrder(t, examples)
	calls := []string{
		"pkg.install {name: brine-app, version: '1.0'}", "*", "pkg.version [brine-app]", "'1.0%'", "pkg.version ['brine-s*']", "{brine-solo: '3.0%'}",
		"pkg.list_upgrades [false]", "{brine-app: '1:0.5%'}", "pkg.latest_version [brine-app, brine-lib]", "{brine-app: '1:0.5%', brine-lib: ''}",
		"pkg.version_cmp ['1.9', '1.10']", "-1", "pkg.upgrade [false]", "{brine-app: {old: '1.0%', new: '1:0.5%'}}", "pkg.upgrade_available [brine-app, false]", "false",
		"pkg.list_repo_pkgs [brine-app]", "{brine-app: ['1:0.5%', '1.9%', '1.0%']}", "pkg.info_installed [brine-solo]", "*", "pkg.owner ['/no/such']", "''", "pkg.file_list [brine-ghost]", "!not installed",
		"pkg.remove [brine-solo]", "{brine-solo: {old: '3.0%', new: ''}}", "pkg.install [--help]", "!--help",
	}
	for i := range calls {
		calls[i] = withRelease(calls[i])
	}
	softwareCalls(newTestHost(t, true), nil, calls...)
}

func holding(t *testing.T, free string) {
	runInOrder(t, []example{
		{name: "held", earlier: []string{"pkg.installed {name: brine-app, version: '1.0'}"}, state: "pkg.held {name: brine-app}",
			changes: "{brine-app: {name: brine-app, changes: {old: '" + free + "', new: hold}, result: true, comment: Package brine-app is now being held.}}"},
		{name: "so not upgraded", state: "pkg.uptodate {name: x}", changes: "{}"},
		{name: "unless asked", state: "pkg.installed {name: brine-app, version: '1.9', update_holds: true}"},
		{name: "replaced", state: "pkg.held {name: brine-lib, replace: true}"},
		{name: "not there to hold", state: "pkg.held {name: brine-ghost}", refusal: "not installed"},
	})
	softwareCalls(newTestHost(t, true), nil, "pkg.list_holds", "[brine-lib]", "pkg.hold [brine-app]", "*", "pkg.unhold [brine-lib]", "*", "pkg.list_holds", "[brine-app]")
	runInOrder(t, []example{{name: "freed", state: "pkg.unheld {name: x, all: true}"}})
}

func TestAptRepositoriesAndPatching(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	h := newTestHost(t, true)
	h.sh(`ip link set lo up; mkdir /var/repo; cd /var/repo
for spec in app=1.0 app=1.9 app=1:0.5 lib=1.0 solo=3.0; do
	name=${spec%=*}; mkdir -p $spec/DEBIAN; chmod 755 $spec/DEBIAN; needs=dpkg; test $name != app || needs=brine-lib
	printf 'Package: brine-%s\nVersion: %s\nArchitecture: all\nMaintainer: Tests <root@localhost>\nDepends: %s\nDescription: test\n' $name ${spec#*=} $needs > $spec/DEBIAN/control
	dpkg-deb -b $spec $(echo $spec | tr =: __).deb
done
mv solo_3.0.deb /var/; dpkg-scanpackages -m . > Packages
printf 'Date: %s\nSHA256:\n %s %s Packages\n' "$(date -Ru)" $(sha256sum < Packages | cut -c1-64) $(wc -c < Packages) > Release
gpg --batch --passphrase '' --quick-generate-key repo@localhost ed25519; gpg --clearsign -o InRelease Release; gpg --armor --export > /var/key.asc
gpg --list-keys --with-colons | awk -F: '/^fpr/ { printf "%s", $10 }' > /var/key.id; gpgconf --kill all
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/* /etc/apt/apt.conf.d/*; printf '# ours\n# deb http://old.test/ stable main contrib\n' > /etc/apt/sources.list`)
	keyID, _ := os.ReadFile("/var/key.id")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { http.ServeFile(w, r, "/var/key.asc") }))
	defer server.Close()
	const (
		file   = "file: /etc/apt/sources.list.d/test.list"
		signed = "name: 'deb [signed-by=/etc/apt/keyrings/test.gpg] file:/var/repo ./', " + file
	)
	fromServer := "pkgrepo.managed {name: 'deb file:/var/repo ./', " + file + ", keyserver: '" + strings.Replace(server.URL, "http", "hkp", 1) + "', keyid: "
	runInOrder(t, []example{
		{name: "no line", state: "pkgrepo.managed {name: epel}", refusal: "not a line for sources.list"},
		{name: "no key", state: "pkgrepo.managed {" + signed + ", key_text: <html>}", refusal: "not an OpenPGP public key", check: "test ! -e /etc/apt/sources.list.d/test.list"},
		{name: "another key", state: fromServer + "ABCDEF0123456789}", refusal: "does not hold the key"},
		{name: "from a key server", state: fromServer + "'" + string(keyID) + "'}", changes: "{repo: 'deb file:/var/repo ./'}", check: "apt-cache show brine-app"},
		{name: "gone with its key", state: "pkgrepo.absent {name: 'deb file:/var/repo/ ./', keyid: '" + string(keyID) + "'}", check: "test ! -e /etc/apt/sources.list.d/test.list; ! ls /etc/apt/trusted.gpg.d/brine-*"},
		{name: "signed", state: "pkgrepo.managed {" + signed + ", aptkey: false, key_url: '" + server.URL + "/key'}", check: "apt-cache show brine-app"},
		{name: "keyring mended", setup: "rm /etc/apt/keyrings/test.gpg", state: "pkgrepo.managed {" + signed + ", key_url: /var/key.asc}", check: "test -s /etc/apt/keyrings/test.gpg"},
		{name: "enabled in place", state: "pkgrepo.managed {name: 'deb http://old.test stable contrib main', refresh: false}", check: `is "$(cat /etc/apt/sources.list)" "# ours` + "\ndeb http://old.test stable contrib main\""},
		{name: "one component gone", state: "pkgrepo.absent {name: 'deb http://old.test stable main', refresh: false}", check: "grep -x 'deb http://old.test stable contrib' /etc/apt/sources.list"},
		{name: "disabled", state: "pkgrepo.managed {name: 'deb http://old.test stable contrib', disabled: true}",
			changes: "{disabled: {old: false, new: true}, line: {old: 'deb http://old.test stable contrib', new: '# deb http://old.test stable contrib'}}"},
		{name: "disabled beside its twin", setup: "echo deb http://old.test stable contrib >> /etc/apt/sources.list",
			state: "pkgrepo.managed {name: 'deb http://old.test stable contrib', disabled: true}", check: "! grep ^deb /etc/apt/sources.list"},
	})
	patching(t, "", "/var/solo_3.0.deb")
	holding(t, "install")
	h.sh(`printf '#!/bin/sh\necho "$@"\n' > /usr/local/sbin/shutdown; chmod +x /usr/local/sbin/shutdown; is $(command -v shutdown) /usr/local/sbin/shutdown`)
	softwareCalls(h, nil, "system.get_pending_reboot", "false", "system.reboot", "-r now", "system.shutdown [5]", "-h 5", "system.reboot [--force]", "!one word",
		"pkg.get_repo ['deb http://none.test a b']", "{}", "pkg.list_repos", "*", "pkg.del_repo ['deb http://old.test stable contrib']", "*", "pkg.refresh_db", "*",
		"pkg.purge [brine-app]", "{removed: {}, installed: {brine-app: {old: '1.9', new: ''}}}")
	h.calls(pkg.New(packages.New(), nil, func() {}), [][2]string{
		{"owner [/usr/bin/dpkg]", "^'dpkg'$"}, {"file_list [dpkg]", "'/usr/bin/dpkg-query'"}, {"info_installed [dpkg]", `'group': 'admin'.*'name': 'dpkg'`},
		{"autoremove {list_only: true}", "'brine-lib'"},
	})
	h.sh("touch /run/reboot-required")
	softwareCalls(h, nil, "system.get_pending_reboot", "true")
}

// rpmHost makes the sandbox look like a host of rpm's, with the packages that patching needs in /var/repo.
const rpmHost = `: > /var/lib/dpkg/status; mkdir -p /var/repo /etc/rpm; echo '%_dbpath /var/lib/rpm' > /etc/rpm/macros; rpm --initdb
for spec in app=0=1.0 app=0=1.9 app=1=0.5 lib=0=1.0 solo=0=3.0 base=0=1; do
	set -- $(echo $spec | tr = ' '); needs=Provides:$1-capability; test $1 != app || needs=Requires:brine-lib
	printf 'Name: brine-%s\nEpoch: %s\nVersion: %s\nRelease: 1\nBuildArch: noarch\nSummary: test\nLicense: none\n%s\n%%description\n%%files\n' $1 $2 $3 $needs > $spec.spec
done
rpmbuild --quiet -bb --define '_rpmdir /var/repo' *.spec; cd /var/repo; mv noarch/brine-solo* /var/solo.rpm; rpm -i noarch/brine-base*; createrepo_c .
`

func repoFile(t *testing.T, path string) {
	runInOrder(t, []example{
		{name: "no address", state: "pkgrepo.managed {name: local}", refusal: "needs a baseurl"},
		{name: "added", state: "pkgrepo.managed {name: local, humanname: Local, mirrorlist: 'file:///none', gpgcheck: false}", changes: "{repo: local}"},
		{name: "changed", setup: `printf '# kept\n[other]\nname=Other\nenabled = no\nbaseurl=file:///a\n  file:///b\n' >> ` + path, state: "pkgrepo.managed {name: local, baseurl: 'file:///var/repo', gpgcheck: 0}",
			changes: "{baseurl: {old: null, new: 'file:///var/repo'}, mirrorlist: {old: 'file:///none', new: null}}"},
		{name: "a password like a remark", state: "pkgrepo.managed {name: local, password: '#1'}", changes: "{password: {old: null, new: '#1'}}"},
		{name: "no password", state: "pkgrepo.managed {name: local, password: ''}"},
		{name: "other spellings", state: "pkgrepo.managed {name: other, disabled: true, baseurl: ['file:///a', 'file:///b']}", changes: "{}"},
	})
	softwareCalls(newTestHost(t, true), nil, "pkg.mod_repo {repo: other, priority: 5}",
		`{other: {file: `+path+`, name: Other, enabled: 'no', baseurl: "file:///a\nfile:///b", priority: '5'}}`)
	runInOrder(t, []example{
		{name: "removed", state: "pkgrepo.absent {name: other}", changes: "{repo: other}", check: `is "$(xargs < ` + path + `)" "[local] name=Local gpgcheck=0 enabled=1 baseurl=file:///var/repo # kept"`},
	})
}

func TestDnf(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	newTestHost(t, true).sh(rpmHost + "rm -f /usr/bin/zypper; mkdir -p /etc/dnf/vars; echo 1 > /etc/dnf/vars/releasever")
	repoFile(t, "/etc/yum.repos.d/local.repo")
	patching(t, "-1", "/var/solo.rpm")
	const groups = `cd /var/repo; cp ../solo.rpm .; rpm -e brine-app brine-lib; cat > comps.xml <<END
<comps><group><id>tools</id><name>Our Tools</name><description>Test</description><packagelist><packagereq type="mandatory">brine-lib</packagereq>
<packagereq type="default">brine-app</packagereq><packagereq type="optional">brine-solo</packagereq></packagelist></group>
<environment><id>all</id><name>All</name><description>Test</description><grouplist><groupid>tools</groupid></grouplist></environment></comps>
END
createrepo_c -g comps.xml .; dnf clean all`
	runInOrder(t, []example{
		{name: "group", setup: groups, state: "pkg.group_installed {name: Our Tools, skip: [brine-app], include: [brine-solo]}", changes: "{brine-lib: {old: '', new: 1.0-1}, brine-solo: {old: '', new: 3.0-1}}"},
		{name: "environment", state: "pkg.group_installed {name: All}", changes: "{brine-app: {old: '', new: '1:0.5-1'}}"},
		{name: "mandatory", state: "pkg.group_installed {name: tools, skip: [brine-lib]}", refusal: "cannot be skipped"},
		{name: "no group", state: "pkg.group_installed {name: ghost}", refusal: "ghost"},
	})
}

func TestZypper(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	newTestHost(t, true).sh(rpmHost)
	repoFile(t, "/etc/zypp/repos.d/local.repo")
	patching(t, "-1", "/var/solo.rpm")
	holding(t, "")
	runInOrder(t, []example{
		{name: "a capability", earlier: []string{"pkg.removed {name: brine-lib}"}, state: "pkg.installed {name: lib-capability, resolve_capabilities: true}", changes: "{brine-lib: {old: '', new: 1.0-1}}"},
		{name: "locked", earlier: []string{"pkg.installed {name: brine-app, version: '1.0', hold: true}"}, state: "pkg.latest {name: brine-app}", refusal: "update_holds"},
	})
	softwareCalls(newTestHost(t, true), nil, "system.get_pending_reboot", "false", "pkg.refresh_db", "*")
}

// The stand-in for apk prints what its manual shows, and notes how it was called.
func TestApk(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	h := newTestHost(t, true)
	h.sh(`: > /var/lib/dpkg/status; test -L /lib; mkdir -p /lib/apk/db /etc/apk; echo '#https://dl.test/community' > /etc/apk/repositories
printf 'C:Q1\nP:app\nV:1.9-r0\nA:x86_64\n\nP:musl\nV:1.2.5-r0\n\n' > /lib/apk/db/installed; printf 'app\nmusl=1.2.5-r0\n' > /etc/apk/world
cat > /usr/local/bin/apk <<'END'
#!/bin/sh
echo "$@" >> /var/apk.log
case "$*" in
update*) printf 'v3.20.3-1-gabc [https://dl.test/main]\nOK: 2 distinct packages available\n';;
policy*) printf 'app policy:\n  1.9-r0:\n    lib/apk/db/installed\n  1.10-r1:\n    https://dl.test/main\n  2.0-r0:\n    @edge https://dl.test/edge\n';;
upgrade*) printf '(1/1) Upgrading app (1.9-r0 -> 1.10-r1)\nOK: 8 MiB in 2 packages\n';;
*app=1.10-r1) sed -i s/1.9-r0/1.10-r1/ /lib/apk/db/installed;;
esac
END
chmod +x /usr/local/bin/apk`)
	softwareCalls(h, nil, "pkg.list_pkgs", "{app: 1.9-r0, musl: 1.2.5-r0}", "pkg.list_holds", "[musl]", "pkg.list_upgrades", "{app: 1.10-r1}", "pkg.refresh_db", "{'https://dl.test/main': true}")
	runInOrder(t, []example{
		{name: "latest", state: "pkg.latest {name: app}", changes: "{app: {old: 1.9-r0, new: 1.10-r1}}",
			check: `is "$(grep ^add /var/apk.log | xargs)" "add --upgrade --no-progress app=1.10-r1 add --no-progress app"`},
		{name: "enabled", state: "pkgrepo.managed {name: 'https://dl.test/community'}", changes: "{enabled: {old: false, new: true}}"},
		{name: "absent", state: "pkgrepo.absent {name: 'https://dl.test/community/'}", check: "test ! -s /etc/apk/repositories"},
	})
}

func TestAlternativesAndDebconf(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	const install = "alternatives.install {name: demo, link: /usr/local/bin/demo, "
	runInOrder(t, []example{
		{name: "first", setup: "touch /var/one /var/one.2", state: install + "path: /var/one.2, priority: 20}", changes: "{name: demo, link: /usr/local/bin/demo, path: /var/one.2, priority: 20}"},
		{name: "a prefix of the first", state: install + "path: /var/one, priority: 10}"},
		{name: "unknown", state: "alternatives.set {name: demo, path: /var/two}", refusal: "not an alternative"},
		{name: "chosen", state: "alternatives.set {name: demo, path: /var/one}", changes: "{path: /var/one}", check: "is $(readlink -f /usr/local/bin/demo) /var/one"},
		{name: "automatic", state: "alternatives.auto {name: demo}", check: "is $(readlink -f /usr/local/bin/demo) /var/one.2"},
		{name: "removed", state: "alternatives.remove {name: demo, path: /var/one.2}", changes: "{path: /var/one}"},
		{name: "answers", state: "debconf.set {name: demo, data: {demo/a: {type: boolean, value: yes}, demo/b: {type: password, value: s e}, demo/c: {type: string, value: ''}}}",
			changes: "{demo/a: 'true', demo/b: (password hidden), demo/c: ''}", check: `is "$(echo get demo/b | debconf-communicate)" "0 s e"`},
		{name: "two lines", state: `debconf.set {name: demo, data: {demo/c: {type: string, value: "a\nb c d e"}}}`, refusal: "one line"},
		{name: "from a template", setup: "printf '# note\ndemo demo/c string {{ x }}\ndemo demo/c seen false\n' > srv/answers",
			state: "debconf.set_file {name: x, source: 'salt://answers', template: jinja, context: {x: 7}}", check: `is "$(echo get demo/c | debconf-communicate)" "0 7"`},
	})
	softwareCalls(newTestHost(t, true), nil, "alternatives.show_current [demo]", "/var/one", "alternatives.show_link [demo]", "/usr/local/bin/demo",
		"alternatives.show_current [ghost]", "false", "alternatives.check_exists [demo, /var/on]", "false", "debconf.set [demo, demo/c, string, a, b]", "true")
}

func TestPip(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	const (
		wheels = `mkdir /var/wheels; cd /var/wheels
for spec in Demo_A-1.0 Demo_A-2.0 demo_b-1.0; do
	info=$spec.dist-info; mkdir $info; touch $info/RECORD
	printf 'Metadata-Version: 2.1\nName: %s\nVersion: %s\n' ${spec%-*} ${spec#*-} > $info/METADATA
	printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' > $info/WHEEL
	python3 -m zipfile -c $spec-py3-none-any.whl $info
done`
		local = "no_index: true, find_links: /var/wheels}"
	)
	runInOrder(t, []example{
		{name: "made, with packages", setup: wheels, state: "virtualenv.managed {name: /var/venv, pip_pkgs: [demo-a<2], " + local, check: "ls /var/venv/lib/*/*/Demo_A-1.0* || ls /var/venv/lib/*/*/demo_a-1.0*"},
		{name: "upgraded", state: "pip.installed {name: demo.a, bin_env: /var/venv, upgrade: true, " + local, changes: "{demo.a==2.0: Installed}"},
		{name: "requirements", setup: "mkdir srv/app; echo '-r more.txt' > srv/app/all.txt; echo 'demo-b # why' > srv/app/more.txt", repeats: true,
			state: "pip.installed {name: x, requirements: 'salt://app/all.txt', bin_env: /var/venv/bin/pip, " + local, changes: "{requirements: true}"},
		{name: "all upgraded", earlier: []string{"pip.installed {name: demo-a==1.0, bin_env: /var/venv, " + local},
			state: "pip.uptodate {name: x, bin_env: /var/venv, env_vars: {PIP_NO_INDEX: 1, PIP_FIND_LINKS: /var/wheels}}", changes: "{Demo_A: {old: '1.0', new: '2.0'}}"},
		{name: "removed", state: "pip.removed {name: Demo_B, bin_env: /var/venv}", changes: "{Demo_B: Removed}"},
		{name: "no environment", state: "pip.installed {name: a, bin_env: /var/none}", refusal: "/var/none is not installed"},
	})
	softwareCalls(newTestHost(t, true), nil, "pip.list [demo, /var/venv]", "{Demo_A: '2.0'}", "pip.install [-e]", "!not the name")
}

func TestNpmAndGem(t *testing.T) {
	if !softwareSandbox(t) {
		return
	}
	runInOrder(t, []example{
		{name: "a folder's package", setup: `mkdir package /var/app; echo '{"name": "demo", "version": "1.2.0"}' > package/package.json; tar czf /var/demo.tgz package`,
			state: "npm.installed {name: 'file:///var/demo.tgz', dir: /var/app}", changes: "{old: [], new: ['file:///var/demo.tgz']}", check: "test -d /var/app/node_modules/demo"},
		{name: "within a range", state: "npm.installed {name: demo@^1.1, dir: /var/app}", changes: "{}"},
		{name: "package removed", state: "npm.removed {name: demo, dir: /var/app}", changes: "{demo: Removed}"},
		{name: "a project", setup: `mkdir /var/shop; echo '{"dependencies": {"demo": "file:///var/demo.tgz"}}' > /var/shop/package.json`,
			state: "npm.bootstrap {name: /var/shop}", repeats: true, changes: "{/var/shop: Bootstrapped}", check: "test -d /var/shop/node_modules/demo"},
		{name: "and again", state: "npm.bootstrap {name: /var/shop}", repeats: true, changes: "{ }"},
		{name: "gem", setup: `echo 'Gem::Specification.new("demo", "1.2.0") { |s| s.summary = "test"; s.authors = ["Tests"] }' > demo.gemspec; gem build demo.gemspec
mkdir -p /var/gems/gems; mv demo-1.2.0.gem /var/gems/gems; gem generate_index -d /var/gems; echo ':sources: ["file:///var/gems"]' > ~/.gemrc`,
			state: "gem.installed {name: demo, version: '~> 1.1'}", changes: "{demo: Installed}"},
	})
	softwareCalls(newTestHost(t, true), nil, "gem.list [^demo]", "{demo: [1.2.0]}", "npm.list {dir: /var/app}", "{}")
	runInOrder(t, []example{
		{name: "gem removed", state: "gem.removed {name: demo}", changes: "{demo: Removed}"},
		{name: "source", setup: "cp -r /var/gems /var/more", state: "gem.sources_add {name: 'file:///var/more'}", changes: "{'file:///var/more': Installed}", check: "grep more ~/.gemrc"},
		{name: "no source", state: "gem.sources_remove {name: 'file:///var/more'}", changes: "{'file:///var/more': Removed}", check: "! grep more ~/.gemrc"},
	})
}
