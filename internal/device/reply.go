package device

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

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
	return Effect{Changed: before != after, Diff: diffOfMiddle(before, after)}, nil
}

// diffOfMiddle leaves out the lines that both texts begin and end with, since the comparison takes quadratic time.
func diffOfMiddle(before, after string) string {
	const context = 3
	old, fresh := slices.Collect(strings.Lines(before)), slices.Collect(strings.Lines(after))
	head, tail, shorter := 0, 0, min(len(old), len(fresh))
	for head < shorter && old[head] == fresh[head] {
		head++
	}
	for head+tail < shorter && old[len(old)-1-tail] == fresh[len(fresh)-1-tail] {
		tail++
	}
	head, tail = max(head-context, 0), max(tail-context, 0)
	diff := files.DiffText(strings.Join(old[head:len(old)-tail], ""), strings.Join(fresh[head:len(fresh)-tail], ""))
	start := regexp.MustCompile(`[-+]\d+`)
	return regexp.MustCompile(`(?m)^@@ .*`).ReplaceAllStringFunc(diff, func(heading string) string {
		return start.ReplaceAllStringFunc(heading, func(signed string) string {
			line, _ := strconv.Atoi(signed[1:])
			return signed[:1] + strconv.Itoa(line+head)
		})
	})
}
