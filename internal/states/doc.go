// Package states has a subpackage for each module of states. Its own tests hold
// them all to one contract: planning leaves the host untouched, applying does
// what the plan said, and a second plan is empty.
package states
