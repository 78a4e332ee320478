package render

import (
	"cmp"
	"context"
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

// pipelineOf returns the names of the renderers for a file, in order.
func pipelineOf(req Request, opts *value.Dict) ([]string, error) {
	pipeline, pos := cmp.Or(req.Pipeline, opts.Text("renderer"), "jinja|yaml"), diag.Pos{Source: req.Source}
	first, _, _ := strings.Cut(req.Source.Text, "\n")
	if shebang, ok := strings.CutPrefix(first, "#!"); ok && !strings.HasPrefix(shebang, "/") {
		pipeline, pos.Line = strings.TrimSpace(shebang), 1
	}
	if format, engine, ok := strings.Cut(pipeline, "_"); ok && (format == "yaml" || format == "json") {
		pipeline = engine + "|" + format // the old spelling, as in yaml_jinja
	}
	var stages []string
	for stage := range strings.SplitSeq(pipeline, "|") {
		name, arguments, _ := strings.Cut(strings.TrimSpace(stage), " ")
		if err := checkStage(name, strings.TrimSpace(arguments)); err != nil {
			return nil, diag.At(diag.Render, pos, err)
		}
		stages = append(stages, name)
	}
	return stages, nil
}

func checkStage(name, arguments string) error {
	switch name {
	case "jinja":
		if arguments != "" && arguments != "-s" {
			return diag.Errorf(diag.Render, diag.Pos{}, "the renderer jinja has no option '%s'", arguments).WithHint("put | between renderers")
		}
	case "yaml", "json", "toml", "gpg":
	default:
		supported := []string{"jinja", "yaml", "json", "toml", "gpg"}
		return diag.Errorf(diag.Render, diag.Pos{}, "the renderer '%s' is not supported", name).
			WithHint("the renderers are %s", strings.Join(supported, ", ")).Suggest(name, supported)
	}
	return nil
}

func (r *Renderer) runStage(ctx context.Context, job *fn.Job, req Request, stage string, doc document) (_ document, err error) {
	if stage == "gpg" {
		return r.decryptDocument(ctx, job, req.Source, doc)
	}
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
