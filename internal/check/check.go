// Package check finds the mistakes in a state tree without a master or a host.
//
// It uses the real renderer, compiler and binder, and is safe on a stranger's tree: files come
// only from the given roots, and a template reaches only the functions and filters that are
// listed as pure. Any other gives an unknown value.
package check

import (
	"context"
	"io/fs"
	"slices"

	"github.com/brine-project/brine/internal/value"
)

// A Root is a folder of files. Give a stranger's as an os.Root's FS, so that no link leads out of it.
type Root struct {
	FS fs.FS
	// Name stands before a file's path in a finding.
	Name string
	// Env is the environment; "" means base.
	Env string
	// Mount is the folder that the files stand in, within the environment.
	Mount string
	// Library says that its files are checked only where others use them.
	Library bool
	// Unchecked names folders of the root that hold no states.
	Unchecked []string
}

// A File is a single file and the name that findings give it.
type File struct {
	Name string
	Data []byte
}

// Request says what to check, and for whom.
type Request struct {
	States []Root
	// PillarTree has a top file. PillarFiles are rendered and laid over it in order, and Pillar over those.
	// Without any of the three, the pillar is unknown.
	PillarTree  []Root
	PillarFiles []File
	Pillar      *value.Dict
	// PillarIsPartial says that a real minion has more, as from an ext_pillar.
	PillarIsPartial bool

	// SLS names the states to check, as one run. Without any, the whole tree is checked.
	SLS []string
	// ID is the minion whose highstate alone is checked. Without one, every target of the top file is.
	ID string
	// Systems are some of those that the function Systems names; none means the first. Grains are laid
	// over the grains of each or, if they have os_family and kernel, are all that there are.
	Systems []string
	Grains  *value.Dict
	// Options are laid over a minion's defaults.
	Options *value.Dict

	// Judge, if set, returns the reasons that a policy gives against each of some states.
	Judge func(ctx context.Context, shared *value.Dict, states []*value.Dict) ([][]string, error)
	// Peer, if set, returns what another engine's state.show_low_sls gives.
	Peer func(ctx context.Context, run PeerRun) (value.Value, error)
}

// Report is what a check found.
type Report struct {
	Findings []Finding
	// Skipped says what could not be checked, and why.
	Skipped []string
	// Files counts the SLS files and templates that were rendered.
	Files int
	Graph Graph
}

// Run checks a tree. An error means that it could not; mistakes in the tree are findings.
// Each render is bounded, and their sum only by ctx.
func Run(ctx context.Context, req Request) (*Report, error) {
	states, err := newFiles(req.States)
	if err != nil {
		return nil, err
	}
	pillars, err := newFiles(req.PillarTree)
	if err != nil {
		return nil, err
	}
	chosen, err := systemsOf(req)
	if err != nil {
		return nil, err
	}
	var all *Report
	for _, s := range chosen {
		report, err := newChecker(req, states, pillars, s).report(ctx)
		if err != nil {
			return nil, err
		}
		for i := range report.Findings {
			report.Findings[i].Systems = []string{s.name}
		}
		all = all.joined(report)
	}
	for i, f := range all.Findings {
		if len(f.Systems) == len(chosen) {
			all.Findings[i].Systems = nil
		}
	}
	return all, nil
}

// joined adds the report for another system. It keeps the first graph.
func (r *Report) joined(next *Report) *Report {
	if r == nil {
		return next
	}
	known := r.Findings
	for _, f := range next.Findings {
		if i, shared := slices.BinarySearchFunc(known, f, compareFindings); shared {
			r.Findings[i].Systems = append(r.Findings[i].Systems, f.Systems...)
		} else {
			r.Findings = append(r.Findings, f)
		}
	}
	r.Findings, r.Files = sorted(r.Findings), max(r.Files, next.Files)
	r.Skipped = slices.DeleteFunc(r.Skipped, func(note string) bool {
		_, again := slices.BinarySearch(next.Skipped, note)
		return !again
	})
	return r
}
