// Package faults holds a fleet to its promises while its parts fail. docs/faults.md describes the test.
package faults

import "github.com/brine-project/brine/internal/jobs"

// A History is all that was seen of a fleet, from outside, during one test.
type History struct {
	Published []Publication
	Runs      []Run
	Stored    []Return
	// Killed lists the runs whose own process was killed.
	Killed []Task
	// Versions are the digests of all that a managed file is meant to hold, and Sightings what it did.
	Versions  []string
	Sightings []Sighting
	// Lapses say what was still wrong long after the faults had ended, and which daemons ended by themselves.
	Lapses []string
}

// A Task is one job on one minion. A scheduled job goes by the minion's own id for it.
type Task struct{ Job, Minion string }

// A Publication is a job as its client saw it.
type Publication struct {
	Job      string
	Acts     bool
	Targets  []string
	Outcomes []Outcome
}

// An Outcome is what a client was told of one minion.
type Outcome struct {
	Minion string
	Kind   jobs.Outcome
}

// A Run is a task that acts, by the word of its own command.
type Run struct {
	Task
	Scheduled    bool
	Began, Ended int
}

// A Return is a row of the store.
type Return struct {
	Task
	// Finished says that it has the command's output, and not an error in its place.
	Finished bool
}

// A Sighting is a content that a managed file was seen to have.
type Sighting struct{ Path, Digest string }
