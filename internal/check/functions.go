package check

import (
	"cmp"
	"context"
	"reflect"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/config"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/value"
)

// pureFunctions read nothing but their arguments, the job's data and the tree's list of files.
const pureFunctions = `
	config.option config.merge config.dot_vals config.backup_mode config.manage_mode config.valid_fileproto
	cp.envs cp.list_master cp.list_master_dirs cp.list_states
	defaults.get defaults.merge defaults.update defaults.deepcopy
	file.basename file.dirname file.join file.normpath
	grains.get grains.fetch grains.equals grains.item grains.items grains.filter_by
	hashutil.digest hashutil.md5_digest hashutil.sha256_digest hashutil.sha512_digest
	hashutil.base64_b64encode hashutil.base64_b64decode hashutil.base64_encodestring hashutil.base64_decodestring
	log.debug log.info log.warning log.error log.critical log.exception
	network.ip_in_subnet network.calc_net network.convert_cidr network.is_private network.is_loopback network.reverse_ip
	pillar.get pillar.fetch pillar.item pillar.items pillar.data pillar.raw pillar.filter_by
	slsutil.update slsutil.merge slsutil.merge_all slsutil.serialize slsutil.deserialize slsutil.banner slsutil.boolstr
	slsutil.file_exists slsutil.dir_exists slsutil.path_exists slsutil.findup
	test.echo test.true test.false test.ping`

// pureForAMinion are pure too, and have an answer only when the minion is known.
const pureForAMinion = `
	grains.has_value grains.ls pillar.keys pillar.ls
	match.glob match.pcre match.list match.compound match.grain match.grain_pcre match.pillar match.pillar_pcre
	match.ipcidr match.filter_by match.search_by match.ifelse`

type body = func(context.Context, *fn.Job, bind.Args) (value.Value, error)

// offline returns a registry with the same names as builtin, in which only the pure functions run.
func (c *checker) offline(builtin *fn.Registry[*fn.Function]) *fn.Registry[*fn.Function] {
	pure := strings.Fields(pureFunctions)
	if c.ID != "" && !c.grains.Has(openKey) {
		pure = append(pure, strings.Fields(pureForAMinion)...)
	}
	byModule, modules := map[string][]*fn.Function{}, fn.Modules[*fn.Function]{}
	for _, f := range builtin.All() {
		call := c.standIn(f)
		switch {
		case f.Name == "config.get":
			call = c.admitting(f.Name, config.Unresolved().Call)
		case f.Name == "slsutil.renderer":
			call = c.renderInner
		case slices.Contains(pure, f.Name):
			call = c.admitting(f.Name, f.Call)
		}
		module, name, _ := strings.Cut(f.Name, ".")
		byModule[module] = append(byModule[module], fn.Foreign(&fn.Declaration{Name: name, Signature: f.Signature}, call))
		modules[module] = func() []*fn.Function { return byModule[module] }
	}
	registry := fn.NewRegistry(modules)
	registry.Lacking, registry.Listing = builtin.Lacking, builtin.Listing
	return registry
}

// standIn checks the arguments of a call, and gives an unknown value.
func (c *checker) standIn(f *fn.Function) body {
	return func(_ context.Context, _ *fn.Job, args bind.Args) (value.Value, error) {
		return c.analyst.unknown(), tryBinding(f.Declaration, args)
	}
}

func tryBinding(f *fn.Declaration, args bind.Args) error {
	signature := f.Signature()
	return signature.Bind(f.Name, args, reflect.New(signature.Type()).Interface())
}

// admitting has a pure function admit that it does not know a secret, or a key of data that was not given.
func (c *checker) admitting(name string, call body) body {
	return func(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
		result, err := call(ctx, job, args)
		if err != nil {
			return nil, err
		}
		pillar, err := job.Pillar(ctx)
		grains, hasDefault := job.Grains(), len(args.Positional) > 1 || args.Keywords.Has("default")
		// A key that may yet be there is taken to be so in one pass, and to have its default in the other.
		mayBeIn := func(open *value.Dict, others ...*value.Dict) bool {
			return open.Has(openKey) && !isIn(args, append(others, open)) && (!hasDefault || c.analyst.guess())
		}
		var unknown bool
		switch name {
		case "config.get":
			unknown = sdb.IsURI(result) || mayBeIn(pillar, grains, job.Opts())
		case "pillar.get", "pillar.fetch":
			unknown = mayBeIn(pillar)
		case "pillar.filter_by":
			unknown = result == nil && pillar.Has(openKey)
		case "grains.get", "grains.fetch":
			unknown = mayBeIn(grains)
		case "grains.filter_by":
			grain := cmp.Or(args.Keywords.Text("grain"), "os_family")
			if len(args.Positional) > 1 {
				grain = value.Str(args.Positional[1])
			}
			chooser, found := value.Traverse(grains, grain, ":")
			unknown = result == nil && grains.Has(openKey) && (!found || isUnknown(chooser))
		}
		if unknown {
			return c.analyst.unknown(), err
		}
		return result, err
	}
}

// isIn reports whether any of sources has the key path that a call begins with.
func isIn(args bind.Args, sources []*value.Dict) bool {
	key := args.Keywords.Get("key")
	if len(args.Positional) > 0 {
		key = args.Positional[0]
	}
	return slices.ContainsFunc(sources, func(source *value.Dict) bool {
		_, found := value.Traverse(source, value.Str(key), cmp.Or(args.Keywords.Text("delimiter"), ":"))
		return found
	})
}

// renderInner is slsutil.renderer for text and for files of the tree.
func (c *checker) renderInner(ctx context.Context, job *fn.Job, args bind.Args) (value.Value, error) {
	var a struct {
		Path      string      `arg:"path"`
		Text      string      `arg:"string"`
		Pipeline  string      `arg:"default_renderer" default:"jinja|yaml"`
		Variables *value.Dict `arg:",extra"`
	}
	if err := bindInto("slsutil.renderer", args, &a); err != nil {
		return nil, err
	}
	req := render.Request{
		Source: &diag.Source{Name: "<string>", Text: a.Text}, Saltenv: cmp.Or(a.Variables.Text("saltenv"), "base"),
		SLS: a.Variables.Text("sls"), Context: a.Variables, Pipeline: a.Pipeline,
	}
	if a.Path != "" {
		env, name, inTree := fileserver.ParseURL(a.Path, req.Saltenv)
		if !inTree {
			return c.analyst.unknown(), nil
		}
		var err error
		if req.Source, err = fileserver.ReadSource(ctx, c.imports, env, name); err != nil {
			return nil, err
		}
	}
	return c.renderer.Data(ctx, job, req)
}

func bindInto[A any](function string, args bind.Args, dst *A) error {
	return bind.SignatureOf[A]().Bind(function, args, dst)
}
