// Package phrase has the words in a state run's result that a master reads back. Salt's
// results have no field for these facts, and old ones stay in the store, so none may change.
package phrase

const (
	// Busy is in the refusal of a run while another is under way.
	Busy = " is running as PID "
	// PlanHolds opens the refusal of a plan by a minion that is held to dry runs.
	PlanHolds = "the plan still holds"
	// RequisiteFailed opens the comment of a state that was not tried.
	RequisiteFailed = "One or more requisite failed"
	// OnlyifFalse is in the comment of a state that onlyif kept from running.
	OnlyifFalse = "onlyif condition is false"
	// NoArgument is in the warning of a misspelt argument.
	NoArgument = " has no argument "
)
