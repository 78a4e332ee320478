package access

import (
	"regexp"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// Highstate stands among a role's SLS names for all that the top file gives. No pattern but * covers it.
const Highstate = "@highstate"

// A Call is a function that a user wants run.
type Call struct {
	// Kind is "" for an execution function.
	Kind     jobs.Kind
	Function string
	Args     bind.Args
	// Saved says that it is a saved job's, which needs JobRun where any other needs CmdRun.
	Saved bool
	// Planned says that it only makes a plan, for which PlanPropose will do too.
	Planned bool
}

// Permit returns where a call may run: the Reach of each role that allows it. It fails if there is none.
func (u *User) Permit(call Call) (reaches []Reach, refusal error) {
	needed := CmdRun
	if call.Saved {
		needed = JobRun
	}
	roles := u.With(needed)
	if call.Planned {
		roles = append(roles, u.With(PlanPropose)...)
	}
	if len(roles) == 0 {
		return nil, u.Need(needed)
	}
	refusal = fault.Forbidden.Errorf("%s may not run %s", u.Name, call.Function).WithHint("no role of yours has both %s and this function", needed)
	for _, role := range roles {
		if !role.Rights.allowsFunction(call) {
			continue
		}
		// Whoever can save a job could put any pillar in it.
		if err := role.Rights.checkSLS(call, call.Saved && !u.Has(JobWrite)); err != nil {
			refusal = err
			continue
		}
		reaches = append(reaches, role.Rights.Reach)
	}
	if reaches == nil {
		return nil, refusal
	}
	return reaches, nil
}

// allowsFunction asks the master's own policy, with the role written as an ACL.
func (r Rights) allowsFunction(call Call) bool {
	grants := func(patterns []string) []value.Value {
		var all []value.Value
		for _, pattern := range patterns {
			all = append(all, strings.ReplaceAll(regexp.QuoteMeta(pattern), `\*`, ".*")+`\Z`)
		}
		return all
	}
	var policy auth.Policy
	if call.Kind == "" {
		_, err := policy.MayPublish(auth.Caller{Rules: grants(r.Functions)}, auth.Job{Calls: []jobs.Call{{Function: call.Function}}})
		// The policy lets anyone run saltutil.find_job, which shows the arguments of other people's jobs unmasked.
		return err == nil && matchesAny(r.Functions, call.Function)
	}
	rules := auth.Rules{value.DictOf("@runner", value.NewList(grants(r.Runners)...)), value.DictOf("@wheel", value.NewList(grants(r.Wheel)...))}
	return policy.MayCall(auth.Caller{Rules: rules}, string(call.Kind), call.Function, call.Args) == nil
}

// allowsSLS takes NAME, or ENV:NAME for another environment than base.
func (r Rights) allowsSLS(name string) bool {
	return slices.ContainsFunc(r.SLS, func(pattern string) bool {
		return pattern == name || !strings.Contains(name, "@") && strings.Count(pattern, ":") == strings.Count(name, ":") && matchesAny([]string{pattern}, name)
	})
}

// checkSLS holds a call to the role's SLS names. What it does not know to be safe, it refuses.
func (r Rights) checkSLS(call Call, mayLayPillar bool) error {
	function, isState := strings.CutPrefix(call.Function, "state.")
	if !isState || isAll(r.SLS) {
		return nil
	}
	var positions []string
	switch function {
	case "running", "list_disabled", "get_pauses":
		return nil
	case "apply", "test", "plan", "sls", "sls_exists", "show_sls", "show_low_sls":
		positions = []string{"mods"}
	case "sls_id", "id_exists":
		positions = []string{"id_", "mods"}
	case "highstate", "show_highstate", "show_lowstate", "show_states", "show_state_usage", "show_top":
	default:
		return fault.Forbidden.Errorf("a role that is limited to certain SLS names cannot run %s", call.Function)
	}
	given, err := harmlessArguments(call.Args, positions, mayLayPillar)
	if err != nil {
		return err
	}
	names, err := slsNames(given)
	for _, name := range names {
		if !r.allowsSLS(name) {
			return fault.Forbidden.Errorf("your role does not have the SLS name %s", name).WithHint("it has: %s", strings.Join(r.SLS, ", "))
		}
	}
	return err
}

// harmlessArguments returns all by name, unless one could change what the SLS files do.
func harmlessArguments(args bind.Args, positions []string, mayLayPillar bool) (*value.Dict, error) {
	given := value.NewDict(0)
	given.Update(args.Keywords)
	for i, arg := range args.Positional {
		if i >= len(positions) || given.Has(positions[i]) {
			return nil, fault.Forbidden.Errorf("a role that is limited to certain SLS names must give those once, and further arguments by name")
		}
		given.Set(positions[i], arg)
	}
	harmless := append([]string{"test", "queue", "saltenv", "terse", "strict", "mock", "state_events"}, positions...)
	for _, key := range given.Keys() {
		if name := value.Str(key); !slices.Contains(harmless, name) && (name != "pillar" || !mayLayPillar) {
			return nil, fault.Forbidden.Errorf("a role that is limited to certain SLS names cannot give the argument %.80s", name)
		}
	}
	return given, nil
}

// slsNames returns what a call would apply, as allowsSLS takes it.
func slsNames(given *value.Dict) (names []string, err error) {
	plain := regexp.MustCompile(`^[\w-]+(\.[\w-]+)*$`)
	unfit := fault.Forbidden.Errorf("a role that is limited to certain SLS names must spell out each name and saltenv, without wildcards or slashes")
	prefix := ""
	if env := given.Get("saltenv"); env != nil && env != "base" {
		if prefix = given.Text("saltenv"); !plain.MatchString(prefix) {
			return nil, unfit
		}
		prefix += ":"
	}
	for _, item := range value.Listed(given.Get("mods")) {
		text, _ := item.(string)
		for name := range strings.SplitSeq(text, ",") {
			if name = strings.TrimSpace(name); !plain.MatchString(name) {
				return nil, unfit
			}
			names = append(names, prefix+name)
		}
	}
	if names == nil {
		names = []string{prefix + Highstate}
	}
	return names, nil
}
