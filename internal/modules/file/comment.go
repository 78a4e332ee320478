package file

import (
	"context"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Commenting holds the arguments that pick lines to comment out or restore.
type Commenting struct {
	Regex string `arg:"regex,required" doc:"A Python regular expression for the line, without the comment sign."`
	Char  string `arg:"char" default:"#" doc:"The comment sign."`
}

// Unanchored returns the regular expression without a leading ^.
func (c Commenting) Unanchored() string {
	flags, rest := "", c.Regex
	if len(rest) > 3 && strings.HasPrefix(rest, "(?") && rest[3] == ')' {
		flags, rest = rest[2:3], rest[4:]
	}
	return "(?" + flags + ":" + strings.TrimLeft(rest, "^") + ")"
}

// Edit returns text with the matching lines commented out, or restored.
func (c Commenting) Edit(job *fn.Job, patterns *Patterns, text string, comment bool) (string, error) {
	pattern := "^(?:" + pyre.Escape(c.Char) + `)\s*` + c.Unanchored()
	if comment {
		pattern = "^(?!" + pyre.Escape(c.Char) + ")" + c.Unanchored()
	}
	var edited strings.Builder
	for line := range strings.Lines(text) {
		switch matched, err := patterns.Matches(job, pattern, 0, strings.Replace(line, "\r\n", "\n", 1)); {
		case err != nil:
			return "", err
		case matched && comment:
			line = c.Char + line
		case matched:
			line = strings.TrimLeft(line, c.Char)
		}
		edited.WriteString(line)
	}
	return edited.String(), nil
}

type commentLineArgs struct {
	pathArgs
	Commenting
	Comment bool   `arg:"cmnt" default:"true" doc:"If False, take the sign away instead."`
	Backup  Backup `arg:"backup" default:".bak" doc:"Suffix for a copy of the old file, or False."`
}

func (m module) commentLine(ctx context.Context, job *fn.Job, a commentLineArgs) (value.Value, error) {
	info, before, err := m.text(ctx, a.Path, false)
	if err != nil {
		return nil, err
	}
	after, err := a.Edit(job, m.patterns, before, a.Comment)
	if err != nil || after == before {
		return false, err
	}
	// Salt's diff is of the changed lines alone.
	var was, is string
	edited := strings.SplitAfter(after, "\n")
	for i, line := range strings.SplitAfter(before, "\n") {
		if line != edited[i] {
			was, is = was+line, is+edited[i]
		}
	}
	return files.DiffText(was, is), applyAll(ctx, Rewrite(m.fs, info, before, after, a.Backup))
}

type commentArgs struct {
	pathArgs
	Commenting
	Backup Backup `arg:"backup" default:".bak" doc:"Suffix for a copy of the old file, or False."`
}

func (m module) commenter(comment bool) fn.Body[commentArgs, value.Value] {
	return func(ctx context.Context, job *fn.Job, a commentArgs) (value.Value, error) {
		return m.commentLine(ctx, job, commentLineArgs{a.pathArgs, a.Commenting, comment, a.Backup})
	}
}
