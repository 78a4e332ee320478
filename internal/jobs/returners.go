package jobs

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// CallReturners hands a return to each of the tree's returners that names lists,
// with commas between. One that fails is logged, and costs the others nothing.
func CallReturners(ctx context.Context, job *fn.Job, names string, ret *value.Dict) {
	for _, name := range returnersIn(names) {
		call := fn.PluginCall{Kind: "returners", Name: name + ".returner", Args: bind.Positional(ret)}
		if _, err := job.Plugins.Call(ctx, job, call); err != nil {
			job.Log.Error("The returner " + name + " did not take the result: " + err.Error())
		}
	}
}

// CheckReturners refuses a returner that the tree does not have, so that a command can do so before it acts.
func CheckReturners(job *fn.Job, names string) error {
	for _, name := range returnersIn(names) {
		if !job.Plugins.Provides("returners", name) {
			return diag.Errorf(diag.Argument, diag.Pos{}, "there is no returner '%s'", name).
				WithHint("Brine has only those that were synced from the tree's _returners")
		}
	}
	return nil
}

func returnersIn(names string) []string {
	return strings.FieldsFunc(names, func(r rune) bool { return r == ',' || r == ' ' })
}
