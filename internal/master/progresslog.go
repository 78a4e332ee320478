package master

import (
	"context"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/journal"
)

// These bound what state runs add to the journal: a sample of where minions are, and not each step of each.
const (
	samplingInterval = 250 * time.Millisecond
	mostProgress     = 100
)

func isProgress(tag string) bool {
	return strings.HasPrefix(tag, jobs.OwnTagPrefix) && strings.Contains(tag, "/progress/")
}

// A progressLog stores, for a console, which states minions are on.
type progressLog struct {
	journal *journal.Journal
	woken   chan struct{}

	mu     sync.Mutex
	latest map[string]event.Event // by tag
}

func newProgressLog(j *journal.Journal) *progressLog {
	return &progressLog{journal: j, woken: make(chan struct{}, 1), latest: map[string]event.Event{}}
}

func (p *progressLog) hear(e event.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if jid, id := e.Data.Text("jid"), e.Data.Text("id"); e.Tag == jobs.ReturnTag(jid, id) || e.Tag == jobs.OutcomeTag(jid) {
		delete(p.latest, jobs.ProgressTag(jid, id))
	} else if isProgress(e.Tag) {
		p.latest[e.Tag] = e
		select {
		case p.woken <- struct{}{}:
		default:
		}
	}
}

func (p *progressLog) run(ctx context.Context) {
	for {
		select {
		case <-p.woken:
		case <-ctx.Done():
			return
		}
		for p.noteSome() && ctx.Err() == nil {
			pause(ctx, samplingInterval)
		}
	}
}

// noteSome reports whether there were any. The order of a map gives each minion its chance.
func (p *progressLog) noteSome() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	noted := 0
	for tag, e := range p.latest {
		fields := jobs.ProgressOf(e.Data.Dict("data")).Fields()
		fields.Update(e.Data)
		p.journal.Note(event.Event{Tag: tag, Data: fields})
		delete(p.latest, tag)
		if noted++; noted == mostProgress {
			break
		}
	}
	return noted > 0
}
