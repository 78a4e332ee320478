//go:build integration

package examples

import (
	"fmt"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestNetworkBackup(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	f := start(t, "network-backup", "")
	sw1, edge1, edge2 := devicetest.New(t, devicetest.Script{}), devicetest.New(t, devicetest.Script{}), devicetest.New(t, devicetest.Script{})
	f.Write("known_hosts", devicetest.KnownHosts(sw1, edge1, edge2))
	login := fmt.Sprintf("hostname: %s, username: %s, password: %s", devicetest.Host, devicetest.Username, devicetest.Password)
	f.Write("pillar/top.sls", read(f.Path("pillar/top.sls"))+"  sw1: [sw1]\n  nrp: [nrp]\n")
	f.Write("pillar/sw1.sls", fmt.Sprintf("backup_folder: %s\nproxy: {proxytype: napalm, driver: ios, %s, port: %d, known_hosts: %s}",
		f.Path("backups"), login, sw1.Port(), f.Path("known_hosts")))
	f.Write("pillar/nrp.sls", fmt.Sprintf("proxy: {proxytype: nornir, known_hosts: %s, files_base_path: %s, runner: {options: {connect_retry: 0, task_retry: 0}}}\n"+
		"defaults: {platform: ios, %s}\nhosts: {edge1: {port: %d}, edge2: {port: %d}}", f.Path("known_hosts"), f.Path("versions"), login, edge1.Port(), edge2.Port()))
	for _, id := range []string{"sw1", "nrp"} {
		f.StartProxy(id, "")
		f.AwaitPing(id)
	}
	nights := 0
	replay := func(tags string) string { return f.Run("salt-run", "--out=yaml", "event.replay", "1h", tags).Stdout }
	night := func() (events string) {
		nights++
		f.Run("salt", "--timeout=60", "-G", "kernel:proxy", "schedule.run_job", "backup")
		f.Await("both backups", func() bool {
			return strings.Count(replay("salt/job/*/ret/*"), "schedule: backup") == 2*nights
		})
		return replay("*")
	}

	night()
	if events := night(); strings.Contains(events, "tag: network/config/changed") {
		t.Errorf("an event without a change:\n%s", events)
	}
	sw1.Configure("ntp server 192.0.2.1")
	edge1.Configure("ntp server 192.0.2.2")
	edge2.Close()
	events := night()
	for device, want := range map[string]int{"sw1": 1, "edge1": 1, "edge2": 0} {
		if got := strings.Count(events, "\n  tag: network/config/changed/"+device); got != want {
			t.Errorf("%s has %d events, want %d:\n%s", device, got, want, events)
		}
	}
	if !strings.Contains(events, "+ntp server 192.0.2.2") || !strings.Contains(events, "Connection refused") {
		t.Errorf("the diff of edge1, or the failure of edge2, is missing:\n%s", events)
	}
	if kept := f.Run("salt", "--timeout=60", "nrp", "nr.file", "read", "backup", "FL=edge2").Stdout; !strings.Contains(kept, "hostname r1") {
		t.Errorf("the newest backup of a device that failed is:\n%s", kept)
	}
	if saved := read(f.Path("backups/sw1.conf")); !strings.Contains(saved, "ntp server 192.0.2.1") {
		t.Errorf("the backup of sw1 is:\n%s", saved)
	}
}
