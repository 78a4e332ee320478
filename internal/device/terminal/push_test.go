package terminal_test

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/diag"
)

func push(t *testing.T, s *terminal.Session, c terminal.Change) terminal.Result {
	t.Helper()
	result, err := s.Push(t.Context(), c)
	if err != nil {
		t.Fatalf("%v\n%s", err, result.Output)
	}
	return result
}

func running(t *testing.T, s *terminal.Session) string {
	t.Helper()
	text, err := s.Running(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return text
}

// describe returns the lines that give a port a description.
func describe(platform, port, text string) string {
	switch platform {
	case "juniper_junos", "paloalto_panos":
		return "set interfaces " + port + " description " + text + "\n"
	case "fortinet":
		return "config system interface\nedit \"" + port + "\"\nset description " + text + "\nnext\nend\n"
	}
	return "interface " + port + "\n description " + text + "\n"
}

func eachPlatform(t *testing.T, test func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session)) {
	for _, name := range devicetest.Platforms() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := devicetest.New(t, devicetest.Script{Platform: name, Config: describe(name, "port1", "old")})
			test(t, name, d, open(t, d.Login()))
		})
	}
}

func TestFortiOSIsLeftWhereItHasNoAbort(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Platform: "fortinet", Answer: func(line string) (string, bool) {
		return "Unknown action 0", line == "abort"
	}})
	s := open(t, d.Login())
	if _, err := s.Push(t.Context(), terminal.Change{Text: "config system interface\nbogus\nend"}); err == nil || !s.Alive() {
		t.Errorf("%v; alive: %v", err, s.Alive())
	}
}

func TestPushTellsTheTruth(t *testing.T) {
	eachPlatform(t, func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session) {
		before, text := d.Running(), describe(name, "port1", "new")
		dry := push(t, s, terminal.Change{Text: text, DryRun: true})
		if dry.Changed || !strings.Contains(dry.Diff, "old") || !strings.Contains(dry.Diff, "new") || d.Running() != before {
			t.Fatalf("dry run: %+v\n%s", dry, d.Running())
		}
		if got := push(t, s, terminal.Change{Text: text}); !got.Changed || got.Diff != dry.Diff || d.Running() != strings.Replace(before, "old", "new", 1) {
			t.Fatalf("push: %+v, foreseen %q\n%s", got, dry.Diff, d.Running())
		}
		for _, dry := range []bool{true, false} {
			if got := push(t, s, terminal.Change{Text: text, DryRun: dry}); got.Changed || got.Diff != "" {
				t.Errorf("again: %+v", got)
			}
		}
		got, err := s.Rollback(t.Context())
		if name == "paloalto_panos" {
			if diag.KindOf(err) != diag.Argument {
				t.Errorf("rollback is refused: %v", err)
			}
		} else if err != nil || !got.Changed || d.Running() != before {
			t.Errorf("rollback: %+v, %v\n%s", got, err, d.Running())
		}
	})
}

func TestLineRejectedMidway(t *testing.T) {
	eachPlatform(t, func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session) {
		got, err := s.Push(t.Context(), terminal.Change{Text: describe(name, "port2", "first") + describe(name, "port1", "bogus") + describe(name, "port3", "last")})
		took := !s.Platform().HasCandidate()
		if !rejected(err, "description bogus") || got.Changed != took || strings.Contains(got.Diff, "first") != took {
			t.Errorf("%+v, %v", got, err)
		}
		if now := running(t, s); strings.Contains(now, "first") != took || strings.Contains(now, "last") {
			t.Error(now)
		}
		if got := push(t, s, terminal.Change{Text: describe(name, "port4", "next")}); strings.Contains(got.Diff, "first") {
			t.Errorf("the failed push was left in the candidate: %+v", got)
		}
		if took {
			return
		}
		before := d.Running()
		if got, err := s.Push(t.Context(), terminal.Change{Text: describe(name, "port1", "unsound")}); !rejected(err, "'commit'") || got.Changed || got.Diff != "" || d.Running() != before {
			t.Errorf("failed commit: %+v, %v", got, err)
		}
	})
}

func TestReplace(t *testing.T) {
	eachPlatform(t, func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session) {
		if name == "paloalto_panos" {
			return
		}
		want, change := d.Running(), terminal.Change{Text: running(t, s), Replace: true, DryRun: true}
		d.Configure(describe(name, "port1", "drifted") + describe(name, "port2", "stray"))
		if name == "frr" {
			want = strings.Replace(want, "end\n", "interface port2\n!\nend\n", 1) // its interfaces stay
		}
		if got := push(t, s, change); !strings.Contains(got.Diff, "stray") || !strings.Contains(d.Running(), "stray") {
			t.Errorf("dry run: %+v", got)
		}
		change.DryRun = false
		if got := push(t, s, change); !got.Changed || d.Running() != want {
			t.Errorf("%+v\n%s", got, d.Running())
		}
		if got := push(t, s, change); got.Changed {
			t.Errorf("again: %+v", got)
		}
	})
}

func TestReplacementThatDoesNotTakeFails(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Config: "ntp server 192.0.2.1", Answer: func(line string) (string, bool) {
		return "", strings.HasPrefix(line, "no ntp")
	}})
	if _, err := open(t, d.Login()).Push(t.Context(), terminal.Change{Text: "hostname r1", Replace: true}); !rejected(err, "still differs:\n-ntp server") {
		t.Error(err)
	}
}

func TestHeldChanges(t *testing.T) {
	eachPlatform(t, func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session) {
		before := d.Running()
		push(t, s, terminal.Change{Text: describe(name, "port2", "dropped"), Hold: true})
		s.Discard()
		push(t, s, terminal.Change{Text: describe(name, "port3", "one"), Hold: true})
		push(t, s, terminal.Change{Text: describe(name, "port4", "two"), Hold: true})
		diff, err := s.Compare(t.Context())
		if err != nil || !strings.Contains(diff, "one") || !strings.Contains(diff, "two") || strings.Contains(diff, "dropped") || d.Running() != before {
			t.Fatalf("%q, %v", diff, err)
		}
		if got, err := s.Commit(t.Context(), terminal.CommitOptions{}); err != nil || !got.Changed || got.Diff != diff || s.Held() {
			t.Errorf("%+v, %v", got, err)
		}
	})
}

func TestTimedRevert(t *testing.T) {
	eachPlatform(t, func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session) {
		before := d.Running()
		change := terminal.Change{Text: describe(name, "port1", "risky"), CommitOptions: terminal.CommitOptions{RevertIn: 90 * time.Second}}
		if !s.Platform().HasTimedRevert() {
			if _, err := s.Push(t.Context(), change); diag.KindOf(err) != diag.Argument || d.Running() != before {
				t.Error(err)
			}
			return
		}
		push(t, s, change)
		sent := map[string]string{"juniper_junos": "commit confirmed 2", "arista_eos": "commit timer 00:01:30"}[name]
		if !slices.Contains(d.Received(), sent) || !d.ExpireTimedCommit() || d.Running() != before {
			t.Errorf("not reverted: %q", d.Received())
		}
		push(t, s, change)
		if err := s.Confirm(t.Context()); err != nil || d.ExpireTimedCommit() || !strings.Contains(running(t, s), "risky") {
			t.Errorf("not confirmed: %v", err)
		}
	})
}

func TestSave(t *testing.T) {
	eachPlatform(t, func(t *testing.T, name string, d *devicetest.Device, s *terminal.Session) {
		push(t, s, terminal.Change{Text: describe(name, "port1", "new")})
		if name == "frr" { // vtysh does not show what is saved
			if _, err := s.Save(t.Context()); err != nil || d.Startup() != d.Running() {
				t.Error(err, d.Startup())
			}
			return
		}
		if saved, err := s.Startup(t.Context()); err != nil || strings.Contains(saved, "old") != (s.Platform().Save != "") {
			t.Errorf("%q, %v", saved, err)
		}
		if _, err := s.Save(t.Context()); err != nil {
			t.Error(err)
		}
		if saved, err := s.Startup(t.Context()); err != nil || saved != running(t, s) {
			t.Errorf("%q, %v", saved, err)
		}
	})
}

func TestConfigurationStaysConfiguration(t *testing.T) {
	for _, name := range []string{"cisco_ios", "cisco_xr", "arista_eos"} {
		d := devicetest.New(t, devicetest.Script{Platform: name})
		s, before := open(t, d.Login()), d.Running()
		text := "configure terminal\nntp server 192.0.2.1\nend\nexit\nexit\nntp server 192.0.2.2\nexit"
		if got := push(t, s, terminal.Change{Text: text, DryRun: true}); strings.Count(got.Diff, "ntp server") != 2 || d.Running() != before {
			t.Errorf("%s: %+v", name, got)
		}
		if push(t, s, terminal.Change{Text: text}); strings.Count(d.Running(), "ntp server") != 2 {
			t.Errorf("%s: %s", name, d.Running())
		}
	}
}

func TestBadChangesSendNothing(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Platform: "cisco_xr"})
	s := open(t, d.Login())
	sent := len(d.Received())
	for want, change := range map[string]terminal.Change{
		"line 2 of the configuration, 'commit', would act outside": {Text: "hostname a\ncommit", DryRun: true},
		"line 1 of the configuration has the control character":    {Text: "hostname a\x1areload"},
		"line 1 of the configuration has a line break":             {Text: "hostname a\rreload"},
		"begins a banner that does not end":                        {Text: "banner motd #\nhello"},
		"the configuration is empty":                               {Text: "!\n", Replace: true},
		"comment has a line break":                                 {Text: "hostname a", CommitOptions: terminal.CommitOptions{Comment: "a\nreload"}},
	} {
		if _, err := s.Push(t.Context(), change); err == nil || !strings.Contains(err.Error(), want) || len(d.Received()) != sent {
			t.Errorf("%q: %v", change.Text, err)
		}
	}
}

func TestRejectedBannerRunsNoneOfItsText(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{})
	_, err := open(t, d.Login()).Push(t.Context(), terminal.Change{Text: "banner bogus %\nhostname text\n%"})
	if !rejected(err, "banner bogus") || slices.Contains(d.Received(), "hostname text") {
		t.Error(err, d.Received())
	}
}

func TestPasswordsEncryptedAfreshAreNoChange(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Platform: "fortinet", Answer: func(line string) (string, bool) {
		return "config system admin\n    edit \"ops\"\n        set password ENC " + rand.Text() + "\n    next\nend", line == "show"
	}})
	if got := push(t, open(t, d.Login()), terminal.Change{Text: "config system admin\nend"}); got.Changed {
		t.Errorf("%+v", got)
	}
}

func TestBannersAndNewNames(t *testing.T) {
	t.Parallel()
	for name, banner := range map[string]string{"cisco_ios": "banner motd %\n! keep ^ out\n\nr1#\n%\n", "arista_eos": "banner motd\n! keep ^ out\n\nr1#\nEOF\n"} {
		d := devicetest.New(t, devicetest.Script{Platform: name})
		s, change := open(t, d.Login()), terminal.Change{Text: "\ufeff" + strings.ReplaceAll(banner+"hostname core1\n", "\n", "\r\n")}
		if push(t, s, change); !strings.Contains(d.Running(), "\n! keep ^ out\n\nr1#\n") || s.Prompt() != "core1#" {
			t.Errorf("%s at %s:\n%s", name, s.Prompt(), d.Running())
		}
		change.DryRun = true
		if got := push(t, s, change); got.Diff != "" {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

func TestOthersCandidateIsLeftAlone(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Platform: "paloalto_panos"})
	other := open(t, d.Login())
	show(t, other, "configure")
	show(t, other, "set address theirs")
	if _, err := open(t, d.Login()).Push(t.Context(), terminal.Change{Text: "set address ours"}); !rejected(err, "uncommitted changes") {
		t.Error(err)
	}
	if diff := show(t, other, "run show config diff"); !strings.Contains(diff, "theirs") || strings.Contains(d.Running(), "address") {
		t.Error(diff, d.Running())
	}
}

func TestJunosTakesBraces(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Platform: "juniper_junos"})
	s, before := open(t, d.Login()), d.Running()
	if _, err := s.Push(t.Context(), terminal.Change{Text: "snmp {\n location lab;\n bogus;\n}"}); !rejected(err, "syntax error: bogus") || d.Running() != before {
		t.Error(err)
	}
	push(t, s, terminal.Change{Text: "snmp {\n location lab;\n}", CommitOptions: terminal.CommitOptions{Comment: "ticket 7"}})
	if !strings.Contains(d.Running(), "location lab;") || !slices.Contains(d.Received(), `commit comment "ticket 7"`) {
		t.Error(d.Running(), d.Received())
	}
	if got, err := open(t, d.Login()).Rollback(t.Context()); err != nil || !got.Changed || d.Running() != before {
		t.Errorf("the device's own rollback: %+v, %v", got, err)
	}
}

func TestDropMidwayIsNotCalledUnchanged(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Faults: map[string]devicetest.Fault{"ntp server 192.0.2.2": devicetest.Drop}})
	got, err := open(t, d.Login()).Push(t.Context(), terminal.Change{Text: "ntp server 192.0.2.1\nntp server 192.0.2.2"})
	if err == nil || !strings.Contains(err.Error(), "may have changed") || !got.Changed || !strings.Contains(got.Output, "192.0.2.1") {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestFortiOSQuestionIsAnswered(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Platform: "fortinet", Config: describe("fortinet", "port1", "old")})
	got := push(t, open(t, d.Login(), "timeout", 20), terminal.Change{Text: "config system interface\npurge\nend\n" + describe("fortinet", "port2", "new")})
	if now := d.Running(); !got.Changed || strings.Contains(now, "port1") || !strings.Contains(now, "port2") {
		t.Errorf("%+v\n%s", got, now)
	}
}

func TestLinesAboveJunosPromptAreNoOutput(t *testing.T) {
	const compared = "[edit system]\n+  location lab;\n[edit]\n+  snmp;"
	d := devicetest.New(t, devicetest.Script{Platform: "juniper_junos", Outputs: map[string]string{"show x": "x"}, Answer: func(line string) (string, bool) {
		return compared, line == "show | compare"
	}})
	s := open(t, d.Login())
	kept, err := s.Run(t.Context(), terminal.Command{Text: "show x", KeepPrompt: true})
	if bare := show(t, s, "show x"); err != nil || bare != "x" || kept != "x\n{master:0}\nops@r1>" {
		t.Errorf("%q; with the prompt %q, %v", bare, kept, err)
	}
	if got := push(t, s, terminal.Change{Text: "{master:0}[edit]\nset snmp", DryRun: true}); got.Diff != compared {
		t.Errorf("the diff is %q", got.Diff)
	}
}

func TestTimedCommitWaitsThroughPushesThatCommitNothing(t *testing.T) {
	for _, name := range []string{"juniper_junos", "arista_eos"} {
		d := devicetest.New(t, devicetest.Script{Platform: name})
		s, text := open(t, d.Login()), describe(name, "port1", "risky")
		push(t, s, terminal.Change{Text: text, CommitOptions: terminal.CommitOptions{RevertIn: time.Minute}})
		if got := push(t, s, terminal.Change{Text: text, DryRun: true}); got.Diff != "" {
			t.Errorf("%s: the same again has the diff %q", name, got.Diff)
		}
		push(t, s, terminal.Change{Text: text})
		if _, err := s.Push(t.Context(), terminal.Change{Text: describe(name, "port2", "unsound")}); !rejected(err, "'commit'") {
			t.Errorf("%s: %v", name, err)
		}
		if err := s.Confirm(t.Context()); err != nil || d.ExpireTimedCommit() {
			t.Errorf("%s: not confirmed: %v", name, err)
		}
	}
}
