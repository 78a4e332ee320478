package sys

import (
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Describe returns a function's page of documentation.
func Describe(d *fn.Declaration) string {
	var arguments []string
	s := d.Signature()
	for _, p := range s.Params {
		arguments = append(arguments, p.Name+remark(p)+": "+p.Doc)
	}
	if s.Rest != nil {
		arguments = append(arguments, "further arguments: "+s.Rest.Doc)
	}
	if s.Extra != nil && s.Extra.Doc != "" {
		arguments = append(arguments, "further keywords: "+s.Extra.Doc)
	}
	return d.Doc.Summary + section("Arguments", strings.Join(arguments, "\n")) + section("Example", d.Doc.Example) + "\n"
}

func remark(p bind.Param) string {
	switch {
	case p.Unsupported:
		return " (not supported)"
	case p.Required:
		return " (required)"
	case value.Truthy(p.Default):
		return " (default " + value.Repr(p.Default) + ")"
	}
	return ""
}

func section(title, body string) string {
	if body == "" {
		return ""
	}
	return "\n\n" + title + ":\n    " + strings.ReplaceAll(strings.TrimSpace(body), "\n", "\n    ")
}

// argspec has the shape of Python's getargspec: the defaults belong to the last arguments, and what is absent is None.
func argspec(s *bind.Signature) *value.Dict {
	spec := value.DictOf("args", nil, "defaults", nil, "varargs", nil, "kwargs", nil)
	var defaults value.Tuple
	for _, p := range s.Params {
		if !p.Required || defaults != nil {
			defaults = append(defaults, p.Default)
		}
	}
	if len(s.Params) > 0 {
		spec.Set("args", value.Strings(s.Names()))
	}
	if defaults != nil {
		spec.Set("defaults", defaults)
	}
	if s.Rest != nil {
		spec.Set("varargs", true)
	}
	if s.Extra != nil {
		spec.Set("kwargs", true)
	}
	return spec
}
