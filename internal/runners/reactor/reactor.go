// Package reactor is the runner that tries out and manages the master's reactor.
package reactor

import (
	"context"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/value"
)

// New returns the runner's functions.
func New(newPlanner func() (*reactor.Planner, error)) []*fn.Function {
	doc := fn.RunnerDocs("reactor")
	return []*fn.Function{
		fn.ReadOnly("test", trial(newPlanner).run, doc("Show the reactions that an event would have, and run none.", "test shop/deploy data='{id: web1, data: {version: 7}}'")),
		fn.ReadOnly("list", list, doc("List the running master's rules.", "list")),
		fn.Acting("add", add, doc("Add a rule, until the master restarts.", "add 'shop/*' reactors=/srv/reactor/shop.sls")),
		fn.Acting("delete", remove, doc("Delete a rule, until the master restarts.", "delete 'shop/*'")),
		fn.ReadOnly("is_leader", isLeader, doc("Report whether this master reacts to events.", "is_leader")),
		fn.Acting("set_leader", setLeader, doc("Have it react, or not.", "set_leader False")),
	}
}

func ask(job *fn.Job, pairs ...value.Value) (*value.Dict, error) {
	return event.Ask(event.MasterSockets(job.Opts().Text("sock_dir")), reactor.AskTag, value.DictOf(pairs...))
}

func list(_ context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	answer, err := ask(job)
	return answer.Get("rules"), err
}

type ruleArgs struct {
	Glob string `arg:"event,required" doc:"The glob of tags."`
}

type addArgs struct {
	ruleArgs
	Files []string `arg:"reactors,required" doc:"The files."`
}

func add(_ context.Context, job *fn.Job, a addArgs) (*value.Dict, error) {
	answer, err := ask(job, "add", a.Glob, "files", value.Strings(a.Files))
	return outcome(answer, "Reactor added.", "Reactor already exists."), err
}

func remove(_ context.Context, job *fn.Job, a ruleArgs) (*value.Dict, error) {
	answer, err := ask(job, "delete", a.Glob)
	return outcome(answer, "Reactor deleted.", "There is no rule for that glob."), err
}

func outcome(answer *value.Dict, did, didNot string) *value.Dict {
	if answer.Get("changed") != true {
		did = didNot
	}
	return value.DictOf("status", answer.Get("changed"), "comment", did)
}

func isLeader(_ context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	answer, err := ask(job)
	return answer.Get("leader"), err
}

type leaderArgs struct {
	Leader bool `arg:"value" default:"true" doc:"Whether it is to react."`
}

func setLeader(_ context.Context, job *fn.Job, a leaderArgs) (value.Value, error) {
	answer, err := ask(job, "leader", a.Leader)
	return answer.Get("leader"), err
}

type trial func() (*reactor.Planner, error)

type trialArgs struct {
	Tag  string      `arg:"tag,required" doc:"The event's tag."`
	Data *value.Dict `arg:"data" doc:"Its data, as state.event prints it."`
}

func (newPlanner trial) run(ctx context.Context, job *fn.Job, a trialArgs) (*value.Dict, error) {
	rules, err := rulesInForce(job)
	if err != nil {
		return nil, err
	}
	planner, err := newPlanner()
	if err != nil {
		return nil, err
	}
	defer planner.Close()
	files, described := rules.For(a.Tag), value.NewList()
	reactions, faults := planner.Plan(ctx, files, event.Event{Tag: a.Tag, Data: a.Data})
	for _, r := range reactions {
		described.Append(r.Describe())
	}
	result := value.DictOf("files", value.Strings(files), "reactions", described)
	if faults != nil {
		messages := value.NewList()
		for _, fault := range diag.Split(faults) {
			messages.Append(fault.Error())
		}
		result.Set("errors", messages)
		job.SetRetcode(1)
	}
	return result, nil
}

// rulesInForce returns the configured rules, so that they can be tried before a restart, and those that were added since.
func rulesInForce(job *fn.Job) (reactor.Rules, error) {
	rules, err := reactor.ReadRules(job.Opts())
	answer, _ := ask(job) // no master need be running
	running, _ := reactor.RulesOf(answer.Get("rules"), diag.Pos{})
	for _, rule := range running {
		if !slices.ContainsFunc(rules, func(known reactor.Rule) bool { return known.Glob == rule.Glob }) {
			rules = append(rules, rule)
		}
	}
	return rules, err
}
