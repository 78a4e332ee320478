package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type replaceArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	file.Replacement
}

func (m module) planReplace(ctx context.Context, run *state.Run, a replaceArgs) (state.Plan, error) {
	e, err := m.editable(ctx, a.Name, a.IgnoreIfMissing)
	if err != nil || !e.info.Exists() {
		return state.Settled("File %s is not present, and ignore_if_missing is True", e.path), err
	}
	after, err := a.Edit(run.Job, m.patterns, e.text)
	return m.rewrite(e, after, err, a.Backup, a.ShowChanges)
}

// additionArgs are what file.append and file.prepend share.
type additionArgs struct {
	Name     string      `arg:"name,required" doc:"Absolute path of the file, which is created if need be."`
	Text     value.Value `arg:"text" doc:"The text, or a list of texts that are each added if missing."`
	Makedirs bool        `arg:"makedirs" doc:"Create missing parent directories."`
	textSourceArgs
}

// textSourceArgs name files that hold text to add.
type textSourceArgs struct {
	Source       string      `arg:"source" doc:"A file that holds the text."`
	SourceHash   string      `arg:"source_hash" doc:"Digest of a source on the web."`
	Template     bind.Given  `arg:"template" default:"jinja" doc:"Engine that renders the sources, or None."`
	Sources      []string    `arg:"sources" doc:"Several files that hold texts."`
	SourceHashes []string    `arg:"source_hashes" doc:"Their digests, in the same order."`
	Defaults     *value.Dict `arg:"defaults" doc:"Variables for the template."`
	Context      *value.Dict `arg:"context" doc:"Variables that override the defaults."`
}

type appendArgs struct {
	additionArgs
	IgnoreWhitespace bool `arg:"ignore_whitespace" default:"true" doc:"Count text as present whatever its spacing."`
}

type prependArgs struct {
	additionArgs
	Header bool `arg:"header" doc:"Add the text unless it is at the very start."`
}

func (m module) planAppend(ctx context.Context, run *state.Run, a appendArgs) (state.Plan, error) {
	return m.planAddition(ctx, run, a.additionArgs, func(text string, chunks []string) (string, error) {
		lines, err := m.lacking(run, text, chunks, a.IgnoreWhitespace)
		return file.AppendLines(text, lines...), err
	})
}

func (m module) planPrepend(ctx context.Context, run *state.Run, a prependArgs) (state.Plan, error) {
	return m.planAddition(ctx, run, a.additionArgs, func(text string, chunks []string) (string, error) {
		if !a.Header {
			lines, err := m.lacking(run, text, chunks, true)
			return file.AppendLines("", lines...) + text, err
		}
		lines, _ := m.lacking(run, "", chunks, false)
		if have := splitLines(text); len(have) >= len(lines) && slices.Equal(have[:len(lines)], lines) {
			return text, nil
		}
		return file.AppendLines("", lines...) + text, nil
	})
}

// lacking returns the lines of those chunks that text does not hold.
func (m module) lacking(run *state.Run, text string, chunks []string, anySpacing bool) ([]string, error) {
	var lines []string
	for _, chunk := range chunks {
		held := strings.Contains(text, chunk)
		if anySpacing {
			words := strings.Fields(chunk)
			for i, word := range words {
				words[i] = pyre.Escape(word)
			}
			re, err := m.patterns.Compile(run.Job, `^[ \t]*`+strings.Join(words, `\s*`)+`[ \t\r]*$`, pyre.Multiline)
			if err != nil {
				return nil, err
			}
			match, err := re.Search(text)
			if err != nil {
				return nil, err
			}
			held = match != nil
		}
		if !held {
			lines = append(lines, splitLines(chunk)...)
		}
	}
	return lines, nil
}

func (m module) planAddition(ctx context.Context, run *state.Run, a additionArgs, add func(text string, chunks []string) (string, error)) (state.Plan, error) {
	path, info, err := m.find(ctx, a.Name, true)
	if err != nil {
		return state.Plan{}, err
	}
	chunks, err := m.chunks(ctx, run, a)
	if err != nil {
		return state.Plan{}, missingSource(err)
	}
	var before string
	var steps []state.Step
	if info.Exists() {
		before, err = file.ReadText(m.fs, info)
	} else {
		steps, err = m.parent(info.Path, a.Makedirs, files.Attrs{})
	}
	if err != nil {
		return state.Plan{}, pending(err, "new", path)
	}
	after, err := add(before, chunks)
	if err != nil || after == before && info.Exists() {
		return planOf("File", path, nil), err
	}
	write := step("add", "Added", "text to "+path, files.Write{FS: m.fs, Path: info.Path, Content: files.Text(after)}, value.DictOf("diff", files.DiffText(before, after)))
	if !info.Exists() {
		write.Preview = value.DictOf("new", path)
	}
	return state.Steps(append(steps, write)...), nil
}

// chunks returns the texts that are each added whole or not at all.
func (m module) chunks(ctx context.Context, run *state.Run, a additionArgs) ([]string, error) {
	switch {
	case a.Source != "" || len(a.Sources) > 0:
		return m.sourceTexts(ctx, run, a.textSourceArgs)
	case a.Text == nil:
		return nil, fmt.Errorf("there is nothing to add to %s; give text, source or sources", a.Name)
	}
	return texts(a.Text), nil
}

func (m module) sourceTexts(ctx context.Context, run *state.Run, a textSourceArgs) ([]string, error) {
	if a.Source != "" {
		if len(a.Sources) > 0 {
			return nil, errors.New("give only one of source and sources")
		}
		a.Sources, a.SourceHashes = []string{a.Source}, []string{a.SourceHash}
	}
	chunks := make([]string, len(a.Sources))
	for i, url := range a.Sources {
		ref := source.Ref{URL: url, Saltenv: run.Saltenv, SkipVerify: true}
		if i < len(a.SourceHashes) && a.SourceHashes[i] != "" {
			ref.Hash, ref.SkipVerify = a.SourceHashes[i], false
		}
		var err error
		if value.Truthy(a.Template.Value) {
			how := templateArgs{Template: templateName(value.Str(a.Template.Value)), Defaults: a.Defaults, Context: a.Context}
			chunks[i], err = m.sources.Render(ctx, run.Job, ref, how.template(value.NewDict(0)))
		} else {
			var data []byte
			data, err = m.sources.Read(ctx, run.Job, ref)
			chunks[i] = string(data)
		}
		if err != nil {
			return nil, err
		}
	}
	return chunks, nil
}
