package proxy

import (
	"cmp"

	"github.com/brine-project/brine/internal/bind"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/netmiko"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
)

// netmikoSettings leaves the other keys to the connection, as its options.
type netmikoSettings struct {
	lineSettings
	DeviceType string `arg:"device_type"`
	Host       string `arg:"host"`
	IP         string `arg:"ip"`
	Username   string `arg:"username"`
	Password   string `arg:"password"`
	// ConnectionTimeout is dropped by Salt too.
	ConnectionTimeout value.Value `arg:"connection_timeout"`
}

type netmikoDriver struct{ *commandLine }

func (s *standIn) newNetmikoDriver(opts *value.Dict) (driver, error) {
	var given netmikoSettings
	if err := bind.Decode(opts.Dict("proxy"), &given); err != nil {
		return nil, inPillar(opts.Dict("proxy"), "", err)
	}
	extras, declared := undeclared[netmikoSettings](opts.Dict("proxy"))
	if err := refuseSlips(extras, declared); err != nil {
		return nil, err
	}
	line, err := s.newCommandLine(opts, given.lineSettings, napalm.Settings{Login: device.Login{
		Host: cmp.Or(given.IP, given.Host), Platform: given.DeviceType, Extras: extras,
		Credentials: device.Credentials{Username: given.Username, Password: given.Password},
	}}, "device_type", "")
	return netmikoDriver{line}, err
}

func (n netmikoDriver) Functions(tools builtin.Tools) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{"netmiko": func() []*fn.Function { return netmiko.New(n.device, tools.Sources) }}
}
