// Package stats gives the dashboard its counts and its series.
package stats

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/plans"
	"github.com/brine-project/brine/internal/console/reports"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/updates"
)

const (
	maxPoints = 500
	cacheLife = 10 * time.Second
	day       = 24 * time.Hour
)

// Stats are the fleet's.
type Stats struct {
	Fleet   *fleet.Fleet
	Plans   plans.Plans
	Updates updates.Updates
	Reports reports.Reports
}

// Methods declares the resource stats.
func (s Stats) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Reading("stats.get_summary", access.CmdRead, s.summary, "Give the headline counts, over the minions that one sees."),
		rpc.Reading("stats.get_series", access.CmdRead, s.series, "Give jobs, failures, presence and drift over a period, by default the last day. It may be 10 seconds old."),
	}
}

// A Summary is how things stand now. Jobs, FailedJobs and RunningJobs are among those of the last 24 hours; the last three count minions.
type Summary struct {
	Masters          int `json:"masters"`
	ConnectedMasters int `json:"connected_masters"`
	Minions          int `json:"minions"`
	Present          int `json:"present"`
	Absent           int `json:"absent"`
	PendingKeys      int `json:"pending_keys"`
	Jobs             int `json:"jobs"`
	FailedJobs       int `json:"failed_jobs"`
	RunningJobs      int `json:"running_jobs"`
	ProposedPlans    int `json:"proposed_plans"`
	Drifted          int `json:"drifted"`
	Noncompliant     int `json:"noncompliant"`
	Outdated         int `json:"outdated"`
}

func (s Stats) summary(ctx context.Context, u *access.User, _ rpc.None) (sum Summary, _ error) {
	var errs [6]error
	var masters []fleet.Master
	var counts []fleet.MinionCount
	var activity []fleet.Activity
	now := time.Now()
	masters, errs[0] = s.Fleet.Masters(ctx, u)
	counts, errs[1] = s.Fleet.Presence(ctx, u)
	activity, errs[2] = s.Fleet.Activity(ctx, u, now.Add(-day), now, day)
	sum.ProposedPlans, errs[3] = s.Plans.Awaiting(ctx, u)
	sum.Outdated, errs[4] = s.Updates.Outdated(ctx, u)
	sum.Noncompliant, sum.Drifted, errs[5] = s.Reports.Troubled(ctx, u)
	for _, m := range masters {
		sum.Masters += one(m.KeyState == "accepted")
		sum.ConnectedMasters += one(m.Connected)
	}
	for _, c := range counts {
		accepted := c.Count * one(c.KeyState == "accepted")
		sum.Minions += accepted
		sum.Present += accepted * one(c.Presence == "present")
		sum.Absent += accepted * one(c.Presence == "absent")
		sum.PendingKeys += c.Count * one(c.KeyState == "pending")
	}
	for _, a := range activity {
		sum.Jobs, sum.FailedJobs, sum.RunningJobs = sum.Jobs+a.Jobs, sum.FailedJobs+a.FailedJobs, sum.RunningJobs+a.Running
	}
	return sum, cmp.Or(errs[:]...)
}

func one(holds bool) int {
	if holds {
		return 1
	}
	return 0
}

// A Series has a point for each step of a period.
type Series struct {
	Step   int     `json:"step_seconds"`
	Points []Point `json:"points"`
}

// A Point counts the jobs that began in the step from At, and the minions as they stood at its end.
type Point struct {
	At            time.Time `json:"time"`
	Jobs          int       `json:"jobs"`
	FailedJobs    int       `json:"failed_jobs"`
	FailedReturns int       `json:"failed_returns"`
	Levels
}

type seriesArgs struct {
	rpc.Period
	Points int `arg:"points,keyword" default:"96" doc:"About how many steps, at most 500. A step is whole minutes."`
}

func (s Stats) series(ctx context.Context, u *access.User, a seriesArgs) (series Series, err error) {
	until := cmp.Or(a.Until.Time, time.Now())
	since := cmp.Or(a.Since.Time, until.Add(-day))
	if length := until.Sub(since); a.Points < 1 || a.Points > maxPoints || length <= 0 || length > 100*366*day {
		return series, fault.Invalid.Errorf("points is from 1 to %d, and since must be before until, by at most 100 years", maxPoints)
	}
	step := max(time.Minute, (until.Sub(since)/time.Duration(a.Points) + time.Minute - time.Second).Truncate(time.Minute))
	since = since.Truncate(step) // so that calls share their steps, and the cache
	count := int((until.Sub(since) + step - 1) / step)
	scope, err := s.Fleet.ScopeOf(ctx, u, access.Anyone)
	if err != nil {
		return series, err
	}
	key := fmt.Sprintln("series", u.UUID, scope, since.Unix(), step, count)
	cached, err := s.Fleet.Hub.Cached(ctx, key, cacheLife, func(ctx context.Context) ([]byte, error) {
		points, err := s.points(ctx, u, scope, since, step, count)
		if err != nil {
			return nil, err
		}
		return json.Marshal(Series{int(step / time.Second), points})
	})
	if err == nil {
		err = json.Unmarshal(cached, &series)
	}
	return series, err
}

func (s Stats) points(ctx context.Context, u *access.User, scope fleet.Scope, since time.Time, step time.Duration, count int) ([]Point, error) {
	until := since.Add(time.Duration(count) * step)
	levels, err := s.levels(ctx, scope, since, step, count)
	if err != nil {
		return nil, err
	}
	points := make([]Point, count)
	for i := range points {
		points[i] = Point{At: since.Add(time.Duration(i) * step), Levels: levels[i]}
	}
	activity, err := s.Fleet.Activity(ctx, u, since, until, step)
	for _, a := range activity {
		p := &points[a.Step]
		p.Jobs, p.FailedJobs, p.FailedReturns = a.Jobs, a.FailedJobs, a.FailedReturns
	}
	return points, err
}
