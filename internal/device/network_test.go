package device_test

import (
	"context"
	"crypto/ed25519"
	"encoding/pem"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/ssh/dial"
	"github.com/brine-project/brine/internal/value"
)

func check(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

func newKey(t *testing.T) (ed25519.PrivateKey, ssh.Signer) {
	_, key, keyErr := ed25519.GenerateKey(nil)
	signer, err := ssh.NewSignerFromKey(key)
	check(t, keyErr, err)
	return key, signer
}

func keepTerminal(t *testing.T, n *device.Network, l device.Login) *device.Kept[*terminal.Session] {
	retries := device.Retries{Most: 3}
	k := device.Keep(n, l, device.Policy{Connect: retries, Task: retries}, terminal.Opener(nil))
	t.Cleanup(k.Close)
	return k
}

func showClock(ctx context.Context, s *terminal.Session) error {
	_, err := s.Show(ctx, "show clock")
	return err
}

func logIn(t *testing.T, l device.Login) (device.Tries, error) {
	return keepTerminal(t, newNetwork(1), l).Read(t.Context(), showClock)
}

func TestTheCommandInARefusalTrustsTheKey(t *testing.T) {
	if _, err := exec.LookPath("sh"); err != nil {
		t.Skip(err)
	}
	box := devicetest.New(t, devicetest.Script{})
	l := box.Login()
	l.SSH.KnownHosts = filepath.Join(t.TempDir(), "it's new", "known hosts")
	tries, err := logIn(t, l)
	if !errors.Is(err, dial.ErrUnknownHost) || tries.Connect > 0 || box.Logins() > 0 {
		t.Fatalf("got %v after %+v", err, tries)
	}
	_, command, _ := strings.Cut(err.Error(), "host: ")
	command, _, _ = strings.Cut(command, "  (or")
	if output, err := exec.Command("sh", "-c", command).CombinedOutput(); err != nil {
		t.Fatalf("%s: %v: %s", command, err, output)
	}
	_, err = logIn(t, l)
	check(t, err)
}

func TestTrustOnFirstUseRemembersAKeyAndRefusesAnother(t *testing.T) {
	box := devicetest.New(t, devicetest.Script{})
	l := box.Login()
	l.SSH.KnownHosts, l.SSH.TrustOnFirstUse = filepath.Join(t.TempDir(), "known_hosts"), true
	_, err := logIn(t, l)
	strict := l
	strict.SSH.TrustOnFirstUse = false
	_, again := logIn(t, strict)
	check(t, err, again)
	_, other := newKey(t)
	check(t, os.WriteFile(l.SSH.KnownHosts, []byte(knownhosts.Line([]string{l.Address(0)}, other.PublicKey())), 0o600))
	if tries, err := logIn(t, l); err == nil || box.Logins() != 2 {
		t.Errorf("a changed key gave %v after %+v and %d logins", err, tries, box.Logins())
	}
}

func TestAKeyFileLogsIn(t *testing.T) {
	key, signer := newKey(t)
	block, err := ssh.MarshalPrivateKey(key, "")
	file := filepath.Join(t.TempDir(), "my key")
	check(t, err, os.WriteFile(file, pem.EncodeToMemory(block), 0o600))
	l := devicetest.New(t, devicetest.Script{Key: signer.PublicKey()}).Login()
	l.Password, l.SSH.Options = "", []string{"IdentitiesOnly yes"}
	l.Extras = value.DictOf("key_file", file, "allow_agent", false)
	_, err = logIn(t, l)
	check(t, err)
	check(t, os.WriteFile(file+"2", []byte("no key"), 0o600))
	l.Extras.Set("key_file", file+"2")
	_, err = logIn(t, l)
	wantError(t, err, "cannot use the key "+file)
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got the error %v, want one with %q", err, words)
	}
}
