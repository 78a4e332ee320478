// Package sysrc holds the states that manage the settings in FreeBSD's rc.conf.
package sysrc

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/sysrc"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m, doc := module{host}, fn.StateDocs("sysrc")
	return []*state.Function{
		state.Declare("managed", m.planManaged, doc("Give a variable of rc.conf a value.", "syslogd_flags", "managed", "value: -ss")),
		state.Declare("absent", m.planAbsent, doc("Take a variable out of rc.conf, which leaves it its default.", "syslogd_flags", "absent")),
	}
}

func key(a sysrc.NameArgs) string { return fmt.Sprintf("sysrc %q %q %s", a.Jail, a.File, a.Name) }

func (m module) current(ctx context.Context, a sysrc.NameArgs) ([]sysrc.Setting, error) {
	return machine.Known(m.host, key(a), func() ([]sysrc.Setting, error) { return a.Get(ctx, a.Name) })
}

// written reports whether a setting's file has just this text for it. sysrc shows a value that names other variables only expanded.
func (m module) written(s sysrc.Setting, a sysrc.SetArgs) bool {
	if a.Jail != "" || !strings.Contains(string(a.Value), "$") {
		return false
	}
	file, err := m.host.Read(s.File)
	text, _ := file.Variable(s.Name)
	return err == nil && text == string(a.Value)
}

func (m module) planManaged(ctx context.Context, _ *state.Run, a sysrc.SetArgs) (state.Plan, error) {
	old, err := m.current(ctx, a.NameArgs)
	if err != nil || len(old) > 0 && (old[0].Text == string(a.Value) || m.written(old[0], a)) {
		return state.Settled("%s is already set to the desired value.", a.Name), err
	}
	expected := sysrc.Setting{File: cmp.Or(a.File, "/etc/rc.conf"), Name: a.Name, Text: string(a.Value)}
	if len(old) > 0 && !old[0].IsDefault() {
		expected.File = old[0].File
	}
	return state.Steps(state.Step{
		Would: "Would set " + a.Name, Did: "Set " + a.Name, Preview: value.DictOf("old", sysrc.Describe(old...), "new", sysrc.Describe(expected)),
		Effect: m.host.Change(key(a.NameArgs), []sysrc.Setting{expected}, func(ctx context.Context) error { return a.Set(ctx, a.Name, a.Value) }),
		Report: func(ctx context.Context) (state.Outcome, error) {
			now, err := a.Get(ctx, a.Name)
			if err != nil || slices.Equal(now, old) {
				return state.Outcome{}, err
			}
			return state.Outcome{Changes: value.DictOf("old", sysrc.Describe(old...), "new", sysrc.Describe(now...))}, nil
		},
	}), nil
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a sysrc.NameArgs) (state.Plan, error) {
	old, err := m.current(ctx, a)
	if err != nil || len(old) == 0 || old[0].IsDefault() {
		return state.Settled("%q is already absent.", a.Name), err
	}
	return state.Steps(state.Step{
		Would: "Would remove " + a.Name, Did: "Removed " + a.Name, Changes: value.DictOf("old", sysrc.Describe(old...), "new", a.Name+" removed"),
		Effect: m.host.Change(key(a), []sysrc.Setting(nil), func(ctx context.Context) error { return a.Remove(ctx, a.Name) }),
	}), nil
}
