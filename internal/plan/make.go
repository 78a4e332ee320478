package plan

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/value"
)

const planFunction = "state.plan"

// A Request says what to plan.
type Request struct {
	Target client.Target
	States Selection
	Arguments
	NewFiles bool // show the text of the files that would be created
}

// A Proposal is a plan with what people need to judge it.
type Proposal struct {
	Plan *Plan
	// Groups has the largest first, and last the minions with nothing to do.
	Groups []Group
	// Unplanned says, by minion, why it has no part in the plan.
	Unplanned map[string]string
}

// A Group is minions whose changes read alike.
type Group struct {
	Minions []string
	Changes []Change
}

// A Change is a state that would change something or fail, with secrets masked as in any dry run.
type Change struct {
	history.Result
	At string
	// Unpredicted marks a command or the like: the plan fixes that it runs, and not what it does.
	Unpredicted bool
}

// Fails reports whether the dry run failed the state.
func (c Change) Fails() bool { return c.Outcome >= history.Blocked }

// Make asks the minions for their forecasts, and has the master seal the plan. It may return client.ErrNoMatch.
func Make(ctx context.Context, master *client.Client, r Request) (*Proposal, error) {
	if _, err := master.Seal(ctx, nil); err != nil { // before the fleet is put to work for nothing
		return nil, err
	}
	r.States.Overridden = value.Truthy(r.Pillar)
	call := r.States.call(planFunction, r.Arguments)
	if r.NewFiles {
		call.Kwargs.Set("new_files", true)
	}
	p := &Plan{Format: Format, Made: time.Now().UTC().Truncate(time.Second), States: r.States, Minions: map[string]Forecast{}}
	proposal, groups := &Proposal{Plan: p, Unplanned: map[string]string{}}, grouper{}
	rollout := client.Rollout{OnJob: func(job client.Job) { p.JID = job.ID }}
	for ret, err := range master.Roll(ctx, client.Command{Target: r.Target, Calls: []client.Call{call}}, rollout) {
		if err != nil {
			return nil, err
		}
		answer, _ := ret.Value.(*value.Dict)
		switch {
		case ret.Outcome == client.DidNotMatch:
		case answer.Text("seal") == "":
			proposal.Unplanned[ret.Minion], p.Unplanned = whyUnplanned(ret), append(p.Unplanned, ret.Minion)
		default:
			forecast, changes := readForecast(answer)
			p.Minions[ret.Minion] = forecast
			groups.add(ret.Minion, changes)
		}
	}
	slices.Sort(p.Unplanned)
	proposal.Groups = groups.sorted()
	return proposal, p.seal(ctx, master)
}

func whyUnplanned(ret client.Return) string {
	if ret.Outcome != client.Returned {
		return ret.Reason()
	}
	text := messageIn(ret.Value)
	if strings.Contains(text, "'"+planFunction+"' is not available") {
		return "It cannot make plans: it runs Salt, or an earlier Brine. 'salt ID state.apply test=True' shows its changes."
	}
	return text
}

// messageIn returns the text of a result that is not what was asked for: errors, or a run that found no states.
func messageIn(result value.Value) string {
	if only, ok := value.Sole(result); ok {
		if fields, _ := only.Value.(*value.Dict); fields.Has("comment") {
			return fields.Text("comment")
		}
	}
	if fields, _ := result.(*value.Dict); fields.Has("comment") {
		return fields.Text("comment")
	}
	var lines []string
	for _, item := range value.Listed(result) {
		lines = append(lines, value.Str(item))
	}
	return strings.Join(lines, "\n")
}

// readForecast splits what state.plan gives into what a plan keeps, and what it shows. The two lists are in step.
func readForecast(answer *value.Dict) (Forecast, []Change) {
	f := Forecast{Seal: answer.Text("seal"), Sources: answer.Text("sources"), Pillar: answer.Text("pillar"), SLS: map[string]string{}}
	for name, digest := range answer.Dict("sls").All() {
		f.SLS[value.Str(name)] = value.Str(digest)
	}
	var changes []Change
	for tag, item := range answer.Dict("states").All() {
		fields, _ := item.(*value.Dict)
		result, _ := history.ResultOf(value.Str(tag), fields)
		mark := fields.Dict("__plan__")
		change := Change{Result: result, At: mark.Text("at"), Unpredicted: mark.Get("unpredicted") == true}
		changes = append(changes, change)
		f.Steps = append(f.Steps, Step{
			Function: result.Function, At: change.At, Unpredicted: change.Unpredicted,
			Key: mark.Text("key"), Declared: mark.Text("declared"), Effects: mark.Text("effects"),
		})
	}
	return f, changes
}

// A grouper keeps one copy of each list of changes, by its digest.
type grouper map[[sha256.Size]byte]*Group

func (g grouper) add(minion string, changes []Change) {
	reading := sha256.New()
	for _, c := range changes {
		fmt.Fprintf(reading, "%q %q %q %d %t %s\n", c.State, c.Name, c.Comment, c.Outcome, c.Unpredicted, value.Repr(c.Changes.Clone()))
	}
	key := [sha256.Size]byte(reading.Sum(nil))
	if g[key] == nil {
		g[key] = &Group{Changes: changes}
	}
	g[key].Minions = append(g[key].Minions, minion)
}

func (g grouper) sorted() []Group {
	var groups []Group
	for _, group := range g {
		slices.Sort(group.Minions)
		groups = append(groups, *group)
	}
	slices.SortFunc(groups, func(a, b Group) int {
		return cmp.Or(min(len(b.Changes), 1)-min(len(a.Changes), 1), len(b.Minions)-len(a.Minions), cmp.Compare(a.Minions[0], b.Minions[0]))
	})
	return groups
}
