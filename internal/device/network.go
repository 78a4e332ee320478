package device

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"path/filepath"
	"strconv"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/ssh/dial"
)

// filesFreshFor is how long SSH's files are taken as read, so that a crowd of logins parses them once and an edit still counts.
const filesFreshFor = 2 * time.Second

// A Network is what the devices of a process share. It is safe for concurrent use.
type Network struct {
	log    *slog.Logger
	logins chan struct{}

	mu      sync.Mutex
	dialers map[string]*dial.Dialer // by configuration file
	readAt  time.Time
	jumps   map[string]*jumpHost
}

// NewNetwork lets so many logins be under way at once, which spares TACACS and RADIUS servers.
func NewNetwork(logins int, log *slog.Logger) *Network {
	return &Network{log: log, logins: make(chan struct{}, max(logins, 1)), dialers: map[string]*dial.Dialer{}, jumps: map[string]*jumpHost{}}
}

// SSH logs in. The connection outlives ctx. own are a protocol's options for the client, and outrank the login's.
func (n *Network) SSH(ctx context.Context, l Login, usualPort int, own config.Options) (*dial.Conn, error) {
	dialer, err := n.dialer(cmp.Or(l.SSH.ConfigFile, "~/.ssh/config"))
	if err != nil {
		return nil, err
	}
	target := dial.Target{Host: l.Host, Password: l.Password, Passphrase: l.SSH.Passphrase, Lasting: true, Options: sshOptions(l, usualPort, own)}
	if l.Jump != nil {
		target.Through = n.through(l)
	}
	return dialer.Dial(ctx, target)
}

// sshOptions leaves out what the login does not say, for the configuration file to decide.
func sshOptions(l Login, usualPort int, own config.Options) config.Options {
	const sshPort = 22
	options := append(config.Options{}, own...)
	set := func(given bool, name, text string) {
		if given {
			options = append(options, config.Option{Name: name, Text: text})
		}
	}
	set(l.Username != "", "user", l.Username)
	set(l.Port != 0 || usualPort != sshPort, "port", strconv.Itoa(cmp.Or(l.Port, usualPort)))
	set(l.SSH.KnownHosts != "", "userknownhostsfile", `"`+l.SSH.KnownHosts+`"`)
	set(l.SSH.TrustOnFirstUse, "stricthostkeychecking", "accept-new")
	for _, line := range l.SSH.Options {
		options = append(options, config.ParseOption(line))
	}
	return options
}

// Dial opens a TCP connection that outlives ctx. Through a jump host it has no deadlines: close it to end a wait.
func (n *Network) Dial(ctx context.Context, l Login, usualPort int) (net.Conn, error) {
	if l.Jump != nil {
		return n.through(l).DialContext(ctx, "tcp", l.Address(usualPort))
	}
	return new(net.Dialer).DialContext(ctx, "tcp", l.Address(usualPort))
}

func (n *Network) dialer(configFile string) (*dial.Dialer, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if time.Since(n.readAt) > filesFreshFor {
		clear(n.dialers)
		n.readAt = time.Now()
	}
	if n.dialers[configFile] == nil {
		d, err := dial.New(configFile, n.log)
		if err != nil {
			return nil, err
		}
		d.Cure, n.dialers[configFile] = howToTrust, d
	}
	return n.dialers[configFile], nil
}

func howToTrust(line, file string) string {
	return fmt.Sprintf("To trust it, run on the proxy's host: mkdir -p %s && echo %s >> %s  (or set trust_on_first_use in the pillar proxy)",
		proc.Quote(filepath.Dir(file)), proc.Quote(line), proc.Quote(file))
}

// inTurn runs a login when the throttle allows.
func (n *Network) inTurn(ctx context.Context, logIn func() error) error {
	select {
	case n.logins <- struct{}{}:
		defer func() { <-n.logins }()
		return logIn()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
