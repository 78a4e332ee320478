//go:build integration

package install

import (
	"testing"

	"github.com/brine-project/brine/internal/host/hosttest"
)

// isolate leaves the sandbox no repository, and keeps its master to loopback.
const isolate = `ip link set lo up
rm -rf /etc/apt/sources.list /etc/apt/sources.list.d/* /var/lib/apt/lists/* /etc/dpkg/dpkg.cfg.d/* /etc/yum.repos.d /etc/salt
rm -f /var/lib/man-db/auto-update # indexing the pages takes long
mkdir -p /etc/salt/master.d
printf 'interface: 127.0.0.1\nfile_roots: {base: [/var/tree]}\n' >/etc/salt/master.d/test.conf
mkdir -p /var/tree/brine
`

// installSalt installs a package with the names and the log rotation of Salt's.
const installSalt = `cd "$(mktemp -d -p /var/tmp)"
mkdir -p p/DEBIAN p/usr/bin p/usr/lib/systemd/system p/etc/logrotate.d
printf 'Package: salt-minion\nVersion: 3006.9\nArchitecture: all\nMaintainer: none\nDescription: a stand-in\n' >p/DEBIAN/control
echo 'echo the real Salt' | install -m 755 /dev/fd/0 p/usr/bin/salt-call
printf '[Service]\nExecStart=/bin/sleep 600\n' >p/usr/lib/systemd/system/salt-minion.service
echo '/var/log/salt/minion {}' >p/etc/logrotate.d/salt
dpkg-deb --build p salt.deb && dpkg -i salt.deb
`

const treeThatManagesSalt = `cd /var/tree
echo "base: {'*': [salt]}" >top.sls
cat >salt.sls <<END
salt-minion:
  pkg.installed: [{version: '3006.9'}, {hold: true}]
  file.managed: [{name: /etc/salt/minion.d/role.conf}, {contents: 'grains: {role: front}'}]
  service.running: [{enable: true}, {watch: [{file: salt-minion}, {pkg: salt-minion}]}]
salt-master:
  pkg.latest: []
  service.running: [{enable: true}]
END`

const installMinion = `sh "$RELEASE/install.sh" --master 127.0.0.1 --id web1 `

func TestTheLifeOfADebianHost(t *testing.T) {
	if !hosttest.UnderSystemd(t) {
		return
	}
	run(t, isolate+installSalt)
	refused(t, `cp -r "$RELEASE" /var/forged; sed -i s/Origin:.*/Origin:other/ /var/forged/apt/InRelease;`+installMinion+"--from /var/forged", "not signed by this release's key")
	run(t, `echo 'acceptance_wait_time: 1' >/etc/salt/minion; `+installMinion+`--from "$RELEASE"; apt-get install -y brine; systemctl enable --now brine-master`)
	eventually(t, "brine key -y -a web1; brine salt web1 test.ping")
	run(t, "salt-call", "the real Salt")
	checkLogRotation(t)

	run(t, "apt-get install -y brine-salt-names; "+treeThatManagesSalt)
	run(t, `before=$(systemctl show -p MainPID salt-minion); salt web1 state.apply; [ "$(systemctl show -p MainPID brine-minion)" != "$before" ]`, "Failed:    0")
	eventually(t, "salt web1 grains.get role | grep front")
	run(t, `salt web1 state.apply >/var/second; cat /var/second; if grep changed= /var/second; then exit 1; fi`, "Succeeded: 5")
	run(t, "salt web1 pkg.purge salt-minion; salt web1 pkg.hold salt-minion; ls /etc/salt/minion; stat -c mode=%a /var/lib/brine", "needs no change", "mode=755")
	run(t, "salt web1 pkg.install salt-minion; salt web1 test.versions_report; systemctl is-active brine-minion", "Brine")

	checkUpgrades(t)
	checkOtherUnits(t)
	checkShells(t)
	checkPip(t)
	run(t, "man brine-key; man salt-call; man brine", "--accept-all", "--local", "restore")
	run(t, "cd /var/tmp; TMPDIR=/var/tmp brine demo --exit")

	run(t, `before=$(systemctl show -p MainPID brine-master); apt-get install -y --reinstall brine; [ "$(systemctl show -p MainPID brine-master)" != "$before" ]
		systemctl is-enabled brine-master; systemctl is-active brine-master`)
	run(t, `apt-get purge -y brine brine-minion brine-salt-names
		ls /etc/salt/pki/master/master.pem /etc/salt/pki/master/minions/web1 /etc/salt/pki/minion/minion.pem /var/lib/brine/master/store.db /etc/salt/minion.d/install.conf
		if pgrep brine || ls /etc/systemd/system/*/brine-*; then exit 1; fi`)
}

func checkLogRotation(t *testing.T) {
	run(t, `echo old | tee -a /var/log/salt/master >>/var/log/salt/minion; chown nobody /var/log/salt/master
		systemctl start brine-logrotate.service; systemctl is-active brine-logrotate.timer; /usr/lib/brine/rotate-logs --force
		grep old /var/log/salt/master.1; grep old /var/log/salt/minion; stat -c %U /var/log/salt/master`, "nobody")
}

func checkUpgrades(t *testing.T) {
	const offer = "; sha256sum brine-minion-linux-$ARCH >SHA256SUMS"
	run(t, `cd /var/tree/brine; printf '#!/bin/sh\n[ "$2" = --versions-report ] && echo "Brine: 9\nPlatform: linux/%s"\n' $ARCH >brine-minion-linux-$ARCH`+offer)
	refused(t, "salt web1 brine.upgrade", "the new program ended: exit status 1")
	run(t, `cmp /usr/bin/brine-minion "$RELEASE/brine-minion-linux-$ARCH"; salt web1 test.ping`)
	run(t, `cd /var/tree/brine; echo different | cat /usr/bin/brine-minion - >brine-minion-linux-$ARCH`+offer)
	run(t, `salt --out=txt web1 brine.upgrade; salt web1 test.ping; systemctl is-active brine-minion
		cmp "/proc/$(systemctl show --value -p MainPID brine-minion)/exe" /var/tree/brine/brine-minion-linux-$ARCH
		systemctl restart brine-minion; cmp /usr/bin/brine-minion /var/tree/brine/brine-minion-linux-$ARCH`, "'changed': True")
}

// checkOtherUnits relies on systemctl, which waits for a unit to say that it is ready.
func checkOtherUnits(t *testing.T) {
	run(t, `echo 'rest_cherrypy: {host: 127.0.0.1, port: 8000, disable_ssl: true}' >/etc/salt/master.d/api.conf
		echo 'master: 127.0.0.1' >/etc/salt/proxy
		systemctl start salt-api salt-proxy@switch-1; curl --silent --noproxy '*' --fail http://127.0.0.1:8000/; systemctl is-active brine-proxy@switch-1`)
	eventually(t, "salt-key --list=pre | grep switch-1")
	run(t, "cd /usr/lib/systemd/system; systemd-analyze verify --man=no brine-{master,minion,api,syndic,console,connector,logrotate}.service")
}

func checkShells(t *testing.T) {
	run(t, `touch '/etc/salt/pki/master/minions/web $(touch pwned)' /etc/salt/pki/master/minions/db:1; cd /var/tmp
		. /usr/share/bash-completion/completions/salt
		tab() { COMP_LINE=$1 COMP_POINT=${#1}; _brine salt "$2"; printf '<%s>' "${COMPREPLY[@]}"; }
		tab 'salt -t 5 we' we; tab 'salt db:' ''; tab "salt '*' test.pin" test.pin; tab 'salt-key -a ' ''; tab 'salt-run jobs.lookup_j' jobs.lookup_j; tab 'salt --asy' --asy
		[ ! -e pwned ]`, `<web\ \$\(touch\ pwned\)>`, "<web1>", "<1><test.ping><switch-1><jobs.lookup_jid><--async>")
	run(t, `cd /var/tmp; HOME=/var/tmp fish -c 'complete -C "salt we"; complete -C "salt-call test.pin"'; [ ! -e pwned ]`, "web $(touch pwned)", "test.ping")
	run(t, `cd /var/tmp; zsh -fc 'autoload -U compinit; compinit -D; compadd() { print -rl -- ${(P)2} }
		words=(salt we) CURRENT=2 PREFIX=we; $_comps[salt]'; [ ! -e pwned ]; rm /etc/salt/pki/master/minions/{web\ *,db:1}`, "web $(touch pwned)", "web1")
}

func checkPip(t *testing.T) {
	run(t, `cd "$(mktemp -d -p /var/tmp)"; mkdir lib-1.dist-info /var/tree/_modules
		echo 'WORD = "from the library"' >lib.py
		printf 'Metadata-Version: 2.1\nName: lib\nVersion: 1\n' >lib-1.dist-info/METADATA
		printf 'Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n' >lib-1.dist-info/WHEEL
		touch lib-1.dist-info/RECORD
		python3 -m zipfile -c lib-1-py3-none-any.whl lib.py lib-1.dist-info
		echo 'python_executable: /usr/bin/python3' >/etc/salt/minion.d/python.conf
		salt-pip install --no-index --no-cache-dir lib-1-py3-none-any.whl; cd /
		printf 'import lib\ndef word():\n    return lib.WORD\n' >/var/tree/_modules/uses.py
		salt-call saltutil.sync_modules; salt-call uses.word
		if /usr/bin/python3 -c 'import lib; lib.WORD'; then exit 1; fi; salt-pip uninstall -y lib`, "from the library", "Successfully uninstalled")
}

func TestDnfInstallsFromTheSignedRepository(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	const dnf = `export HOME=/var/tmp; dnf -y --installroot=/var/root --releasever=1 --setopt=reposdir=/var/repos `
	run(t, `mkdir -p /var/root/bin /var/root/etc/salt/pki /var/repos; touch /var/root/etc/salt/pki/kept
		for name in sh mkdir readlink cp mv rm; do cp /bin/busybox /var/root/bin/$name; done
		printf '[brine]\nname=Brine\nbaseurl=file://%s/yum\ngpgcheck=1\nrepo_gpgcheck=1\ngpgkey=file://%s/brine.asc\n' "$RELEASE" "$RELEASE" >/var/repos/brine.repo`)
	run(t, `cd /var/tmp; export HOME=/var/tmp
		printf '%s\n' 'Name: salt-minion' 'Version: 1' 'Release: 1' 'Summary: s' 'License: none' 'BuildArch: noarch' %description %install \
			'install -D /dev/null %{buildroot}/etc/salt/minion' %files '%config(noreplace) /etc/salt/minion' >salt.spec; rpmbuild --quiet -bb salt.spec`)
	run(t, dnf+"--nogpgcheck install /var/tmp/rpmbuild/RPMS/noarch/*.rpm; echo 'master: edited' >/var/root/etc/salt/minion")
	run(t, dnf+"--allowerasing install brine brine-salt-names; chroot /var/root salt-key --version; cat /var/root/etc/salt/minion; ls -d /var/root/etc/salt/master.d",
		"(Brine ", "master: edited")
	run(t, dnf+"remove brine-minion; ls /var/root/etc/salt/pki/kept; [ ! -e /var/root/usr/bin/brine ]")
}

func TestTheInstallScriptNeedsNeitherPackagesNorSystemd(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	const install = `sh "$RELEASE/install.sh" --plain --salt-names --master 127.0.0.1 --id "007 o'clock" --from http://127.0.0.1:8000/`
	run(t, isolate+`mkdir /var/served; head -c 100000 "$RELEASE/brine-minion-linux-$ARCH" >/var/served/brine-minion-linux-$ARCH
		busybox httpd -p 127.0.0.1:8000 -h /var/served`)
	t.Setenv("no_proxy", "127.0.0.1")
	refused(t, install, "has the wrong SHA-256")
	run(t, `[ ! -e /usr/bin/brine-minion ]; cp "$RELEASE/brine-minion-linux-$ARCH" /var/served; `+install+"; "+install)
	run(t, `echo 'auto_accept: true' >/etc/salt/master; tar -xzf "$RELEASE"/brine_*.tar.gz --strip-components=1 -C /var/served; /var/served/brine master -d`)
	eventually(t, `/var/served/brine salt "007 o'clock" test.ping`)
	run(t, "salt-call test.ping", "True")
}
