package file

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type sourceArgs struct {
	Source         source.List `arg:"source" doc:"A salt://, http(s):// or file:// URL or a local path; or a list, of which the first that exists is used."`
	SourceHash     string      `arg:"source_hash" doc:"Digest of a source on the web, or the URL of a checksum file."`
	SourceHashName string      `arg:"source_hash_name" doc:"The entry to take from the checksum file."`
	KeepSource     bool        `arg:"keep_source" default:"true" doc:"Keep a download in the cache."`
	SkipVerify     bool        `arg:"skip_verify" doc:"Download without a source_hash, on every run."`
	VerifySSL      bool        `arg:"verify_ssl" default:"true" doc:"Check the web server's certificate."`
	UseETag        bool        `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
}

type contentsArgs struct {
	Contents          value.Value `arg:"contents" doc:"The content itself: text, or a list of lines."`
	ContentsPillar    []string    `arg:"contents_pillar" doc:"Pillar key, or keys, that hold the content."`
	ContentsGrains    []string    `arg:"contents_grains" doc:"Grain, or grains, that hold the content."`
	ContentsNewline   bool        `arg:"contents_newline" default:"true" doc:"End such content with a line break."`
	ContentsDelimiter string      `arg:"contents_delimiter" default:":" doc:"What separates the levels of those keys."`
	AllowEmpty        bool        `arg:"allow_empty" default:"true" doc:"If False, fail when such content is empty."`
	Encoding          string      `arg:"encoding" doc:"Encoding of the file; only UTF-8 is supported."`
	EncodingErrors    string      `arg:"encoding_errors" default:"strict" doc:"What to do with a character that the encoding lacks; UTF-8 lacks none."`
}

func (a *contentsArgs) inlineCount() (n int) {
	for _, given := range []bool{a.Contents != nil, a.ContentsPillar != nil, a.ContentsGrains != nil} {
		if given {
			n++
		}
	}
	return n
}

func (a *contentsArgs) checkEncoding() error {
	if name := strings.ToLower(a.Encoding); name != "" && name != "utf-8" && name != "utf8" {
		return fmt.Errorf("the encoding '%s' is not supported; keep the encoded file on the file server and name it as the source", a.Encoding)
	}
	return nil
}

type templateArgs struct {
	Template templateName `arg:"template" doc:"Render the content with this engine, such as jinja."`
	Defaults *value.Dict  `arg:"defaults" doc:"Variables for the template."`
	Context  *value.Dict  `arg:"context" doc:"Variables that override the defaults."`
}

// templateName is an engine's name; any false value means none.
type templateName string

// UnmarshalValue implements bind.Unmarshaler.
func (t *templateName) UnmarshalValue(v value.Value) error {
	if *t = ""; value.Truthy(v) {
		*t = templateName(value.Str(v))
	}
	return nil
}

// template lays the state's own variables over those given.
func (a templateArgs) template(variables *value.Dict) source.Template {
	variables.Update(a.Defaults)
	variables.Update(a.Context)
	return source.Template{Engine: string(a.Template), Variables: variables}
}

// wantedFile is what a managed file is to hold.
type wantedFile struct {
	content  files.Content
	mode     *files.Mode // the source's, under `mode: keep`
	download *source.Ref // to be dropped from the cache afterwards
}

func (m module) wanted(ctx context.Context, run *state.Run, a *managedArgs, current files.Info) (want wantedFile, err error) {
	if a.exact != nil {
		return wantedFile{content: *a.exact}, nil
	}
	if len(a.Source) == 0 {
		if a.hasContent() {
			want.content, err = m.inline(ctx, run, a)
		}
		return want, err
	}
	var absent []error
	for _, ref := range a.Source {
		if ref.Hash == "" {
			ref.Hash = a.SourceHash
		}
		ref.Saltenv, ref.HashName, ref.Dest = run.Saltenv, a.SourceHashName, a.Name
		ref.SkipVerify, ref.Insecure, ref.UseETag = a.SkipVerify, !a.VerifySSL, a.UseETag
		want.content, err = m.fromSource(ctx, run, a, ref, current)
		if _, missing := errors.AsType[*source.NotFoundError](err); missing {
			absent = append(absent, err)
			continue
		}
		if err == nil && a.Mode.Keep {
			want.mode = new(files.Mode)
			*want.mode, err = m.sources.Mode(ctx, run.Job, ref)
		}
		if ref.IsWeb() && !a.KeepSource {
			want.download = new(ref)
		}
		return want, err
	}
	return want, missingSource(errors.Join(absent...))
}

// missingSource marks the lack of a local source as something that an earlier command may mend.
func missingSource(err error) error {
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local {
		return state.Missing("%v", err)
	}
	return err
}

func (m module) fromSource(ctx context.Context, run *state.Run, a *managedArgs, ref source.Ref, current files.Info) (files.Content, error) {
	if a.Template != "" {
		text, err := m.sources.Render(ctx, run.Job, ref, a.template(m.withAccumulators(a.Name, a.variables(ref))))
		return files.Text(text), err
	}
	if ref.IsWeb() && ref.Hash != "" && !ref.SkipVerify && current.Kind == files.File {
		// A file that has the right digest already needs no download.
		digest, err := m.sources.Digest(ctx, run.Job, ref)
		if err != nil {
			return files.Content{}, err
		}
		content, err := m.fs.Content(current)
		if err != nil {
			return content, err
		}
		if same, err := digest.Matches(content); same || err != nil {
			return content, err
		}
	}
	return m.sources.Content(ctx, run.Job, ref)
}

// variables are what a source's template knows of its state.
func (a *managedArgs) variables(ref source.Ref) *value.Dict {
	variables := value.NewDict(6 + a.Extra.Len() + a.Defaults.Len() + a.Context.Len())
	variables.Set("name", a.Name)
	variables.Set("source", ref.URL)
	variables.Set("user", orNone(a.User))
	variables.Set("group", orNone(a.Group))
	variables.Set("mode", a.Mode.Value())
	variables.Set("attrs", nil)
	variables.Update(a.Extra)
	return variables
}

func orNone(text string) value.Value {
	if text == "" {
		return nil
	}
	return text
}

// thenDiscard drops a download from the cache once steps no longer need it.
func (m module) thenDiscard(run *state.Run, want wantedFile, steps []state.Step) []state.Step {
	switch {
	case want.download == nil:
	case len(steps) == 0:
		m.sources.Discard(run.Job, *want.download)
	default:
		steps[len(steps)-1].Report = func(context.Context) (state.Outcome, error) {
			m.sources.Discard(run.Job, *want.download)
			return state.Outcome{}, nil
		}
	}
	return steps
}

// inline returns the content that the state holds or takes from pillar or grains.
func (m module) inline(ctx context.Context, run *state.Run, a *managedArgs) (files.Content, error) {
	given, err := a.lookUp(ctx, run)
	if err != nil {
		return files.Content{}, err
	}
	if !a.AllowEmpty && !value.Truthy(given) {
		return files.Content{}, errors.New("the content is empty, and allow_empty is False")
	}
	if list, ok := given.(*value.List); ok && len(list.Items) == 0 {
		return files.Content{}, errors.New("the content is an empty list; write '' for an empty file")
	}
	if binary, ok := given.(value.Bytes); ok && !utf8.ValidString(string(binary)) {
		if a.Template != "" {
			return files.Content{}, errors.New("the content is binary, so it cannot be a template")
		}
		return files.Text(string(binary)), nil
	}
	var joined strings.Builder
	for _, part := range texts(given) {
		for _, line := range splitLines(part) {
			joined.WriteString(line)
			joined.WriteString(files.LineEnd())
		}
	}
	text := joined.String()
	if !a.ContentsNewline {
		text = strings.TrimRight(text, files.LineEnd())
	}
	if a.Template != "" {
		template := &diag.Source{Name: "<contents of " + a.Name + ">", Text: text}
		text, err = m.sources.RenderText(ctx, run.Job, template, run.Saltenv, a.template(m.withAccumulators(a.Name, value.NewDict(0))))
	}
	return files.Text(text), err
}

func (a *contentsArgs) lookUp(ctx context.Context, run *state.Run) (value.Value, error) {
	switch {
	case a.ContentsPillar != nil:
		pillar, err := run.Job.Pillar(ctx)
		if err != nil {
			return nil, err
		}
		return a.valuesAt(pillar, "pillar key", a.ContentsPillar)
	case a.ContentsGrains != nil:
		return a.valuesAt(run.Job.Grains(), "grain", a.ContentsGrains)
	}
	return a.Contents, nil
}

func (a *contentsArgs) valuesAt(data *value.Dict, kind string, keys []string) (value.Value, error) {
	var parts []string
	for _, key := range keys {
		found, ok := value.Traverse(data, key, a.ContentsDelimiter)
		if !ok {
			return nil, fmt.Errorf("the %s '%s' does not exist", kind, key)
		}
		if len(keys) == 1 {
			return found, nil
		}
		parts = append(parts, texts(found)...)
	}
	return strings.Join(parts, "\n"), nil
}

// texts reads "text, or a list of texts".
func texts(v value.Value) []string {
	var parts []string
	for _, item := range value.Listed(v) {
		if raw, ok := item.(value.Bytes); ok {
			item = string(raw)
		}
		parts = append(parts, value.Str(item))
	}
	return parts
}

// splitLines returns text's lines without their endings.
func splitLines(text string) []string {
	lines := slices.Collect(strings.Lines(text))
	for i, line := range lines {
		lines[i] = strings.TrimRight(line, "\r\n")
	}
	return lines
}
