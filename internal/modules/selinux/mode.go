package selinux

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

const configFile = "/etc/selinux/config"

// Mode is Enforcing, Permissive or Disabled.
type Mode string

// The modes.
const (
	Enforcing  Mode = "Enforcing"
	Permissive Mode = "Permissive"
	Disabled   Mode = "Disabled"
)

// UnmarshalValue implements bind.Unmarshaler.
func (m *Mode) UnmarshalValue(v value.Value) error {
	switch text := strings.ToLower(value.Str(v)); {
	case strings.HasPrefix(text, "e") || text == "1" || text == "on" || text == "true":
		*m = Enforcing
	case strings.HasPrefix(text, "p") || text == "0" || text == "off" || text == "false":
		*m = Permissive
	case strings.HasPrefix(text, "d"):
		*m = Disabled
	default:
		return errors.New("must be enforcing, permissive or disabled")
	}
	return nil
}

// Policy is the host's SELinux.
type Policy struct{ Host *machine.View }

// mountPoint returns where the kernel's interface is, or "" if SELinux is disabled.
func (p Policy) mountPoint() string {
	for _, folder := range []string{"/sys/fs/selinux", "/selinux"} {
		if p.Host.Has(folder + "/enforce") {
			return p.Host.Path(folder)
		}
	}
	return ""
}

const runningMode = "selinux mode"

// Running returns the kernel's mode.
func (p Policy) Running() (Mode, error) {
	return machine.Known(p.Host, runningMode, func() (mode Mode, _ error) {
		if p.mountPoint() == "" {
			return Disabled, nil
		}
		digit, err := os.ReadFile(p.mountPoint() + "/enforce")
		if err != nil {
			return "", err
		}
		err = mode.UnmarshalValue(strings.TrimSpace(string(digit)))
		return mode, err
	})
}

// Configured returns the mode for the next boot, or "".
func (p Policy) Configured() (mode Mode, _ error) {
	file, err := p.Host.Read(p.Host.Path(configFile))
	if text, ok := file.Variable("SELINUX"); ok && err == nil && mode.UnmarshalValue(text) != nil {
		return "", fmt.Errorf("%s: SELINUX=%s is not a mode", configFile, text)
	}
	return mode, err
}

// SetMode returns what it takes to record a mode, and to come as near to it as the kernel can without a boot.
func (p Policy) SetMode(mode Mode) (machine.Effects, error) {
	running, err := p.Running()
	file, fileErr := p.Host.Read(p.Host.Path(configFile))
	if err = errors.Join(err, fileErr); err != nil {
		return nil, err
	}
	if !file.Exists() {
		return nil, machine.NotReady(errors.New("SELinux is not installed: there is no " + configFile))
	}
	file.SetVariable("SELINUX", strings.ToLower(string(mode)))
	nearest, digit := Permissive, "0"
	if mode == Enforcing {
		nearest, digit = Enforcing, "1"
	}
	if running == Disabled || running == nearest {
		return file.Save(), nil
	}
	switchKernel := func(context.Context) error { return os.WriteFile(p.mountPoint()+"/enforce", []byte(digit), 0o600) }
	return append(machine.Effects{p.Host.Change(runningMode, nearest, switchKernel)}, file.Save()...), nil
}
