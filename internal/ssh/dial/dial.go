// Package dial logs in to SSH servers as OpenSSH's client would, by its configuration, keys and known hosts.
package dial

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"sync"

	"golang.org/x/crypto/ssh"

	"github.com/brine-project/brine/internal/ssh/config"
)

const systemConfig = "/etc/ssh/ssh_config"

// ErrDenied means that the server took none of the keys and passwords.
var ErrDenied = errors.New("Permission denied") //nolint:staticcheck // scripts search for OpenSSH's words

// ErrWrongHostKey means that the server's key is not the one on file, or has been revoked.
var ErrWrongHostKey = errors.New("Host key verification failed") //nolint:staticcheck // likewise

// A Target is a server, and how to log in to it.
type Target struct {
	Host string
	// Options outrank the configuration files.
	Options              config.Options
	Password, Passphrase string
	// Forwards are as for ssh -R.
	Forwards []string
	// Lasting makes the connection outlive the context of Dial. It then shares no jump host.
	Lasting bool
	// Through, if set, reaches the server in place of the network or a configured proxy.
	Through Route

	spareKeys []string // a jump host's, from the target behind it
}

// A Route opens streams, as a net.Dialer does.
type Route interface {
	DialContext(ctx context.Context, network, address string) (net.Conn, error)
}

// A Dialer serves one job: it reads each file once, and shares its jump hosts. It is safe for concurrent use.
type Dialer struct {
	// Cure, if set, says how to trust an unknown host, given its line for a known_hosts file.
	Cure func(line, file string) string

	config config.File
	log    *slog.Logger
	known  knownHosts
	keys   sync.Map // by file and passphrase, a func() (ssh.Signer, error)
	jumps  sync.Map // by route, a func() (*Conn, error)
}

// New reads the user's configuration file and the system's. Either may be missing.
func New(userConfig string, log *slog.Logger) (*Dialer, error) {
	d := &Dialer{log: log}
	for _, name := range []string{config.ExpandHome(userConfig), systemConfig} {
		if err := d.config.Read(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
	}
	return d, nil
}

// Close ends the connections to jump hosts.
func (d *Dialer) Close() {
	for _, jump := range d.jumps.Range {
		if conn, err := jump.(func() (*Conn, error))(); err == nil {
			conn.Close()
		}
	}
}

// once computes a value for the first who asks for its key.
func once[V any](all *sync.Map, key any, compute func() (V, error)) (V, error) {
	get, _ := all.LoadOrStore(key, sync.OnceValues(compute))
	return get.(func() (V, error))()
}

// Dial connects and logs in. The connection ends with ctx.
func (d *Dialer) Dial(ctx context.Context, t Target) (*Conn, error) {
	if err := checkOptions(t.Options); err != nil {
		return nil, err
	}
	return d.dial(ctx, t, 0)
}

func (d *Dialer) dial(ctx context.Context, t Target, hops int) (*Conn, error) {
	s, err := d.resolve(t)
	if err != nil {
		return nil, err
	}
	conn := &Conn{closed: make(chan struct{})}
	if conn.raw, err = d.reach(ctx, s, conn, hops); err != nil {
		conn.ownJump.Close()
		return nil, fmt.Errorf("ssh: connect to host %s port %s: %w", s.name, s.port, err)
	}
	conn.release = context.AfterFunc(ctx, func() { conn.raw.Close() })
	if err := d.logIn(ctx, s, conn); err != nil {
		conn.Close()
		return nil, err
	}
	if t.Lasting {
		conn.release()
	}
	go conn.keepAlive(s.aliveInterval, s.aliveCount)
	return conn, nil
}

func (d *Dialer) logIn(ctx context.Context, s *server, conn *Conn) error {
	check, err := d.newHostKeyCheck(s)
	if err != nil {
		return err
	}
	login := d.newLogin(s, check)
	defer login.close()
	settings := &ssh.ClientConfig{User: s.user, Auth: login.methods(), HostKeyCallback: check.verify, HostKeyAlgorithms: check.algorithms}
	s.chooseAlgorithms(settings)
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	inTime := context.AfterFunc(ctx, func() { conn.raw.Close() })
	secured, channels, requests, err := ssh.NewClientConn(conn.raw, s.filedAs(), settings)
	switch {
	case !inTime():
		return fmt.Errorf("ssh: connect to host %s port %s: no login within %v%s", s.name, s.port, s.timeout, complaints(conn.raw))
	case check.refusal != nil:
		return check.refusal
	case err != nil && check.passed:
		return login.denial(err)
	case err != nil:
		return fmt.Errorf("ssh: connect to host %s port %s: %s%s", s.name, s.port, strings.TrimPrefix(err.Error(), "ssh: "), complaints(conn.raw))
	}
	conn.client, conn.Doubted = ssh.NewClient(secured, channels, requests), check.changed
	if conn.Doubted {
		return nil
	}
	return conn.forward(s)
}

// reach opens the stream that the login runs over.
func (d *Dialer) reach(ctx context.Context, s *server, conn *Conn, hops int) (net.Conn, error) {
	var dialer Route = new(net.Dialer)
	network := cmp.Or(map[string]string{"inet": "tcp4", "inet6": "tcp6"}[s.options.Get("addressfamily")], "tcp")
	switch proxy := s.proxy(); {
	case s.Through != nil:
		dialer = s.Through
	case proxy.Name == "proxycommand":
		return startProxy(s, proxy.Text)
	case proxy.Name == "proxyjump":
		jump, err := d.jump(ctx, s, strings.Join(proxy.Words(), ""), hops+1)
		if err != nil {
			return nil, err
		}
		if dialer = jump; s.Lasting {
			conn.ownJump = jump
		}
	}
	ctx, cancel := context.WithTimeout(ctx, s.timeout)
	defer cancel()
	raw, err := dialer.DialContext(ctx, network, net.JoinHostPort(s.name, s.port))
	if errors.Is(err, context.DeadlineExceeded) || errors.Is(err, os.ErrDeadlineExceeded) {
		return nil, fmt.Errorf("Connection timed out after %v", s.timeout) //nolint:staticcheck // OpenSSH's words
	} else if failed, ok := errors.AsType[*os.SyscallError](err); ok {
		reason := failed.Err.Error()
		return nil, errors.New(strings.ToUpper(reason[:1]) + reason[1:]) // likewise
	}
	return raw, err
}

// jump logs in to the last host of a route, through those before it. They get the
// target's password and rules for host keys, and its keys after their own.
func (d *Dialer) jump(ctx context.Context, s *server, route string, hops int) (*Conn, error) {
	const maxHops = 16
	if hops > maxHops {
		return nil, errors.New("ProxyJump leads in a circle: give the jump host itself `ProxyJump none`")
	}
	hop, last := Target{Password: s.Password, Passphrase: s.Passphrase, Lasting: s.Lasting}, strings.LastIndexByte(route, ',')
	hop.spareKeys = slices.Concat(s.spareKeys, s.paths(s.Options.Each("identityfile")))
	hop.Host, hop.Options = parseHop(route[last+1:])
	if last >= 0 {
		hop.Options = append(hop.Options, config.Option{Name: "proxyjump", Text: route[:last]})
	}
	for _, o := range s.Options {
		if slices.Contains([]string{"stricthostkeychecking", "userknownhostsfile", "connecttimeout"}, o.Name) {
			hop.Options = append(hop.Options, config.Option{Name: o.Name, Text: o.Text})
		}
	}
	shared := &d.jumps
	if s.Lasting {
		shared = new(sync.Map)
	}
	conn, err := once(shared, fmt.Sprint(hops, hop), func() (*Conn, error) { return d.dial(ctx, hop, hops) })
	if err != nil && hops == 1 {
		// Not wrapped: the jump host's denial is not the target's.
		return nil, fmt.Errorf("the jump host %s: %s", route, strings.TrimPrefix(err.Error(), "ssh: "))
	}
	return conn, err
}

// parseHop reads [ssh://][user@]host[:port].
func parseHop(hop string) (host string, options config.Options) {
	host = strings.TrimPrefix(hop, "ssh://")
	if at := strings.LastIndexByte(host, '@'); at >= 0 {
		host, options = host[at+1:], config.Options{{Name: "user", Text: host[:at]}}
	}
	if name, port, err := net.SplitHostPort(host); err == nil {
		host, options = name, append(options, config.Option{Name: "port", Text: port})
	}
	return strings.Trim(host, "[]"), options
}
