package master_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/netip"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A middle stands between a minion and the master's request port, and can change the replies.
type middle struct {
	master   *transport.Requester
	change   atomic.Pointer[func(reply value.Value) value.Value]
	previous atomic.Pointer[value.Value] // the last reply that passed unchanged
}

// intercept returns a middle, and the line of configuration that leads a minion to it.
func intercept(t *testing.T, f *fleettest.Fleet) (m *middle, config string) {
	m = &middle{master: transport.NewRequester(f.Address, 1<<20)}
	t.Cleanup(m.master.Close)
	server := must(must(transport.Configure(value.NewDict(0))).NewServer(transport.Limits{Known: 1 << 20, Unproven: 10}, slog.New(slog.DiscardHandler)))
	listener := must(server.Listen(t.Context(), "127.0.0.1:0"))
	go server.ServeRequests(t.Context(), listener, m, 0)
	return m, fmt.Sprintf("master: %q\nrequest_channel_tries: 1\n", listener.Addr())
}

func (*middle) Knows(netip.Addr) bool                     { return true }
func (*middle) TakeLink(_ context.Context, conn net.Conn) { conn.Close() }

func (m *middle) Handle(ctx context.Context, request transport.Request) ([]byte, error) {
	body, err := m.master.Request(ctx, request.Body)
	if err != nil {
		return nil, err
	}
	reply := must(wire.Unmarshal(body))
	if change := m.change.Load(); change != nil {
		return wire.Marshal((*change)(reply))
	}
	m.previous.Store(&reply)
	return body, nil
}

func (m *middle) during(change func(value.Value) value.Value, call func() error) error {
	m.change.Store(&change)
	defer m.change.Store(nil)
	return call()
}

func (m *middle) replay(value.Value) value.Value { return *m.previous.Load() }

// reject turns the answer to a sign-in into a rejection, under the signature that it had.
func reject(reply value.Value) value.Value {
	outer, _ := reply.(*value.Dict)
	nonce := must(wire.UnmarshalDict(wire.Binary(outer.Get("load")))).Get("nonce")
	outer.Set("load", value.Bytes(must(wire.Marshal(value.DictOf("ret", false, "nonce", nonce)))))
	return outer
}

func TestAMinionRefusesRepliesThatWereChangedOrReplayed(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	m, config := intercept(t, f)
	ctx, a := t.Context(), signedIn(t, f, "web", config)
	signIn := func() error { return a.SignIn(ctx) }
	compile := func() error { _, err := a.Compile(ctx, pillar.Request{}); return err }
	listEnvs := func() error { _, err := a.Request(ctx, "_file_envs", nil); return err }
	// Anyone who knows a minion's public key can seal a pillar for it.
	forgePillar := func(value.Value) value.Value {
		key, public := wire.NewKey(), must(pki.ReadPublic(f.Options("web").Text("pki_dir")+"/minion.pub"))
		encrypted := value.Bytes(must(public.Encrypt("", []byte(key.Text()))))
		data := must(wire.Marshal(value.DictOf("key", encrypted, "pillar", value.DictOf("forged", true))))
		return value.DictOf("key", encrypted, "pillar", must(key.Seal(value.DictOf("data", value.Bytes(data), "sig", value.Bytes("none")), "")))
	}
	for _, c := range []struct {
		call   func() error
		change func(value.Value) value.Value
		want   string
	}{
		{signIn, m.replay, "another request"},
		{signIn, reject, "does not have the key"},
		{signIn, func(value.Value) value.Value { return value.DictOf("load", value.DictOf("ret", false)) }, "unsigned"},
		{compile, m.replay, "another request"},
		{compile, forgePillar, "not signed by the master"},
		{listEnvs, m.replay, "does not answer this request"},
	} {
		f.Check(c.call())
		if err := m.during(c.change, c.call); err == nil || !strings.Contains(err.Error(), c.want) || errors.Is(err, agent.ErrRejected) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestAnUnverifiedRejectionDoesNotEndAMinion(t *testing.T) {
	f := fleettest.New(t, autoAccept)
	m, config := intercept(t, f)
	f.Check(m.during(reject, func() error {
		f.StartMinion("web", config+"brine_link: false").AwaitLog("unverified", 1)
		return nil
	}))
	f.AwaitPing("web")
}
