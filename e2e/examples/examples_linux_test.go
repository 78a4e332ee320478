//go:build integration

package examples

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestMain(m *testing.M) {
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

func sh(t *testing.T, script string) {
	t.Helper()
	if out, err := exec.Command("sh", "-ec", script).CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func read(path string) string {
	data, _ := os.ReadFile(path)
	return string(data)
}

// start runs a master on an example's trees, in the sandbox.
func start(t *testing.T, example, extra string) *fleettest.Fleet {
	sh(t, "ip link set lo up")
	dir := filepath.Join(os.Getenv("PWD"), "..", "..", "examples", example)
	f := fleettest.New(t, "auto_accept: true\n"+extra+"\n"+read(filepath.Join(dir, "master.conf")))
	f.Check(os.CopyFS(f.Dir, os.DirFS(dir)))
	return f
}

// addService installs a unit whose service adds a line to /run/NAME at each start and reload.
func addService(t *testing.T, name string) {
	sh(t, fmt.Sprintf(`printf '[Service]\nExecStartPre=/bin/sh -c "echo start >>/run/%s"\nExecStart=/bin/sleep infinity\nExecReload=/bin/sh -c "echo reload >>/run/%[1]s"\n' >/etc/systemd/system/%[1]s.service
systemctl daemon-reload`, name))
}

func TestSelfHealing(t *testing.T) {
	if !hosttest.UnderSystemd(t) {
		return
	}
	addService(t, "shop")
	f := start(t, "self-healing", "")
	f.AddMinion("web1", "loop_interval: 0.1")
	for starts := 1; starts <= 2; starts++ {
		f.Await("the service", func() bool { return read("/run/shop") == strings.Repeat("start\n", starts) })
		f.Await("the beacon to see it", func() bool {
			return strings.HasSuffix(lastLineWith(f.Run("salt-run", "event.replay", "1h", "salt/beacon/*", "--out=yaml").Stdout, "running:"), "true")
		})
		sh(t, "systemctl stop shop")
	}
}

func lastLineWith(text, word string) (last string) {
	for line := range strings.Lines(text) {
		if strings.Contains(line, word) {
			last = strings.TrimSpace(line)
		}
	}
	return last
}

func TestLoadBalancer(t *testing.T) {
	if !hosttest.UnderSystemd(t) {
		return
	}
	addService(t, "haproxy")
	f := start(t, "load-balancer", "")
	awaitBackends := func(servers string) {
		f.Await(servers, func() bool { return read("/etc/haproxy/conf.d/web.cfg") == "backend web\n"+servers })
	}
	const one, two = "    server web1 10.0.0.1:8080 check\n", "    server web2 10.0.0.2:8080 check\n"
	f.AddMinion("lb", "")
	f.AddMinion("web1", "grains: {ipv4: [127.0.0.1, 10.0.0.1]}")
	awaitBackends(one)
	f.AddMinion("web2", "grains: {ipv4: [10.0.0.2]}")
	awaitBackends(one + two)
	f.Daemon("web1").Stop()
	f.Run("salt-key", "-yd", "web1")
	awaitBackends(two)
	f.Await("a reload", func() bool { return strings.Contains(read("/run/haproxy"), "reload") })
}

func TestRollingRelease(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	f := start(t, "rolling-release", "")
	release := func(id string) string { link, _ := os.Readlink(f.Path(id + "/current")); return filepath.Base(link) }
	var tried sync.Map
	shops := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if id := r.URL.Path[1:]; release(id) == "3" {
			tried.Store(id, true)
			w.WriteHeader(http.StatusInternalServerError)
		}
	}))
	defer shops.Close()
	for _, id := range []string{"web1", "web2"} {
		f.AddMinion(id, fmt.Sprintf("shop: {home: %q, health: %s/%s, patience: 1}", f.Path(id), shops.URL, id))
	}
	for status, pillar := range []string{"{version: 2, previous: 1}", "{version: 3, previous: 2}"} {
		got := f.Run("salt-run", "state.orchestrate", "release", "pillar="+pillar)
		if got.Status != status || release("web1") != "2" || release("web2") != "2" {
			t.Errorf("%s: status %d, with the releases %s and %s\n%s%s", pillar, got.Status, release("web1"), release("web2"), got.Stdout, got.Stderr)
		}
	}
	_, first := tried.Load("web1")
	if _, second := tried.Load("web2"); !first || second {
		t.Errorf("the bad release reached web1: %v, and web2: %v", first, second)
	}
}

func TestPatching(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	sh(t, `mkdir /var/repo; cd /var/repo
for version in 1 2; do
	mkdir -p -m 755 $version/DEBIAN
	printf 'Package: brine-kernel\nVersion: %s\nArchitecture: all\nMaintainer: Tests <root@localhost>\nDescription: test\n' $version >$version/DEBIAN/control
	printf '#!/bin/sh\ntouch /run/reboot-required\n' >$version/DEBIAN/postinst; chmod 755 $version/DEBIAN/postinst
	dpkg-deb -b $version $version.deb
done
dpkg -i 1.deb; rm /run/reboot-required; dpkg-scanpackages -m . >Packages
rm -rf /etc/apt/sources.list.d/* /var/lib/apt/lists/* /etc/apt/apt.conf.d/*; echo 'deb [trusted=yes] file:/var/repo ./' >/etc/apt/sources.list
printf '#!/bin/sh\necho "$@" >>/run/shutdowns\n' >/usr/local/sbin/shutdown; chmod 755 /usr/local/sbin/shutdown`)
	t.Setenv("PATH", "/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin")
	f := start(t, "patching", "")
	f.AddMinion("a", "")
	f.AddMinion("b", "")
	done := make(chan fleettest.Result, 1)
	go func() { done <- f.Run("salt-run", "state.orchestrate", "patching") }()
	f.Await("the wait for a reboot", func() bool {
		return len(done) > 0 || strings.Contains(f.Run("salt-run", "event.replay", "1h", "salt/run/*/step").Stdout, "system.reboot")
	})
	// The minions share this host, so b finds it patched and rebooted.
	sh(t, "rm -f /run/reboot-required")
	f.Daemon("a").Stop()
	f.AddMinion("a", "")
	got := <-done
	if got.Status != 0 || !strings.Contains(got.Stdout, "no reboot is due") || read("/run/shutdowns") != "-r 1\n" {
		t.Errorf("status %d, after the shutdowns %q\n%s%s", got.Status, read("/run/shutdowns"), got.Stdout, got.Stderr)
	}
	sh(t, `test "$(dpkg-query -W -f '${Version}' brine-kernel)" = 2`)
}

func TestScheduledHighstate(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	f := start(t, "scheduled-highstate", "highstate: {every: 1, splay: 1}")
	f.AddMinion("web1", "")
	for range 2 {
		sh(t, "echo scribble >/etc/motd")
		f.Await("the repair", func() bool { return strings.HasPrefix(read("/etc/motd"), "This host is managed") })
	}
	f.Await("the runs in the history", func() bool {
		return strings.Count(f.Run("salt-run", "jobs.list_jobs", "search_function=state.apply").Stdout, "state.apply") >= 2
	})
}
