package advice

import (
	"context"
	"fmt"
	"math"

	"github.com/brine-project/brine/internal/history"
)

// The share of the attempts that the weights are fitted to, and what a fit and a score each need at least.
const (
	fittedShare   = 0.7
	leastAttempts = 200
	leastOfEach   = 5 // failures, and passes
)

// A Model gives the risk that a state fails when it has something to do. It is a logistic
// regression on the failure rates of earlier jobs: the state's, the minion's, and that of the two together.
type Model struct {
	Runs, SyntheticRuns int // real runs, and those of them that were made up or ran only states of the module test
	Attempts, Failures  int
	Score               *Score // nil if there is too little history, and then no risk is known

	memory  *memory
	weights vector
}

// A Score is how well the latest jobs were foretold, each from the jobs before it, with weights that were fitted without them.
// Its figures are Brier scores: the mean square of the gap between a risk and what happened. 0 is perfect.
type Score struct {
	Attempts, Failures int
	Model              float64
	PlainRate          float64 // of giving every state the failure rate of all
	StateRate          float64 // of giving each state its own failure rate
}

// Learn fits a model to the runs in a store.
func Learn(ctx context.Context, db history.Store, w history.Window) (*Model, error) {
	past := newExperience()
	_, err := history.Read(ctx, db, w, func(run history.Run) {
		if !run.Dry {
			past.add(run)
		}
	})
	if err != nil {
		return nil, err
	}
	return past.fit(), nil
}

// Risk returns the chance that a state fails on a minion, and reports whether it is known.
func (m *Model) Risk(minion string, state history.State) (float64, bool) {
	switch {
	case m.Score == nil:
		return 0, false
	case !m.Score.beatsPlainRate():
		return m.memory.plainRate(), true
	}
	return m.weights.risk(m.memory.features(attempt{state, minion})), true
}

func (s *Score) beatsPlainRate() bool { return s.Model < s.PlainRate }

// Summary says how far the model can be trusted.
func (m *Model) Summary() (text string) {
	if s := m.Score; s == nil {
		text = fmt.Sprintf("There is too little history for a model: states had something to do %d times, and failed %d times. "+
			"It takes %d, with %d failures and as many passes both in the earlier jobs and in the latest.", m.Attempts, m.Failures, leastAttempts, leastOfEach)
	} else {
		text = fmt.Sprintf("On %d later attempts that it had not seen, of which %d failed, the model's Brier score was %.4f, and the plain failure rate's %.4f (lower is better).",
			s.Attempts, s.Failures, s.Model, s.PlainRate)
		if !s.beatsPlainRate() {
			text += " So the model is no help, and each risk is the plain rate."
		}
	}
	if m.SyntheticRuns > 0 {
		text += fmt.Sprintf(" Of the %d runs, %d were synthetic, and say nothing of real hosts.", m.Runs, m.SyntheticRuns)
	}
	return text
}

// experience is the attempts of a history, job by job.
type experience struct {
	runs, synthetic int
	jobs            [][]outcome
	places          map[string]int       // in jobs, by jid
	attempts        map[attempt]*attempt // one copy of each, as the same ones come in run after run
}

type outcome struct {
	*attempt
	failed float64 // 0 or 1
}

func newExperience() *experience {
	return &experience{places: map[string]int{}, attempts: map[attempt]*attempt{}}
}

func (e *experience) add(run history.Run) {
	if e.runs++; run.Synthetic {
		e.synthetic++
	}
	place, known := e.places[run.JID]
	if !known {
		place = len(e.jobs)
		e.places[run.JID], e.jobs = place, append(e.jobs, nil)
	}
	for _, result := range run.Results {
		if result.Outcome != history.Changed && result.Outcome != history.Failed {
			continue
		}
		a := attempt{result.State, run.Minion}
		if e.attempts[a] == nil {
			e.attempts[a] = new(a)
		}
		o := outcome{attempt: e.attempts[a]}
		if result.Outcome == history.Failed {
			o.failed = 1
		}
		e.jobs[place] = append(e.jobs[place], o)
	}
}

// An example is an attempt as it looked before its job, and how it ended.
type example struct {
	features                     vector
	plainRate, stateRate, failed float64
}

func (e *experience) fit() *Model {
	m := &Model{Runs: e.runs, SyntheticRuns: e.synthetic, memory: newMemory()}
	for _, job := range e.jobs {
		m.Attempts += len(job)
	}
	examples, fitted := make([]example, 0, m.Attempts), 0
	for _, job := range e.jobs {
		// A whole job is judged before any of it is learnt: a plan cannot know how its other minions will fare.
		for _, o := range job {
			examples = append(examples, example{m.memory.features(*o.attempt), m.memory.plainRate(), m.memory.stateRate(o.state), o.failed})
		}
		for _, o := range job {
			m.memory.learn(*o.attempt, o.failed)
		}
		if float64(len(examples)) <= fittedShare*float64(m.Attempts) {
			fitted = len(examples)
		}
	}
	m.Failures = failuresIn(examples)
	if earlier, later := examples[:fitted], examples[fitted:]; m.Attempts >= leastAttempts && isMixed(earlier) && isMixed(later) {
		m.weights = train(earlier)
		m.Score = m.weights.score(later)
	}
	return m
}

func failuresIn(examples []example) (n int) {
	for _, x := range examples {
		n += int(x.failed)
	}
	return n
}

func isMixed(examples []example) bool {
	failures := failuresIn(examples)
	return min(failures, len(examples)-failures) >= leastOfEach
}

// train descends the log loss with AdaGrad, in a fixed order, so that the same history gives the same model.
func train(examples []example) vector {
	const passes, stride = 10, 0.1
	weights, squares := startingWeights(), vector{}
	for range passes {
		for _, x := range examples {
			miss := weights.risk(x.features) - x.failed
			for i, feature := range x.features {
				slope := miss * feature
				squares[i] += slope * slope
				weights[i] -= stride * slope / math.Sqrt(1+squares[i])
			}
		}
	}
	return weights
}

func (w vector) risk(features vector) float64 {
	sum := 0.0
	for i, feature := range features {
		sum += w[i] * feature
	}
	return 1 / (1 + math.Exp(-sum))
}

func (w vector) score(examples []example) *Score {
	s := &Score{Attempts: len(examples), Failures: failuresIn(examples)}
	for _, x := range examples {
		loss := func(risk float64) float64 { return (risk - x.failed) * (risk - x.failed) / float64(s.Attempts) }
		s.Model += loss(w.risk(x.features))
		s.PlainRate += loss(x.plainRate)
		s.StateRate += loss(x.stateRate)
	}
	return s
}
