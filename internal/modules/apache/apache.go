// Package apache is the execution module that enables and disables the parts of Apache, as Debian lays them out.
package apache

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

// Kind is a kind of part, by the word in the name of its program, such as a2enmod.
type Kind string

// The kinds.
const (
	Conf   Kind = "conf"
	Module Kind = "mod"
	Site   Kind = "site"
)

// Program returns the program that enables or disables such a part.
func (k Kind) Program(enable bool) string {
	if enable {
		return "a2en" + string(k)
	}
	return "a2dis" + string(k)
}

// Enabled reports whether a part is linked in.
func (k Kind) Enabled(host *machine.View, name string) (bool, error) {
	if enabled, ok := machine.Assumed[bool](host, k.Program(true)+" "+name); ok {
		return enabled, nil
	}
	if err := machine.FileName("the name of a part of Apache", name); err != nil {
		return false, err
	}
	folder, suffix := "conf", ".conf"
	switch {
	case k == Module && !strings.HasSuffix(name, ".conf"):
		folder, suffix = "mods", ".load"
	case k == Site && name == "default" && !host.Has("/etc/apache2/sites-enabled/default.conf"):
		folder, name = "sites", "000-default"
	case k != Conf:
		folder = string(k) + "s"
	}
	info, err := host.FS.Lstat(host.Path("/etc/apache2/" + folder + "-enabled/" + strings.TrimSuffix(name, suffix) + suffix))
	return info.Kind == files.Link, err
}

// Switch is the effect that enables or disables a part.
func (k Kind) Switch(host *machine.View, name string, enable bool) machine.Effect {
	return host.Change(k.Program(true)+" "+name, enable, func(ctx context.Context) error {
		defer host.FS.Forget()
		return proc.Tool(k.Program(enable), "--", name).Do(ctx)
	})
}

type (
	confArg struct {
		Name string `arg:"conf,required" doc:"The configuration file's name."`
	}
	modArg struct {
		Name string `arg:"mod,required" doc:"The module."`
	}
	siteArg struct {
		Name string `arg:"site,required" doc:"The site."`
	}
)

func (a confArg) name() string { return a.Name }
func (a modArg) name() string  { return a.Name }
func (a siteArg) name() string { return a.Name }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	return slices.Concat(
		functions[confArg](host, Conf, "Conf", "security"), functions[modArg](host, Module, "Mod", "rewrite"), functions[siteArg](host, Site, "Site", "shop"),
	)
}

func functions[A interface{ name() string }](host *machine.View, k Kind, title, example string) []*fn.Function {
	doc := func(summary, function string) fn.Doc {
		return fn.Docs("apache")(summary, function+" "+example)
	}
	switcher := func(enable bool, verb string) *fn.Function {
		return fn.Acting(k.Program(enable), func(ctx context.Context, _ *fn.Job, a A) (*value.Dict, error) {
			status := title + " " + a.name() + " " + strings.ToLower(verb) + "d"
			return value.DictOf("Name", "Apache2 "+verb+" "+title, title, a.name(), "Status", status), k.Switch(host, a.name(), enable).Apply(ctx)
		}, doc(verb+" a "+string(k)+".", k.Program(enable)))
	}
	check := "check_" + string(k) + "_enabled"
	return []*fn.Function{
		switcher(true, "Enable"), switcher(false, "Disable"),
		fn.ReadOnly(check, func(_ context.Context, _ *fn.Job, a A) (bool, error) { return k.Enabled(host, a.name()) }, doc("Report whether a "+string(k)+" is enabled.", check)),
	}
}
