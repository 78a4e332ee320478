package advice

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/history"
	"github.com/brine-project/brine/internal/history/historytest"
	"github.com/brine-project/brine/internal/value"
)

// synthetic makes up jobs in which 10 states act on each of 20 minions, and fail by a chance.
func synthetic(jobs int, chance func(job, minion, state int) float64) *Model {
	random, past := rand.New(rand.NewPCG(1, 2)), newExperience()
	for job := range jobs {
		for minion := range 20 {
			run := history.Run{JID: fmt.Sprint(job), Minion: fmt.Sprint("m", minion), Synthetic: true}
			for state := range 10 {
				run.Results = append(run.Results, result(fmt.Sprint("s", state), random.Float64() < chance(job, minion, state)))
			}
			past.add(run)
		}
	}
	return past.fit()
}

func patterned(_, minion, state int) float64 {
	switch {
	case state == 0 && minion < 5:
		return 0.9
	case state == 1:
		return 0.2
	case minion == 19:
		return 0.3
	}
	return 0.01
}

func TestTheModelLearnsAPattern(t *testing.T) {
	m := synthetic(50, patterned)
	t.Logf("%+v", *m.Score)
	if s := m.Score; s.Attempts != 15*200 || s.Model > 0.9*s.StateRate || s.StateRate > s.PlainRate || !strings.Contains(m.Summary(), "1000 were synthetic") {
		t.Errorf("%+v: %s", *s, m.Summary())
	}
	mean := 0.0 // one minion's own luck shows in its risk
	for minion := range 19 {
		risk, _ := m.Risk(fmt.Sprint("m", minion), result("s1", false).State)
		mean += risk / 19
	}
	if mean < 0.1 || mean > 0.3 {
		t.Errorf("a state that fails one time in five has the risk %v", mean)
	}
	for _, c := range []struct {
		minion, state string
		low, high     float64
	}{{"m0", "s0", 0.7, 1}, {"m9", "s0", 0, 0.1}, {"m9", "s5", 0, 0.04}, {"m19", "s5", 0.1, 0.5}, {"new", "new", 0.01, 0.2}} {
		if risk, known := m.Risk(c.minion, result(c.state, false).State); !known || risk < c.low || risk > c.high {
			t.Errorf("%s on %s has the risk %v", c.state, c.minion, risk)
		}
	}
}

// A model that saw any of a job before it judged the rest would seem to foretell these.
func TestTheScoreGainsNothingFromWhatCannotBeForetold(t *testing.T) {
	outages := rand.New(rand.NewPCG(3, 4)).Perm(500)
	for name, chance := range map[string]func(job, minion, state int) float64{
		"noise":   func(int, int, int) float64 { return 0.1 },
		"outages": func(job, _, state int) float64 { return float64(outages[job*10+state] / 400) },
	} {
		m := synthetic(50, chance)
		s := m.Score
		t.Logf("%s: %+v", name, *s)
		if s.Model < 0.95*s.PlainRate || s.Model > 1.15*s.PlainRate {
			t.Errorf("%s: %+v", name, *s)
		}
	}
}

func TestAModelThatIsNoHelpGivesThePlainRate(t *testing.T) {
	m := synthetic(10, func(job, _, state int) float64 { // from the first job that is scored, the failure keeps moving on
		if state == 0 && job < 7 || state == job && job >= 7 {
			return 1
		}
		return 0
	})
	if risk, _ := m.Risk("m0", result("s0", false).State); risk < 0.09 || risk > 0.11 || !strings.Contains(m.Summary(), "no help") {
		t.Errorf("the risk is %v: %s", risk, m.Summary())
	}
}

func TestTooLittleHistory(t *testing.T) {
	for name, m := range map[string]*Model{
		"none":        synthetic(0, patterned),
		"one job":     synthetic(1, patterned),
		"no failures": synthetic(50, func(int, int, int) float64 { return 0 }),
		"none lately": synthetic(50, func(job, _, _ int) float64 { return float64(max(0, 1-job)) }),
	} {
		if _, known := m.Risk("m0", history.State{}); known || !strings.Contains(m.Summary(), "too little history") {
			t.Errorf("%s: %s", name, m.Summary())
		}
	}
}

// BenchmarkReport reads as many returns as a report does by default, of 50 states each.
func BenchmarkReport(b *testing.B) {
	h, random := historytest.New(b), rand.New(rand.NewPCG(1, 2))
	for range history.DefaultLimit / 1000 {
		loads := map[string]*value.Dict{}
		for minion := range 1000 {
			results := make([]history.Result, 50)
			for state := range results {
				if results[state] = result(fmt.Sprint("s", state), random.Float64() < patterned(0, minion, state)); state >= 5 {
					results[state].Outcome = history.Settled
				}
			}
			loads[fmt.Sprint("m", minion)] = historytest.Highstate(results...)
		}
		h.Add(loads)
	}
	for b.Loop() {
		report(b, h)
	}
}
