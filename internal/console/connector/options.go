package connector

import (
	"cmp"
	"errors"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console"
	"github.com/brine-project/brine/internal/console/remote"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Option is the key of a master's configuration that has the Options.
const Option = "console"

// Options say which console a master has. One of Embedded and Central is set.
type Options struct {
	ownOptions
	Embedded *console.Options
	Central  *remote.Options
}

type ownOptions struct {
	// ID is the master's name in the console, or "" for the default.
	ID string `arg:"id"`
	// The file server and the pillar compiler read these two for themselves.
	Files  bool `arg:"files" default:"true"`
	Pillar bool `arg:"pillar" default:"true"`
}

// ReadOptions takes a master's options. It returns nil if they name no console.
func ReadOptions(opts *value.Dict) (*Options, error) {
	if !value.Truthy(opts.Get(Option)) {
		return nil, nil
	}
	o, settings := &Options{}, opts.Dict(Option)
	known := bind.SignatureOf[ownOptions]().Names()
	var err error
	switch {
	case settings.Has("listen") == settings.Has("url"), settings.Text("listen")+settings.Text("url") == "":
		return nil, diag.Errorf(diag.Config, opts.Pos(Option), "the option console must have one of listen and url").
			WithHint("console: {listen: 127.0.0.1:8443} runs one in the master, and console: {url: https://HOST} dials a central one")
	case settings.Has("listen"):
		o.Embedded, known = new(console.Options), append(known, console.OptionNames()...)
		*o.Embedded, err = console.ReadOptions(settings)
	default:
		o.Central, known = new(remote.Options), append(known, remote.OptionNames()...)
		*o.Central, err = remote.ReadOptions(settings)
	}
	err = errors.Join(err, bind.Decode(settings, &o.ownOptions), CheckNames(settings, known))
	if err == nil && pki.CheckID(cmp.Or(o.ID, "default")) != nil {
		err = diag.Errorf(diag.Config, settings.Pos("id"), "the console's option id must have no leading dot, slashes or control characters")
	}
	return o, err
}

// CheckNames refuses the settings of a console that nothing would read.
func CheckNames(settings *value.Dict, known []string) (faults error) {
	for _, name := range settings.Names() {
		if !slices.Contains(known, name) {
			faults = errors.Join(faults, diag.Errorf(diag.Config, settings.Pos(name), "the console has no option '%s' here", name).Suggest(name, known))
		}
	}
	return faults
}
