// Package saltify is the driver for machines that exist already. It knows them by their minions' grains.
package saltify

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

type siteOptions struct {
	RemoveConfig bool `arg:"remove_config_on_destroy" default:"true"`
	Shutdown     bool `arg:"shutdown_on_destroy"`
}

type site struct {
	siteOptions
	minions driver.Minions
}

// Kind returns the driver.
func Kind() driver.Kind {
	return driver.Kind{
		Name: "saltify", Site: bind.SignatureOf[siteOptions](), Machine: bind.SignatureOf[struct{}](), Adopts: true,
		Open: func(_ context.Context, settings *value.Dict, minions driver.Minions) (driver.Driver, error) {
			s := &site{minions: minions}
			return s, bind.Decode(settings, &s.siteOptions)
		},
	}
}

func (s *site) Machines(ctx context.Context, _ string) (machines []driver.Machine, _ error) {
	all, err := s.minions.Grains(ctx, "salt-cloud:driver:saltify")
	for _, id := range all.Names() {
		grains := all.Dict(id)
		made := grains.Dict("salt-cloud")
		m := driver.Machine{
			Name: cmp.Or(made.Text("name"), id), ID: id, Image: made.Text("profile"), State: "running", Phase: driver.Running,
			Details: value.DictOf("os", grains.Get("os"), "osrelease", grains.Get("osrelease"), "fqdn", grains.Get("fqdn"), "salt-cloud", made),
		}
		for _, family := range []string{"ipv4", "ipv6"} {
			for _, address := range value.Listed(grains.Get(family)) {
				m.AddAddress(value.Str(address))
			}
		}
		machines = append(machines, m)
	}
	return machines, err
}

func (*site) Create(context.Context, driver.Request) error {
	return errors.New("saltify makes no machines")
}

// Destroy leaves the machine and the program. It waits for the minion to end, which would else offer its key again.
func (s *site) Destroy(ctx context.Context, m driver.Machine) (_ []string, err error) {
	var commands []string
	if s.RemoveConfig {
		if commands, err = s.removal(ctx, m); err != nil {
			return nil, err
		}
	}
	if s.Shutdown {
		commands = append(commands, "shutdown -h now")
	}
	if commands == nil {
		return nil, nil
	}
	if err := s.afterAnswering(ctx, m, commands...); err != nil {
		return nil, err
	}
	return nil, driver.Await(ctx, 2*time.Minute, time.Second, func() (bool, error) {
		_, silence := s.minions.Call(ctx, m.ID, "test.ping")
		return silence != nil, ctx.Err()
	})
}

// removal returns the commands that stop the minion for good, and remove its configuration and keys.
func (s *site) removal(ctx context.Context, m driver.Machine) ([]string, error) {
	var paths []string
	for _, option := range []string{"pidfile", "conf_file", "pki_dir"} {
		path, err := s.minions.Call(ctx, m.ID, "config.get", option)
		if err != nil {
			return nil, err
		}
		paths = append(paths, proc.Quote(value.Str(path)))
	}
	return []string{
		"systemctl disable salt-minion.service",
		`[ -d /run/systemd/system ] && systemctl stop salt-minion.service || kill "$(cat ` + paths[0] + `)"`,
		"rm -rf " + paths[1] + " " + paths[2],
	}, nil
}

// afterAnswering starts commands that would keep the minion from answering.
func (s *site) afterAnswering(ctx context.Context, m driver.Machine, commands ...string) error {
	_, err := s.minions.Call(ctx, m.ID, "cmd.shell", "(sleep 3; "+strings.Join(commands, "; ")+") </dev/null >/dev/null 2>&1 &")
	return err
}

func (s *site) Power(ctx context.Context, m driver.Machine, action driver.Action) error {
	if action != driver.Reboot {
		return fmt.Errorf("saltify cannot %s a machine", action)
	}
	return s.afterAnswering(ctx, m, "shutdown -r now")
}

func (*site) Images(context.Context) (*value.Dict, error)    { return &value.Dict{}, nil }
func (*site) Sizes(context.Context) (*value.Dict, error)     { return &value.Dict{}, nil }
func (*site) Locations(context.Context) (*value.Dict, error) { return &value.Dict{}, nil }
