package rabbitmq

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"reflect"

	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/rabbitmq"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

// Policy returns the states of rabbitmq_policy.
func Policy(host *machine.View) []*state.Function {
	return []*state.Function{
		declare(host, "present", node.planPolicy, "Have a policy.", "short:\n  rabbitmq_policy.present:\n    - pattern: '.*'\n    - definition: '{\"max-length\": 100}'"),
		declare(host, "absent", node.planNoPolicy, "Have no such policy.", "short:\n  rabbitmq_policy.absent"),
	}
}

type policyArgs struct {
	rabbitmq.NameArgs
	Vhost string `arg:"vhost" default:"/" doc:"The virtual host that it is in."`
}

type newPolicyArgs struct {
	policyArgs
	Pattern    string              `arg:"pattern,required" doc:"A regular expression for the names that it applies to."`
	Definition rabbitmq.Definition `arg:"definition,required" doc:"Its settings, as JSON or a mapping."`
	Priority   int                 `arg:"priority" doc:"Of the policies that match, the highest applies."`
	ApplyTo    string              `arg:"apply_to" doc:"queues, exchanges or all."`
}

// policy fills in *current when the policy is found.
func (n node) policy(ctx context.Context, a policyArgs, current *rabbitmq.Policy) served.Thing {
	return n.thing("Policy "+a.Name+" in "+a.Vhost, func() (bool, error) {
		found, err := n.Policy(ctx, a.Vhost, a.Name)
		if found != nil {
			*current = *found
		}
		return found != nil, err
	})
}

func (n node) planPolicy(ctx context.Context, a newPolicyArgs) (state.Plan, error) {
	var wanted, defined map[string]any
	if err := json.Unmarshal([]byte(a.Definition), &wanted); err != nil {
		return state.Plan{}, fmt.Errorf("definition must be a JSON object: %w", err)
	}
	var current rabbitmq.Policy
	set := func(changes *value.Dict) served.Change {
		policy := rabbitmq.Policy{Name: a.Name, Pattern: a.Pattern, ApplyTo: cmp.Or(a.ApplyTo, current.ApplyTo), Definition: []byte(a.Definition), Priority: a.Priority}
		return n.change(changes, policy.Setting(a.Vhost)...)
	}
	return n.policy(ctx, a.policyArgs, &current).Present(set(oldNew(value.NewDict(0), a.Name)), func() (served.Change, error) {
		err := json.Unmarshal(current.Definition, &defined)
		var updates []string
		note := func(what string, differs bool) {
			if differs {
				updates = append(updates, what)
			}
		}
		note("Pattern", a.Pattern != current.Pattern)
		note("Definition", !reflect.DeepEqual(wanted, defined))
		note("Applyto", a.ApplyTo != "" && a.ApplyTo != current.ApplyTo)
		note("Priority", a.Priority != current.Priority)
		if len(updates) == 0 {
			return served.Change{}, err
		}
		return set(oldNew(current.Describe(), value.Strings(updates))), err
	})
}

func (n node) planNoPolicy(ctx context.Context, a policyArgs) (state.Plan, error) {
	return n.policy(ctx, a, new(rabbitmq.Policy)).Absent(n.change(oldNew(a.Name, ""), "clear_policy", "--vhost="+a.Vhost, "--", a.Name))
}
