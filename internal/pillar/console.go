package pillar

import (
	"log/slog"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/fileserver/mirror"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// consoleSource has the pillar documents of the console's database, from the master's mirror of them.
type consoleSource struct {
	mirror  *mirror.Mirror
	targets target.Options
	log     *slog.Logger

	mu       sync.Mutex
	snapshot *mirror.Snapshot
	compiled consoleContent
}

// consoleContent is one version of the documents.
type consoleContent struct {
	version   string
	documents []document
}

type document struct {
	mirror.Pillar
	matchers []*target.Matcher
}

// newConsoleSource returns nil unless these are the options of a master that takes pillar from a console.
func newConsoleSource(opts *value.Dict, targets target.Options, log *slog.Logger) *consoleSource {
	console := opts.Dict("console")
	if opts.Text("__role") != "master" || console.Len() == 0 || console.Get("pillar") == false {
		return nil
	}
	return &consoleSource{mirror: mirror.Open(opts), targets: targets, log: log}
}

// current compiles the targets once for each version, as one may list thousands of minions.
func (s *consoleSource) current() (consoleContent, error) {
	if s == nil {
		return consoleContent{}, nil
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	snapshot, err := s.mirror.Current()
	if err != nil || snapshot == s.snapshot {
		return s.compiled, err
	}
	s.snapshot, s.compiled = snapshot, consoleContent{version: snapshot.Version}
	for _, p := range snapshot.Pillars {
		d := document{Pillar: p}
		for _, t := range p.Targets {
			matcher, err := target.Compile(t.Type, t.Expression, s.targets)
			if err != nil { // it may name a nodegroup of another master's
				s.log.Warn("A target of the console's pillar matches nothing here", "pillar", p.Name, "reason", err)
				continue
			}
			d.matchers = append(d.matchers, matcher)
		}
		s.compiled.documents = append(s.compiled.documents, d)
	}
	return s.compiled, nil
}

// addConsole merges the documents for this minion.
func (b *build) addConsole(pillar *value.Dict) {
	minion := target.Minion{ID: b.req.ID, Grains: b.req.Grains, Pillar: pillar}
	for _, d := range b.fromConsole.documents {
		if slices.ContainsFunc(d.matchers, func(m *target.Matcher) bool { return m.Matches(minion) }) {
			b.layer(pillar, d.Data.Copy(), "the console's pillar '"+d.Name+"'")
		}
	}
}
