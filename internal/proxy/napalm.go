package proxy

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	napalmmodule "github.com/brine-project/brine/internal/modules/napalm"
	"github.com/brine-project/brine/internal/modules/net"
	"github.com/brine-project/brine/internal/modules/netmiko"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/netconfig"
	"github.com/brine-project/brine/internal/value"
)

type napalmSettings struct {
	lineSettings
	Driver   string      `arg:"driver"`
	OS       string      `arg:"os"`
	Host     string      `arg:"host"`
	Hostname string      `arg:"hostname"`
	FQDN     string      `arg:"fqdn"`
	IP       string      `arg:"ip"`
	Username string      `arg:"username"`
	User     string      `arg:"user"`
	Passwd   string      `arg:"passwd"`
	Password string      `arg:"password"`
	Pass     string      `arg:"pass"`
	Timeout  float64     `arg:"timeout" default:"60"`
	Optional *value.Dict `arg:"optional_args"`
	Provider string      `arg:"provider"`
}

// netAlias is the name of the module net's file in Salt, which trees use too.
const netAlias = "napalm_net"

type napalmDriver struct {
	*commandLine
	optional *value.Dict // without its passwords
}

func (s *standIn) newNapalmDriver(opts *value.Dict) (driver, error) {
	settings := opts.Dict("proxy")
	var given napalmSettings
	others, declared := undeclared[napalmSettings](settings)
	if err := errors.Join(inPillar(settings, "", bind.Decode(settings, &given)), refuseSlips(others, declared)); err != nil {
		return nil, err
	} else if given.Provider != "" && given.Provider != "napalm_base" {
		return nil, inPillar(settings, "provider", errors.New("Brine runs no Python library in NAPALM's place; describe the device under proxy:platforms")) //nolint:staticcheck // a name
	} else if others.Len() > 0 { // trees keep data of their own there
		s.log.Warn("These keys of the pillar proxy mean nothing to the proxytype napalm: " + strings.Join(others.Names(), ", "))
	}
	line, err := s.newCommandLine(opts, given.lineSettings, given.forDevice(), "driver", "optional_args")
	return napalmDriver{line, s.withoutPasswords(given.Optional)}, err
}

func (n napalmSettings) forDevice() napalm.Settings {
	const keepalive = 30 // seconds, so that a dead connection is found before a job needs it
	extras := value.DictOf("timeout", n.Timeout, "keepalive", keepalive)
	extras.Update(n.Optional)
	undo, undoGiven := extras.Delete("auto_rollback_on_error")
	for _, key := range []string{"dest_file_system", "candidate_cfg", "merge_cfg", "rollback_cfg"} { // no file is copied to the device
		extras.Delete(key)
	}
	return napalm.Settings{UndoFailures: !undoGiven || value.Truthy(undo), Login: device.Login{
		Host: cmp.Or(n.Host, n.Hostname, n.FQDN, n.IP), Platform: cmp.Or(n.Driver, n.OS), Extras: extras,
		Credentials: device.Credentials{Username: cmp.Or(n.Username, n.User), Password: cmp.Or(n.Passwd, n.Password, n.Pass)},
	}}
}

func (n napalmDriver) Functions(tools builtin.Tools) fn.Modules[*fn.Function] {
	netFunctions := func() []*fn.Function { return net.New(n.device, tools.Sources) }
	return fn.Modules[*fn.Function]{
		"net": netFunctions, netAlias: netFunctions,
		"napalm":  func() []*fn.Function { return napalmmodule.New(n.device) },
		"netmiko": func() []*fn.Function { return netmiko.New(n.device, tools.Sources) },
	}
}

func (n napalmDriver) States(tools builtin.Tools) fn.Modules[*state.Function] {
	return fn.Modules[*state.Function]{"netconfig": func() []*state.Function { return netconfig.New(n.device, tools.Sources, tools.FileStates) }}
}

func (n napalmDriver) Grains(ctx context.Context, _ *fn.Job) (*value.Dict, error) {
	login := n.device.Login
	grains := value.DictOf("os", login.Platform, "host", login.Host, "username", login.Username, "optional_args", n.optional.Copy())
	if !n.eager && !n.device.Line.Connected() {
		return grains, nil
	}
	found, err := n.device.Get(ctx, "facts", nil)
	if errors.Is(err, errors.ErrUnsupported) {
		return grains, nil
	} else if err != nil {
		return grains, err
	}
	facts := found.(*value.Dict)
	grains.Update(value.DictOf("vendor", facts.Get("vendor"), "model", facts.Get("model"), "serial", facts.Get("serial_number"), "version", facts.Get("os_version"),
		"uptime", facts.Get("uptime"), "hostname", facts.Get("hostname"), "interfaces", facts.Get("interface_list")))
	return grains, nil
}
