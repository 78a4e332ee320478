package terminal_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/platform"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

func network() *device.Network { return device.NewNetwork(10, slog.New(slog.DiscardHandler)) }

func try(t *testing.T, l device.Login, extras ...value.Value) (*terminal.Session, error) {
	l.Extras = value.DictOf(extras...)
	s, err := terminal.Open(t.Context(), network(), l, nil)
	if err == nil {
		t.Cleanup(s.Close)
	}
	return s, err
}

func open(t *testing.T, l device.Login, extras ...value.Value) *terminal.Session {
	t.Helper()
	s, err := try(t, l, extras...)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func show(t *testing.T, s *terminal.Session, command string) string {
	t.Helper()
	output, err := s.Show(t.Context(), command)
	if err != nil {
		t.Fatal(err)
	}
	return output
}

func rejected(err error, words string) bool {
	_, is := errors.AsType[*device.Rejected](err)
	return is && strings.Contains(err.Error(), words)
}

func TestCommands(t *testing.T) {
	var long strings.Builder
	for i := range 100 {
		fmt.Fprintf(&long, "  line %d\n", i)
	}
	want := long.String() + "% Invalid input detected, says the log\nerror: so does this"
	for _, name := range devicetest.Platforms() {
		for _, hard := range []bool{false, true} {
			d := devicetest.New(t, devicetest.Script{Platform: name, Telnet: hard, AlwaysPages: hard, Secret: "up", Outputs: map[string]string{"show log": want}})
			s := open(t, d.Login(), "secret", "up")
			if _, err := s.Show(t.Context(), "show bogus"); !rejected(err, "show bogus") {
				t.Errorf("%s: %v", name, err)
			}
			if got := show(t, s, "show log"); got != want {
				t.Errorf("%s, Telnet and paging %v: %q", name, hard, got)
			}
			if first, second := running(t, s), running(t, s); first != second || !strings.Contains(first, "r1") {
				t.Errorf("%s: %q, then %q", name, first, second)
			}
		}
	}
}

func TestDialogues(t *testing.T) {
	t.Parallel()
	d := devicetest.New(t, devicetest.Script{Outputs: map[string]string{"show x": "x"}, Faults: map[string]devicetest.Fault{"clear all": devicetest.Ask}})
	s := open(t, d.Login())
	const told = "answered y, with a password of 4 characters"
	for _, step := range []struct {
		terminal.Command
		want string
	}{
		{terminal.Command{Text: "show x\n", KeepEcho: true, KeepPrompt: true}, "show x\nx\nr1#"},
		{terminal.Command{Text: "", KeepPrompt: true}, "r1#"},
		{terminal.Command{Text: "show x", Expect: "#$"}, "x"},
		{terminal.Command{Text: "show x", Expect: "x"}, "x"},
		{terminal.Command{Text: "clear all", Answers: []terminal.Answer{{Question: `y/n`, Text: "y"}, {Question: "never", Text: "n"}, {Question: "Password: ", Text: "word"}}},
			"Proceed? [y/n]: y\nPassword:\n" + told},
		{terminal.Command{Text: "clear all", Expect: `Proceed\?`}, "Proceed? [y/n]:"},
		{terminal.Command{Text: "y", Quiet: 2 * time.Second}, "Password:"},
		{terminal.Command{Text: "word", Hidden: true, KeepEcho: true}, told},
	} {
		if got, err := s.Run(t.Context(), step.Command); got != step.want || err != nil {
			t.Fatalf("%+v: %q, %v", step.Command, got, err)
		}
	}
}

func TestTextIsOneCommand(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{})
	s := open(t, d.Login())
	sent := len(d.Received())
	for _, c := range []terminal.Command{
		{Text: "show clock\nreload"}, {Text: "show clock\rreload"}, {Text: "show\x15reload"}, {Text: "rel\t"}, {Text: "show\xff\xf8reload"},
		{Text: "show clock", Answers: []terminal.Answer{{Question: "x", Text: "y\nreload"}}}, {Text: "show clock", Expect: "("},
	} {
		if _, err := s.Run(t.Context(), c); diag.KindOf(err) != diag.Argument || len(d.Received()) != sent {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestMisbehaviour(t *testing.T) {
	t.Parallel()
	faults := map[string]devicetest.Fault{"hang": devicetest.Hang, "flood": devicetest.Flood, "drop": devicetest.Drop, "ask": devicetest.Ask}
	for _, telnet := range []bool{false, true} {
		d := devicetest.New(t, devicetest.Script{Telnet: telnet, Faults: faults})
		for want, c := range map[string]terminal.Command{
			"after 'hang': the device did not finish within 50ms": {Text: "hang", Timeout: 50 * time.Millisecond},
			"more than 100000 bytes (the option max_output)":      {Text: "flood"},
			"after 'drop': the device closed the connection":      {Text: "drop"},
			`its last line was "Proceed? [y/n]:"`:                 {Text: "ask", Timeout: 2 * time.Second},
		} {
			s := open(t, d.Login(), "max_output", 100000)
			if _, err := s.Run(t.Context(), c); err == nil || !strings.Contains(err.Error(), want) || s.Alive() {
				t.Errorf("%s: %v", c.Text, err)
			}
		}
	}
}

func TestPrivilege(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{Secret: "up"})
	if _, err := try(t, d.Login(), "secret", "guess"); !rejected(err, "did not take the secret") || strings.Contains(err.Error(), "guess") {
		t.Error(err)
	}
	s := open(t, d.Login())
	if _, err := s.Running(t.Context()); !rejected(err, "option secret") || !strings.Contains(show(t, s, "show version"), "Cisco") {
		t.Error(err)
	}
	for _, extras := range [][]value.Value{{"auth_secondary", "up"}, {"optional_args", value.DictOf("secret", "up")}} {
		if s := open(t, d.Login(), extras...); s.Prompt() != "r1#" {
			t.Errorf("%v: %s", extras, s.Prompt())
		}
	}
}

func TestWrongPassword(t *testing.T) {
	for _, telnet := range []bool{false, true} {
		login := devicetest.New(t, devicetest.Script{Telnet: telnet}).Login()
		login.Password = "guess"
		if _, err := try(t, login); !errors.Is(err, device.ErrDenied) || strings.Contains(err.Error(), "guess") {
			t.Error(err)
		}
	}
}

func TestExtras(t *testing.T) {
	login := devicetest.New(t, devicetest.Script{}).Login()
	for want, extras := range map[string][]value.Value{
		"did you mean 'secret'":           {"secert", "x"},
		"the transport 'https'":           {"transport", "https"},
		"'conn_timeout' must be":          {"conn_timeout", "soon"},
		"the secret has a line break":     {"secret", "a\nreload"},
		"optional_args must be a mapping": {"optional_args", 1},
		"connection option 'session_log'": {"session_log", "/var/log/x"},
	} {
		if _, err := try(t, login, extras...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%v: %v", extras, err)
		}
	}
	open(t, login, "fast_cli", true, "session_log", nil, "conn_timeout", 30, "ssh_config_file", true)

	fresh := filepath.Join(t.TempDir(), "known_hosts")
	if _, err := try(t, login, "ssh_known_hosts_file", fresh); err == nil || !strings.Contains(err.Error(), "To trust it") {
		t.Error(err)
	}
	open(t, login, "ssh_known_hosts_file", fresh, "auth_strict_key", false)
	open(t, login, "ssh_known_hosts_file", fresh, "auth_strict_key", true)
}

func TestOwnPlatform(t *testing.T) {
	set, err := platform.With(value.DictOf("acme", value.DictOf("prompt", `^\w+#$`, "errors", "^Sorry")))
	if err != nil {
		t.Fatal(err)
	}
	login := devicetest.New(t, devicetest.Script{Outputs: map[string]string{"dance": "Sorry, no"}}).Login()
	login.Platform = "acme"
	s, err := terminal.Open(t.Context(), network(), login, set)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	if _, err := s.Show(t.Context(), "dance"); !rejected(err, "Sorry, no") {
		t.Error(err)
	}
}

func TestHistoryOutlivesTheConnection(t *testing.T) {
	d := devicetest.New(t, devicetest.Script{})
	kept, before := device.Keep(network(), d.Login(), device.Policy{Idle: -1}, terminal.Opener(nil)), d.Running()
	for i, step := range []func(context.Context, *terminal.Session) (terminal.Result, error){
		func(ctx context.Context, s *terminal.Session) (terminal.Result, error) {
			return s.Push(ctx, terminal.Change{Text: "ntp server 192.0.2.1", Hold: true})
		},
		func(ctx context.Context, s *terminal.Session) (terminal.Result, error) {
			return s.Commit(ctx, terminal.CommitOptions{})
		},
		func(ctx context.Context, s *terminal.Session) (terminal.Result, error) { return s.Rollback(ctx) },
	} {
		_, err := kept.Change(t.Context(), func(ctx context.Context, s *terminal.Session) error {
			_, err := step(ctx, s)
			return err
		})
		if err != nil || (d.Running() != before) != (i == 1) || d.Logins() != i+1 {
			t.Fatalf("step %d: %v\n%s", i, err, d.Running())
		}
	}
}
