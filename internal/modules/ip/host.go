package ip

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/value"
)

// Host is the machine whose network is configured.
type Host struct {
	View     *machine.View
	Packages *packages.Manager
	Services *services.Manager

	grains *value.Dict
}

// Of returns the host as its grains describe it, if Brine knows its files.
func (h Host) Of(grains *value.Dict) (Host, error) {
	if h.grains = grains; !h.debian() && grains.Text("os_family") != "RedHat" {
		return h, fmt.Errorf("the network can be configured on the families Debian and RedHat, and this is %s", grains.Text("os_family"))
	}
	return h, nil
}

func (h Host) debian() bool { return h.grains.Text("os_family") == "Debian" }
func (h Host) ubuntu() bool { return h.grains.Text("os") == "Ubuntu" }

// Revision is a change to a part of the configuration.
type Revision struct {
	Old, New []string
	Effects  machine.Effects
	Unused   []string // keywords that mean nothing here
}

// then adds another file's revision.
func (r Revision) then(next Revision) Revision {
	return Revision{Old: slices.Concat(r.Old, next.Old), New: slices.Concat(r.New, next.New), Effects: slices.Concat(r.Effects, next.Effects)}
}

// replace gives one of the system's files new lines. Blank lines make no difference.
func (h Host) replace(path string, mode files.Mode, lines []string) (Revision, error) {
	file, err := h.View.Read(h.View.Path(path))
	blank := func(line string) bool { return line == "" }
	r := Revision{Old: slices.DeleteFunc(slices.Clone(file.Lines), blank), New: slices.DeleteFunc(slices.Clone(lines), blank)}
	if !slices.Equal(r.Old, r.New) {
		file.Lines = lines
		r.Effects = file.SaveAs(files.Attrs{Mode: &mode})
	}
	return r, err
}

// needs has a revision install a package first, unless its name is "".
func (h Host) needs(ctx context.Context, r *Revision, name string) error {
	if name == "" {
		return nil
	}
	installed, err := h.Packages.List(ctx)
	if err == nil && !installed.Has(name) {
		r.Effects = slices.Insert(r.Effects, 0, machine.Effect(packages.Install{Manager: h.Packages, Targets: []packages.Target{{Name: name}}}))
	}
	return err
}

// Interface is what is declared of one.
type Interface struct {
	Name, Type string
	Enabled    bool
	Settings   *value.Dict
}

func checkName(name string) error {
	if strings.ContainsAny(name, "/$`\"'\\;&|<>()*?") {
		return fmt.Errorf("%q is not an interface's name", name)
	}
	return machine.Word("an interface's name", name)
}

// Interface revises an interface's configuration.
func (h Host) Interface(ctx context.Context, i Interface) (Revision, error) {
	if err := checkName(i.Name); err != nil && i.Type != "source" {
		return Revision{}, err
	}
	s, revise := newSettings(i.Settings), h.redHatInterface
	if h.debian() {
		revise = h.debianInterface
	}
	s.text("slaves") // the state enslaves them
	r, err := revise(ctx, i, s)
	r.Unused = s.unread()
	return r, cmp.Or(s.err, err)
}

// Switch returns the command ifup or ifdown. It is nil for an interface that follows another.
func (i Interface) Switch(program string) *proc.Command {
	if slices.Contains([]string{"slave", "teamport", "source"}, i.Type) {
		return nil
	}
	command := proc.Tool(program, i.Name)
	command.Daemonizes = true // a DHCP client stays
	return &command
}
