package plans

import (
	"context"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// PlanDetails are all that a reviewer needs.
type PlanDetails struct {
	Plan
	MayReview bool `json:"may_review"`
	// Masked says that the diffs and the reasons are withheld. They are for the proposer, and those who could apply the plan.
	Masked  bool         `json:"masked"`
	Groups  []PlanGroup  `json:"groups"`
	Members []PlanMinion `json:"statuses"`
	Faults  []PlanFault  `json:"faults"`
}

// A PlanGroup is those of a master's minions whose changes read alike.
type PlanGroup struct {
	Master  string       `json:"master_id"`
	Minions []string     `json:"minions"`
	Changes []PlanChange `json:"changes"`
}

// A PlanChange is a state that would change something, or fail.
type PlanChange struct {
	SLS         string      `json:"sls"`
	ID          string      `json:"id"`
	Function    string      `json:"function"`
	Name        string      `json:"name"`
	At          string      `json:"at"`
	Comment     string      `json:"comment"`
	Changes     *value.Dict `json:"changes"`
	Fails       bool        `json:"fails"`
	Unpredicted bool        `json:"unpredicted"`
}

// A Status is what has become of a plan on one minion.
type Status string

// Values returns all.
func (Status) Values() []string {
	return []string{"planned", "applied", "failed", "stale", "silent", "skipped"}
}

// A PlanMinion is one of a plan's.
type PlanMinion struct {
	Master string `json:"master_id"`
	ID     string `json:"minion_id"`
	Status Status `json:"status"`
	JID    string `json:"jid"`
	// Differences say why it is stale.
	Differences []string `json:"differences"`
}

// A PlanFault says why a minion is not in a plan or, with the Minion "", why a master did not make or apply its part.
type PlanFault struct {
	Master string `json:"master_id"`
	Minion string `json:"minion_id"`
	Reason string `json:"reason"`
}

func (s Plans) details(ctx context.Context, u *access.User, id planID) (d PlanDetails, err error) {
	if d.Plan, err = s.seen(ctx, u, id); err != nil {
		return d, err
	}
	refusal := s.mayApply(ctx, u, d.Plan)
	if refusal != nil && !fault.IsRefusal(refusal) {
		return d, refusal
	}
	d.MayReview = refusal == nil && d.ProposerID != u.UUID && d.State == "proposed"
	d.Masked = refusal != nil && d.ProposerID != u.UUID && !u.IsSuperuser()
	h := s.Fleet.DB.Handle
	d.Members, err = db.All[PlanMinion](ctx, h, "SELECT master, minion, status, jid, differences FROM console_plan_minions WHERE plan = ? ORDER BY master, minion", d.UUID)
	if err != nil {
		return d, err
	}
	err = db.Each(ctx, h, d.add, "SELECT master, error, forecast FROM console_plan_parts WHERE plan = ? ORDER BY master", d.UUID)
	return d, err
}

type shownPart struct {
	Master, Error string
	Forecast      *value.Dict
}

func (d *PlanDetails) add(part shownPart) {
	if part.Error != "" {
		d.Faults = append(d.Faults, PlanFault{Master: part.Master, Reason: part.Error})
	}
	if d.Masked {
		return
	}
	d.Groups = append(d.Groups, groupsOf(part.Master, part.Forecast)...)
	if d.Aim == nil { // the user may not see the minions that are not in the plan
		return
	}
	for id, reason := range part.Forecast.Dict("unplanned").All() {
		d.Faults = append(d.Faults, PlanFault{part.Master, value.Str(id), value.Str(reason)})
	}
}

func groupsOf(master string, forecast *value.Dict) (groups []PlanGroup) {
	for _, group := range dicts(forecast.Get("groups")) {
		g := PlanGroup{Master: master, Minions: wire.Texts(group.Get("minions"))}
		for _, c := range dicts(group.Get("changes")) {
			g.Changes = append(g.Changes, PlanChange{
				SLS: c.Text("sls"), ID: c.Text("id"), Function: c.Text("function"), Name: c.Text("name"), At: c.Text("at"), Comment: c.Text("comment"),
				Changes: c.Dict("changes"), Fails: c.Get("fails") == true, Unpredicted: c.Get("unpredicted") == true,
			})
		}
		groups = append(groups, g)
	}
	return groups
}

func dicts(list value.Value) (all []*value.Dict) {
	for _, item := range value.Listed(list) {
		if dict, ok := item.(*value.Dict); ok {
			all = append(all, dict)
		}
	}
	return all
}
