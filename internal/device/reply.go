package device

import (
	"errors"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/files"
)

// MaxReply is the most bytes that one call takes from a device by NETCONF, HTTP, SNMP or gNMI.
const MaxReply = 32 << 20

// ReplyTooLong is the error for a reply past MaxReply.
func ReplyTooLong() error {
	return diag.Errorf(diag.Limit, diag.Pos{}, "the device's reply is longer than the limit of %d MiB", MaxReply>>20).
		WithHint("ask for a smaller part of the data")
}

// ErrNoDryRun is wrapped by the refusal of a call whose effect cannot be known without making it.
var ErrNoDryRun = errors.New("so a dry run does not send it")

// An Effect is what a write did to a device, or would do.
type Effect struct {
	Changed bool
	// Diff is empty if nothing changed, or the device would not show its data.
	Diff string
}

// Observe finds the effect of a write by reading before and after it. Where the device refuses to be read, the write counts as a change.
func Observe(read func() (string, error), write func() error) (Effect, error) {
	before, err := read()
	unreadable := IsAnswer(err)
	if err != nil && !unreadable {
		return Effect{}, err
	}
	if err := write(); err != nil || unreadable {
		return Effect{Changed: err == nil}, err
	}
	after, err := read()
	if err != nil {
		if IsAnswer(err) {
			return Effect{Changed: true}, nil
		}
		return Effect{Changed: true}, errors.Join(errors.New("the change was made, but could not be read back"), err)
	}
	return Effect{Changed: before != after, Diff: files.DiffText(before, after)}, nil
}
