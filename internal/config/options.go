package config

import (
	_ "embed"
	"fmt"
	"iter"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// table has a row for each option that Salt 3006 or Brine knows: its name, whose it is, its Support, its
// default as JSON or "-" if it is left unset, and a note, which only an honoured one may lack.
//
//go:embed options.tsv
var table string

// Support says what Brine does about an option that is set to something other than its default.
type Support string

// The levels of Support.
const (
	Honoured Support = "honoured"
	Harmless Support = "harmless" // it tunes something that Brine does not have
	Lacking  Support = "lacking"  // it earns a warning
	Vital    Support = "vital"    // going on without it would be unsafe or useless, so it is refused
)

// Option is a row of the table.
type Option struct {
	Name    string
	Support Support
	Note    string // why it is not honoured, or where it differs from Salt's

	defaultJSON string
}

// Options yields the options that a role knows. A proxy has a minion's, and a row of its own comes after the one that it replaces.
func Options(role Role) iter.Seq[Option] {
	return func(yield func(Option) bool) {
		for row := range strings.Lines(table) {
			name, row, _ := strings.Cut(strings.TrimSpace(row), "\t")
			roles, row, _ := strings.Cut(row, "\t")
			support, row, _ := strings.Cut(row, "\t")
			defaultJSON, note, _ := strings.Cut(row, "\t")
			known := roles == "both" || roles == string(role) || role == Proxy && roles == string(Minion)
			if known && !yield(Option{name, Support(support), note, defaultJSON}) {
				return
			}
		}
	}
}

// HasDefault reports whether the option is there when it has not been set.
func (o Option) HasDefault() bool { return o.defaultJSON != "-" }

// Default returns a new copy of the option's default, or nil.
func (o Option) Default() value.Value {
	if !o.HasDefault() {
		return nil
	}
	if n, err := strconv.Atoi(o.defaultJSON); err == nil {
		return n
	}
	v, err := json.Load(o.defaultJSON, nil)
	if err != nil {
		panic(fmt.Sprintf("config: the default of %s: %v", o.Name, err))
	}
	return v
}

// Defaults returns a role's options as they are when nothing is set.
func Defaults(role Role) *value.Dict {
	const roomForAll = 400
	opts := value.NewDict(roomForAll)
	for option := range Options(role) {
		if option.HasDefault() {
			opts.Set(option.Name, option.Default())
		}
	}
	adaptDefaults(role, opts)
	return opts
}

// review finds what the user set that Brine would otherwise pass over in silence.
func review(role Role, set, defaults *value.Dict) (warnings, refusals []error) {
	unknown := set.Clone()
	for option := range Options(role) {
		if !option.HasDefault() {
			unknown.Delete(option.Name)
		}
		if option.Support != Lacking && option.Support != Vital || !set.Has(option.Name) {
			continue
		}
		given, usual := set.Get(option.Name), defaults.Get(option.Name)
		if value.Equal(given, usual) || !value.Truthy(given) && !value.Truthy(usual) {
			continue
		}
		problem := diag.Errorf(diag.Config, set.Pos(option.Name), "Brine does not support the option '%s': %s", option.Name, option.Note)
		if option.Support == Vital {
			refusals = append(refusals, problem.WithHint("remove it, or keep this host on Salt"))
		} else {
			warnings = append(warnings, problem.WithHint("it has no effect; remove it to silence this warning"))
		}
	}
	return append(warnings, nearMisses(unknown, defaults)...), refusals
}

// nearMisses looks only for slips, since config.get reads any key that users care to invent.
func nearMisses(set, defaults *value.Dict) (warnings []error) {
	const shortest = 6 // below this, ordinary words such as "users" lie too near to options
	var known []string
	for _, name := range set.Names() {
		if len(name) < shortest || defaults.Has(name) || strings.HasPrefix(name, "__") {
			continue
		}
		if known == nil {
			known = defaults.Names()
		}
		if problem := diag.Errorf(diag.Config, set.Pos(name), "'%s' is not an option", name).Suggest(name, known); problem.Hint != "" {
			warnings = append(warnings, problem)
		}
	}
	return warnings
}
