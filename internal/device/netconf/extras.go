package netconf

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/value"
)

// extras are ncclient's options, and then scrapli_netconf's.
type extras struct {
	HostkeyVerify bool          `arg:"hostkey_verify" default:"true"`
	KeyFilename   []string      `arg:"key_filename"`
	AllowAgent    bool          `arg:"allow_agent" default:"true"`
	LookForKeys   bool          `arg:"look_for_keys" default:"true"`
	SSHConfig     value.Value   `arg:"ssh_config"`
	Timeout       time.Duration `arg:"timeout" default:"30"`
	Keepalive     int           `arg:"keepalive"`
	RaiseMode     string        `arg:"raise_mode" default:"all"`
	ManagerParams *value.Dict   `arg:"manager_params"`
	DeviceParams  *value.Dict   `arg:"device_params"`

	AuthStrictKey    bool          `arg:"auth_strict_key" default:"true"`
	PrivateKey       []string      `arg:"auth_private_key"`
	Passphrase       string        `arg:"auth_private_key_passphrase"`
	SSHConfigFile    value.Value   `arg:"ssh_config_file"`
	KnownHostsFile   value.Value   `arg:"ssh_known_hosts_file"`
	TimeoutSocket    time.Duration `arg:"timeout_socket"`
	TimeoutTransport time.Duration `arg:"timeout_transport"`
	TimeoutOps       time.Duration `arg:"timeout_ops"`
	Version          string        `arg:"preferred_netconf_version"`
	Transport        string        `arg:"transport" default:"system"`
	TransportOptions *value.Dict   `arg:"transport_options"`
	StripNamespaces  bool          `arg:"strip_namespaces,unsupported"`
}

func readExtras(given *value.Dict) (e extras, err error) {
	var manager struct {
		Timeout time.Duration `arg:"timeout"`
	}
	// These two choose among a Python library's ways of sending the same standard messages.
	var handler struct {
		Name string `arg:"name"`
	}
	var transport struct {
		ForcePTY bool `arg:"netconf_force_pty"`
	}
	if err := device.ReadOptions("a NETCONF connection", given, &e); err != nil {
		return e, err
	}
	err = cmp.Or(
		device.ReadOptions("manager_params", e.ManagerParams, &manager),
		device.ReadOptions("device_params", e.DeviceParams, &handler),
		device.ReadOptions("transport_options", e.TransportOptions, &transport),
		device.OneOf("raise_mode", e.RaiseMode, "all", "errors"),
		device.OneOf("transport", e.Transport, "system", "ssh2", "paramiko", "asyncssh"),
		device.OneOf("preferred_netconf_version", cmp.Or(e.Version, "1.1"), "1.0", "1.1"))
	e.TimeoutOps = cmp.Or(e.TimeoutOps, manager.Timeout, e.TimeoutTransport, e.Timeout)
	return e, err
}

// apply lays the options that concern SSH over the login's.
func (e extras) apply(l *device.Login) (own config.Options) {
	set := func(given bool, name, text string) {
		if given {
			own = append(own, config.Option{Name: name, Text: text})
		}
	}
	unchecked := !e.HostkeyVerify || !e.AuthStrictKey
	set(unchecked, "stricthostkeychecking", "no")
	set(unchecked, "userknownhostsfile", os.DevNull)
	knownHosts, named := e.KnownHostsFile.(string)
	set(named, "userknownhostsfile", `"`+knownHosts+`"`)
	keys := slices.Concat(e.KeyFilename, e.PrivateKey)
	for _, key := range keys {
		set(true, "identityfile", `"`+key+`"`)
	}
	set(!e.LookForKeys && len(keys) == 0, "identityfile", "none")
	set(!e.AllowAgent, "identityagent", "none")
	set(e.Keepalive > 0, "serveraliveinterval", strconv.Itoa(e.Keepalive))
	set(true, "connecttimeout", strconv.Itoa(max(1, int(cmp.Or(e.TimeoutSocket, e.Timeout).Seconds()))))
	l.SSH.Passphrase = cmp.Or(e.Passphrase, l.SSH.Passphrase)
	for _, file := range []value.Value{e.SSHConfig, e.SSHConfigFile} {
		if name, named := file.(string); named {
			l.SSH.ConfigFile = name
		} else if file == false {
			l.SSH.ConfigFile = os.DevNull
		}
	}
	return own
}
