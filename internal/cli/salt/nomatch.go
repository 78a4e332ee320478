package salt

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/pyre"
)

// explainNoMatch adds the likely slip, if there is one, to the news that a sound target has matched nothing.
func explainNoMatch(err error, command client.Command, keys pki.Registry) error {
	if err != client.ErrNoMatch { //nolint:errorlint // a wrapped one has its reason already
		return err
	}
	if hint := cmp.Or(slipInWords(command), slipInID(command.Target, keys)); hint != "" {
		return fmt.Errorf("%w\nhint: %s", err, hint)
	}
	return err
}

func isGlob(t client.Target) bool { return cmp.Or(t.Type, client.Glob) == client.Glob }

func slipInWords(command client.Command) string {
	t := command.Target
	switch {
	case t.Type == client.Grain || t.Type == client.Pillar:
		if delimiter := cmp.Or(t.Delimiter, ":"); strings.Contains(t.Expression, "=") && !strings.Contains(t.Expression, delimiter) {
			return "write it as " + strings.Replace(t.Expression, "=", delimiter, 1)
		}
	case !isGlob(t):
	case strings.ContainsAny(t.Expression, " @"):
		return "a compound target needs -C"
	case strings.Contains(t.Expression, ","):
		return "a list of ids needs -L"
	case strings.Contains(t.Expression, ":"):
		return "a grain needs -G, and a pillar key -I"
	case len(command.Calls) > 0 && !strings.Contains(command.Calls[0].Function, "."):
		return fmt.Sprintf("'%s' was taken for the target, and '%s' for the function: give the target first, in quotes if it has a *", t.Expression, command.Calls[0].Function)
	}
	return ""
}

func slipInID(t client.Target, keys pki.Registry) string {
	accepted, acceptedErr := keys.List(pki.Accepted)
	pending, pendingErr := keys.List(pki.Pending)
	if !isGlob(t) || errors.Join(acceptedErr, pendingErr) != nil { // not every user may read them
		return ""
	}
	if slices.ContainsFunc(pending, func(id string) bool { return pyre.Fnmatch(t.Expression, id) }) {
		return "a key that it matches waits to be accepted: 'salt-key -l unaccepted' lists those, and 'salt-key -a ID' accepts one"
	}
	if nearest := diag.Nearest(t.Expression, accepted); nearest != "" {
		return "did you mean '" + nearest + "'?"
	}
	return ""
}
