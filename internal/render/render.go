// Package render turns SLS files into data and file templates into text, as
// Salt's renderers do. It gives package jinja the variables, loader and filters
// of Salt, and runs the pipeline that a file's first line asks for.
package render

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/render/stateconf"
	"github.com/brine-project/brine/internal/value"
)

// Files reads what templates include and import.
type Files interface {
	// Read returns an error that wraps fs.ErrNotExist when there is no such file.
	Read(ctx context.Context, saltenv, path string) ([]byte, error)
}

// Renderer serves one job, or one compile of a pillar: it reads each imported
// file once. It is safe for concurrent use.
type Renderer struct {
	files      Files
	cache      *Cache
	parameters stateconf.Parameters

	mu         sync.Mutex
	imports    map[importKey]*diag.Source
	plaintexts map[string]struct{}
}

// New makes a Renderer. With a nil cache it keeps one of its own.
func New(files Files, cache *Cache) *Renderer {
	if cache == nil {
		cache = NewCache()
	}
	return &Renderer{files: files, cache: cache, imports: map[importKey]*diag.Source{}, plaintexts: map[string]struct{}{}}
}

// Request is one file to render.
type Request struct {
	Source   *diag.Source // its Name is the path inside the environment, such as "web/init.sls", or a local path
	Path     string       // tplpath, for a file that is read where it lies; "" means Salt's place for a cached copy
	Saltenv  string
	SLS      string      // the dotted name, when there is one: it gives sls, slspath, tpldir and the rest
	Context  *value.Dict // further variables
	Pipeline string      // for a file without a shebang; "" means the option renderer for Data, and "jinja" for Text
}

// Data renders an SLS, top or pillar file through its pipeline. Keys and list
// items know their places. An empty file gives an empty dict, and a pipeline
// that parses nothing gives a string.
func (r *Renderer) Data(ctx context.Context, job *fn.Job, req Request) (value.Value, error) {
	if strings.TrimSpace(req.Source.Text) == "" {
		return &value.Dict{Ordered: true}, nil
	}
	stages, err := pipelineOf(req, job)
	if err != nil {
		return nil, err
	}
	doc, err := r.runStages(ctx, job, req, stages, document{content: req.Source.Text, where: req.Source})
	if err != nil {
		return nil, placed(err, req.Source)
	}
	return doc.content, nil
}

// Text renders a file template. A shebang is part of its text.
func (r *Renderer) Text(ctx context.Context, job *fn.Job, req Request) (string, error) {
	if engine := cmp.Or(req.Pipeline, "jinja"); engine != "jinja" {
		return foreignText(ctx, job, req, engine)
	}
	text, _, err := r.jinja(ctx, job, req, false)
	return text, err
}

// placed gives an error without a place at least its file.
func placed(err error, source *diag.Source) error {
	if inner := diag.At(diag.Render, diag.Pos{}, err); inner.Pos.Known() {
		return inner
	}
	return diag.At(diag.Render, diag.Pos{Source: source}, err)
}

// Plaintexts returns, sorted, all that gpg has decrypted for this Renderer, so that it can be masked.
func (r *Renderer) Plaintexts() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Sorted(maps.Keys(r.plaintexts))
}
