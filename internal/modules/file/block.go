package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Block holds the arguments that the function and the state file.blockreplace share.
type Block struct {
	MarkerStart       string `arg:"marker_start" default:"#-- start managed zone --" doc:"Text in the line that opens the block."`
	MarkerEnd         string `arg:"marker_end" default:"#-- end managed zone --" doc:"Text in the line that closes it."`
	Content           string `arg:"content" doc:"What goes between them."`
	AppendIfNotFound  bool   `arg:"append_if_not_found" doc:"Add a missing block at the end."`
	PrependIfNotFound bool   `arg:"prepend_if_not_found" doc:"Add a missing block at the start."`
	Backup            Backup `arg:"backup" default:".bak" doc:"Suffix for a copy of the old file, or False."`
	ShowChanges       bool   `arg:"show_changes,keyword" default:"true" doc:"Report a diff."`
	AppendNewline     *bool  `arg:"append_newline,keyword" doc:"Put a line break after the content. By default the state does if it has none, and the function does not."`
	InsertBeforeMatch string `arg:"insert_before_match,keyword" doc:"Add a missing block before the first line that this regular expression matches."`
	InsertAfterMatch  string `arg:"insert_after_match,keyword" doc:"Likewise, after it."`
}

// Edit returns text with the content in every marked block.
func (b Block) Edit(job *fn.Job, patterns *Patterns, text string) (string, error) {
	places := []bool{b.AppendIfNotFound, b.PrependIfNotFound, b.InsertBeforeMatch != "", b.InsertAfterMatch != ""}
	if first := slices.Index(places, true); slices.Contains(places[first+1:], true) {
		return "", errors.New("give only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match")
	}
	ending, body := lineEnding(text), strings.ReplaceAll(b.Content, "\r\n", "\n")
	if b.AppendNewline == nil && !strings.HasSuffix(body, "\n") || b.AppendNewline != nil && *b.AppendNewline {
		body += "\n"
	}
	body = strings.ReplaceAll(body, "\n", ending)
	var edited strings.Builder
	number, opened, found := 0, 0, false
	for line := range strings.Lines(text) {
		number++
		end := strings.Index(line, b.MarkerEnd)
		switch {
		case strings.Contains(line, b.MarkerStart):
			opened = number
			edited.WriteString(line)
		case opened == 0:
			edited.WriteString(line)
		case end >= 0:
			opened, found = 0, true
			edited.WriteString(body + chomp(line[end:]) + ending)
		}
	}
	switch {
	case opened > 0:
		return "", fmt.Errorf("the block that opens on line %d is never closed by '%s'", opened, b.MarkerEnd)
	case found:
		return edited.String(), nil
	}
	at, err := b.place(job, patterns, text)
	head := text[:at]
	if head != "" && !strings.HasSuffix(head, "\n") {
		head += ending
	}
	return head + b.MarkerStart + ending + body + chomp(b.MarkerEnd) + ending + text[at:], err
}

// place returns the offset at which a missing block is added.
func (b Block) place(job *fn.Job, patterns *Patterns, text string) (at int, _ error) {
	pattern := cmp.Or(b.InsertBeforeMatch, b.InsertAfterMatch)
	switch {
	case b.PrependIfNotFound:
		return 0, nil
	case b.AppendIfNotFound:
		return len(text), nil
	case pattern == "":
		return 0, fmt.Errorf("no line holds '%s'; set append_if_not_found to True to add the block", b.MarkerStart)
	}
	for line := range strings.Lines(text) {
		if matched, err := patterns.Matches(job, pattern, 0, line); err != nil || matched && b.InsertAfterMatch == "" {
			return at, err
		} else if at += len(line); matched {
			return at, nil
		}
	}
	return 0, fmt.Errorf("no line holds '%s', and none matches '%s'", b.MarkerStart, pattern)
}

type blockArgs struct {
	pathArgs
	Block
	DryRun bool `arg:"dry_run" doc:"Return the diff and change nothing."`
}

func (m module) blockReplace(ctx context.Context, job *fn.Job, a blockArgs) (value.Value, error) {
	info, before, err := m.text(ctx, a.Path, false)
	if err != nil {
		return nil, err
	}
	a.AppendNewline = cmp.Or(a.AppendNewline, new(false))
	after, err := a.Edit(job, m.patterns, before)
	if err == nil && after != before && !a.DryRun {
		err = applyAll(ctx, Rewrite(m.fs, info, before, after, a.Backup))
	}
	return Shown(a.ShowChanges, before, after), err
}
