package access

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/target"
)

const maxPatterns = 500

// Rights are what one role gives. They hold together: its functions only on its minions. In a pattern, * is any text.
type Rights struct {
	Perms []Permission `json:"perms"`
	Reach
	Functions []string `json:"functions"`
	SLS       []string `json:"sls"`
	Runners   []string `json:"runners"`
	Wheel     []string `json:"wheel"`
}

// A Reach is the minions that match any of the Targets, which are compound expressions, on the masters that match any of the patterns.
type Reach struct {
	Masters []string `json:"masters"`
	Targets []string `json:"targets"`
}

func isAll(patterns []string) bool { return slices.Contains(patterns, "*") }

// matchesAny also tells whether the patterns cover another pattern, as they have no wildcard but *.
func matchesAny(patterns []string, text string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool { return pyre.Fnmatch(pattern, text) })
}

// IsAll reports whether it has every minion of every master.
func (r Reach) IsAll() bool { return isAll(r.Masters) && isAll(r.Targets) }

// HasMaster reports whether it can have minions of a master.
func (r Reach) HasMaster(master string) bool { return matchesAny(r.Masters, master) }

// HasWhole reports whether it has a master itself, with every minion that it may ever have.
func (r Reach) HasWhole(master string) bool { return isAll(r.Targets) && r.HasMaster(master) }

// Compile returns a test for minions. One whose grains are unknown is in no target that reads grains.
func (r Reach) Compile() func(master string, minion target.Minion) bool {
	var matchers []*target.Matcher
	for _, expression := range r.Targets {
		if matcher, err := compileTarget(expression); err == nil { // check has refused the others
			matchers = append(matchers, matcher)
		}
	}
	return func(master string, minion target.Minion) bool {
		return r.HasMaster(master) && slices.ContainsFunc(matchers, func(m *target.Matcher) bool {
			return (!m.ReadsGrains || minion.Grains.Len() > 0) && m.Matches(minion)
		})
	}
}

func compileTarget(expression string) (*target.Matcher, error) {
	return target.Compile("compound", expression, target.Options{RegexTimeout: time.Second})
}

func (r Rights) check() error {
	var known []string
	for _, p := range Permissions() {
		known = append(known, string(p.Name))
	}
	for _, p := range r.Perms {
		if !slices.Contains(known, string(p)) {
			return diag.Errorf(diag.Argument, diag.Pos{}, "there is no permission %.80q", p).WithHint("auth.get_permissions lists them").Suggest(string(p), known)
		}
	}
	patterns := slices.Concat(r.Masters, r.Functions, r.SLS, r.Runners, r.Wheel)
	if len(patterns)+len(r.Targets) > maxPatterns {
		return fault.Invalid.Errorf("a role is limited to %d patterns and targets", maxPatterns)
	}
	plain := regexp.MustCompile(`^[\w*.:@-]{1,200}$`)
	for _, pattern := range patterns {
		if !plain.MatchString(pattern) {
			return fault.Invalid.Errorf("%.80q is no pattern", pattern).WithHint("write one name, with * for any text, such as pkg.*")
		}
	}
	for _, expression := range r.Targets {
		if matcher, err := compileTarget(expression); err != nil || matcher.ReadsPillar {
			return fault.Invalid.Errorf("%.80q cannot be a role's target", expression).
				WithHint("write a compound expression of ids, grains and addresses, without pillar or node groups")
		}
	}
	if len(r.Runners)+len(r.Wheel) > 0 && (!isAll(r.Targets) || !isAll(r.SLS)) {
		return fault.Invalid.Errorf("runners and wheel functions act on a whole master, past any limit on targets or SLS names").
			WithHint("give them in a role whose targets and sls are *")
	}
	if (slices.Contains(r.Perms, FileWrite) || slices.Contains(r.Perms, PillarWrite)) && (!r.IsAll() || !isAll(r.SLS)) {
		return fault.Invalid.Errorf("files and pillar can change any minion, past any limit on targets or SLS names").
			WithHint("give %s and %s in a role whose masters, targets and sls are *", FileWrite, PillarWrite)
	}
	return r.checkDetours()
}

// checkDetours refuses a limit on SLS names beside functions that would get round it.
func (r Rights) checkDetours() error {
	detours := []string{"cmd", "cp", "cron", "file", "mine", "publish", "saltutil", "schedule", "slsutil"}
	for _, pattern := range r.Functions {
		if module, _, _ := strings.Cut(pattern, "."); !isAll(r.SLS) && (strings.Contains(module, "*") || slices.Contains(detours, module)) {
			return fault.Invalid.Errorf("the functions %s can get round the role's limit on SLS names", pattern).
				WithHint("name each module, and none of %s; or set sls to *", strings.Join(detours, ", "))
		}
	}
	return nil
}

// within reports whether r's minions and functions are all among those of outer. Targets are compared as text.
func (r Rights) within(outer Rights) bool {
	all := func(inner []string, covered func(string) bool) bool {
		return !slices.ContainsFunc(inner, func(item string) bool { return !covered(item) })
	}
	among := func(inner, outer []string) bool {
		return all(inner, func(pattern string) bool { return matchesAny(outer, pattern) })
	}
	return among(r.Masters, outer.Masters) && among(r.Functions, outer.Functions) && among(r.Runners, outer.Runners) && among(r.Wheel, outer.Wheel) &&
		all(r.Targets, func(t string) bool { return isAll(outer.Targets) || slices.Contains(outer.Targets, t) }) &&
		(len(r.Functions) == 0 || isAll(outer.SLS) || !isAll(r.SLS) && all(r.SLS, outer.allowsSLS))
}

// mayGive refuses a role with anything that u lacks.
func (u *User) mayGive(role Role) error {
	holds := func(p Permission) bool {
		return slices.ContainsFunc(u.With(p), func(own Role) bool { return role.Rights.within(own.Rights) })
	}
	reaches := len(role.Rights.Targets) > 0
	allowed := role.Name != SuperuserRole && (!reaches || holds(Anyone))
	for _, p := range Permissions() {
		if slices.Contains(role.Rights.Perms, p.Name) {
			allowed = allowed && u.Has(p.Name) && (!p.WithinRole || !reaches || holds(p.Name))
		}
	}
	if !allowed && !u.IsSuperuser() {
		return fault.Forbidden.Errorf("the role %s has rights that %s lacks", role.Name, u.Name)
	}
	return nil
}
