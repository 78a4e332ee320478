// Package state is the contract between state functions and the runner. A state
// function observes the host and returns a Plan; only the runner changes anything.
// Package compile turns a tree into ordered chunks, and package runner runs them.
package state

import (
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/value"
)

// Plan is what it takes to bring one thing to its declared state. With no
// steps the result is true; with steps it is None in a dry run.
// A planner fails its state by returning an error.
type Plan struct {
	Comment  string // said when there are no steps
	Steps    []Step // applied in order; a failure keeps the changes made so far
	Name     string // replaces the result's name, when set
	Warnings []string
	// Changes are reported whatever happens, even when the planner also returns an error.
	Changes *value.Dict
}

// Step is one change. Its changes are merged into the state's, and its comment added to them.
type Step struct {
	Would, Did string // the comment in a dry run, and after a real one
	Effect     Effect // nil for a step that only reports
	Changes    *value.Dict
	// Preview replaces Changes in a dry run, when it is not nil.
	Preview *value.Dict
	// Report, when set, is asked what really happened after Effect was applied,
	// even if that failed. An error fails the state, and the outcome still counts.
	Report func(context.Context) (Outcome, error)
	// Sweeping says that the step may change anything on the host, as a command
	// or a package may. After it, the runner forgets all that it knew of the
	// host; in a dry run, what later states find Missing is pending, not false.
	Sweeping bool
	// Drawn says that Effect holds something random, such as a new key, and so differs each time that it is planned.
	Drawn bool
}

// Effect is a change to the host, held as data. The host packages define them.
type Effect interface {
	// Apply carries the change out.
	Apply(ctx context.Context) error
	// Assume lays the change over the view that later planners read, for a dry run.
	Assume()
}

// Outcome is what a step learned by running.
type Outcome struct {
	Changes *value.Dict // replaces the step's Changes, when it is not nil
	Comment string      // replaces the step's Did, when set
}

// Settled is the plan for something that is already as it should be.
func Settled(format string, args ...any) Plan { return Plan{Comment: fmt.Sprintf(format, args...)} }

// Steps is the plan to take these steps.
func Steps(steps ...Step) Plan { return Plan{Steps: steps} }

// Opaque is a step whose effect cannot be predicted, such as a command.
func Opaque(would string, preview *value.Dict, act func(context.Context) (Outcome, error)) Step {
	return Step{Would: would, Preview: preview, Report: act, Sweeping: true}
}

// Verdict is a planner's error that is the user's own comment, and is shown just as it is.
type Verdict string

func (v Verdict) Error() string { return string(v) }

// MissingError is a planner's error for a prerequisite, such as a service or
// a user, that a command or a package might yet supply.
type MissingError struct {
	Msg string
	// Preview is reported as the changes when a dry run calls the state pending.
	Preview *value.Dict
}

// Missing makes a MissingError.
func Missing(format string, args ...any) *MissingError {
	return &MissingError{Msg: fmt.Sprintf(format, args...)}
}

func (e *MissingError) Error() string { return e.Msg }
