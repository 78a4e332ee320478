package faults

import (
	"slices"
	"testing"

	"github.com/brine-project/brine/internal/jobs"
)

// soundHistory has a job that a ran and b was away for, and a scheduled run on b.
func soundHistory() History {
	published, scheduled := Task{"1", "a"}, Task{"2", "b"}
	return History{
		Published: []Publication{{Job: "1", Acts: true, Targets: []string{"a", "b"}, Outcomes: []Outcome{{"a", jobs.Returned}, {"b", jobs.NotConnected}}}},
		Runs:      []Run{{Task: published, Began: 1, Ended: 1}, {Task: scheduled, Scheduled: true, Began: 1, Ended: 1}},
		Stored:    []Return{{published, true}, {scheduled, true}},
		Versions:  []string{"old", "new"},
		Sightings: []Sighting{{"/a", "old"}, {"/a", "new"}},
	}
}

func promisesIn(breaches []Breach) (broken []Promise) {
	for _, b := range breaches {
		broken = append(broken, b.Promise)
	}
	return broken
}

func TestTheCheckerFindsEachBreach(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*History)
		broken Promise
	}{
		"nothing wrong":                     {func(*History) {}, ""},
		"a lost return":                     {func(h *History) { h.Stored = h.Stored[1:] }, OneReturn},
		"a lost scheduled return":           {func(h *History) { h.Stored = h.Stored[:1] }, OneReturn},
		"a return stored twice":             {func(h *History) { h.Stored = append(h.Stored, h.Stored[1]) }, OneReturn},
		"an error for a finished job":       {func(h *History) { h.Stored[0].Finished = false }, OneReturn},
		"an error for a killed job":         {func(h *History) { h.Stored[0].Finished, h.Killed = false, []Task{h.Runs[0].Task} }, ""},
		"no word of a killed job":           {func(h *History) { h.Stored, h.Killed = h.Stored[1:], []Task{h.Runs[0].Task} }, OneReturn},
		"a killed scheduled job":            {func(h *History) { h.Stored, h.Killed = h.Stored[:1], []Task{h.Runs[1].Task} }, ""},
		"a return that only a client had":   {func(h *History) { h.Runs, h.Stored = nil, nil }, OneReturn},
		"a ping that was not stored":        {func(h *History) { h.Runs, h.Stored, h.Published[0].Acts = nil, nil, false }, ""},
		"a second run":                      {func(h *History) { h.Runs[0].Began = 2 }, OneRun},
		"a target without an outcome":       {func(h *History) { h.Published[0].Outcomes = h.Published[0].Outcomes[:1] }, OneOutcome},
		"two outcomes":                      {func(h *History) { h.Published[0].Outcomes = append(h.Published[0].Outcomes, Outcome{"a", jobs.Lost}) }, OneOutcome},
		"a run on a minion said to be away": {func(h *History) { h.Published[0].Outcomes[0].Kind = jobs.NotConnected }, OneOutcome},
		"a late return from a lost minion":  {func(h *History) { h.Published[0].Outcomes[0].Kind = jobs.Lost }, ""},
		"half a file":                       {func(h *History) { h.Sightings[1].Digest = "ne" }, WholeFiles},
		"a minion that stays away":          {func(h *History) { h.Lapses = []string{"b does not answer"} }, Recovery},
	} {
		t.Run(name, func(t *testing.T) {
			h := soundHistory()
			test.change(&h)
			var want []Promise
			if test.broken != "" {
				want = []Promise{test.broken}
			}
			if got := Check(h); !slices.Equal(promisesIn(got), want) {
				t.Errorf("got %v, want %v", got, want)
			}
		})
	}
}
