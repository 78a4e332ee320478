package advice

import (
	"math"

	"github.com/brine-project/brine/internal/history"
)

// This file turns earlier attempts into the numbers from which the model judges the next.

const (
	// fading is what is left of an attempt's weight after each later one, in a recent rate.
	fading = 0.8
	// borrowed is how many attempts a rate takes over from the wider rate that it starts from.
	borrowed = 2
)

// An attempt is a state that had something to do on a minion, as have those in a plan.
type attempt struct {
	state  history.State
	minion string
}

// A count is of attempts, over all time and with the older ones fading.
type count struct {
	all, failed             float64
	recentAll, recentFailed float64
	lastFailed              float64
}

func (c count) with(failed float64) count {
	return count{c.all + 1, c.failed + failed, c.recentAll*fading + 1, c.recentFailed*fading + failed, failed}
}

func (c count) rate(wider float64) float64 { return (c.failed + borrowed*wider) / (c.all + borrowed) }

func (c count) recentRate(wider float64) float64 {
	return (c.recentFailed + borrowed*wider) / (c.recentAll + borrowed)
}

type memory struct {
	overall    count
	byFunction map[string]count
	byState    map[history.State]count
	byMinion   map[string]count
	byAttempt  map[attempt]count
}

func newMemory() *memory {
	return &memory{byFunction: map[string]count{}, byState: map[history.State]count{}, byMinion: map[string]count{}, byAttempt: map[attempt]count{}}
}

func (m *memory) learn(a attempt, failed float64) {
	m.overall = m.overall.with(failed)
	m.byFunction[a.state.Function] = m.byFunction[a.state.Function].with(failed)
	m.byState[a.state] = m.byState[a.state].with(failed)
	m.byMinion[a.minion] = m.byMinion[a.minion].with(failed)
	m.byAttempt[a] = m.byAttempt[a].with(failed)
}

func (m *memory) plainRate() float64 { return m.overall.rate(0.5) }

// stateRate starts from the rate of the state's function, which is all that is known of a new state.
func (m *memory) stateRate(s history.State) float64 {
	return m.byState[s].rate(m.byFunction[s.Function].rate(m.plainRate()))
}

// A vector has a number for each feature.
type vector [6]float64

// startingWeights make the model give each state's own rate, until the history teaches it better.
func startingWeights() vector { return vector{1} }

func (m *memory) features(a attempt) vector {
	plain, ofState, here := m.plainRate(), m.stateRate(a.state), m.byAttempt[a]
	return vector{
		logit(ofState),
		logit(m.byState[a.state].recentRate(ofState)) - logit(ofState),
		logit(here.rate(ofState)) - logit(ofState),
		logit(m.byMinion[a.minion].rate(plain)) - logit(plain),
		here.lastFailed,
		1,
	}
}

// logit keeps within about 1 in 1000, so that no long run of luck makes a certainty.
func logit(p float64) float64 { return max(-7, min(7, math.Log(p/(1-p)))) }
