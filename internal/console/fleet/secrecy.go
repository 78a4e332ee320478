package fleet

import (
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/audit"
	"github.com/brine-project/brine/internal/auth"
	builtin "github.com/brine-project/brine/internal/builtin/master"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

const maxShownSize = 2000

func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size], "") + "…"
}

// givesSecrets reports whether a function's result, or that of one among several, is apt to hold pillar or credentials.
func givesSecrets(kind uplink.Kind, functions string) bool {
	prefixes := []string{
		"pillar.", "config.", "sdb.", "vault.", "shadow.", "environ.", "slsutil.", "state.show_", "state.orch_show", "state.orchestrate_show", "state.plan",
		"test.get_opts", "test.opts_pkg", "cp.get_template", "saltutil.runner", "saltutil.wheel", "saltutil.cmd", "publish.", "salt.execute", "jobs.",
		"saltutil.find_job", "saltutil.find_cached_job", "saltutil.running", "schedule.list", "schedule.show",
	}
	return slices.ContainsFunc(strings.Split(functions, ","), func(function string) bool {
		return kind != uplink.Local && builtin.SecrecyOf(function) != builtin.Public ||
			slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(function, prefix) })
	})
}

// shownArguments writes arguments, as they travel, for anyone who may see the job.
func shownArguments(kind uplink.Kind, function string, args []value.Value) string {
	if len(args) > 0 && (strings.Contains(function, ",") || kind != uplink.Local && builtin.SecrecyOf(function) != builtin.Public) {
		return secret.Mask
	}
	given := auth.Arguments(jobs.Call{Args: args})
	given.Keywords, given.Positional = withoutPillar(given.Keywords), slices.Clone(given.Positional)
	for i, arg := range given.Positional {
		if dict, ok := arg.(*value.Dict); ok { // a runner's keywords
			given.Positional[i] = withoutPillar(dict)
		}
	}
	return clip(audit.Arguments(function, given), maxShownSize)
}

func withoutPillar(data *value.Dict) *value.Dict {
	if data.Has("pillar") {
		data = data.Clone()
		data.Set("pillar", secret.Mask)
	}
	return data
}

// shownEvent returns an event's data without a job's result, which is kept apart and guarded, and with secrets masked.
func shownEvent(kind uplink.Kind, function string, data *value.Dict) *value.Dict {
	shown := value.NewDict(data.Len())
	for key, item := range withoutPillar(data).All() {
		switch inner, isDict := item.(*value.Dict); {
		case key == "return" && function != "":
		case (key == "arg" || key == "fun_args") && function != "":
			shown.Set(key, shownArguments(kind, function, value.Listed(item)))
		case key == "data" && isDict: // event.send with_pillar
			shown.Set(key, withoutPillar(inner))
		default:
			shown.Set(key, item)
		}
	}
	return shown
}
