package fleet

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/value"
)

const (
	// maxBodiesSize bounds the returns in one reply, unless it has only one.
	maxBodiesSize = 64 << 20
	newsAtOnce    = 500
)

// Progress is the state that a minion is on: the Number-th of Total.
type Progress struct {
	State    string `json:"state"`
	Function string `json:"function"`
	Number   int    `json:"number"`
	Total    int    `json:"total"`
}

// A Result is how a job stands on one minion or, with the Minion "", on a master itself.
type Result struct {
	JID     string    `json:"jid"`
	Master  string    `json:"master_id"`
	Minion  string    `json:"minion_id"`
	Outcome Outcome   `json:"outcome"`
	At      time.Time `json:"time"`
	Retcode int       `json:"retcode"`
	StateCounts
	Progress *Progress `json:"progress"`
	Size     int       `json:"size"`
	Function string    `json:"fun"`
	// Masked says that the Return is withheld from this user.
	Masked bool   `json:"masked"`
	UserID string `json:"-"`
	Seq    int64  `json:"-"`
	// Return is only there if it was asked for.
	Return value.Value `json:"return,omitempty"`
}

const resultColumns = `r.jid, r.master, r.minion, outcome, at, retcode, states_passed, states_changed, states_failed, progress, size,
	(SELECT fun FROM console_jobs j WHERE j.jid = r.jid), secret, (SELECT user_id FROM console_jobs j WHERE j.jid = r.jid), seq`

// resultQuery is not yet narrowed to the scope.
func (view) resultQuery() *db.Query {
	q := &db.Query{From: "console_results r"}
	q.Where("outcome <> 'unmatched'")
	return q
}

// A ResultFilter picks the results of a job, or of a minion.
type ResultFilter struct {
	JID     string `arg:"jid" doc:"The job. Give this or minion_id."`
	Minion  string `arg:"minion_id" doc:"The minion."`
	Master  string `arg:"master_id" doc:"Its master."`
	Outcome string `arg:"outcome" doc:"pending, succeeded, changed, failed, not_connected or lost."`
	Search  string `arg:"search" doc:"Part of the minion's id, in which * and ? are wildcards."`
	Full    bool   `arg:"full" doc:"Give each return too."`
	rpc.Page
}

// Results lists those that a user sees: a job's by minion, or a minion's with the newest first.
func (f *Fleet) Results(ctx context.Context, u *access.User, filter ResultFilter) (rpc.List[Result], error) {
	return viewing(f, view.results)(ctx, u, filter)
}

func (v view) results(ctx context.Context, a ResultFilter) (list rpc.List[Result], err error) {
	if a.JID == "" && a.Minion == "" {
		return list, fault.Invalid.Errorf("give jid or minion_id")
	}
	if err := oneOf("outcome", texts(counted()), a.Outcome); err != nil {
		return list, err
	}
	q := v.resultQuery()
	q.Given("r.jid = ?", a.JID)
	q.Given("r.minion = ?", a.Minion)
	q.Given("r.master = ?", a.Master)
	q.Given("outcome = ?", a.Outcome)
	q.Given(db.Like("r.minion"), db.Containing(a.Search))
	orders := rpc.Orders{
		"": "r.minion, r.master", "minion_id": "r.minion, r.master, r.jid", "outcome": "outcome, r.minion, r.master, r.jid", "time": "at, r.minion, r.master, r.jid",
	}
	if a.JID == "" {
		orders[""] = "at DESC, r.jid DESC, r.master"
	}
	if a.Minion+a.Master+a.Search == "" {
		list, err = v.resultsOfJob(ctx, q, a, orders)
	} else {
		v.scope.Narrow(q, "r")
		list, err = rpc.Select[Result](ctx, v.DB.Handle, q, resultColumns, a.Page, orders)
	}
	if err != nil {
		return list, err
	}
	return list, v.complete(ctx, list.Results, a.Full)
}

// resultsOfJob takes the count from the tally, and walks whichever is shorter of the job's minions and the user's.
func (v view) resultsOfJob(ctx context.Context, q *db.Query, a ResultFilter, orders rpc.Orders) (list rpc.List[Result], err error) {
	job, err := v.job(ctx, a.JID)
	if err != nil {
		return list, err
	}
	if v.scope != everything {
		whole, err := view{v.Fleet, v.user, everything}.job(ctx, a.JID)
		if err != nil {
			return list, err
		}
		members, err := v.minionCount(ctx, &db.Query{})
		if err != nil {
			return list, err
		}
		if members < whole.of(Outcome(a.Outcome)) {
			v.scope.lead(v.DB.Handle, q, "r")
			orders[""] = "v.minion, v.master"
		} else {
			v.scope.Narrow(q, "r")
		}
	}
	return rpc.SelectOf[Result](ctx, v.DB.Ordered, q, resultColumns, a.Page, orders, job.of(Outcome(a.Outcome)))
}

// complete decides which of the results that are stored as secret stay masked and, if wanted, adds the returns.
func (v view) complete(ctx context.Context, results []Result, withReturns bool) error {
	if err := v.unmask(ctx, results); err != nil || !withReturns {
		return err
	}
	size := 0
	for _, r := range results {
		size += r.Size
	}
	if size > maxBodiesSize && len(results) > 1 {
		return fault.Invalid.Errorf("these returns come to more than %d MiB", maxBodiesSize>>20).WithHint("ask ret.get_returns for fewer at a time")
	}
	for i, r := range results {
		var err error
		if r.Masked {
			results[i].Return = secret.Mask
		} else if r.Outcome.isReturn() {
			results[i].Return, err = db.One[value.Value](ctx, v.DB.Handle, "SELECT body FROM console_returns WHERE jid = ? AND minion = ? AND master = ?", r.JID, r.Minion, r.Master)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// unmask frees the user's own, a minion's for a role that has it and pillar-read, and a master's for a superuser.
func (v view) unmask(ctx context.Context, results []Result) error {
	byMaster := map[string][]string{}
	for i, r := range results {
		results[i].Masked = r.Masked && r.Outcome.isReturn() && r.UserID != v.user.UUID && !v.user.IsSuperuser()
		if results[i].Masked && r.Minion != "" && v.user.Has(access.PillarRead) {
			byMaster[r.Master] = append(byMaster[r.Master], r.Minion)
		}
	}
	for master, ids := range byMaster {
		readable, err := v.ScopeOf(ctx, v.user, access.PillarRead)
		if err != nil {
			return err
		}
		scopes, err := scopesOf(ctx, v.DB.Handle, master, ids)
		if err != nil {
			return err
		}
		for i, r := range results {
			if r.Master == master && r.Minion != "" && (readable == everything || slices.Contains(scopes[r.Minion], readable)) {
				results[i].Masked = false
			}
		}
	}
	return nil
}

func (v view) resultsByMinion(ctx context.Context, a jidArgs) (map[string]Result, error) {
	if _, err := v.job(ctx, a.JID); err != nil {
		return nil, err
	}
	q := v.resultQuery()
	q.Where("r.jid = ? AND outcome IN ('succeeded', 'changed', 'failed')", a.JID)
	v.scope.Narrow(q, "r")
	results, err := db.All[Result](ctx, v.DB.Handle, q.Select(resultColumns)+" ORDER BY r.minion, r.master", q.Args...)
	if err == nil {
		err = v.complete(ctx, results, true)
	}
	keyed := map[string]Result{}
	for _, r := range results {
		key := cmp.Or(r.Minion, r.Master)
		if _, taken := keyed[key]; taken {
			key = r.Master + "/" + r.Minion
		}
		keyed[key] = r
	}
	return keyed, err
}

// JobNews is a job as it now stands, with the results that have changed.
type JobNews struct {
	Job     JobDetails `json:"job"`
	Results []Result   `json:"results"`
}

func (v view) followJob(ctx context.Context, a jidArgs) (rpc.Poll[JobNews], error) {
	if _, err := v.job(ctx, a.JID); err != nil {
		return nil, err
	}
	var told JobDetails
	cursor, err := lastSeq(ctx, v.DB.Handle)
	poll := viewing(v.Fleet, func(v view, ctx context.Context, _ rpc.None) (_ *JobNews, err error) {
		var news JobNews
		if news.Job, err = v.jobDetails(ctx, a); err != nil { // first, so that a job has not ended before its last results
			return nil, err
		}
		q := v.resultQuery()
		q.Where("r.jid = ? AND seq > ?", a.JID, cursor)
		v.scope.Narrow(q, "r")
		if news.Results, err = db.All[Result](ctx, v.DB.Handle, q.Select(resultColumns)+" ORDER BY seq LIMIT ?", append(q.Args, newsAtOnce)...); err == nil {
			err = v.complete(ctx, news.Results, false)
		}
		if err != nil || len(news.Results) == 0 && reflect.DeepEqual(news.Job, told) {
			return nil, err
		}
		if told = news.Job; len(news.Results) > 0 {
			cursor = news.Results[len(news.Results)-1].Seq
		}
		return &news, nil
	})
	return func(ctx context.Context, u *access.User) (*JobNews, error) { return poll(ctx, u, rpc.None{}) }, err
}
