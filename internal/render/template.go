package render

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"path"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/jinja/syntax"
	"github.com/brine-project/brine/internal/value"
)

// renderDepth is the key under which a context holds how deeply nested the template
// was that called a function, since one such as slsutil.renderer starts another render.
type renderDepth struct{}

// jinja renders req.Source. Data files get the variables of an SLS, and a source map.
func (r *Renderer) jinja(ctx context.Context, job *fn.Job, req Request, isData bool) (string, diag.Locator, error) {
	h := &host{renderer: r, ctx: ctx, job: job, saltenv: cmp.Or(req.Saltenv, "base"), file: req.Source.Name, limits: limitsOf(job.Opts())}
	h.variables = &variables{host: h, given: req.Context, place: placeOf(req, isData, job.Opts(), h.saltenv)}

	option := "jinja_env"
	if h.variables.text("sls") != "" {
		option = "jinja_sls_env"
	}
	var err error
	if h.syntax, err = syntaxOf(job, option); err != nil {
		return "", nil, err
	}
	template, err := r.cache.compile(req.Source, h.syntax, h.limits)
	if err != nil {
		return "", nil, err
	}
	depth, _ := ctx.Value(renderDepth{}).(int)
	output, err := template.Render(ctx, h, jinja.Settings{
		Limits: h.limits, Depth: depth, Lenient: value.Truthy(job.Opts().Get("allow_undefined")), SourceMap: isData,
	})
	if err != nil {
		return "", nil, err
	}
	if strings.HasSuffix(req.Source.Text, "\n") { // Jinja drops it, and Salt puts it back
		return output.String() + "\n", output, nil
	}
	return output.String(), output, nil
}

// host serves one render: it implements jinja.Host and filters.Host.
type host struct {
	renderer  *Renderer
	ctx       context.Context
	job       *fn.Job
	saltenv   string
	file      string
	syntax    syntax.Options
	limits    py.Limits
	variables *variables
}

func (h *host) Job() *fn.Job               { return h.job }
func (h *host) Variables() jinja.Variables { return h.variables }

// Load finds a template in the environment. As in Salt, tpldir and its kin then
// describe that template to any that starts without context, and a name that
// starts with a dot is relative to the tpldir of the moment.
func (h *host) Load(name string) (*jinja.Template, error) {
	file, folder := path.Clean(name), path.Dir(name)
	if first, _, _ := strings.Cut(name, "/"); first == "." || first == ".." {
		folder = cmp.Or(h.variables.text("tpldir"), path.Dir(h.file))
		file = path.Join(folder, name)
	}
	moved := *h.variables
	moved.place = moved.place.Clone()
	moved.place.Update(value.DictOf("tplfile", name, "tpldir", folder, "tpldot", dotted(folder)))
	h.variables = &moved

	source, err := h.renderer.read(h.ctx, importKey{h.saltenv, strings.TrimLeft(file, "/")})
	if errors.Is(err, fs.ErrNotExist) {
		return nil, h.notFound(name, file)
	} else if err != nil {
		return nil, err
	}
	return h.renderer.cache.compile(source, h.syntax, h.limits)
}

func (h *host) notFound(name, file string) error {
	err := diag.Errorf(diag.Render, diag.Pos{}, "there is no template '%s' in the environment '%s'", name, h.saltenv)
	err.Err = fs.ErrNotExist
	switch {
	case !fs.ValidPath(strings.TrimLeft(file, "/")):
		return err.WithHint("a name cannot lead out of the environment's root")
	case strings.HasPrefix(name, "salt://"):
		return err.WithHint("leave out salt://")
	case strings.HasPrefix(name, "."):
		return err.WithHint("it was sought at %s, relative to the file that was last imported by its full name", file)
	}
	return err.WithHint("names start at the environment's root; write ./%s for a file beside this one", path.Base(name))
}

type importKey struct{ saltenv, path string }

// read returns a file that a template imports. One that is missing is remembered too.
func (r *Renderer) read(ctx context.Context, key importKey) (*diag.Source, error) {
	r.mu.Lock()
	source, known := r.imports[key]
	r.mu.Unlock()
	if !known && r.files != nil && fs.ValidPath(key.path) {
		data, err := r.files.Read(ctx, key.saltenv, key.path)
		if err == nil {
			source, err = diag.NewSource(key.path, data)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		r.mu.Lock()
		r.imports[key] = source
		r.mu.Unlock()
	}
	if source == nil {
		return nil, fs.ErrNotExist
	}
	return source, nil
}
