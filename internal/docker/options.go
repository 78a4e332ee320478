package docker

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Reading holds the arguments that say how the others are read.
type Reading struct {
	SkipTranslate    value.Value `arg:"skip_translate" doc:"Needs no effect: docker-py's own forms are always read, as well as Salt's."`
	IgnoreCollisions bool        `arg:"ignore_collisions" doc:"If an argument and its alias are both given, drop the alias and do not fail."`
	ValidateIPs      bool        `arg:"validate_ip_addrs" default:"true" doc:"Check addresses before the daemon sees them."`
}

// An option is one of Salt's arguments, and the field of a request that it sets.
type option struct {
	names string // its name, and then its aliases
	field string // with a dot after the section that it is in
	read  form
	marks mark
}

type mark uint8

const (
	inOrder   mark = 1 << iota // the order of its items matters
	daemons                    // the daemon has a default of its own, which it does not tell
	updatable                  // a limit, which docker update changes
	fleeting                   // it can be changed or lost later, as a link is with its target
	unchecked                  // it makes no difference between two containers
)

// read makes the fields of a request, by their dotted names, of the arguments that are not None.
func (r Reading) read(what string, options []option, args *value.Dict) (*value.Dict, error) {
	fields, known := value.NewDict(args.Len()), []string{}
	for _, o := range options {
		names := strings.Fields(o.names)
		known = append(known, names...)
		given := slices.DeleteFunc(names, func(name string) bool { return args.Get(name) == nil })
		if len(given) == 0 {
			continue
		}
		if len(given) > 1 && !r.IgnoreCollisions {
			return nil, refusal(args.Pos(given[1]), "'%s' is an alias for '%s', they cannot both be used", given[1], given[0])
		}
		content, err := o.read(args.Get(given[0]))
		if err != nil {
			return nil, refusal(args.Pos(given[0]), "the argument '%s' %v", given[0], err)
		}
		fields.Put(value.Entry{Key: o.field, Value: content, Pos: args.Pos(given[0])})
	}
	for _, name := range args.Names() {
		if !slices.Contains(known, name) {
			return nil, refusal(args.Pos(name), "a Docker %s has no setting '%s'", what, name).Suggest(name, known)
		}
	}
	return fields, nil
}

// refusal names a place without quoting its line, which may hold a password.
func refusal(pos diag.Pos, format string, args ...any) *diag.Error {
	return diag.Errorf(diag.Argument, pos.Unquoted(), format, args...)
}

// nest turns dotted names into sections.
func nest(fields *value.Dict) *value.Dict {
	body := value.NewDict(fields.Len())
	for _, name := range fields.Names() {
		section, field, nested := strings.Cut(name, ".")
		if !nested {
			body.Set(name, fields.Get(name))
			continue
		}
		if !body.Has(section) {
			body.Set(section, value.NewDict(0))
		}
		body.Dict(section).Set(field, fields.Get(name))
	}
	return body
}

// at returns the field of a description that has a dotted name.
func at(about *value.Dict, name string) value.Value {
	v, _ := value.Traverse(about, name, ".")
	return v
}
