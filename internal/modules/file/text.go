package file

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

func (m module) textFunctions() []*fn.Function {
	return []*fn.Function{
		fn.ReadOnly("search", m.search, doc("Report whether a regular expression matches in a file.", "search /etc/hosts '^127'")),
		fn.ReadOnly("contains", m.contains, doc("Report whether a file exists and holds a text.", "contains /etc/hosts localhost")),
		fn.ReadOnly("contains_regex", m.containsRegex, doc("Report whether a file exists and has a line that a regular expression matches.", "contains_regex /etc/hosts '^127'")),
		fn.Acting("grep", m.grep, doc("Run grep on a file, or on those that a glob matches.", "grep /etc/hosts LOCALHOST -- -i")),
		fn.Acting("replace", m.replace, doc("Replace what a regular expression matches in a file, and return the diff.", "replace /etc/motd pattern=Welcome repl=Hello")),
		fn.Acting("comment_line", m.commentLine, doc("Comment out, or restore, the lines that a regular expression matches.", "comment_line /etc/modules '^pcspkr'")),
		fn.Acting("comment", m.commenter(true), doc("Comment out the lines that a regular expression matches.", "comment /etc/modules '^pcspkr'")),
		fn.Acting("uncomment", m.commenter(false), doc("Restore the commented lines that a regular expression matches.", "uncomment /etc/modules '^pcspkr'")),
		fn.Acting("line", m.line, doc("Insert, replace or delete one line, and return the diff.", "line /etc/motd content=Welcome mode=insert location=start")),
		fn.Acting("blockreplace", m.blockReplace, doc("Replace the text between two markers, and return the diff.", "blockreplace /etc/hosts '# BEGIN' '# END' '10.0.0.5 db'")),
		fn.Acting("patch", m.patch, doc("Apply a patch to a file or directory.", "patch /srv/shop/app.py /tmp/fix.patch")),
		fn.Acting("write", m.write, doc("Replace a file's content by some lines.", "write /etc/motd Welcome")),
		fn.Acting("append", m.append, doc("Add lines at the end of a file.", "append /etc/motd Welcome")),
		fn.Acting("prepend", m.prepend, doc("Add lines at the start of a file.", "prepend /etc/motd Welcome")),
	}
}

// text reads a file to search or edit. If it is missing and may be, the Info says so.
func (m module) text(ctx context.Context, name string, mayBeMissing bool) (files.Info, string, error) {
	info, err := m.lookup(ctx, name, true)
	if err != nil || !info.Exists() && mayBeMissing {
		return info, "", err
	}
	text, err := ReadText(m.fs, info)
	return info, text, err
}

type searchArgs struct {
	pathArgs
	Pattern         string      `arg:"pattern,required" doc:"A Python regular expression."`
	Flags           Flags       `arg:"flags" default:"8" doc:"Flags, as a number or a list of names. The default is MULTILINE."`
	Bufsize         value.Value `arg:"bufsize" default:"1" doc:"Makes no difference: the whole file is always searched."`
	IgnoreIfMissing bool        `arg:"ignore_if_missing" doc:"Return False if the file does not exist."`
	Multiline       bool        `arg:"multiline" doc:"Add MULTILINE to the flags."`
}

func (m module) search(ctx context.Context, job *fn.Job, a searchArgs) (bool, error) {
	info, text, err := m.text(ctx, a.Path, a.IgnoreIfMissing)
	if err != nil || !info.Exists() {
		return false, err
	}
	if a.Multiline {
		a.Flags |= Flags(pyre.Multiline)
	}
	return m.patterns.Matches(job, a.Pattern, pyre.Flags(a.Flags), text)
}

type containsArgs struct {
	pathArgs
	Text string `arg:"text,required" doc:"The text."`
}

func (m module) contains(ctx context.Context, _ *fn.Job, a containsArgs) (bool, error) {
	text, exists, err := m.anyBytes(ctx, a.Path)
	return exists && strings.Contains(text, strings.TrimSpace(a.Text)), err
}

// anyBytes reads a file that may be missing, or binary as /proc/1/environ is.
func (m module) anyBytes(ctx context.Context, name string) (text string, exists bool, err error) {
	info, err := m.lookup(ctx, name, true)
	if err != nil || !info.Exists() {
		return "", false, err
	}
	data, err := m.fs.Read(info.Path)
	return string(data), true, err
}

type containsRegexArgs struct {
	pathArgs
	Regex string `arg:"regex,required" doc:"A Python regular expression."`
	LChar string `arg:"lchar" doc:"Characters to strip from the start of each line first."`
}

func (m module) containsRegex(ctx context.Context, job *fn.Job, a containsRegexArgs) (bool, error) {
	text, _, err := m.anyBytes(ctx, a.Path)
	for line := range strings.Lines(text) {
		if found, err := m.patterns.Matches(job, a.Regex, 0, strings.TrimLeft(line, a.LChar)); found || err != nil {
			return found, err
		}
	}
	return false, err
}

type grepArgs struct {
	pathArgs
	Pattern string   `arg:"pattern,required" doc:"A pattern for grep."`
	Options []string `arg:"opts,rest" doc:"Options for grep, one in each argument."`
}

func (m module) grep(ctx context.Context, _ *fn.Job, a grepArgs) (*value.Dict, error) {
	paths, err := m.glob(ctx, a.Path)
	if len(paths) == 0 || err != nil {
		paths = []string{a.Path}
	}
	command := proc.Tool(slices.Concat([]string{"grep"}, a.Options, []string{"-e", a.Pattern, "--"}, paths)...)
	command.Dir = ""
	result, err := command.Run(ctx)
	return Ran(result), err
}

type replaceArgs struct {
	pathArgs
	Replacement
	DryRun        bool `arg:"dry_run,keyword" doc:"Return the diff and change nothing."`
	SearchOnly    bool `arg:"search_only,keyword" doc:"Only report whether the pattern matches."`
	PreserveInode bool `arg:"preserve_inode,keyword,unsupported" default:"true" doc:"The file is always replaced atomically, and so gets a new inode."`
}

func (m module) replace(ctx context.Context, job *fn.Job, a replaceArgs) (value.Value, error) {
	info, before, err := m.text(ctx, a.Path, a.IgnoreIfMissing)
	if err != nil || !info.Exists() {
		return false, err
	}
	if a.SearchOnly {
		return m.patterns.Matches(job, a.Pattern, pyre.Flags(a.Flags), before)
	}
	after, err := a.Edit(job, m.patterns, before)
	if err == nil && after != before && !a.DryRun {
		err = applyAll(ctx, Rewrite(m.fs, info, before, after, a.Backup))
	}
	return Shown(a.ShowChanges, before, after), err
}

type linesArgs struct {
	pathArgs
	Lines []string `arg:"lines,rest" doc:"The lines."`
	Args  []string `arg:"args" doc:"The lines, for those that hold an equals sign."`
}

func (a linesArgs) lines() []string { return slices.Concat(a.Lines, a.Args) }

func (a linesArgs) report(verb string) string {
	return fmt.Sprintf(`%s %d lines to "%s"`, verb, len(a.lines()), a.Path)
}

func (m module) write(ctx context.Context, _ *fn.Job, a linesArgs) (string, error) {
	info, err := m.lookup(ctx, a.Path, true)
	if err != nil {
		return "", err
	}
	return m.save(ctx, "Wrote", a, info, AppendLines("", a.lines()...))
}

func (m module) append(ctx context.Context, job *fn.Job, a linesArgs) (string, error) {
	info, err := m.lookup(ctx, a.Path, true)
	if err != nil {
		return "", err
	} else if !info.Exists() {
		return m.write(ctx, job, a)
	}
	text := AppendLines("", a.lines()...)
	if unended, err := m.lacksLineEnd(info); err != nil {
		return "", err
	} else if unended {
		text = "\n" + text
	}
	return a.report("Wrote"), files.Append(info, []byte(text))
}

// lacksLineEnd reads only the last byte, as the file may be a large log.
func (m module) lacksLineEnd(file files.Info) (bool, error) {
	content, err := m.fs.Content(file)
	if err != nil || file.Size == 0 {
		return false, err
	}
	r, done, err := content.Reader()
	if err != nil {
		return false, err
	}
	last := make([]byte, 1)
	n, _ := r.ReadAt(last, file.Size-1) // the kernel's files end before their size
	return n == 1 && last[0] != '\n', done()
}

func (m module) prepend(ctx context.Context, _ *fn.Job, a linesArgs) (string, error) {
	info, text, err := m.text(ctx, a.Path, true)
	if err != nil {
		return "", err
	}
	return m.save(ctx, "Prepended", a, info, AppendLines("", a.lines()...)+text)
}

func (m module) save(ctx context.Context, verb string, a linesArgs, file files.Info, text string) (string, error) {
	return a.report(verb), files.Write{FS: m.fs, Path: file.Path, Content: files.Text(text)}.Apply(ctx)
}
