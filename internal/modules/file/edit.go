package file

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Flags is an argument that gives Python's regular expression flags, by number or by name.
type Flags pyre.Flags

// UnmarshalValue implements bind.Unmarshaler.
func (f *Flags) UnmarshalValue(v value.Value) error {
	*f = 0
	for _, item := range value.Listed(v) {
		flag, known := pyre.FlagNamed(value.Str(item))
		if n, isNumber := item.(int); isNumber {
			flag = pyre.Flags(n)
		} else if !known {
			return fmt.Errorf("must name flags such as IGNORECASE or MULTILINE, not %s", value.Repr(item))
		}
		*f |= Flags(flag)
	}
	return nil
}

// Patterns compiles each regular expression once for a job. It is safe for concurrent use.
type Patterns struct{ compiled sync.Map }

// Compile is pyre.Compile, with the job's time limit.
func (p *Patterns) Compile(job *fn.Job, pattern string, flags pyre.Flags) (*pyre.Regexp, error) {
	type key struct {
		pattern string
		flags   pyre.Flags
	}
	if re, ok := p.compiled.Load(key{pattern, flags}); ok {
		return re.(*pyre.Regexp), nil
	}
	re, err := pyre.Compile(pattern, flags, pyre.TimeoutFrom(job.Opts()))
	if err == nil {
		p.compiled.Store(key{pattern, flags}, re)
	}
	return re, err
}

// Matches reports whether a regular expression matches anywhere in text.
func (p *Patterns) Matches(job *fn.Job, pattern string, flags pyre.Flags, text string) (bool, error) {
	re, err := p.Compile(job, pattern, flags)
	if err != nil {
		return false, err
	}
	match, err := re.Search(text)
	return match != nil, err
}

// Backup is an argument that gives the suffix for a copy of the old file, or False for none.
type Backup string

// UnmarshalValue implements bind.Unmarshaler.
func (b *Backup) UnmarshalValue(v value.Value) error {
	switch {
	case !value.Truthy(v):
		*b = ""
	case v == true:
		*b = ".bak"
	default:
		*b = Backup(value.Str(v))
	}
	return nil
}

// Replacement holds the arguments that the function and the state file.replace share.
type Replacement struct {
	Pattern           string      `arg:"pattern,required" doc:"A Python regular expression."`
	Repl              string      `arg:"repl,required" doc:"The replacement, which may refer to groups."`
	Count             int         `arg:"count" default:"0" doc:"How many matches to replace; 0 for all."`
	Flags             Flags       `arg:"flags" default:"8" doc:"Flags, as a number or a list of names. The default is MULTILINE."`
	Bufsize           value.Value `arg:"bufsize" default:"1" doc:"Makes no difference: the whole file is always searched."`
	AppendIfNotFound  bool        `arg:"append_if_not_found" doc:"Add a line at the end if nothing matches."`
	PrependIfNotFound bool        `arg:"prepend_if_not_found" doc:"Add a line at the start if nothing matches."`
	NotFoundContent   *string     `arg:"not_found_content" doc:"The line to add; by default repl."`
	Backup            Backup      `arg:"backup" default:".bak" doc:"Suffix for a copy of the old file, or False."`
	ShowChanges       bool        `arg:"show_changes,keyword" default:"true" doc:"Report a diff."`
	IgnoreIfMissing   bool        `arg:"ignore_if_missing,keyword" doc:"Do nothing if the file does not exist."`
	BackslashLiteral  bool        `arg:"backslash_literal,keyword" doc:"Give backslashes in repl no meaning."`
}

// Edit returns text with the replacement made.
func (r Replacement) Edit(job *fn.Job, patterns *Patterns, text string) (string, error) {
	if r.AppendIfNotFound && r.PrependIfNotFound {
		return "", errors.New("give only one of append_if_not_found and prepend_if_not_found")
	}
	re, err := patterns.Compile(job, r.Pattern, pyre.Flags(r.Flags))
	if err != nil {
		return "", err
	}
	repl := r.Repl
	if r.BackslashLiteral {
		repl = strings.ReplaceAll(repl, `\`, `\\`)
	}
	edited, matches, err := re.Sub(repl, text, r.Count)
	if err != nil || matches > 0 || !r.AppendIfNotFound && !r.PrependIfNotFound {
		return edited, err
	}
	line := r.Repl
	if r.NotFoundContent != nil {
		line = *r.NotFoundContent
	}
	// The pattern need not match the line that an earlier run added.
	added, err := patterns.Compile(job, "^"+pyre.Escape(line)+`\r?$`, pyre.Flags(r.Flags)|pyre.Multiline)
	if err != nil {
		return "", err
	}
	switch match, err := added.Search(text); {
	case err != nil || match != nil:
		return text, err
	case r.PrependIfNotFound:
		return line + files.LineEnd() + text, nil
	}
	return AppendLines(text, line), nil
}

// AppendLines returns text followed by lines, each on a line of its own.
func AppendLines(text string, lines ...string) string {
	if len(lines) == 0 {
		return text
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += files.LineEnd()
	}
	return text + strings.Join(lines, files.LineEnd()) + files.LineEnd()
}

// ReadText returns the content of a file that is to be edited.
func ReadText(view *files.FS, file files.Info) (string, error) {
	content, err := view.Content(file)
	if err != nil {
		return "", err
	}
	data, err := content.Bytes()
	if bytes.IndexByte(data, 0) >= 0 {
		return "", fmt.Errorf("%s is a binary file, so it cannot be edited as text", file.Path)
	}
	return string(data), err
}

// Rewrite returns the writes that give a file new text: first its backup, if one is wanted.
func Rewrite(view *files.FS, file files.Info, before, after string, backup Backup) []files.Write {
	write := files.Write{FS: view, Path: file.Path, Content: files.Text(after)}
	if backup == "" {
		return []files.Write{write}
	}
	return []files.Write{{FS: view, Path: file.Path + string(backup), Content: files.Text(before), Attrs: file.Attrs()}, write}
}

func applyAll[E files.Effect](ctx context.Context, effects []E) error {
	for _, effect := range effects {
		if err := effect.Apply(ctx); err != nil {
			return err
		}
	}
	return nil
}
