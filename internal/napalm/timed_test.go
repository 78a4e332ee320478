package napalm

import (
	"context"
	"log/slog"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/terminal"
)

func TestARevertThatIsDeniedWaitsForALoginThatWorks(t *testing.T) {
	box, log := devicetest.New(t, devicetest.Script{Config: "ntp server 192.0.2.1"}), slog.New(slog.DiscardHandler)
	var tries atomic.Int32
	var admitted atomic.Bool
	open := func(ctx context.Context, n *device.Network, l device.Login) (*terminal.Session, error) {
		if tries.Add(1); !admitted.Load() {
			l.Password = "former"
		}
		return terminal.Opener(nil)(ctx, n, l)
	}
	d := New(device.Keep(device.NewNetwork(1, log), box.Login(), device.Policy{Idle: -1}, open), Settings{Login: box.Login(), Folder: t.TempDir(), Log: log})
	defer d.Close()
	id, err := d.note("1", pending{Kind: proxyRevert, Text: "hostname r1\n"})
	if err != nil {
		t.Fatal(err)
	}
	for range 3 {
		d.doWhatIsDue()
	}
	if err := d.Awaits(id); err != nil || tries.Load() != 1 {
		t.Fatalf("after %d logins: %v", tries.Load(), err)
	}
	admitted.Store(true)
	if err := d.Reach(t.Context()); err != nil {
		t.Fatal(err)
	}
	if d.doWhatIsDue(); d.Awaits(id) == nil || strings.Contains(box.Running(), "ntp") {
		t.Errorf("the revert left\n%s", box.Running())
	}
}
