package terminal

import (
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/device/outline"
	"github.com/brine-project/brine/internal/diag"
)

// check refuses a change before any of it is sent.
func (s *Session) check(c Change) (edit, error) {
	p := s.platform
	// A tab would complete a word.
	text := strings.NewReplacer("\t", " ", "\x03", outline.BannerMark).Replace(c.Text)
	e := edit{lines: outline.Lines(p, text), replace: c.Replace}
	switch {
	case p.Running == "" && (c.DryRun || c.Hold):
		return e, s.lacks("a configuration to compare with, so there is no dry run")
	case c.Replace && (p.Running == "" || !p.ReplacesNatively() && !p.Undo.Given()):
		return e, s.lacks("a way to replace or roll back its configuration")
	case c.Replace && len(e.lines) == 0:
		return e, diag.Errorf(diag.Argument, diag.Pos{}, "the configuration is empty, and would replace all that the device has")
	}
	for _, line := range e.lines {
		if err := s.checkLine(line); err != nil {
			return e, err
		}
	}
	return e, s.CheckCommit(c.CommitOptions)
}

func (s *Session) checkLine(line outline.Line) error {
	place := fmt.Sprintf("line %d of the configuration", line.Number)
	switch {
	case line.Unended:
		return diag.Errorf(diag.Argument, diag.Pos{}, "%s begins a banner that does not end", place)
	case s.platform.HasCandidate() && s.platform.Bypasses.Matches(strings.ToLower(line.Text)) && !s.isPasted([]outline.Line{line}):
		return diag.Errorf(diag.Argument, diag.Pos{}, "%s, '%s', would act outside the candidate", place, line.Text).
			WithHint("leave it out: a push commits by itself")
	}
	return typable(strings.ReplaceAll(line.Text, "\n", ""), place)
}

// CheckCommit refuses options that the platform lacks, and a comment that would not stay one.
func (s *Session) CheckCommit(o CommitOptions) error {
	switch {
	case o.RevertIn > 0 && !s.platform.HasTimedRevert():
		return s.lacks("a timed revert of its own")
	case o.Comment != "" && s.platform.CommitComment == "":
		return s.lacks("comments on commits")
	case strings.ContainsAny(o.Comment, `"\?`):
		return diag.Errorf(diag.Argument, diag.Pos{}, `a commit's comment cannot have ", \ or ? in it`)
	}
	return typable(o.Comment, "the commit's comment")
}
