// Package auth decides who a caller is and what it may do. Every way into the
// master ends in Policy.MayPublish or Policy.MayCall.
package auth

import (
	"fmt"

	"github.com/brine-project/brine/internal/value"
)

// Rules are the entries of an ACL, as the configuration writes them.
type Rules []value.Value

// A Caller is someone whose name has been proven.
type Caller struct {
	Name string
	// Via is the proof: one of the constants, or the name of an external_auth backend.
	Via string
	// Unlimited callers hold the master's secret. Any other may do only what its Rules allow.
	Unlimited bool
	Rules     Rules
}

// The proofs other than a login.
const (
	BySecret    = "master secret"
	ByUserKey   = "publisher_acl"
	ByMinionKey = "minion key"
)

// A Refusal says no to a caller.
type Refusal struct {
	// Known says that the caller has proven who it is, and lacks permission.
	Known bool
	// Reason is for the master's log and the audit. It is not for one who has failed to log in.
	Reason string
}

func (r *Refusal) Error() string { return r.Reason }

// Unknown refuses a caller that has not proven who it is.
func Unknown(format string, args ...any) error { return &Refusal{Reason: fmt.Sprintf(format, args...)} }

// Forbidden refuses a known caller.
func Forbidden(format string, args ...any) error {
	return &Refusal{Known: true, Reason: fmt.Sprintf(format, args...)}
}
