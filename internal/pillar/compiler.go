package pillar

import (
	"cmp"
	"context"
	"log/slog"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

type options struct {
	Role            string        `arg:"__role"`
	Top             string        `arg:"state_top" default:"top.sls"`
	Pillarenv       string        `arg:"pillarenv"`
	Strategy        string        `arg:"pillar_source_merging_strategy" default:"smart"`
	MergeLists      bool          `arg:"pillar_merge_lists"`
	IncludesWin     bool          `arg:"pillar_includes_override_sls"`
	SafeErrors      bool          `arg:"pillar_safe_render_error" default:"true"`
	External        []*value.Dict `arg:"ext_pillar"`
	ExternalFirst   bool          `arg:"ext_pillar_first"`
	GitIncludes     bool          `arg:"git_pillar_includes" default:"true"`
	Configured      *value.Dict   `arg:"pillar"`
	Secrets         []string      `arg:"pillar_secrets"`
	Cache           bool          `arg:"pillar_cache"`
	CacheTTL        time.Duration `arg:"pillar_cache_ttl" default:"3600"`
	MaxNesting      int           `arg:"max_nesting" default:"500"`
	Decrypt         value.Value   `arg:"decrypt_pillar"`
	DecryptWith     string        `arg:"decrypt_pillar_default" default:"gpg"`
	DecryptKeyDelim string        `arg:"decrypt_pillar_delimiter" default:":"`
}

// A JobMaker makes the job that one pillar's templates run in. The job tells noteSecret of each secret that it reads.
type JobMaker func(data fn.Data, noteSecret func(string)) (*fn.Job, error)

// Compiler is the Source that reads this host's pillar_roots and ext_pillar. It is safe for concurrent use.
type Compiler struct {
	// Drivers may be set before the first use.
	Drivers Drivers

	options
	opts      *value.Dict
	roots     *fileserver.Roots
	templates *render.Cache
	newJob    JobMaker
	log       *slog.Logger
	cache     cache
	git       map[*value.Dict][]gitSource // by item of ext_pillar
	remotes   []*git.Remote
	console   *consoleSource // nil without one
}

// NewCompiler makes a Compiler. Templates run in the jobs that newJob makes.
func NewCompiler(opts *value.Dict, templates *render.Cache, newJob JobMaker, log *slog.Logger) (*Compiler, error) {
	c := &Compiler{opts: opts, templates: templates, newJob: newJob, log: log}
	if err := bind.Decode(opts, &c.options); err != nil {
		return nil, err
	}
	if !IsStrategy(c.Strategy) {
		return nil, diag.Errorf(diag.Config, opts.Pos("pillar_source_merging_strategy"), "Brine has no pillar_source_merging_strategy '%s'", c.Strategy).
			WithHint("use smart, recurse, overwrite, list or none")
	}
	c.console = newConsoleSource(opts, c.targetOptions(), log)
	err := c.openGit()
	if err != nil {
		return nil, err
	}
	c.roots, err = fileserver.NewRoots(opts, "pillar_roots")
	return c, err
}

// Compile implements Source.
func (c *Compiler) Compile(ctx context.Context, req Request) (*value.Dict, error) {
	req.Pillarenv = cmp.Or(req.Pillarenv, c.Pillarenv)
	cacheable := c.Cache && !req.Uncached && req.Override.Len() == 0 && req.Explain == ""
	if req.Fresh {
		c.cache.drop(req.ID)
	}
	fromConsole, err := c.console.current()
	if err != nil {
		return nil, err
	}
	var pillar *value.Dict
	if cacheable {
		pillar = c.cache.get(req, fromConsole.version, c.CacheTTL)
	}
	if pillar == nil {
		b, err := c.newBuild(req)
		if err != nil {
			return nil, err
		}
		defer b.job.Close()
		b.fromConsole = fromConsole
		if pillar = b.run(scope.Begin(ctx)); cacheable && !pillar.Has(ErrorsKey) {
			c.cache.put(req, fromConsole.version, pillar)
		}
	}
	if !req.Notes {
		pillar.Delete(NotesKey)
	}
	return pillar, ctx.Err()
}

// build is one minion's pillar being compiled.
type build struct {
	*Compiler
	req Request
	job *fn.Job
	tree
	fromConsole consoleContent
	refs        map[*git.Remote]*git.Refs
	visible     *value.Dict // what templates and targets see as the pillar
	notes       Notes
	errs        []string
	faults      []error // errs, before they became text
}

func (c *Compiler) newBuild(req Request) (*build, error) {
	opts := c.opts.Clone()
	opts.Set("id", req.ID)
	opts.Set("file_client", "local")
	for name, env := range map[string]string{"saltenv": req.Saltenv, "pillarenv": req.Pillarenv} {
		if env != "" {
			opts.Set(name, env)
		}
	}
	var err error
	b := &build{Compiler: c, req: req, refs: map[*git.Remote]*git.Refs{}}
	b.job, err = c.newJob(fn.Data{Opts: opts, Grains: req.Grains}, func(secret string) { b.notes.Secrets = append(b.notes.Secrets, secret) })
	b.tree = b.newTree(c.roots, b.environments(), func(env string) bool { return len(c.roots.Folders(env)) > 0 })
	return b, err
}

func (b *build) run(ctx context.Context) *value.Dict {
	pillar := &value.Dict{}
	b.layer(pillar, b.Configured.Copy(), "the option pillar")
	b.merge(pillar, b.req.Override.Copy())
	if b.ExternalFirst {
		b.addExternal(ctx, pillar)
		b.show(pillar)
		b.addFiles(ctx, pillar)
	} else {
		b.show(b.Configured)
		b.addFiles(ctx, pillar)
		b.merge(pillar, b.req.Override.Copy())
		b.addExternal(ctx, pillar)
	}
	b.addConsole(pillar)
	b.layer(pillar, b.req.Override.Copy(), "the command line")
	b.decrypt(ctx, pillar)
	if len(b.errs) > 0 {
		pillar.Set(ErrorsKey, value.Strings(b.errs))
	}
	pillar.Delete(NotesKey)
	b.notes.Secrets = append(b.notes.Secrets, Secrets(pillar, b.Secrets)...)
	b.notes.attach(pillar)
	return pillar
}

func (b *build) show(pillar *value.Dict) {
	b.visible = pillar.Copy()
	b.job.SetPillar(b.visible)
}

// layer merges data that comes from a single place.
func (b *build) layer(pillar, data *value.Dict, origin string) {
	b.notes.trace(b.req.Explain, data, origin)
	b.merge(pillar, data)
}

// merge lays over on top of pillar, which comes to own its values.
func (b *build) merge(pillar, over *value.Dict) { MergeBy(b.Strategy, b.MergeLists, pillar, over) }

// IsStrategy reports whether MergeBy knows a name.
func IsStrategy(name string) bool {
	return slices.Contains([]string{"smart", "recurse", "overwrite", "list", "none"}, name)
}

// MergeBy lays over on top of pillar by one of Salt's strategies.
func MergeBy(strategy string, mergeLists bool, pillar, over *value.Dict) {
	switch strategy {
	case "overwrite":
		pillar.Update(over)
	case "list":
		for e := range over.Entries() {
			if old, ok := pillar.Lookup(e.Key); ok {
				e.Value = value.NewList(old, e.Value)
			}
			pillar.Put(e)
		}
	default:
		pillar.Merge(over, mergeLists && strategy != "none")
	}
}

// fail records mistakes that say nothing of a file's content.
func (b *build) fail(err error) {
	for _, each := range diag.Split(err) {
		b.log.Error("Pillar error for " + b.req.ID + ": " + each.Error())
		b.errs, b.faults = append(b.errs, each.Error()), append(b.faults, each)
	}
}

// failPrivately records mistakes that may quote another minion's secrets. Under
// pillar_safe_render_error a master tells the minion only where they are.
func (b *build) failPrivately(subject string, err error) {
	for _, each := range diag.Split(err) {
		placed := diag.At(diag.Render, diag.Pos{}, each)
		placed.Msg = subject + " failed: " + placed.Msg
		b.fail(placed)
		if b.SafeErrors && b.Role == "master" {
			if placed.Pos.Known() {
				subject = placed.Pos.String() + ": " + subject
			}
			b.errs[len(b.errs)-1] = subject + " failed. Please see master log for details.\n" +
				"hint: with `pillar_safe_render_error: false` the master sends them to the minion"
		}
	}
}
