package napalm_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/napalm"
)

const (
	first  = "ntp server 192.0.2.1"
	second = "ntp server 192.0.2.2"
)

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

func load(t *testing.T, d *napalm.Device, l napalm.Load) napalm.Loaded {
	t.Helper()
	loaded, err := d.Load(t.Context(), l)
	if err != nil {
		t.Fatal(err)
	}
	return loaded
}

func stored(folder, pattern string) int {
	files, _ := filepath.Glob(filepath.Join(folder, pattern))
	return len(files)
}

// backdate moves a pending change to a time in the past, as a proxy that was down would find it.
func backdate(t *testing.T, folder, id string, from time.Time, ago time.Duration) {
	t.Helper()
	name := filepath.Join(folder, id+".json")
	text, err := os.ReadFile(name)
	if err == nil {
		err = os.WriteFile(name, []byte(strings.Replace(string(text), from.Format(time.RFC3339Nano), time.Now().Add(-ago).Format(time.RFC3339Nano), 1)), 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
}

func lines() map[string]string {
	return map[string]string{
		"cisco_ios": first, "cisco_nxos": first, "cisco_asa": first, "cisco_xr": first, "arista_eos": first,
		"juniper_junos": "set system ntp server 192.0.2.1", "paloalto_panos": "set deviceconfig system dns-setting servers primary 192.0.2.1",
		"fortinet": "config system global\nset alias 192.0.2.1\nend",
	}
}

func TestLoadHoldCommitAndRollBack(t *testing.T) {
	for platform, text := range lines() {
		t.Run(platform, func(t *testing.T) {
			box := devicetest.New(t, devicetest.Script{Platform: platform})
			d, before := proxyOf(t, box.Login(), t.TempDir()), box.Running()
			for _, l := range []napalm.Load{{Text: text, DryRun: true}, {Text: text, Hold: true}} {
				if diff := load(t, d, l).Diff; !strings.Contains(diff, "192.0.2.1") || box.Running() != before {
					t.Fatalf("%+v gave %q, and left\n%s", l, diff, box.Running())
				}
			}
			if diff, err := d.Commit(t.Context(), ""); err != nil || diff == "" || !strings.Contains(box.Running(), "192.0.2.1") {
				t.Fatalf("the commit gave %q, %v", diff, err)
			}
			if saves := platform == "cisco_ios" || platform == "arista_eos"; saves && box.Startup() != box.Running() {
				t.Error("the commit was not saved")
			}
			if diff := load(t, d, napalm.Load{Text: text}).Diff; diff != "" {
				t.Errorf("the second load changed %q", diff)
			}
			if _, err := d.Rollback(t.Context()); platform != "paloalto_panos" && (err != nil || strings.Contains(box.Running(), "192.0.2.1")) {
				t.Errorf("the rollback gave %v, and left\n%s", err, box.Running())
			}
		})
	}
}

func TestARejectedLineLeavesNothingBehind(t *testing.T) {
	for _, platform := range []string{"cisco_ios", "arista_eos"} {
		box, folder := devicetest.New(t, devicetest.Script{Platform: platform}), t.TempDir()
		d, before := proxyOf(t, box.Login(), folder), box.Running()
		for _, revertAt := range []time.Time{{}, time.Now().Add(time.Hour)} {
			loaded, err := d.Load(t.Context(), napalm.Load{Text: first + "\nbogus", RevertAt: revertAt})
			if err == nil || loaded != (napalm.Loaded{}) || box.Running() != before || stored(folder, "*") > 0 {
				t.Errorf("%s gave %+v, %v, and left\n%s", platform, loaded, err, box.Running())
			}
		}
	}
}

func TestARevertOutlivesItsProxy(t *testing.T) {
	later := time.Now().Add(time.Hour)
	for _, platform := range []string{"cisco_ios", "cisco_nxos", "cisco_xr", "cisco_asa", "fortinet"} {
		t.Run(platform, func(t *testing.T) {
			box, folder := devicetest.New(t, devicetest.Script{Platform: platform}), t.TempDir()
			d := proxyOf(t, box.Login(), folder)
			id := load(t, d, napalm.Load{Text: lines()[platform], RevertAt: later, JobID: "7"}).ID
			next := load(t, d, napalm.Load{Text: strings.Replace(lines()[platform], ".2.1", ".2.2", 1), RevertAt: later, JobID: "7"}).ID
			if id != "7" || next == id || next == "" || !strings.Contains(box.Running(), "192.0.2.2") {
				t.Fatalf("the commits are %q and %q, and left\n%s", id, next, box.Running())
			}
			d.Close()
			backdate(t, folder, id, later, 24*time.Hour)
			proxyOf(t, box.Login(), folder).Resume()
			await(t, "both reverts to be over", func() bool { return stored(folder, "*") == 0 })
			if strings.Contains(box.Running(), "192.0.2.") {
				t.Errorf("the revert left\n%s", box.Running())
			}
		})
	}
}

func TestAPushThatCutsTheConnectionIsReverted(t *testing.T) {
	box := devicetest.New(t, devicetest.Script{Faults: map[string]devicetest.Fault{second: devicetest.Drop}})
	d, before := proxyOf(t, box.Login(), t.TempDir()), box.Running()
	if loaded, err := d.Load(t.Context(), napalm.Load{Text: first + "\n" + second, RevertAt: time.Now()}); err == nil || loaded.ID == "" {
		t.Fatalf("the push gave %+v, %v", loaded, err)
	}
	await(t, "the revert", func() bool { return box.Running() == before })
}

func TestAConfirmedCommitStaysAndIsSaved(t *testing.T) {
	for platform, ownTimer := range map[string]bool{"cisco_ios": false, "arista_eos": true, "juniper_junos": true} {
		box, folder := devicetest.New(t, devicetest.Script{Platform: platform}), t.TempDir()
		d, saves := proxyOf(t, box.Login(), folder), platform != "juniper_junos"
		id := load(t, d, napalm.Load{Text: lines()[platform], RevertAt: time.Now().Add(time.Hour)}).ID
		if saves && strings.Contains(box.Startup(), first) || ownTimer && d.Cancel(t.Context(), id) == nil {
			t.Errorf("%s: a commit on trial was saved, or the device's timer was said to be cancelled", platform)
		}
		if err := d.Confirm(t.Context(), id); err != nil || box.ExpireTimedCommit() || stored(folder, "*") > 0 || saves && !strings.Contains(box.Startup(), first) {
			t.Errorf("%s: confirming gave %v", platform, err)
		}
		if err := d.Confirm(t.Context(), id); err == nil {
			t.Errorf("%s: it was confirmed twice", platform)
		}
		load(t, d, napalm.Load{Text: strings.Replace(lines()[platform], ".2.1", ".2.2", 1), RevertAt: time.Now().Add(time.Hour)})
		if box.ExpireTimedCommit() != ownTimer {
			t.Errorf("%s: the device's own timer should be used: %v", platform, ownTimer)
		}
	}
}

func TestNothingIsPushedThatCouldNotBeReverted(t *testing.T) {
	box := devicetest.New(t, devicetest.Script{Platform: "paloalto_panos"})
	before := box.Running()
	_, err := proxyOf(t, box.Login(), t.TempDir()).Load(t.Context(), napalm.Load{Text: lines()["paloalto_panos"], RevertAt: time.Now().Add(time.Hour)})
	if err == nil || !strings.Contains(err.Error(), "could not be reverted") || box.Running() != before {
		t.Errorf("the load gave %v", err)
	}
}

func TestTimedCommits(t *testing.T) {
	box, folder, later := devicetest.New(t, devicetest.Script{}), t.TempDir(), time.Now().Add(time.Hour)
	d, before := proxyOf(t, box.Login(), folder), box.Running()
	postpone := func(text string) string { return load(t, d, napalm.Load{Text: text, CommitAt: later}).ID }
	due, missed, cancelled, rejected := postpone(first), postpone(second), postpone("ntp server 192.0.2.3"), postpone("bogus")
	if d.Confirm(t.Context(), cancelled) == nil || d.Cancel(t.Context(), cancelled) != nil || box.Running() != before {
		t.Fatal("a timed commit can only be cancelled, and waits")
	}
	backdate(t, folder, due, later, time.Second)
	backdate(t, folder, rejected, later, time.Minute)
	backdate(t, folder, missed, later, time.Hour)
	if err := os.WriteFile(filepath.Join(folder, "1.json"), []byte("{"), 0o600); err != nil {
		t.Fatal(err)
	}
	d.Resume()
	await(t, "the commit", func() bool { return strings.Contains(box.Startup(), first) && stored(folder, "*") == 3 })
	if strings.Count(box.Running(), "ntp server") != 1 || stored(folder, "*.failed") != 3 {
		t.Errorf("the missed, the rejected and the damaged one should be set aside:\n%s", box.Running())
	}
}

func TestAStoredRevertIsOnlyForItsHost(t *testing.T) {
	const record = `{"kind":"revert","host":"%s","made":"2020-01-01T00:00:00Z","due":"2020-01-01T00:05:00Z","text":"hostname r1\n","replace":true}`
	for host, stays := range map[string]bool{devicetest.Host: false, "elsewhere": true} {
		box, folder := devicetest.New(t, devicetest.Script{Config: first}), t.TempDir()
		if err := os.WriteFile(filepath.Join(folder, "1.json"), []byte(strings.Replace(record, "%s", host, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		proxyOf(t, box.Login(), folder).Resume()
		await(t, "the revert to be seen to", func() bool { return stored(folder, "*.json") == 0 })
		if strings.Contains(box.Running(), first) != stays {
			t.Errorf("a revert for %s left\n%s", host, box.Running())
		}
	}
}

func TestTimedChangesLeaveWhatIsHeld(t *testing.T) {
	later := time.Now().Add(time.Hour)
	for _, timed := range []napalm.Load{{Text: first, CommitAt: later}, {Text: first, RevertAt: later}} {
		box, folder := devicetest.New(t, devicetest.Script{}), t.TempDir()
		d := proxyOf(t, box.Login(), folder)
		id := load(t, d, timed).ID
		load(t, d, napalm.Load{Text: second, Hold: true})
		backdate(t, folder, id, later, time.Second)
		d.Resume()
		await(t, "the timed change", func() bool { return stored(folder, "*") == 0 })
		if strings.Contains(box.Running(), second) {
			t.Errorf("%+v took what was held along", timed)
		}
		if diff, err := d.Commit(t.Context(), ""); err != nil || diff != "+"+second {
			t.Errorf("after %+v, the commit gave %q, %v", timed, diff, err)
		}
	}
}
