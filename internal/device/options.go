package device

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// ReadOptions fills a tagged struct, and refuses an option that it lacks. owner says whose options they are.
func ReadOptions[T any](owner string, given *value.Dict, into *T) error {
	return bind.SignatureOf[T]().Bind(owner, bind.Args{Keywords: given}, into)
}

// OneOf refuses an option that is none of the choices.
func OneOf(name, given string, choices ...string) error {
	if slices.Contains(choices, given) {
		return nil
	}
	return diag.Errorf(diag.Argument, diag.Pos{}, "'%s' cannot be '%s'", name, given).WithHint("use one of %s", strings.Join(choices, ", "))
}
