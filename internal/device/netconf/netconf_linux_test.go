//go:build integration

package netconf

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/peertest"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func describing(t *testing.T, name, rest string) Transaction {
	config, err := ParseFragment("config", `<interfaces xmlns="urn:ietf:params:xml:ns:yang:ietf-interfaces"><interface><name>`+name+
		`</name><type xmlns:t="urn:ietf:params:xml:ns:yang:iana-if-type">t:ethernetCsmacd</type>`+rest+`</interface></interfaces>`)
	if err != nil {
		t.Fatal(err)
	}
	return Transaction{Edit: Edit{Config: config}, Validate: true, Confirmed: true, ConfirmWithin: 60}
}

func holds(t *testing.T, s *Session, source Datastore, text string) bool {
	t.Helper()
	config, err := s.GetConfig(t.Context(), source, Query{})
	if err != nil {
		t.Fatal(err)
	}
	return strings.Contains(config, text)
}

func wantSteps(t *testing.T, s *Session, edit Transaction, changed bool, want string) device.Effect {
	t.Helper()
	steps, effect, err := s.Transact(t.Context(), edit)
	var names []string
	for _, step := range steps {
		names = append(names, step.Name)
	}
	if got := strings.Join(names, " "); err != nil || got != want || effect.Changed != changed {
		t.Fatalf("got %s, %+v, %v", got, effect, err)
	}
	return effect
}

func TestNetconfd(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	login := peertest.Netconfd(t, "")
	for _, version := range []string{"1.0", "1.1"} {
		login.Extras.Set("preferred_netconf_version", version)
		s, name := peertest.MustConnect(t, Open, login), "eth"+version
		edit := describing(t, name, "<description>R&amp;D é</description>")
		edit.DryRun = true
		planned := wantSteps(t, s, edit, true, "discard_changes edit_config validate discard_changes")
		if !strings.Contains(planned.Diff, "+        <name>"+name) || holds(t, s, Running(), name) || holds(t, s, Candidate(), name) {
			t.Errorf("the dry run gave\n%s", planned.Diff)
		}
		edit.DryRun = false
		if made := wantSteps(t, s, edit, true, "discard_changes edit_config commit_confirmed commit"); made != planned || !holds(t, s, Running(), "R&amp;D é") {
			t.Errorf("the push gave\n%s", made.Diff)
		}
		wantSteps(t, s, edit, false, "discard_changes edit_config discard_changes")
	}

	s, other, ctx := peertest.MustConnect(t, Open, login), peertest.MustConnect(t, Open, login), t.Context()
	_, effect, err := s.Transact(ctx, describing(t, "bad", "<enabled>perhaps</enabled>"))
	if _, rejected := errors.AsType[*device.Rejected](err); !rejected || effect.Changed || holds(t, s, Candidate(), "bad") {
		t.Errorf("a bad value gave %+v, %v", effect, err)
	}
	if _, err := other.Lock(ctx, Candidate()); err != nil {
		t.Fatal("the failed transaction kept its lock: ", err)
	}
	_, _, err = s.Transact(ctx, describing(t, "late", ""))
	peertest.WantError(t, err, "lock-denied")

	_, edited, editErr := other.EditConfig(ctx, describing(t, "stepwise", "").Edit)
	_, committed, commitErr := other.Commit(ctx, Commit{})
	if err := errors.Join(editErr, commitErr); err != nil || !edited.Changed || committed != edited {
		t.Errorf("edit and commit gave %+v, %+v, %v", edited, committed, err)
	}
	filter, _ := NewFilter("xpath", `/interfaces/interface[name="stepwise"]`)
	if got, err := s.Get(ctx, Query{Filter: filter, WithDefaults: "report-all"}); err != nil || !strings.Contains(got, "<enabled>true") || strings.Contains(got, "eth1") {
		t.Errorf("get gave %s, %v", got, err)
	}
	if got, err := s.GetSchema(ctx, "iana-if-type", "", ""); err != nil || !strings.Contains(got, "module iana-if-type {\n") {
		t.Errorf("get-schema gave %.300s, %v", got, err)
	}
}

func TestADeviceWithoutACandidate(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	login := peertest.Netconfd(t, "--target=running")
	login.SSH.TrustOnFirstUse = false
	_, err := peertest.Connect(t, Open, login)
	peertest.WantError(t, err, "To trust it")
	login.Extras.Set("hostkey_verify", false)
	s, edit := peertest.MustConnect(t, Open, login), describing(t, "eth0", "")
	edit.DryRun = true
	_, _, err = s.Transact(t.Context(), edit)
	peertest.WantError(t, err, "not of a candidate")
	edit.DryRun = false
	wantSteps(t, s, edit, true, "edit_config validate")
	wantSteps(t, s, edit, false, "edit_config validate")
}

func TestUnrulyDevices(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	hello := func(version string) string {
		return fmt.Sprintf("echo '<hello><capabilities><capability>%s%s</capability></capabilities></hello>]]>]]>'; ", base, version)
	}
	for script, words := range map[string]string{
		"sleep 600":                "did not answer by NETCONF within",
		hello("1.1") + "sleep 600": "did not answer by NETCONF within",
		hello("1.0") + "yes '<notification/>]]>]]>'":                "did not answer by NETCONF within",
		hello("1.0") + "yes":                                        "limit of 32 MiB",
		hello("1.1") + `printf '\n#4000000000\n'; yes`:              "limit of 32 MiB",
		hello("1.1") + "yes":                                        "broke NETCONF's framing",
		hello("1.1") + `head -c 300 >/dev/null; printf '\n#99\n<r'`: "closed the NETCONF session",
		hello("1.0") + "echo '<rpc-reply><a>]]>]]>'; sleep 600":     "not well-formed",
		hello("2.0") + "sleep 600":                                  "does not speak NETCONF",
	} {
		login := peertest.Subsystem(t, script)
		if strings.Contains(words, "did not answer") {
			login.Extras.Set("timeout_ops", time.Second.Seconds())
		}
		s, err := peertest.Connect(t, Open, login)
		if err == nil {
			if _, err = s.Get(t.Context(), Query{}); s.Alive() {
				t.Errorf("%s: the session is kept", script)
			}
		}
		peertest.WantError(t, err, words)
	}
}

// refusesToConfirm says nothing until it has the client's hello. Its data is the number of messages so far.
const refusesToConfirm = `exec python3 -u -c '
import os
pending, count = "", 0
while more := os.read(0, 4096).decode():
    *messages, pending = (pending + more).split("]]>]]>")
    for message in messages:
        count += 1
        if "<hello" in message:
            offer = "base:1.0", "capability:candidate:1.0", "capability:confirmed-commit:1.0"
            reply = "<hello><capabilities>%s</capabilities></hello>" % "".join("<capability>urn:ietf:params:netconf:%s</capability>" % c for c in offer)
        elif "<commit></commit>" in message:
            reply = "<rpc-reply><rpc-error><error-tag>in-use</error-tag></rpc-error></rpc-reply>"
        else:
            reply = "<rpc-reply><data>%d</data></rpc-reply>" % count
        print(reply + "]]>]]>")
'`

func TestACommitThatCannotBeConfirmedEndsTheSession(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, "")
	s := peertest.MustConnect(t, Open, peertest.Subsystem(t, refusesToConfirm))
	_, effect, err := s.Transact(t.Context(), describing(t, "eth0", ""))
	if peertest.WantError(t, err, "in-use"); effect.Changed || s.Alive() {
		t.Errorf("got %+v, and the session is kept: %v", effect, s.Alive())
	}
}
