//go:build integration

package terminal_test

import (
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/host/hosttest"
)

func TestRealFRR(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	login := devicetest.FRR(t)
	s, ctx := open(t, login), t.Context()
	route := terminal.Change{Text: "ip route 192.0.2.0/24 blackhole\ninterface lo\n description is it up?", DryRun: true}
	foreseen := push(t, s, route)
	if foreseen.Changed || !strings.Contains(foreseen.Diff, "+ip route 192.0.2.0/24 blackhole") || strings.Contains(running(t, s), "192.0.2.0") {
		t.Fatalf("dry run: %+v", foreseen)
	}
	route.DryRun = false
	if got := push(t, s, route); !got.Changed || got.Diff != foreseen.Diff {
		t.Fatalf("push: %+v, foreseen %q", got, foreseen.Diff)
	}
	devicetest.AwaitRoute(t, "192.0.2.0/24", true)
	if got := push(t, s, route); got.Changed || got.Diff != "" {
		t.Errorf("second push: %+v", got)
	}

	got, err := s.Push(ctx, terminal.Change{Text: "ip route 198.51.100.0/24 blackhole\nip route nowhere\nip route 203.0.113.0/24 blackhole"})
	if !rejected(err, "Unknown command") || got.Diff != "+ip route 198.51.100.0/24 blackhole" {
		t.Errorf("bad line: %+v, %v", got, err)
	}
	devicetest.AwaitRoute(t, "198.51.100.0/24", true)
	if got, err := s.Rollback(ctx); err != nil || got.Diff != "-ip route 198.51.100.0/24 blackhole" {
		t.Errorf("rollback: %+v, %v", got, err)
	}
	devicetest.AwaitRoute(t, "198.51.100.0/24", false)
	if got := push(t, s, terminal.Change{Text: "no ip route 198.51.100.0/24 blackhole"}); got.Changed {
		t.Errorf("removing what is gone: %+v", got)
	}

	whole := terminal.Change{Text: strings.Replace(running(t, s), "192.0.2.0", "203.0.113.0", 1), Replace: true}
	if first, second := push(t, s, whole), push(t, s, whole); !first.Changed || second.Changed {
		t.Errorf("replace: %+v, then %+v", first, second)
	}
	devicetest.AwaitRoute(t, "203.0.113.0/24", true)
	devicetest.AwaitRoute(t, "192.0.2.0/24", false)

	long := "interface lo\n description " + strings.Repeat("x", 70) + "\nip prefix-list long description " + strings.Repeat("word ", 14) + "end"
	if got := push(t, s, terminal.Change{Text: long}); !strings.Contains(got.Diff, "- description is it up?\n+ description xxx") {
		t.Errorf("long lines: %+v", got)
	}
	if output, err := s.Save(ctx); err != nil {
		t.Errorf("save: %q, %v", output, err)
	}
	if saved, err := os.ReadFile("/etc/frr/frr.conf"); err != nil || !strings.Contains(string(saved), "203.0.113.0/24") {
		t.Errorf("startup: %q, %v", saved, err)
	}

	login.Username = devicetest.ShellUser
	if text := running(t, open(t, login)); text != running(t, s) {
		t.Errorf("vtysh from a shell: %q", text)
	}
	login.Platform = "linux"
	tryLinux(t, open(t, login))
}

func tryLinux(t *testing.T, s *terminal.Session) {
	long := strings.Repeat("0123456789", 120)
	for command, want := range map[string]string{"echo one; echo two": "one\ntwo", "echo " + long: long, "cd /etc": "", "printf 'a\\n\\033[1mb\\033[0m\\n'": "a\nb"} {
		if got, err := s.Show(t.Context(), command); got != want || err != nil {
			t.Errorf("%s: %q, %v", command, got, err)
		}
	}
	if _, err := s.Show(t.Context(), "no-such-program"); !rejected(err, "not found") {
		t.Error(err)
	}
	if got, err := s.Push(t.Context(), terminal.Change{Text: "true\nls /no-such-file"}); !rejected(err, "exit status 2") || !got.Changed {
		t.Errorf("%+v, %v", got, err)
	}
}
