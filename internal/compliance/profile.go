// Package compliance holds minions to a profile: a list of checks, each written as states. A check passes
// when a dry run of its states finds nothing to do, and is remedied by applying them.
package compliance

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

const (
	// Baseline is the name of the profile that comes with Brine.
	Baseline = "linux"
	// folder is where a file server has profiles and exemptions.
	folder = "compliance/"
)

//go:embed linux.yaml
var baseline []byte

// A Profile is a list of checks, with the exemptions from them.
type Profile struct {
	Name, Title string
	Checks      []Check
	Exemptions  []Exemption
}

// A Check is one thing that should hold on a host.
type Check struct {
	Name  string
	Title string `arg:"title,required" doc:"What should hold, in a line."`
	// CIS is the number of the control that it serves in the Benchmark, or "".
	CIS       string `arg:"cis"`
	Benchmark string
	// Manual says what a person must do. The states of such a check are never applied.
	Manual string        `arg:"manual"`
	States []*value.Dict `arg:"states,required" doc:"A list of state functions, each with a map of its arguments."`
}

type profileFile struct {
	Title     string      `arg:"title"`
	Benchmark string      `arg:"benchmark"`
	Include   []string    `arg:"include"`
	Anchors   value.Value `arg:"anchors"` // a place for what checks share
	Checks    *value.Dict `arg:"checks"`
}

// A Library reads profiles from one environment of a file server.
type Library struct {
	Files   fileserver.Client
	Saltenv string
	Limits  yaml.Limits
}

// Load reads a profile with those that it includes, and their exemptions.
func (l Library) Load(ctx context.Context, name string) (*Profile, error) {
	p := &Profile{Name: name}
	var read []string
	if err := l.add(ctx, p, name, diag.Pos{}, &read); err != nil {
		return nil, err
	}
	if len(p.Checks) == 0 {
		return nil, fmt.Errorf("the profile %s has no checks: give it the key checks, or include", name)
	}
	return p, l.exempt(ctx, p, read)
}

// BaselineChecks returns those of the profile that comes with Brine.
func BaselineChecks(ctx context.Context) ([]Check, error) {
	p := &Profile{Name: Baseline}
	err := Library{}.add(ctx, p, Baseline, diag.Pos{}, new([]string))
	return p.Checks, err
}

// add reads each profile once. A check replaces an included one of the same name.
func (l Library) add(ctx context.Context, p *Profile, name string, from diag.Pos, read *[]string) error {
	if slices.Contains(*read, name) {
		return nil
	}
	*read = append(*read, name)
	source, err := l.source(ctx, name, from)
	if err != nil {
		return err
	}
	data, err := yaml.Load(source.Text, source, l.Limits)
	if err != nil {
		return err
	}
	var file profileFile
	if err := decode("a profile", data, source.Locate(1, 0), &file); err != nil {
		return err
	}
	for _, included := range file.Include {
		if err := l.add(ctx, p, included, data.(*value.Dict).Pos("include"), read); err != nil {
			return err
		}
	}
	p.Title = file.Title
	p.Checks = slices.DeleteFunc(p.Checks, func(c Check) bool { return file.Checks.Has(c.Name) })
	for e := range file.Checks.Entries() {
		c, err := readCheck(e)
		if err != nil {
			return err
		}
		c.Benchmark = file.Benchmark
		p.Checks = append(p.Checks, c)
	}
	return nil
}

func (l Library) source(ctx context.Context, name string, from diag.Pos) (*diag.Source, error) {
	source, err := (*diag.Source)(nil), fs.ErrNotExist
	if l.Files != nil {
		source, err = fileserver.ReadSource(ctx, l.Files, l.Saltenv, folder+name+".yaml")
	}
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return source, err
	case name == Baseline:
		return diag.NewSource("<the profile "+Baseline+">", baseline)
	}
	return nil, diag.Errorf(diag.Argument, from, "there is no profile '%s'", name).
		WithHint("write salt://%s%s.yaml in the environment %s, or use the built-in one, %s", folder, name, l.Saltenv, Baseline)
}

func readCheck(e value.Entry) (c Check, err error) {
	name := value.Str(e.Key)
	if strings.ContainsAny(name, stateMark+"*?[,") {
		return c, diag.Errorf(diag.Argument, e.Pos, "a check's name cannot have any of %s * ? [ and the comma", stateMark)
	}
	if err := decode("the check "+name, e.Value, e.Pos, &c); err != nil {
		return c, err
	}
	if fields := e.Value.(*value.Dict); value.TypeName(fields.Get("cis")) == "float" {
		return c, diag.Errorf(diag.Argument, fields.Pos("cis"), "YAML reads this cis as a number, to which 5.10 and 5.1 are the same").WithHint("put it in quotes")
	}
	if len(c.States) == 0 || slices.ContainsFunc(c.States, func(state *value.Dict) bool { return !isState(state) }) {
		return c, diag.Errorf(diag.Argument, e.Pos, "each of the states of %s must be one function with a map of its arguments, name among them", name).
			WithHint("write: states: [pkg.removed: {name: telnet}]")
	}
	c.Name = name
	return c, nil
}

func isState(state *value.Dict) bool {
	only, ok := value.Sole(state)
	arguments, _ := only.Value.(*value.Dict)
	return ok && strings.Contains(value.Str(only.Key), ".") && arguments.Has("name") && !arguments.Has("names")
}

// decode fills a tagged struct from a map, and refuses any other key.
func decode[T any](what string, data value.Value, pos diag.Pos, into *T) error {
	fields, ok := data.(*value.Dict)
	if !ok {
		return diag.Errorf(diag.Argument, pos, "%s must be a map", what)
	}
	return bind.SignatureOf[T]().Bind(what, bind.Args{Keywords: fields, Pos: pos}, into)
}

// Narrow keeps only the checks that match one of the globs.
func (p *Profile) Narrow(globs []string) error {
	for _, glob := range globs {
		if err := p.mustMatch(glob, diag.Pos{}); err != nil {
			return err
		}
	}
	p.Checks = slices.DeleteFunc(p.Checks, func(c Check) bool { return !matchesAny(globs, c.Name) })
	return nil
}

func (p *Profile) mustMatch(glob string, pos diag.Pos) error {
	var names []string
	for _, c := range p.Checks {
		if names = append(names, c.Name); pyre.Fnmatch(glob, c.Name) {
			return nil
		}
	}
	return diag.Errorf(diag.Argument, pos, "the profile %s has no check '%s'", p.Name, glob).Suggest(glob, names)
}

func matchesAny(globs []string, name string) bool {
	return slices.ContainsFunc(globs, func(glob string) bool { return pyre.Fnmatch(glob, name) })
}
