package reactor

import (
	"slices"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// AskTag is that of the questions by which the runner manages a daemon's reactor. Its changes last until a restart.
const AskTag = ownTags + "ask/reactor"

// Answer makes the change that a question has, if any: add (with files), delete or leader.
// It gives the rules, whether the reactor is at work, and whether there was a change.
func (r *Reactor) Answer(question *value.Dict) *value.Dict {
	r.editing.Lock()
	defer r.editing.Unlock()
	before := *r.rules.Load()
	rules := slices.DeleteFunc(slices.Clone(before), func(rule Rule) bool { return rule.Glob == question.Text("delete") })
	if glob := question.Text("add"); glob != "" && !slices.ContainsFunc(rules, func(rule Rule) bool { return rule.Glob == glob }) {
		rules = append(rules, Rule{glob, wire.Texts(question.Get("files"))})
	}
	r.rules.Store(&rules)
	if leader, ok := question.Get("leader").(bool); ok {
		r.idle.Store(!leader)
	}
	return value.DictOf("rules", rules.Value(), "leader", !r.idle.Load(), "changed", len(rules) != len(before))
}
