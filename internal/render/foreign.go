package render

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// Names lists the renderers that come with Brine.
func Names() []string {
	return append([]string{"jinja", "yaml", "json", "toml", "gpg", "stateconf"}, pythonEngines()...)
}

func pythonEngines() []string { return []string{"py", "mako", "cheetah", "genshi"} }

// foreignText renders a file template with an engine other than Jinja.
func foreignText(ctx context.Context, job *fn.Job, req Request, engine string) (string, error) {
	if !slices.Contains(pythonEngines(), engine) {
		err := diag.Errorf(diag.Render, diag.Pos{Source: req.Source}, "the template engine '%s' is not supported", engine)
		err.Err = errors.ErrUnsupported
		return "", err.WithHint("the engines are jinja, %s", strings.Join(pythonEngines(), ", "))
	}
	rendered, err := foreign(ctx, job, req, stage{name: engine}, req.Source.Text)
	text, isText := rendered.(string)
	if err == nil && !isText {
		err = diag.Errorf(diag.Render, diag.Pos{}, "the template gave %s, not text", value.Describe(rendered))
	}
	if err != nil {
		return "", placed(err, req.Source)
	}
	return text, nil
}

// foreign runs a renderer that is written in Python: one of the tree's, or one of pythonEngines.
func foreign(ctx context.Context, job *fn.Job, req Request, s stage, content value.Value) (value.Value, error) {
	return job.Plugins.Call(ctx, job, fn.PluginCall{
		Kind: "renderers", Name: s.name + ".render", Args: bind.Positional(content, req.Saltenv, req.SLS),
		Offered: value.DictOf("tmplpath", req.Source.Name, "argline", s.arguments, "context", req.Context.Clone()),
	})
}
