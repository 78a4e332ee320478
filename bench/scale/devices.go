package main

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
	"github.com/brine-project/brine/internal/device/devicetest"
)

// A rack is scripted SSH devices in this process. Each answers askName with its own name.
type rack []*devicetest.Device

const askName = "show hostname"

func deviceName(i int) string { return fmt.Sprintf("sw%04d", i) }

func newRack(size int) (r rack, err error) {
	for i := range size {
		name := deviceName(i)
		d, err := devicetest.Start(devicetest.Script{Hostname: name, Outputs: map[string]string{askName: name}, Answer: rackAnswer})
		if err != nil {
			r.close()
			return nil, err
		}
		r = append(r, d)
	}
	return r, nil
}

// rackAnswer gives the getters behind a proxy's grains something to read.
func rackAnswer(line string) (string, bool) {
	return "", strings.HasPrefix(line, "show interface") || strings.HasPrefix(line, "show ip")
}

func (r rack) close() {
	for _, d := range r {
		d.Close()
	}
}

// checkKept fails unless each device has had one login, which is still open.
func (r rack) checkKept() error {
	for i, d := range r {
		if d.Logins() != 1 || d.Connections() != 1 {
			return fmt.Errorf("%s has had %d logins, and has %d connections", deviceName(i), d.Logins(), d.Connections())
		}
	}
	return nil
}

// proxySite starts a master with the files, and then the proxy `hub`, which trusts the rack.
func proxySite(ctx context.Context, bin string, r rack, files map[string]string) (*site, *rig.Daemon, error) {
	files["known_hosts"] = devicetest.KnownHosts(r...)
	files["pillar/top.sls"] = "base: {hub: [hub], 'sw*': [device]}"
	s, err := newSite(bin, files)
	if err != nil {
		return nil, nil, err
	}
	var proxy *rig.Daemon
	if _, err = s.Start(ctx, "salt-master"); err == nil {
		proxy, err = s.Start(ctx, "salt-proxy", "--proxyid", "hub")
	}
	if err != nil {
		s.Close()
		return nil, nil, err
	}
	return s, proxy, nil
}

func (b bench) devices(ctx context.Context) error {
	return errors.Join(b.nornir(ctx), b.deltaproxy(ctx))
}

// nornir measures one proxy that is connected to every device of an inventory.
func (b bench) nornir(ctx context.Context) error {
	r, err := newRack(b.hosts)
	if err != nil {
		return err
	}
	defer r.close()
	var pillar strings.Builder
	fmt.Fprintf(&pillar, "proxy: {proxytype: nornir, known_hosts: $DIR/known_hosts}\ndefaults: {hostname: %s, platform: cisco_ios, username: %s, password: %s}\nhosts:\n",
		devicetest.Host, devicetest.Username, devicetest.Password)
	for i, d := range r {
		fmt.Fprintf(&pillar, "  %s: {port: %d}\n", deviceName(i), d.Port())
	}
	s, proxy, err := proxySite(ctx, b.bin, r, map[string]string{"pillar/hub.sls": pillar.String()})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.AwaitMinions(ctx, 1); err != nil {
		return err
	}
	askAll := func() (time.Duration, error) {
		return everyone(ctx, s, 1, "nr.cli", func(result map[string]map[string]string) bool {
			for i := range r {
				if strings.TrimSpace(result[deviceName(i)][askName]) != deviceName(i) {
					return false
				}
			}
			return true
		}, askName)
	}
	first, err := askAll()
	if err != nil {
		return err
	}
	again, err := median(pings, askAll)
	peak, peakErr := proxy.PeakMemory()
	if err := errors.Join(err, peakErr, r.checkKept()); err != nil {
		return err
	}
	row(first.Seconds(), "s", "nornir: first nr.cli on %d devices, with the logins", len(r))
	row(again.Seconds(), "s", "  on the kept connections")
	row(float64(peak)/1e6, "MB", "  proxy's resident memory at its highest")
	_, err = weighIdle(proxy)
	return err
}

// weighIdle returns the proportional memory of a daemon that has had time to give some back.
func weighIdle(d *rig.Daemon) (int, error) {
	const idle = 30 * time.Second // a round of SSH's keep-alives
	time.Sleep(idle / 2)
	used := processorTime(d)
	time.Sleep(idle)
	memory, err := d.Memory("Pss")
	row(float64(memory)/1e6, "MB", "  proportional memory when idle")
	row(100*float64(processorTime(d)-used)/float64(idle), "%", "  use of a core when idle")
	return memory, err
}

// deltaproxy measures one process in which each device is a minion, connected through the type napalm.
func (b bench) deltaproxy(ctx context.Context) error {
	r, err := newRack(b.proxies)
	if err != nil {
		return err
	}
	defer r.close()
	var ids, ports []string
	for i, d := range r {
		ids, ports = append(ids, deviceName(i)), append(ports, fmt.Sprint(d.Port()))
	}
	began := time.Now()
	s, proxy, err := proxySite(ctx, b.bin, r, map[string]string{
		"pillar/hub.sls": "proxy: {proxytype: deltaproxy, ids: [" + strings.Join(ids, ", ") + "]}",
		"pillar/device.sls": fmt.Sprintf("proxy: {proxytype: napalm, driver: ios, host: %s, username: %s, passwd: %s, known_hosts: $DIR/known_hosts,\n"+
			"  optional_args: {port: {{ [%s][grains.id[2:] | int] }} }}", devicetest.Host, devicetest.Username, devicetest.Password, strings.Join(ports, ", ")),
	})
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.AwaitMinions(ctx, len(r)+1); err != nil {
		return err
	}
	row(time.Since(began).Seconds(), "s", "deltaproxy: %d napalm minions make their keys, sign in and connect", len(r))
	took, err := median(pings, func() (time.Duration, error) {
		return matching(ctx, s, "sw*", len(r), "net.cli", func(id string, result struct{ Out map[string]string }) bool {
			return strings.TrimSpace(result.Out[askName]) == id
		}, askName)
	})
	busy, busyErr := proxy.Memory("Pss")
	if err := errors.Join(err, busyErr, r.checkKept()); err != nil {
		return err
	}
	row(took.Seconds(), "s", "  net.cli on all")
	row(float64(busy)/1e3/float64(len(r)), "KB", "  proportional memory for each device, straight after")
	idle, err := weighIdle(proxy)
	each := float64(idle) / float64(len(r))
	if row(each/1e3, "KB", "  idle memory for each device"); err != nil || b.salt == "" {
		return err
	}
	salts, err := b.saltProxy(ctx)
	if err == nil {
		row(float64(salts)/each, "times", "  as much as a device of Brine's")
	}
	return err
}

// saltProxy returns the idle memory of one dummy proxy of Salt's.
func (b bench) saltProxy(ctx context.Context) (int, error) {
	s, proxy, err := proxySite(ctx, b.salt, nil, map[string]string{"pillar/hub.sls": "proxy: {proxytype: dummy}"})
	if err != nil {
		return 0, err
	}
	defer s.Close()
	if err := s.AwaitMinions(ctx, 1); err != nil {
		return 0, err
	}
	fmt.Println("Salt: one dummy proxy")
	return weighIdle(proxy)
}
