package render

import (
	"context"
	"path"
	"regexp"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render/stateconf"
	"github.com/brine-project/brine/internal/value"
)

// stateconf runs "stateconf [-Gosp] [FORMAT . jinja]". The part of the file
// above the end marker is rendered first, to find the parameters of the whole.
func (r *Renderer) stateconf(ctx context.Context, job *fn.Job, req Request, arguments string, doc document) (document, error) {
	flags, stages, err := stateconfArguments(arguments, job.Plugins)
	if err != nil {
		return doc, err
	}
	file := stateconf.File{
		SLS: req.SLS, Saltenv: req.Saltenv,
		Goal: !strings.Contains(flags, "G"), Start: strings.Contains(flags, "s"), Chain: strings.Contains(flags, "o"),
	}
	pass := func(doc document, file stateconf.File) (_ document, err error) {
		inner := req
		inner.Context = req.Context.Clone()
		inner.Context.Set("sls_dir", slsDir(req.SLS))
		inner.Context.Update(r.parameters.Variables(req.SLS))
		if doc, err = r.runStages(ctx, job, inner, stages, doc); err != nil {
			return doc, err
		}
		high, ok := doc.content.(*value.Dict)
		if !ok {
			return doc, diag.Errorf(diag.Render, diag.Pos{}, "stateconf needs a mapping of states, not %s", value.Describe(doc.content))
		}
		if high, err = file.Rewrite(high); err == nil {
			r.parameters.Collect(high)
		}
		doc.content = high
		return doc, err
	}
	text, _ := doc.content.(string)
	if marker := regexp.MustCompile(`#\s*-+\s*end of state config\s*-+`).FindStringIndex(text); marker != nil {
		header := doc
		header.content = text[:marker[0]]
		if _, err := pass(header, stateconf.File{SLS: req.SLS, Saltenv: req.Saltenv}); err != nil {
			return doc, err
		}
	}
	return pass(doc, file)
}

func stateconfArguments(arguments string, plugins fn.Plugins) (flags string, stages []stage, err error) {
	words := strings.Fields(arguments)
	for ; len(words) > 0 && strings.HasPrefix(words[0], "-"); words = words[1:] {
		flags += words[0][1:]
	}
	if len(words) == 0 {
		words = []string{"yaml", ".", "jinja"}
	}
	format, engine, both := strings.Cut(strings.Join(words, " "), " . ")
	switch {
	case strings.Trim(flags, "Gosp") != "" || !both || strings.Contains(arguments, "stateconf"):
		return "", nil, diag.Errorf(diag.Render, diag.Pos{}, "stateconf does not understand '%s'", arguments).
			WithHint("its form is: #!stateconf [-Gosp] [yaml . jinja]")
	case strings.Contains(flags, "p"): // an earlier renderer has made the data
		return flags, nil, nil
	}
	stages, err = parsePipeline(engine+"|"+format, plugins)
	return flags, stages, err
}

// slsDir is the variable sls_dir: the folder of a dotted name, or the name itself if it has one part.
func slsDir(sls string) string {
	if sls != "" && !strings.Contains(sls, ".") {
		return sls
	}
	return path.Dir(strings.ReplaceAll(sls, ".", "/"))
}
