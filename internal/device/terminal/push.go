package terminal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/outline"
	"github.com/brine-project/brine/internal/diag"
)

// A Change is configuration to push.
type Change struct {
	// Text has a command on each line.
	Text string
	// Replace makes Text the whole configuration.
	Replace bool
	// DryRun finds the diff and changes nothing.
	DryRun bool
	// Hold is DryRun, but keeps the change for Compare, Commit and Discard, after any that are held already.
	// A later push that is not a dry run commits the held changes with its own.
	Hold bool
	// Timeout bounds each line. It is 0 for the connection's.
	Timeout time.Duration
	CommitOptions
}

// CommitOptions are refused where the platform lacks them.
type CommitOptions struct {
	Comment string
	// RevertIn has the device undo the change, unless Confirm is called in time. See Platform.HasTimedRevert.
	RevertIn time.Duration
}

// A Result says what a push did. It counts with an error too: lines before a rejected one may have taken effect.
type Result struct {
	// Changed says that the running configuration is another than before. It is false for a dry run.
	Changed bool
	// Diff is what changed, or in a dry run what would. It is "" for nothing.
	Diff string
	// Output is the dialogue with the device while it was configured.
	Output string
}

// A History is what is remembered of a device from one connection to the next.
type History struct {
	held []edit
	// former is the configuration before the last change.
	former string
	// unconfirmed names the candidate of a timed commit.
	unconfirmed string
}

// An edit is a Change's text, checked.
type edit struct {
	lines   []outline.Line
	replace bool
}

// Push changes the configuration, and compares it before and after.
func (s *Session) Push(ctx context.Context, c Change) (Result, error) {
	e, err := s.check(c)
	if err != nil {
		return Result{}, err
	}
	edits := []edit{e}
	if !c.Replace {
		edits = append(slices.Clone(s.history.held), e)
	}
	if !c.DryRun && !c.Hold {
		s.history.held = nil
	}
	result, err := s.push(ctx, edits, c)
	if err == nil && c.Hold && !c.DryRun {
		s.history.held = edits
	}
	return result, err
}

// Held reports whether there is a change to commit.
func (s *Session) Held() bool { return len(s.history.held) > 0 }

// Compare returns the diff that Commit would make now.
func (s *Session) Compare(ctx context.Context) (string, error) {
	if !s.Held() {
		return "", nil
	}
	result, err := s.push(ctx, s.history.held, Change{DryRun: true})
	return result.Diff, err
}

// Commit pushes the held changes, if there are any.
func (s *Session) Commit(ctx context.Context, o CommitOptions) (Result, error) {
	if err := s.CheckCommit(o); err != nil || !s.Held() {
		return Result{}, err
	}
	held := s.history.held
	s.Discard()
	return s.push(ctx, held, Change{CommitOptions: o})
}

// Discard forgets the held changes.
func (s *Session) Discard() { s.history.held = nil }

// Apart runs pushes that neither take the held changes along nor drop them.
func (s *Session) Apart(push func() error) error {
	held := s.history.held
	defer func() { s.history.held = held }()
	s.Discard()
	return push()
}

// Rollback undoes the last push that changed something, or with none in its History the device's last commit.
func (s *Session) Rollback(ctx context.Context) (Result, error) {
	s.Discard()
	switch {
	case s.history.former != "":
		return s.Push(ctx, Change{Text: s.history.former, Replace: true})
	case s.platform.Previous != "":
		return s.Push(ctx, Change{Text: s.platform.Previous})
	}
	return Result{}, diag.Errorf(diag.Argument, diag.Pos{}, "there is nothing to roll back: this process has not changed the device")
}

// Confirm keeps the change that was pushed with RevertIn.
func (s *Session) Confirm(ctx context.Context) error {
	if s.history.unconfirmed == "" {
		return diag.Errorf(diag.Argument, diag.Pos{}, "no commit of this process waits to be confirmed")
	} else if err := s.ready(ctx, s.platform.Confirm[0]); err != nil {
		return err
	}
	editor := &editor{Session: s, name: s.history.unconfirmed}
	for _, command := range s.platform.Confirm {
		if _, err := editor.own(ctx, command); err != nil {
			return errors.Join(err, s.leave(ctx, s.platform.Leave))
		}
	}
	s.history.unconfirmed = ""
	return s.leave(ctx, s.platform.Leave)
}

func (s *Session) push(ctx context.Context, edits []edit, c Change) (result Result, err error) {
	c.Replace = edits[0].replace
	editor, dry := newEditor(s, c), c.DryRun || c.Hold
	if s.platform.Running == "" {
		return editor.pushBlind(ctx, edits)
	}
	before, err := s.Running(ctx)
	if err != nil {
		return result, err
	}
	running := outline.Parse(s.platform, before)
	switch {
	case s.platform.HasCandidate():
		result.Diff, err = editor.throughCandidate(ctx, running, edits, dry)
	case dry:
		result.Diff = outline.Diff(running, s.foresee(running, edits))
	default:
		err = editor.directly(ctx, running, edits)
	}
	result.Output = editor.transcript.String()
	if dry || !editor.touched {
		return result, err
	}
	return s.measure(ctx, result, err, before, edits)
}

// measure finds what a push did, whether or not it failed.
func (s *Session) measure(ctx context.Context, result Result, failure error, before string, edits []edit) (Result, error) {
	former := s.history.former
	s.history.former = before
	after, err := s.Running(ctx)
	if err != nil {
		if failure == nil || s.Alive() {
			failure = errors.Join(failure, err)
		}
		result.Changed = true
		return result, errors.Join(failure, errors.New("the configuration may have changed: it could not be read afterwards"))
	}
	running := outline.Parse(s.platform, after)
	diff := s.steadyDiff(outline.Parse(s.platform, before), running)
	if result.Changed = diff != ""; !result.Changed {
		s.history.former = former
	}
	if !s.platform.HasCandidate() || !result.Changed {
		result.Diff = diff
	}
	if failure == nil && edits[0].replace && !s.platform.ReplacesNatively() {
		failure = leftOver(s.steadyDiff(running, s.foresee(running, edits)))
	}
	return result, failure
}

func (s *Session) steadyDiff(before, after *outline.Node) string {
	return outline.Diff(outline.Steady(s.platform, before), outline.Steady(s.platform, after))
}

// leftOver fails a replacement that left a line which should have gone. One that does not show may be a default.
func leftOver(diff string) error {
	if !strings.Contains("\n"+diff, "\n-") {
		return nil
	}
	return &device.Rejected{Request: "the replacement", Answer: "its configuration still differs:\n" + diff}
}

func (s *Session) foresee(running *outline.Node, edits []edit) *outline.Node {
	for _, e := range edits {
		if typed := outline.ParseTyped(s.platform, e.lines); e.replace {
			running = outline.Replaced(s.platform, running, typed)
		} else {
			running = outline.Merged(s.platform, running, typed)
		}
	}
	return running
}
