package terminal

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/platform"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/value"
)

// settings are a connection's extras, under the names of Netmiko, Scrapli and NAPALM.
type settings struct {
	Secret         string `arg:"secret"`
	AuthSecondary  string `arg:"auth_secondary"`
	EnablePassword string `arg:"enable_password"`

	DeviceType string `arg:"device_type"`
	Port       int    `arg:"port"`
	Transport  string `arg:"transport"`

	KeyFile           string      `arg:"key_file"`
	AuthPrivateKey    string      `arg:"auth_private_key"`
	Passphrase        string      `arg:"passphrase"`
	KeyPassphrase     string      `arg:"auth_private_key_passphrase"`
	AllowAgent        *bool       `arg:"allow_agent"`
	SSHConfigFile     value.Value `arg:"ssh_config_file"`
	SSHKnownHostsFile value.Value `arg:"ssh_known_hosts_file"`
	AltKeyFile        string      `arg:"alt_key_file"`
	AuthStrictKey     *bool       `arg:"auth_strict_key"`
	SSHStrict         *bool       `arg:"ssh_strict"`

	Keepalive     time.Duration `arg:"keepalive"`
	ConnTimeout   time.Duration `arg:"conn_timeout"`
	TimeoutSocket time.Duration `arg:"timeout_socket"`
	AuthTimeout   time.Duration `arg:"auth_timeout"`
	BannerTimeout time.Duration `arg:"banner_timeout"`
	Timeout       time.Duration `arg:"timeout"`
	TimeoutOps    time.Duration `arg:"timeout_ops"`
	ReadTimeout   time.Duration `arg:"read_timeout_override"`

	DefaultEnter string `arg:"default_enter"`
	ReturnChar   string `arg:"comms_return_char"`
	Encoding     string `arg:"encoding" default:"utf-8"`
	NoEcho       bool   `arg:"no_echo"`
	MaxOutput    int    `arg:"max_output" default:"33554432"`

	telnet bool
}

// idleExtras tune how the Python libraries wait and poll, or ask for what is done anyway.
func idleExtras() []string {
	return strings.Fields(`fast_cli global_delay_factor delay_factor_compat global_cmd_verify blocking_timeout session_timeout
		timeout_transport use_keys look_for_keys system_host_keys alt_host_keys verbose auto_connect allow_auto_change channel_lock
		config_lock lock_disable inline_transfer dest_file_system auto_file_prompt`)
}

func readSettings(l device.Login) (s settings, err error) {
	extras := l.Extras.Clone()
	if nested, found := extras.Delete("optional_args"); found && nested != nil {
		more, ok := nested.(*value.Dict)
		if !ok {
			return s, diag.Errorf(diag.Config, l.Extras.Pos("optional_args"), "optional_args must be a mapping, not %s", value.Describe(nested))
		}
		extras.Update(more)
	}
	if err := errors.Join(bind.Decode(extras, &s), refuseOthers(extras)); err != nil {
		return s, err
	}
	switch s.Transport {
	case "", "ssh", "system", "paramiko", "ssh2", "asyncssh":
		s.telnet = platform.WantsTelnet(cmp.Or(s.DeviceType, l.Platform))
	case "telnet", "asynctelnet":
		s.telnet = true
	default:
		return s, diag.Errorf(diag.Config, extras.Pos("transport"), "Brine does not reach a command line by the transport '%s'", s.Transport).
			WithHint("use ssh or telnet")
	}
	if !slices.Contains([]string{"utf-8", "utf8", "ascii"}, strings.ToLower(s.Encoding)) {
		return s, diag.Errorf(diag.Config, extras.Pos("encoding"), "Brine speaks only UTF-8 to a command line, not %s", s.Encoding)
	}
	if s.MaxOutput <= 0 {
		return s, diag.Errorf(diag.Config, extras.Pos("max_output"), "the option 'max_output' must be a number of bytes above 0")
	}
	return s, errors.Join(typable(s.secret(), "the secret"), typable(l.Username, "the user's name"), typable(l.Password, "the password"))
}

func refuseOthers(extras *value.Dict) error {
	var errs []error
	known := append(bind.SignatureOf[settings]().Names(), idleExtras()...)
	for e := range extras.Entries() {
		if name := value.Str(e.Key); !slices.Contains(known, name) && value.Truthy(e.Value) {
			errs = append(errs, diag.Errorf(diag.Config, e.Pos, "Brine does not support the connection option '%s'", name).
				WithHint("leave it out; docs/devices.md lists the options").Suggest(name, known))
		}
	}
	return errors.Join(errs...)
}

func (s *settings) secret() string { return cmp.Or(s.Secret, s.AuthSecondary, s.EnablePassword) }

func (s *settings) enterKey() string {
	if s.telnet {
		return cmp.Or(s.DefaultEnter, s.ReturnChar, "\r\n")
	}
	return cmp.Or(s.DefaultEnter, s.ReturnChar, "\n")
}

func (s *settings) commandTimeout() time.Duration {
	return cmp.Or(s.ReadTimeout, s.TimeoutOps, s.Timeout, time.Minute)
}

// commitTimeout is longer, as a commit may take minutes.
func (s *settings) commitTimeout() time.Duration { return 5 * s.commandTimeout() }

func (s *settings) connectTimeout() time.Duration {
	return cmp.Or(s.ConnTimeout, s.TimeoutSocket) + s.AuthTimeout + s.BannerTimeout
}

func (s *settings) loginTimeout() time.Duration { return s.connectTimeout() + s.commandTimeout() }

// amend lets the extras outrank the proxy's settings. Scrapli's True, for the usual file, changes nothing.
func (s *settings) amend(l device.Login) device.Login {
	configFile, _ := s.SSHConfigFile.(string)
	knownHosts, _ := s.SSHKnownHostsFile.(string)
	l.Port = cmp.Or(s.Port, l.Port)
	l.SSH.ConfigFile = cmp.Or(configFile, l.SSH.ConfigFile)
	l.SSH.KnownHosts = cmp.Or(knownHosts, s.AltKeyFile, l.SSH.KnownHosts)
	l.SSH.Passphrase = cmp.Or(s.Passphrase, s.KeyPassphrase, l.SSH.Passphrase)
	if strict := cmp.Or(s.AuthStrictKey, s.SSHStrict); strict != nil {
		l.SSH.TrustOnFirstUse = !*strict
	}
	return l
}

func (s *settings) sshOptions() (options config.Options) {
	set := func(given bool, name, text string) {
		if given {
			options = append(options, config.Option{Name: name, Text: text})
		}
	}
	seconds := func(d time.Duration) string { return fmt.Sprint(int(math.Ceil(d.Seconds()))) }
	key := cmp.Or(s.KeyFile, s.AuthPrivateKey)
	set(key != "", "identityfile", `"`+key+`"`)
	set(s.AllowAgent != nil && !*s.AllowAgent, "identityagent", "none")
	set(s.Keepalive > 0, "serveraliveinterval", seconds(s.Keepalive))
	set(s.connectTimeout() > 0, "connecttimeout", seconds(s.connectTimeout()))
	return options
}
