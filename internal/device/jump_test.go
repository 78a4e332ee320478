package device_test

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/devicetest"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/device/web"
	"github.com/brine-project/brine/internal/value"
)

// A bastion is an SSH server that only forwards.
type bastion struct {
	login              device.Login
	listener           net.Listener
	connections        sync.Map
	attempts, forwards atomic.Int32
}

func newBastion(t *testing.T) *bastion {
	listener, err := net.Listen("tcp", devicetest.Host+":0")
	check(t, err)
	b := &bastion{listener: listener, login: device.Login{
		Host: devicetest.Host, Port: listener.Addr().(*net.TCPAddr).Port, Credentials: device.Credentials{Username: "hop", Password: "skip"},
		SSH: device.SSHSettings{
			KnownHosts: filepath.Join(t.TempDir(), "known_hosts"), TrustOnFirstUse: true, ConfigFile: os.DevNull, Options: []string{"PubkeyAuthentication no"},
		},
	}}
	t.Cleanup(func() { listener.Close(); b.hangUp() })
	settings := &ssh.ServerConfig{PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) {
		if b.attempts.Add(1); string(password) != "skip" {
			return nil, errors.New("denied")
		}
		return nil, nil
	}}
	_, signer := newKey(t)
	settings.AddHostKey(signer)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go b.serve(conn, settings)
		}
	}()
	return b
}

func (b *bastion) serve(conn net.Conn, settings *ssh.ServerConfig) {
	b.connections.Store(conn, true)
	defer b.connections.Delete(conn)
	_, channels, requests, err := ssh.NewServerConn(conn, settings)
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	for offered := range channels {
		go b.forward(offered)
	}
}

func (b *bastion) forward(offered ssh.NewChannel) {
	var to struct {
		Host string
		Port uint32
		From []byte `ssh:"rest"`
	}
	_ = ssh.Unmarshal(offered.ExtraData(), &to)
	far, err := net.Dial("tcp", net.JoinHostPort(to.Host, strconv.Itoa(int(to.Port))))
	if err != nil {
		_ = offered.Reject(ssh.ConnectionFailed, err.Error())
		return
	}
	b.forwards.Add(1)
	near, requests, err := offered.Accept()
	if err != nil {
		return
	}
	go ssh.DiscardRequests(requests)
	go func() { _, _ = io.Copy(far, near); far.Close() }()
	_, _ = io.Copy(near, far)
	near.Close()
}

func (b *bastion) hangUp() {
	for conn := range b.connections.Range {
		conn.(net.Conn).Close()
	}
}

func (b *bastion) inUse() bool {
	for range b.connections.Range {
		return true
	}
	return false
}

func (b *bastion) before(l device.Login) device.Login {
	l.Jump, l.SSH = &b.login, b.login.SSH
	return l
}

func await(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("waited in vain for " + what)
		}
	}
}

type terminals []*device.Kept[*terminal.Session]

// terminals are devices behind b, of which half speak Telnet.
func (b *bastion) terminals(t *testing.T, n *device.Network, count int) (all terminals) {
	for i := range count {
		all = append(all, keepTerminal(t, n, b.before(devicetest.New(t, devicetest.Script{Telnet: i%2 == 0}).Login())))
	}
	return all
}

func (all terminals) showClocks(t *testing.T) []error {
	errs := make([]error, len(all))
	var running sync.WaitGroup
	for i, k := range all {
		running.Go(func() { _, errs[i] = k.Read(t.Context(), showClock) })
	}
	running.Wait()
	return errs
}

func TestDevicesShareOneLoginToTheirJumpHost(t *testing.T) {
	b, network := newBastion(t), newNetwork(4)
	all := b.terminals(t, network, 6)
	check(t, all.showClocks(t)...)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "up") }))
	defer server.Close()
	s, err := web.Open(t.Context(), network, b.before(device.Login{
		Host: devicetest.Host, Port: server.Listener.Addr().(*net.TCPAddr).Port, Extras: value.DictOf("transport", "http"),
	}))
	check(t, err)
	if got, err := s.Do(t.Context(), "get", "state", nil); got != "up" || b.attempts.Load() != 1 || b.forwards.Load() != 7 {
		t.Errorf("got %v, %v, with %d logins for %d streams", got, err, b.attempts.Load(), b.forwards.Load())
	}
	s.Close()
	for _, k := range all {
		k.Close()
	}
	await(t, "the login to end with its last stream", func() bool { return !b.inUse() })
}

func TestAJumpHostThatDiesIsLoggedInToAgainOrNamed(t *testing.T) {
	b := newBastion(t)
	all := b.terminals(t, newNetwork(4), 4)
	kill := func() {
		b.hangUp()
		for _, k := range all {
			await(t, "the loss to be noticed", func() bool { return !k.Connected() })
		}
	}
	check(t, all.showClocks(t)...)
	kill()
	check(t, all.showClocks(t)...)
	if b.attempts.Load() != 2 {
		t.Errorf("there were %d logins", b.attempts.Load())
	}
	b.listener.Close()
	kill()
	for _, err := range all.showClocks(t) {
		wantError(t, err, "the jump host 127.0.0.1")
	}
}

func TestAJumpHostsDenialIsNotRepeatedForEachDevice(t *testing.T) {
	b := newBastion(t)
	b.login.Password = "wrong"
	for _, err := range b.terminals(t, newNetwork(4), 10).showClocks(t) {
		if wantError(t, err, "Permission denied"); errors.Is(err, device.ErrDenied) {
			t.Error("it passes for the device's denial")
		}
	}
	if b.attempts.Load() != 1 {
		t.Errorf("the password was tried %d times", b.attempts.Load())
	}
}
