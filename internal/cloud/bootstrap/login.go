package bootstrap

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/ssh/dial"
	"github.com/brine-project/brine/internal/value"
)

// Login holds the options for reaching a machine over SSH. Salt's drivers have several names for some.
type Login struct {
	Host         string         `arg:"ssh_host"`
	Port         int            `arg:"ssh_port"`
	Users        []string       `arg:"ssh_username"`
	Password     string         `arg:"password"`
	SSHPassword  string         `arg:"ssh_password"`
	KeyFilename  string         `arg:"key_filename"`
	SSHKeyfile   string         `arg:"ssh_keyfile"`
	SSHKeyFile   string         `arg:"ssh_key_file"`
	PrivateKey   string         `arg:"private_key"`
	KnownHosts   string         `arg:"known_hosts_file"`
	Timeout      *time.Duration `arg:"ssh_connect_timeout"`
	Tries        *int           `arg:"wait_for_passwd_maxtries"`
	Sudo         *bool          `arg:"sudo"`
	SudoPassword string         `arg:"sudo_password"`
	Terminal     bool           `arg:"tty"`
	TmpDir       string         `arg:"tmp_dir" default:"/tmp"`
	KeepTmp      bool           `arg:"keep_tmp"`
	Nested       nestedGateway  `arg:"gateway"`
	Gateway
}

// A Gateway is a jump host.
type Gateway struct {
	GatewayHost     string `arg:"ssh_gateway"`
	GatewayPort     int    `arg:"ssh_gateway_port"`
	GatewayUser     string `arg:"ssh_gateway_username"`
	GatewayKey      string `arg:"ssh_gateway_private_key"`
	GatewayPassword string `arg:"ssh_gateway_password"`
}

type nestedGateway struct{ Gateway }

func (g *nestedGateway) UnmarshalValue(v value.Value) error {
	return driver.DecodeNested(v, &g.Gateway)
}

// CheckKey finds out whether the private key can be read.
func (l Login) CheckKey(settings *value.Dict) error {
	for _, option := range []string{"key_filename", "ssh_keyfile", "ssh_key_file", "private_key"} {
		if name := settings.Text(option); name != "" {
			if _, err := os.ReadFile(config.ExpandHome(name)); err != nil {
				return driver.Wrong(settings, option, "must name a file that can be read") // it may be the key itself
			}
		}
	}
	return nil
}

// A Visit is one installation over SSH.
type Visit struct {
	Login
	// NewHostKeys, for a machine that was just made, is the file that holds it to the first key that it shows.
	// Its address may have been another's, so it is not filed with the user's known hosts.
	NewHostKeys string
	Log         *slog.Logger
}

// A Session is a login on the machine.
type Session struct {
	Login
	user          string
	conn, gateway *dial.Conn
	dialer        *dial.Dialer
}

// Close logs out.
func (s *Session) Close() {
	s.conn.Close()
	s.gateway.Close()
	s.dialer.Close()
}

// Connect logs in. A new machine gets time to boot and to take its keys; one that was there already gets little.
func (v Visit) Connect(ctx context.Context) (*Session, error) {
	dialer, err := dial.New("~/.ssh/config", v.Log)
	if err != nil {
		return nil, err
	}
	s := &Session{Login: v.Login, dialer: dialer}
	timeout, tries := time.Minute, 1
	if v.NewHostKeys != "" {
		timeout, tries = 15*time.Minute, 15
	}
	timeout, tries = *cmp.Or(v.Timeout, &timeout), *cmp.Or(v.Tries, &tries)
	var last error
	err = driver.Await(ctx, timeout, 5*time.Second, func() (bool, error) {
		if last = v.try(ctx, s); errors.Is(last, dial.ErrDenied) {
			tries--
		}
		if last != nil && (tries <= 0 || errors.Is(last, dial.ErrWrongHostKey)) {
			return false, last
		}
		return last == nil, nil
	})
	if errors.Is(err, driver.ErrTimeout) {
		err = fmt.Errorf("%w (see ssh_connect_timeout): %w", err, last)
	}
	if err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// try offers each user once.
func (v Visit) try(ctx context.Context, s *Session) (err error) {
	if g := cmp.Or(v.Nested.Gateway, v.Gateway); g.GatewayHost != "" && (s.gateway == nil || !s.gateway.Alive()) {
		t := target(g.GatewayHost, g.GatewayPort, cmp.Or(g.GatewayUser, "root"), g.GatewayKey, g.GatewayPassword)
		if s.gateway, err = s.dialer.Dial(ctx, t); err != nil {
			return fmt.Errorf("%w (this is the ssh_gateway)", err)
		}
	}
	var denials []error
	for _, s.user = range v.Users {
		t := target(v.Host, v.Port, s.user, cmp.Or(v.KeyFilename, v.SSHKeyfile, v.SSHKeyFile, v.PrivateKey), cmp.Or(v.SSHPassword, v.Password))
		if file := cmp.Or(v.KnownHosts, v.NewHostKeys); file != "" {
			t.Options = append(t.Options, config.Option{Name: "userknownhostsfile", Text: pathWord(file)})
		}
		if s.gateway != nil {
			t.Through = s.gateway
		}
		if s.conn, err = s.dialer.Dial(ctx, t); !errors.Is(err, dial.ErrDenied) {
			return err
		}
		denials = append(denials, err)
	}
	return errors.Join(denials...)
}

func target(host string, port int, user, key, password string) dial.Target {
	options := config.Options{{Name: "user", Text: user}, {Name: "stricthostkeychecking", Text: "accept-new"}, {Name: "connecttimeout", Text: "30"}}
	if port != 0 {
		options = append(options, config.Option{Name: "port", Text: strconv.Itoa(port)})
	}
	if key != "" {
		options = append(options, config.Option{Name: "identityfile", Text: pathWord(key)}, config.Option{Name: "identitiesonly", Text: "yes"})
	}
	return dial.Target{Host: host, Options: options, Password: password}
}

// pathWord writes a path as one argument of an option of OpenSSH's.
func pathWord(path string) string { return `"` + strings.ReplaceAll(path, "%", "%%") + `"` }
