package firewalld

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Scope is the options of firewall-cmd that say which configuration is meant. Nil is the daemon as it runs.
type Scope []string

// Zone is the scope of a zone, or of the default one if name is "".
func Zone(name string, permanent bool) (s Scope) {
	if permanent {
		s = append(s, "--permanent")
	}
	if name != "" {
		s = append(s, "--zone="+name)
	}
	return s
}

// Service is the scope of a service's definition.
func Service(name string) Scope { return Scope{"--permanent", "--service=" + name} }

// Ask runs firewall-cmd, and returns what it prints.
func (s Scope) Ask(ctx context.Context, options ...string) (string, error) {
	const noBus, notRunning = 36, 252
	if err := machine.Need(ctx, "firewall-cmd"); err != nil {
		return "", err
	}
	out, err := proc.Tool(append(append([]string{"firewall-cmd"}, s...), options...)...).Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && (exit.Code == noBus || exit.Code == notRunning) {
		err = machine.NotReady(err)
	}
	return strings.TrimSpace(out), err
}

// Do returns a function that runs firewall-cmd for its effect.
func (s Scope) Do(options ...string) func(context.Context) error {
	return func(ctx context.Context) error {
		_, err := s.Ask(ctx, options...)
		return err
	}
}

// List returns the items that an option such as --list-ports prints.
func (s Scope) List(ctx context.Context, option string) ([]string, error) {
	out, err := s.Ask(ctx, option)
	if option == "--list-rich-rules" {
		return machine.Lines(out), err
	}
	return strings.Fields(out), err
}

// Masquerades reports whether a zone does.
func (s Scope) Masquerades(ctx context.Context) (bool, error) {
	_, err := s.Ask(ctx, "--query-masquerade")
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 1 && strings.TrimSpace(exit.Stdout) == "no" {
		return false, nil
	}
	return err == nil, err
}

// Forward is a forwarded port.
type Forward struct{ Port, Protocol, ToPort, ToAddress string }

// String spells it as firewall-cmd does.
func (f Forward) String() string {
	return fmt.Sprintf("port=%s:proto=%s:toport=%s:toaddr=%s", f.Port, f.Protocol, f.ToPort, f.ToAddress)
}

// DescribeForward gives Salt's shape to what firewall-cmd lists.
func DescribeForward(listed string) value.Value {
	fields, described := strings.SplitN(listed, ":", 4), &value.Dict{}
	for i, name := range []string{"Source port", "Protocol", "Destination port", "Destination address"}[:len(fields)] {
		_, text, _ := strings.Cut(fields[i], "=")
		described.Set(name, text)
	}
	return described
}
