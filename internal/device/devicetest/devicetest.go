// Package devicetest runs real FRR, and scripted network devices on loopback that imitate their vendors' command lines.
//
// A scripted device keeps a configuration, and takes any line for it but one with the word "bogus".
// One with the word "unsound" is taken, and fails the commit where there is one.
package devicetest

import (
	"cmp"
	"fmt"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/knownhosts"

	"github.com/brine-project/brine/internal/device"
)

// What a Script's empty fields stand for.
const (
	Host     = "127.0.0.1"
	Username = "ops"
	Password = "s3cret-login"
)

// A Script says what a device is like.
type Script struct {
	// Platform is one of Platforms; "" is cisco_ios.
	Platform string
	// Hostname is r1 if it is "".
	Hostname           string
	Username, Password string
	// Key, if set, logs the user in too.
	Key ssh.PublicKey
	// Secret, if set, makes a login start unprivileged on the platforms that have enable.
	Secret string
	Telnet bool
	// Config is entered at the start, line by line.
	Config string
	// Outputs are by whole command. The device itself knows only `show version`, `show clock` and how to show its configuration.
	Outputs map[string]string
	// Answer is asked first about each line in any mode. It may be called concurrently.
	Answer func(line string) (output string, known bool)
	// Faults are by whole line, in any mode.
	Faults map[string]Fault
	// AlwaysPages rejects the command that turns paging off.
	AlwaysPages bool
}

// A Fault is what a device does in place of answering.
type Fault int

// The kinds of Fault.
const (
	Hang Fault = iota + 1
	Flood
	Drop
	// Ask asks "Proceed? [y/n]:" and then for a hidden "Password:", and tells the answers.
	Ask
)

// Platforms returns the names that a Script may have.
func Platforms() []string { return slices.Sorted(maps.Keys(vendors())) }

// A Device listens on loopback until it is closed.
type Device struct {
	script     Script
	vendor     *vendor
	listener   net.Listener
	knownHosts string

	mu          sync.Mutex
	connections map[net.Conn]bool
	logins      int
	received    []string
	state
}

// Start starts a device.
func Start(s Script) (*Device, error) {
	s.Platform, s.Hostname = cmp.Or(s.Platform, "cisco_ios"), cmp.Or(s.Hostname, "r1")
	s.Username, s.Password = cmp.Or(s.Username, Username), cmp.Or(s.Password, Password)
	d := &Device{script: s, vendor: vendors()[s.Platform], connections: map[net.Conn]bool{}}
	if d.vendor == nil {
		return nil, fmt.Errorf("no scripted device is a %s: there are %v", s.Platform, Platforms())
	}
	d.running = new(node)
	d.Configure(fmt.Sprintf(d.vendor.initial, s.Hostname) + "\n" + s.Config)
	d.startup = d.running.clone()
	var err error
	if d.listener, err = net.Listen("tcp", Host+":0"); err != nil {
		return nil, err
	}
	go d.accept()
	return d, nil
}

// New is Start for a test, which closes the device at its end. The device's Login trusts its key.
func New(t testing.TB, s Script) *Device {
	t.Helper()
	d, err := Start(s)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(d.Close)
	d.knownHosts = filepath.Join(t.TempDir(), "known_hosts")
	if err := os.WriteFile(d.knownHosts, []byte(KnownHosts(d)), 0o600); err != nil {
		t.Fatal(err)
	}
	return d
}

// KnownHosts returns the text of a known_hosts file that trusts devices.
func KnownHosts(devices ...*Device) string {
	var text strings.Builder
	for _, d := range devices {
		text.WriteString(knownhosts.Line([]string{d.listener.Addr().String()}, hostKey().PublicKey()) + "\n")
	}
	return text.String()
}

// Port is on Host.
func (d *Device) Port() int { return d.listener.Addr().(*net.TCPAddr).Port }

// Login says how to reach the device. It leaves out the secret.
func (d *Device) Login() device.Login {
	s := d.script
	if s.Telnet {
		s.Platform += "_telnet"
	}
	return device.Login{
		Name: s.Hostname, Host: Host, Port: d.Port(), Platform: s.Platform,
		Credentials: device.Credentials{Username: s.Username, Password: s.Password},
		SSH:         device.SSHSettings{KnownHosts: d.knownHosts, ConfigFile: os.DevNull, Options: []string{"PubkeyAuthentication no"}},
	}
}

// Running returns the configuration as the device shows it, without a heading.
func (d *Device) Running() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.vendor.show(d.running)
}

// Startup is Running for the saved configuration.
func (d *Device) Startup() string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.vendor.show(d.startup)
}

// Configure changes the running configuration, as someone at the console would.
func (d *Device) Configure(text string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	at := &cursor{root: d.running}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && line != "!" {
			d.vendor.enter(at, line)
		}
	}
}

// Received returns the last thousand or more lines that were typed at a prompt.
func (d *Device) Received() []string {
	d.mu.Lock()
	defer d.mu.Unlock()
	return slices.Clone(d.received)
}

// Logins counts those that succeeded.
func (d *Device) Logins() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.logins
}

// Connections counts those that are open.
func (d *Device) Connections() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	return len(d.connections)
}

// ExpireTimedCommit does at once what the timer of a commit that is not confirmed would, and reports whether there was one.
func (d *Device) ExpireTimedCommit() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	if !d.unconfirmed {
		return false
	}
	d.running, d.unconfirmed = d.previous, false
	return true
}

// Disconnect drops every connection.
func (d *Device) Disconnect() {
	d.mu.Lock()
	defer d.mu.Unlock()
	for conn := range d.connections {
		conn.Close()
	}
}

// Close stops the device.
func (d *Device) Close() {
	d.listener.Close()
	d.Disconnect()
}
