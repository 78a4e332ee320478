package render

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/render/toml"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// document is what passes from one renderer to the next: text, until one parses it.
type document struct {
	content value.Value
	where   diag.Locator
	secret  bool // the text has been decrypted
}

// stage is one renderer of a pipeline.
type stage struct{ name, arguments string }

// pipelineOf returns the renderers for a file, in order.
func pipelineOf(req Request, job *fn.Job) ([]stage, error) {
	pipeline, pos := cmp.Or(req.Pipeline, job.Opts().Text("renderer"), "jinja|yaml"), diag.Pos{Source: req.Source}
	first, _, _ := strings.Cut(req.Source.Text, "\n")
	if shebang, ok := strings.CutPrefix(first, "#!"); ok && !strings.HasPrefix(shebang, "/") {
		pipeline, pos.Line = strings.TrimSpace(shebang), 1
	}
	if format, engine, ok := strings.Cut(pipeline, "_"); ok && (format == "yaml" || format == "json") {
		pipeline = engine + "|" + format // the old spelling, as in yaml_jinja
	}
	stages, err := parsePipeline(pipeline, job.Plugins)
	if err != nil {
		return nil, diag.At(diag.Render, pos, err)
	}
	return stages, nil
}

func parsePipeline(pipeline string, plugins fn.Plugins) ([]stage, error) {
	var stages []stage
	for part := range strings.SplitSeq(pipeline, "|") {
		name, arguments, _ := strings.Cut(strings.TrimSpace(part), " ")
		arguments = strings.TrimSpace(arguments)
		if !slices.Contains(Names(), name) && !plugins.Provides("renderers", name) {
			err := diag.Errorf(diag.Render, diag.Pos{}, "the renderer '%s' is not supported", name)
			err.Err = errors.ErrUnsupported
			return nil, err.WithHint("the renderers are %s, and those that were synced from the tree's _renderers", strings.Join(Names(), ", ")).Suggest(name, Names())
		}
		if name == "jinja" && arguments != "" && arguments != "-s" {
			return nil, diag.Errorf(diag.Render, diag.Pos{}, "the renderer jinja has no option '%s'", arguments).WithHint("put | between renderers")
		}
		stages = append(stages, stage{name, arguments})
	}
	return stages, nil
}

func (r *Renderer) runStages(ctx context.Context, job *fn.Job, req Request, stages []stage, doc document) (_ document, err error) {
	for _, s := range stages {
		if err := permit(job.Opts(), s.name); err != nil {
			return doc, diag.At(diag.Render, diag.Pos{Source: req.Source}, err)
		}
		switch s.name {
		case "gpg":
			doc, err = r.decryptDocument(ctx, job, req.Source, doc)
		case "stateconf":
			doc, err = r.stateconf(ctx, job, req, s.arguments, doc)
		case "jinja", "yaml", "json", "toml":
			doc, err = r.readText(ctx, job, req, s.name, doc)
		default:
			doc.where = &diag.Source{Name: req.Source.Name + " (after " + s.name + ")"} // its lines are not the user's
			doc.content, err = foreign(ctx, job, req, s, doc.content)
		}
		if err != nil {
			break
		}
	}
	return doc, err
}

// permit refuses a renderer that the options bar.
func permit(opts *value.Dict, renderer string) error {
	if value.Contains(value.Listed(opts.Get("renderer_blacklist")), renderer) {
		return errors.New("the renderer '" + renderer + "' is in renderer_blacklist")
	}
	if allowed := opts.Get("renderer_whitelist"); value.Truthy(allowed) && !value.Contains(value.Listed(allowed), renderer) {
		return errors.New("the renderer '" + renderer + "' is not in renderer_whitelist")
	}
	return nil
}

// readText runs one of the renderers that take text.
func (r *Renderer) readText(ctx context.Context, job *fn.Job, req Request, stage string, doc document) (_ document, err error) {
	text, isText := doc.content.(string)
	if !isText {
		return doc, diag.Errorf(diag.Render, diag.Pos{}, "the renderer %s needs text, but follows one that made data", stage).
			WithHint("put templates first, as in #!jinja|yaml")
	}
	switch stage {
	case "jinja":
		if text != req.Source.Text {
			req.Source = &diag.Source{Name: req.Source.Name, Text: text}
		}
		var where diag.Locator
		if doc.content, where, err = r.jinja(ctx, job, req, true); !doc.secret {
			doc.where = where
		}
	case "yaml":
		if doc.content, err = yaml.Load(text, doc.where, yaml.LimitsFrom(job.Opts())); !value.Truthy(doc.content) {
			doc.content = &value.Dict{Ordered: true}
		}
	case "json":
		doc.content, err = loadJSON(text, doc.where)
	case "toml":
		doc.content, err = toml.Load(text, doc.where, limitsOf(job.Opts()).Nesting)
	}
	if err != nil && doc.secret {
		err = withheld(err, stage, req.Source)
	}
	return doc, err
}

// loadJSON passes over a shebang, but keeps its line so that the others keep their numbers.
func loadJSON(text string, where diag.Locator) (value.Value, error) {
	if strings.HasPrefix(text, "#!") {
		shebang, _, _ := strings.Cut(text, "\n")
		text = text[len(shebang):]
	}
	if strings.TrimSpace(text) == "" {
		return &value.Dict{}, nil
	}
	return json.Load(text, where)
}
