//go:build integration

package device_test

import (
	"testing"

	"github.com/brine-project/brine/internal/device/netconf"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestNetconfThroughAJumpHost(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	b, login := newBastion(t), peertest.Netconfd(t, "")
	login.Jump = &b.login
	_, err := peertest.MustConnect(t, netconf.Open, login).GetConfig(t.Context(), netconf.Running(), netconf.Query{})
	if err != nil || b.forwards.Load() != 1 {
		t.Errorf("got %v, by %d streams", err, b.forwards.Load())
	}
}
