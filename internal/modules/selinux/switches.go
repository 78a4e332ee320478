package selinux

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// lines runs one of SELinux's programs, and returns what it prints.
func lines(ctx context.Context, args ...string) ([]string, error) {
	if err := machine.Need(ctx, args[0]); err != nil {
		return nil, err
	}
	out, err := proc.Tool(args...).Output(ctx)
	return machine.Lines(out), err
}

// Switch is the setting of a boolean or a module.
type Switch bool

// UnmarshalValue implements bind.Unmarshaler.
func (s *Switch) UnmarshalValue(v value.Value) error {
	switch strings.ToLower(value.Str(v)) {
	case "1", "on", "yes", "true", "enabled":
		*s = true
	case "0", "off", "no", "false", "disabled":
		*s = false
	default:
		return errors.New("must be on or off")
	}
	return nil
}

func (s Switch) String() string {
	if s {
		return "on"
	}
	return "off"
}

// Booleans returns each boolean's State, Default and Description.
func Booleans(ctx context.Context) (*value.Dict, error) {
	listing, err := lines(ctx, "semanage", "boolean", "--list", "--noheading")
	booleans := &value.Dict{}
	for _, line := range listing { // such as "nis_enabled  (off  ,   on)  Allow nis to enabled"
		name, rest, _ := strings.Cut(line, "(")
		settings, description, _ := strings.Cut(rest, ")")
		if now, atBoot, found := strings.Cut(settings, ","); found {
			booleans.Set(strings.TrimSpace(name), value.DictOf("State", strings.TrimSpace(now), "Default", strings.TrimSpace(atBoot), "Description", strings.TrimSpace(description)))
		}
	}
	return booleans, err
}

// SetBooleans sets booleans by name, and with persist for later boots too.
func SetBooleans(ctx context.Context, settings *value.Dict, persist bool) error {
	args := []string{"setsebool"}
	if persist {
		args = append(args, "-P")
	}
	for _, name := range settings.Names() {
		var setting Switch
		if err := setting.UnmarshalValue(settings.Get(name)); err != nil {
			return errors.New(name + " " + err.Error())
		}
		if err := machine.Word("a boolean", name); err != nil {
			return err
		}
		args = append(args, name+"="+setting.String())
	}
	return proc.Tool(args...).Do(ctx)
}

// Modules returns whether each policy module is Enabled. Since SELinux 2.4 they have no Version.
func Modules(ctx context.Context) (*value.Dict, error) {
	listing, err := lines(ctx, "semodule", "--list-modules=full")
	modules := &value.Dict{}
	for _, line := range listing { // such as "100 zebra  pp  disabled"
		if words := strings.Fields(line); len(words) > 2 {
			modules.Set(words[1], value.DictOf("Enabled", len(words) == 3, "Version", nil))
		}
	}
	return modules, err
}

// Semodule is the command that does a verb, such as install, to a module.
func Semodule(verb, module string) proc.Command { return proc.Tool("semodule", "--"+verb+"="+module) }

// Verb returns semodule's word for the setting.
func (s Switch) Verb() string {
	if s {
		return "enable"
	}
	return "disable"
}
