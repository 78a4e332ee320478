//go:build integration

package snmp

import (
	"regexp"
	"testing"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

func v3(auth, priv string) *value.Dict {
	return value.DictOf("version", "v3", "auth", value.DictOf("method", "sha1", "password", auth), "priv", value.DictOf("method", "aes", "password", priv))
}

func TestSnmpd(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "ip link add probe address 02:00:00:ff:00:01 type bridge")
	port, ctx := peertest.Snmpd(t), t.Context()
	as := func(user string, extras *value.Dict) *Session {
		return peertest.MustConnect(t, Open, device.Login{Host: "127.0.0.1", Port: port, Credentials: device.Credentials{Username: user}, Extras: extras})
	}
	want := func(found []Binding, err error) func(pattern string) {
		return func(pattern string) {
			t.Helper()
			if err != nil || !regexp.MustCompile(pattern).MatchString(listed(found)) {
				t.Errorf("got %s, %v, want %s", listed(found), err, pattern)
			}
		}
	}
	location, contact, interfaces := oid("1.3.6.1.2.1.1.6.0"), oid(".1.3.6.1.2.1.1.4.0"), oid("1.3.6.1.2.1.2.2.1")
	for version, extras := range map[string]*value.Dict{
		"v1": value.DictOf("version", "v1", "community", "changer"), "v2c": value.DictOf("community", "changer"), "v3": v3("auth-secret", "priv-secret"),
	} {
		s := as("ops", extras)
		want(s.Get(ctx, location, oid("1.3.6.1.2.1.1.3.0"), oid("1.3.6.1.2.1.1.2.0")))(`^.* = 'Rack 4'\n.* = '0:\d\d:.*'\n.* = '1\.3\.6\.1\.4\.1\.8072.*'\n$`)
		want(s.GetNext(ctx, location[:8]))(`^1.3.6.1.2.1.1.6.0 = 'Rack 4'\n$`)
		want(s.Walk(ctx, 0, oid("1.3.6.1.2.1.2.2.1.6"), oid("1.3.6.1.2.1.4.20.1.1"), oid("1.3.7")))(`'02:00:00:ff:00:01'\n.* = '127.0.0.1'\n$`)
		_, err := s.Get(ctx, oid("1.3.6.1.2.1.1.99.0"))
		peertest.WantError(t, err, "rejected 'get 1.3.6.1.2.1.1.99.0': NoSuch")

		assignment, _ := Assign(contact, "string", "noc "+version)
		for i, dryRun := range []bool{true, false, false} {
			if _, effect, err := s.Set(ctx, []Assignment{assignment}, dryRun); err != nil || effect.Changed != (i < 2) {
				t.Errorf("%s: set %d gave %+v, %v", version, i, effect, err)
			}
		}
		want(s.Get(ctx, contact))("'noc " + version)
	}

	s := as("", value.DictOf("community", "looker"))
	found, err := s.Walk(ctx, 7, interfaces)
	if rows := Rows(found, len(interfaces)); err != nil || !regexp.MustCompile(`^\[\{'0': '1', '1': 1, '2': 'lo', .*'2': 'probe'`).MatchString(value.Repr(rows)) {
		t.Errorf("the table is %s, %v", value.Repr(rows), err)
	}
	singles, listing, err := s.BulkGet(ctx, []OID{location[:8]}, []OID{interfaces}, 3)
	want(singles, err)(`^.*'Rack 4'\n$`)
	want(listing, err)(`^(.*\n){3}$`)

	traps, _ := Assign(oid("1.3.6.1.2.1.11.30.0"), "integer", "1")
	_, _, err = s.Set(ctx, []Assignment{traps}, false)
	peertest.WantError(t, err, "NoAccess")
	if _, effect, err := as("ops", v3("auth-secret", "priv-secret")).Set(ctx, []Assignment{traps}, false); err != nil || !effect.Changed {
		t.Errorf("setting a number gave %+v, %v", effect, err)
	}
	_, err = as("ops", v3("wrong-secret", "priv-secret")).Get(ctx, location)
	peertest.WantError(t, err, "does not take this SNMP v3 user")
	_, err = as("nobody", v3("auth-secret", "priv-secret")).Get(ctx, location)
	peertest.WantError(t, err, "does not take this SNMP v3 user")
	_, err = as("", value.DictOf("community", "wrong", "timeout", 0.1)).Get(ctx, location)
	peertest.WantError(t, err, "wrong community")
}
