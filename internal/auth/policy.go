package auth

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// A Policy is the master's options on who may do what. It is safe for concurrent use.
type Policy struct {
	policyOptions
	blacklist blacklist
}

type policyOptions struct {
	jobs.Targets
	Publishers   *value.Dict `arg:"publisher_acl"`
	Blacklist    *value.Dict `arg:"publisher_acl_blacklist"`
	Sudo         bool        `arg:"sudo_acl"`
	Peers        *value.Dict `arg:"peer"`
	PeerRunners  *value.Dict `arg:"peer_run"`
	External     *value.Dict `arg:"external_auth"`
	Permissive   bool        `arg:"permissive_acl"`
	Expanded     bool        `arg:"auth.enable_expanded_auth_matching"`
	OrderMasters bool        `arg:"order_masters"`
}

// NewPolicy reads the master's options.
func NewPolicy(opts *value.Dict) (*Policy, error) {
	var p Policy
	if err := bind.Decode(opts, &p.policyOptions); err != nil {
		return nil, err
	}
	for name := range p.Blacklist.All() {
		if name != "users" && name != "modules" { // passing over it would let through what it was meant to stop
			return nil, fmt.Errorf("publisher_acl_blacklist has %s: it takes only users and modules", value.Repr(name))
		}
	}
	if err := bind.Decode(p.Blacklist, &p.blacklist); err != nil {
		return nil, fmt.Errorf("publisher_acl_blacklist: %w", err)
	}
	return &p, nil
}

// Publisher returns a user of the master's machine, with the rules of publisher_acl.
func (p *Policy) Publisher(name string) Caller {
	return Caller{Name: name, Via: ByUserKey, Rules: gather(p.Publishers, func(key string) bool { return matchesWhole(key, name) })}
}

// Peer returns a minion, with the rules of peer and peer_run.
func (p *Policy) Peer(id string) Caller {
	means := func(key string) bool {
		start, err := readPattern(key)
		return err == nil && start.matches(id)
	}
	jobRules := slices.DeleteFunc(gather(p.Peers, means), func(entry value.Value) bool {
		r, _, _ := readRule(entry)
		return r.scope != "" // only peer_run opens the master's functions
	})
	runners := value.DictOf("@runner", value.NewList(gather(p.PeerRunners, means)...))
	return Caller{Name: id, Via: ByMinionKey, Rules: append(jobRules, runners)}
}

// rulesOf returns what external_auth gives a user. The key '*' is for users that no other key names.
func (p *Policy) rulesOf(backend, name string, groups []string) Rules {
	section, named := p.External.Dict(backend), false
	rules := gather(section, func(key string) bool {
		if group, isGroup := strings.CutSuffix(key, "%"); isGroup {
			return slices.Contains(groups, group)
		}
		means := !isSetting(key) && key != "*" && (key == name || pyre.Fnmatch(key, name))
		named = named || means
		return means
	})
	if p.Permissive || !named {
		rules = append(rules, value.Listed(section.Get("*"))...)
	}
	return rules
}

// isSetting tells a backend's own setting from a user, among the keys of its section of external_auth.
func isSetting(key string) bool { return strings.HasPrefix(key, "^") }

func gather(section *value.Dict, means func(key string) bool) (rules Rules) {
	for key, entries := range section.All() {
		if means(value.Str(key)) {
			rules = append(rules, value.Listed(entries)...)
		}
	}
	return rules
}

// matchesWhole reads an expression both as a glob and as a regular expression.
func matchesWhole(expression, text string) bool {
	if pyre.Fnmatch(expression, text) {
		return true
	}
	re, err := pyre.Compile(expression, 0, 0)
	if err != nil {
		return false
	}
	match, _ := re.FullMatch(text)
	return match != nil
}

// Folded returns a user's name as a directory compares it, so that "ANA " cannot log in as ana and pass what bars her.
func Folded(name string) string { return strings.ToLower(strings.Join(strings.Fields(name), " ")) }

type blacklist struct {
	Users     []string `arg:"users"`
	Functions []string `arg:"modules"`
}

func (b blacklist) check(c Caller, calls []jobs.Call) error {
	lists := func(expressions []string, text string) bool {
		return slices.ContainsFunc(expressions, func(expression string) bool { return matchesWhole(expression, text) })
	}
	isUser := func(entry string) bool {
		return matchesWhole(entry, c.Name) || matchesWhole(entry, Folded(c.Name)) || Folded(entry) == Folded(c.Name)
	}
	if c.Via != ByMinionKey && slices.ContainsFunc(b.Users, isUser) {
		return Forbidden("publisher_acl_blacklist lists the user %s", c.Name)
	}
	for _, call := range calls {
		if lists(b.Functions, call.Function) {
			return Forbidden("publisher_acl_blacklist lists %s", call.Function)
		}
	}
	return nil
}

// Faults returns, for each user or minion, the parts of its rules that cannot be read and so allow nothing.
func (p *Policy) Faults() (faults []error) {
	sections := value.DictOf("publisher_acl", p.Publishers, "peer", p.Peers, "peer_run", p.PeerRunners)
	for backend := range p.External.All() {
		sections.Set("external_auth: "+value.Str(backend), p.External.Dict(value.Str(backend)))
	}
	for option := range sections.All() {
		for key, entries := range sections.Dict(value.Str(option)).All() {
			if isSetting(value.Str(key)) && strings.HasPrefix(value.Str(option), "external_auth") {
				continue
			}
			err := p.faultsOf(value.Listed(entries))
			if strings.HasPrefix(value.Str(option), "peer") {
				_, fault := readPattern(key)
				err = errors.Join(err, fault)
			}
			if err != nil {
				faults = append(faults, fmt.Errorf("%s: %s: %w", option, value.Str(key), err))
			}
		}
	}
	return faults
}

func (p *Policy) faultsOf(entries Rules) error {
	rules, err := entries.read()
	for _, r := range rules {
		if r.target != "" && !strings.HasPrefix(r.target, "ldap(") {
			_, fault := p.compile(r.target)
			err = errors.Join(err, fault)
		}
	}
	return err
}
