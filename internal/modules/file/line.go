package file

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// LineEdit holds the arguments that the function and the state file.line share.
type LineEdit struct {
	Content     *string `arg:"content" doc:"The line; needless when deleting."`
	Match       string  `arg:"match" doc:"A fragment or regular expression that picks the line to replace or delete; by default content."`
	Mode        string  `arg:"mode" doc:"ensure, replace, delete or insert."`
	Location    string  `arg:"location" doc:"start or end, for insert."`
	Before      string  `arg:"before" doc:"Picks the line that is to follow."`
	After       string  `arg:"after" doc:"Picks the line that is to precede."`
	ShowChanges bool    `arg:"show_changes" default:"true" doc:"Report a diff."`
	Backup      bool    `arg:"backup" doc:"Keep the old file, with the time added to its name."`
	Quiet       bool    `arg:"quiet" doc:"Let the function return False for a missing file."`
	Indent      bool    `arg:"indent" default:"true" doc:"Indent the line like its neighbour."`
}

// Suffix returns the ending of the backup's name.
func (e LineEdit) Suffix() Backup {
	if !e.Backup {
		return ""
	}
	return Backup(time.Now().Format(".2006-01-02-15-04-05"))
}

// lineEditor carries out one LineEdit.
type lineEditor struct {
	LineEdit
	job      *fn.Job
	patterns *Patterns
	// lines keep their endings; new ones have none yet. After a final line break there is an empty one,
	// which is never picked, and which as in Salt stays as a blank line before one that is added at the end.
	lines []string
}

// Edit returns text with the line edited.
func (e LineEdit) Edit(job *fn.Job, patterns *Patterns, text string) (string, error) {
	editor := lineEditor{LineEdit: e, job: job, patterns: patterns, lines: strings.SplitAfter(text, "\n")}
	mode := strings.ToLower(e.Mode)
	var err error
	switch {
	case !slices.Contains([]string{"ensure", "replace", "delete", "insert"}, mode):
		err = fmt.Errorf("mode must be ensure, replace, delete or insert, not '%s'", e.Mode)
	case e.Content == nil && mode != "delete":
		err = fmt.Errorf("the mode '%s' needs content", mode)
	case mode == "delete" || mode == "replace":
		err = editor.change(mode == "delete")
	case mode == "insert" && e.Location != "":
		err = editor.insertAtEdge()
	default:
		err = editor.insertBeside(mode == "ensure")
	}
	ending := lineEnding(text)
	for i, line := range editor.lines[:len(editor.lines)-1] {
		if !strings.HasSuffix(line, "\n") {
			editor.lines[i] = strings.TrimRight(line, " \t") + ending
		}
	}
	return strings.Join(editor.lines, ""), err
}

// lineEnding returns what ends text's first line.
func lineEnding(text string) string {
	if first, _, ended := strings.Cut(text, "\n"); ended && strings.HasSuffix(first, "\r") {
		return "\r\n"
	}
	return "\n"
}

func chomp(line string) string { return strings.TrimRight(line, "\r\n") }

// pick returns the lines that hold pattern, as text or as a regular expression.
func (e *lineEditor) pick(pattern string) (picked []int, _ error) {
	if pattern == "" {
		return nil, nil
	}
	re, err := e.patterns.Compile(e.job, pattern, pyre.DotAll)
	if err != nil {
		return nil, err
	}
	for i, line := range e.lines {
		match, err := re.Search(strings.Replace(line, "\r\n", "\n", 1))
		if err != nil {
			return nil, err
		}
		if line != "" && (match != nil || strings.Contains(line, pattern)) {
			picked = append(picked, i)
		}
	}
	return picked, nil
}

// anchor returns the one line that an argument picks, or -1 for none.
func (e *lineEditor) anchor(argument, pattern string) (int, error) {
	picked, err := e.pick(pattern)
	if len(picked) > 1 {
		err = fmt.Errorf("'%s' must pick one line, but '%s' matches lines %d and %d", argument, pattern, picked[0]+1, picked[1]+1)
	}
	if len(picked) == 0 {
		return -1, err
	}
	return picked[0], err
}

// like returns the content, indented as line i is.
func (e *lineEditor) like(i int) string {
	if !e.Indent {
		return *e.Content
	}
	model := e.lines[max(i, 0)]
	return model[:len(model)-len(strings.TrimLeft(model, " \t"))] + strings.TrimLeft(*e.Content, " \t\r\n")
}

func (e *lineEditor) change(remove bool) error {
	if e.Match == "" && e.Before == "" && e.After == "" && e.Content != nil {
		e.Match = *e.Content
	}
	picked, err := e.pick(e.Match)
	switch {
	case len(picked) == 0:
	case remove:
		doomed := e.lines[picked[0]]
		e.lines = append(slices.DeleteFunc(e.lines, func(line string) bool { return line == doomed }), "")
		if n := len(e.lines); n > 1 && !strings.HasSuffix(e.lines[n-2], "\n") {
			e.lines = e.lines[:n-1]
		}
	default:
		e.lines[picked[0]] = e.like(picked[0])
	}
	return err
}

func (e *lineEditor) insertAtEdge() error {
	last := len(e.lines) - 1
	switch {
	case e.Location == "start":
		e.lines = slices.Insert(e.lines, 0, *e.Content)
	case e.Location != "end":
		return fmt.Errorf("location must be start or end, not '%s'", e.Location)
	case last == 0 && e.lines[0] == "":
		e.lines[last] = e.like(last)
	default:
		e.lines = append(e.lines, e.like(last))
	}
	return nil
}

// holds reports whether line i is the content, as given or as it would be written.
func (e *lineEditor) holds(i, model int) bool {
	if i < 0 || i >= len(e.lines) {
		return false
	}
	return chomp(e.lines[i]) == chomp(*e.Content) || chomp(e.lines[i]) == strings.TrimRight(e.like(model), " \t\r\n")
}

func (e *lineEditor) insertBeside(ensure bool) error {
	after, afterErr := e.anchor("after", e.After)
	before, beforeErr := e.anchor("before", e.Before)
	if err := errors.Join(afterErr, beforeErr); err != nil {
		return err
	}
	at, neighbour, model := before, before-1, before
	switch {
	case e.After == "" && e.Before == "":
		return errors.New("say where the line goes, with before or after; or with location, in the mode insert")
	case after < 0 && before < 0:
		return fmt.Errorf("no line matches '%s'", cmp.Or(e.After, e.Before))
	case before < 0:
		at, neighbour, model = after+1, after+1, after
	case ensure && after >= 0:
		return e.ensureBetween(after, before)
	case ensure:
		model = before - 1
	}
	if !e.holds(neighbour, model) {
		e.lines = slices.Insert(e.lines, at, e.like(model))
	}
	return nil
}

func (e *lineEditor) ensureBetween(after, before int) error {
	switch {
	case e.holds(after+1, after):
	case before == after+1:
		e.lines = slices.Insert(e.lines, before, e.like(after))
	case before == after+2:
		e.lines[after+1] = e.like(after)
	case !slices.ContainsFunc(e.lines, func(line string) bool { return strings.TrimLeft(line, " \t") == *e.Content }):
		return fmt.Errorf("'after' picks line %d and 'before' line %d; at most one line may lie between them", after+1, before+1)
	}
	return nil
}

type lineArgs struct {
	pathArgs
	LineEdit
}

func (m module) line(ctx context.Context, job *fn.Job, a lineArgs) (value.Value, error) {
	info, before, err := m.text(ctx, a.Path, a.Quiet)
	if err != nil || !info.Exists() {
		return false, err
	}
	after, err := a.Edit(job, m.patterns, before)
	if err != nil || after == before {
		return false, err
	}
	return Shown(a.ShowChanges, before, after), applyAll(ctx, Rewrite(m.fs, info, before, after, a.Suffix()))
}

// Shown returns an edit's diff, or if that is not to be shown, whether there is one.
func Shown(show bool, before, after string) value.Value {
	if show {
		return files.DiffText(before, after)
	}
	return before != after
}
