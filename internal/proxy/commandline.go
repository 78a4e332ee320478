package proxy

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/platform"
	"github.com/brine-project/brine/internal/device/terminal"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/napalm"
	"github.com/brine-project/brine/internal/value"
)

// lineSettings are the keys of the pillar that the types napalm and netmiko share.
type lineSettings struct {
	Type            string      `arg:"proxytype"`
	Multiprocessing value.Value `arg:"multiprocessing"`
	AlwaysAlive     *bool       `arg:"always_alive"`
	SkipConnect     bool        `arg:"skip_connect_on_init"`
	Port            int         `arg:"port"`
	Jump            *value.Dict `arg:"jumphost"`
	Platforms       value.Value `arg:"platforms"`
	device.SSHSettings
}

type jumpSettings struct {
	Host     string `arg:"hostname,required"`
	Port     int    `arg:"port"`
	Username string `arg:"username"`
	Password string `arg:"password"`
}

// A commandLine is a driver for one device's command line, for the types to build on.
type commandLine struct {
	plain
	device *napalm.Device
	// kept says that there should be a connection between jobs, and eager that there should be one before the first.
	kept, eager bool
	lastFault   string
}

// newCommandLine completes a login, whose platform and extras stand under these keys of the pillar.
func (s *standIn) newCommandLine(opts *value.Dict, shared lineSettings, how napalm.Settings, platformKey, extrasKey string) (*commandLine, error) {
	settings, login := opts.Dict("proxy"), &how.Login
	login.Name, login.Port, login.SSH = opts.Text("id"), shared.Port, shared.SSHSettings
	platforms, err := platform.With(shared.Platforms)
	if err != nil {
		return nil, err
	}
	if _, err := platforms.Find(login.Platform); err != nil {
		return nil, inPillar(settings, platformKey, err)
	} else if login.Host == "" {
		return nil, inPillar(settings, "host", errors.New("the device's name or address is missing"))
	} else if login.Port < 0 || login.Port > 65535 {
		return nil, inPillar(settings, "port", fmt.Errorf("there is no port %d", login.Port))
	}
	if shared.Jump != nil {
		var jump jumpSettings
		if err := device.ReadOptions("it", shared.Jump, &jump); err != nil {
			return nil, inPillar(settings, "jumphost", err)
		}
		login.Jump = &device.Login{Host: jump.Host, Port: jump.Port, Credentials: device.Credentials{Username: jump.Username, Password: jump.Password}, SSH: login.SSH}
	}
	if err := terminal.Check(*login, platforms); err != nil {
		return nil, inPillar(settings, extrasKey, err)
	}
	line := &commandLine{kept: *cmp.Or(shared.AlwaysAlive, new(value.Truthy(opts.Get("proxy_always_alive"))))}
	line.eager = !shared.SkipConnect && !value.Truthy(opts.Get("skip_connect_on_init"))
	policy := device.Policy{Task: device.Retries{Most: 1, Backoff: 100 * time.Millisecond}}
	if !line.kept {
		policy.Idle = lingering
	}
	how.Folder, how.Log = filepath.Join(opts.Text("cachedir"), "commits", login.Name), s.log
	line.device = napalm.New(device.Keep(s.process.network, *login, policy, terminal.Opener(platforms)), how)
	return line, nil
}

// lingering lets the steps of one job share a login, where connections are not kept.
const lingering = time.Second

// inPillar names the way to the key at fault, as a pillar from the master has no lines. The key "" is proxy itself.
func inPillar(settings *value.Dict, key string, err error) error {
	var faults []error
	for _, fault := range diag.Split(err) {
		placed := *diag.At(diag.Config, diag.Pos{}, fault)
		placed.Pos, placed.Msg = placed.Pos.Or(settings.Pos(key)), strings.TrimSuffix("proxy:"+key, ":")+": "+placed.Msg
		faults = append(faults, &placed)
	}
	return errors.Join(faults...)
}

// undeclared returns the settings that T has no field for.
func undeclared[T any](settings *value.Dict) (others *value.Dict, declared []string) {
	others, declared = &value.Dict{}, bind.SignatureOf[T]().Names()
	for e := range settings.Entries() {
		if !slices.Contains(declared, value.Str(e.Key)) {
			others.Put(e)
		}
	}
	return others, declared
}

func refuseSlips(others *value.Dict, declared []string) error {
	for _, key := range others.Names() {
		if meant := diag.Nearest(key, declared); meant != "" {
			return diag.Errorf(diag.Config, others.Pos(key), "proxy: there is no key '%s'", key).WithHint("did you mean '%s'?", meant)
		}
	}
	return nil
}

func (c *commandLine) Connect(ctx context.Context, _ *fn.Job) error {
	if c.eager {
		if err := c.device.Reach(ctx); err != nil {
			return err
		}
	}
	c.device.Resume()
	return nil
}

// Alive mends the connection itself, and never asks for a new driver: that would lose what is held, and the way to roll back.
func (c *commandLine) Alive(ctx context.Context, _ *fn.Job) bool {
	if !c.kept || !c.eager {
		return true
	}
	err := c.device.Reach(ctx)
	if fault := fmt.Sprint(err); fault != c.lastFault {
		if c.lastFault = fault; err != nil {
			c.device.Log.Error("The proxy has no connection to its device: " + fault)
		}
	}
	return true
}

func (c *commandLine) Ping(ctx context.Context, _ *fn.Job) (value.Value, error) {
	return true, c.device.Reach(ctx)
}

func (c *commandLine) Close(context.Context, *fn.Job) error {
	c.device.Close()
	return nil
}
