package jobs

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// CallReturners hands a return to each of the tree's returners that names lists,
// with commas between. One that fails is logged, and costs the others nothing.
func CallReturners(ctx context.Context, job *fn.Job, names string, ret *value.Dict) {
	for name := range strings.FieldsFuncSeq(names, func(r rune) bool { return r == ',' || r == ' ' }) {
		call := fn.PluginCall{Kind: "returners", Name: name + ".returner", Args: bind.Positional(ret)}
		if _, err := job.Plugins.Call(ctx, job, call); err != nil {
			job.Log.Error("The returner " + name + " did not take the result: " + err.Error())
		}
	}
}
