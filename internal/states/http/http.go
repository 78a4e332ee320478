// Package http holds the states that check a web server's answer.
package http

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/http"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
)

// New returns the module's states.
func New() []*state.Function {
	return []*state.Function{
		state.Declare("query", planQuery, fn.Doc{Summary: "Make a request, and fail unless the answer fits. A dry run makes none.", Example: "http://localhost/health:\n  http.query:\n    - status: 200"}),
		state.Declare("wait_for_successful_query", planWait, fn.Doc{Summary: "Repeat http.query until the answer fits.", Example: "http://localhost/health:\n  http.wait_for_successful_query:\n    - match: ready\n    - wait_for: 60"}),
	}
}

type checkArgs struct {
	Name       string        `arg:"name,required" doc:"The address."`
	Match      *string       `arg:"match" doc:"What the body must hold."`
	MatchType  string        `arg:"match_type" default:"string" doc:"string, or pcre for a regular expression."`
	Status     []string      `arg:"status" doc:"The status that it must have, or a list."`
	StatusType string        `arg:"status_type" default:"string" doc:"string, list or pcre."`
	Interval   time.Duration `arg:"request_interval,keyword" default:"1" doc:"Seconds between tries."`
	http.Request
}

type queryArgs struct {
	checkArgs
	WaitFor time.Duration `arg:"wait_for" doc:"Seconds to keep trying while there is no answer, or an error."`
}

type waitArgs struct {
	checkArgs
	WaitFor time.Duration `arg:"wait_for" default:"300" doc:"Seconds to keep trying."`
}

func planQuery(_ context.Context, run *state.Run, a queryArgs) (state.Plan, error) {
	return a.plan(run, a.WaitFor, false)
}

func planWait(_ context.Context, run *state.Run, a waitArgs) (state.Plan, error) {
	return a.plan(run, a.WaitFor, true)
}

// plan tries for as long as the request fails, and if patient also while the answer does not fit.
func (a checkArgs) plan(run *state.Run, limit time.Duration, patient bool) (state.Plan, error) {
	switch {
	case a.Match == nil && a.Status == nil:
		return state.Plan{}, errors.New("give match or status, or both")
	case !slices.Contains([]string{"string", "pcre"}, a.MatchType) || !slices.Contains([]string{"string", "pcre", "list"}, a.StatusType):
		return state.Plan{}, errors.New("match_type must be string or pcre, and status_type one of those or list")
	}
	check := func(ctx context.Context) (state.Outcome, error) {
		var misfit string
		_, err := machine.Poll(ctx, limit, a.Interval, func() (bool, error) {
			response, err := a.Send(ctx, run.Job, a.Name)
			if err == nil {
				misfit, err = a.misfit(response)
			}
			return misfit == "" || !patient && response.Failure == nil, err
		})
		if err == nil && misfit != "" {
			err = errors.New(misfit)
		}
		return state.Outcome{}, err
	}
	return state.Steps(state.Step{Would: "Would make the request", Did: "The answer fits", Report: check}), nil
}

// misfit says what is wrong with an answer, or "".
func (a checkArgs) misfit(r http.Response) (string, error) {
	if r.Failure != nil && (r.Status == 0 || a.Match != nil) {
		return r.Failure.Error(), nil
	}
	status := strconv.Itoa(r.Status)
	fits, err := a.Status == nil || slices.Contains(a.Status, status), error(nil)
	if !fits && a.StatusType == "pcre" {
		fits, err = search(strings.Join(a.Status, "|"), status)
	}
	if !fits {
		return fmt.Sprintf("the status is %s, not %s", status, strings.Join(a.Status, " or ")), err
	}
	if a.Match == nil {
		return "", nil
	}
	if fits = strings.Contains(r.Body, *a.Match); a.MatchType == "pcre" {
		fits, err = search(*a.Match, r.Body)
	}
	if !fits {
		return fmt.Sprintf("the body does not hold '%s'", *a.Match), err
	}
	return "", nil
}

func search(pattern, text string) (bool, error) {
	expression, err := pyre.Compile(pattern, 0, 0)
	if err != nil {
		return false, err
	}
	match, err := expression.Search(text)
	return match != nil, err
}
