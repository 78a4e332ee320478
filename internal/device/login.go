// Package device is what all ways of reaching a network device share: logins, host keys, jump hosts and kept connections.
// Its subpackages speak the protocols.
package device

import (
	"cmp"
	"net"
	"strconv"

	"github.com/brine-project/brine/internal/value"
)

// A Login says how to reach one service of a device.
type Login struct {
	// Name is the device's in an inventory, or its minion id.
	Name string
	Host string
	// Port is 0 for the protocol's usual one.
	Port int
	Credentials
	Platform string
	// Jump is the SSH server to go through, or nil.
	Jump *Login
	SSH  SSHSettings
	// Extras are the connection's options, under the names that its Python library has for them. They may be nil.
	Extras *value.Dict
}

// Credentials are a user's name and password.
type Credentials struct{ Username, Password string }

// SSHSettings are the keys of the pillar `proxy` that every type with SSH takes.
type SSHSettings struct {
	KnownHosts      string   `arg:"known_hosts"`
	TrustOnFirstUse bool     `arg:"trust_on_first_use"`
	ConfigFile      string   `arg:"ssh_config_file"`
	Options         []string `arg:"ssh_options"`
	Passphrase      string   `arg:"ssh_passphrase"`
}

// Address is host:port.
func (l Login) Address(usualPort int) string {
	return net.JoinHostPort(l.Host, strconv.Itoa(cmp.Or(l.Port, usualPort)))
}

// Rejected means that the device answered, and said no. The connection is sound, and another try would fare no better.
type Rejected struct {
	// Request is the command, line or call.
	Request string
	// Answer is in the device's words.
	Answer string
	// Err is the protocol's own form of it, or nil.
	Err error
}

func (r *Rejected) Unwrap() error { return r.Err }

func (r *Rejected) Error() string { return "the device rejected '" + r.Request + "': " + r.Answer }
