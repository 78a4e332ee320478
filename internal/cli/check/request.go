package check

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/check"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// request makes what the flags ask for.
func (c *command) request(ctx context.Context) (req check.Request, err error) {
	folder, err := c.open(c.dir)
	if err != nil {
		return req, err
	}
	absolute, err := filepath.Abs(c.dir)
	if err != nil {
		return req, err
	}
	if req, err = check.Discover(folder, filepath.ToSlash(c.dir), filepath.Base(absolute)); err != nil {
		return req, err
	}
	req.SLS, req.ID, req.Grains = c.sls, cmp.Or(c.minion, c.id), &value.Dict{}
	if len(c.pillars) > 0 { // the example is only for want of a pillar
		req.PillarFiles = nil
	}
	master, err := c.readMaster(ctx, &req)
	if err != nil {
		return req, err
	}
	if err := errors.Join(c.addRoots(&req), c.addPillars(&req), c.addGrains(&req), c.addPolicy(&req, master)); err != nil || c.against == "" {
		return req, err
	}
	return req, c.addPeer(&req)
}

func (c *command) open(dir string) (fs.FS, error) {
	root, err := os.OpenRoot(dir)
	if info, statErr := os.Stat(dir); statErr == nil && !info.IsDir() {
		return nil, fmt.Errorf("%s is not a folder: name the tree, and then any SLS names, as in `brine check /srv/salt web.nginx`", dir)
	} else if err != nil {
		return nil, err
	}
	c.closers = append(c.closers, func() { root.Close() })
	return root.FS(), nil
}

// renderingOptions are those of a master that a tree may see. The rest can hold secrets.
func renderingOptions() []string {
	return append(agent.StateOptions(),
		"allow_undefined", "pillar_merge_lists", "pillar_source_merging_strategy", "pillar_includes_override_sls",
		"max_nesting", "max_render_memory", "max_render_output", "max_render_steps", "max_template_size", "max_yaml_nodes")
}

// readMaster returns the master's options, if a flag asks for what it has.
func (c *command) readMaster(ctx context.Context, req *check.Request) (*value.Dict, error) {
	if c.configDir == "" && c.minion == "" {
		return &value.Dict{}, nil
	}
	dir := cmp.Or(c.configDir, config.DefaultDir())
	if _, err := os.Stat(dir); err != nil {
		return nil, fmt.Errorf("reading the master's configuration: %w", err)
	}
	loaded, err := config.Load(config.Master, dir, nil)
	if err != nil {
		return nil, err
	}
	req.Options = &value.Dict{}
	for _, name := range renderingOptions() {
		if v, ok := loaded.Opts.Lookup(name); ok {
			req.Options.Set(name, v)
		}
	}
	if c.minion == "" {
		req.PillarIsPartial = value.Truthy(loaded.Opts.Get("ext_pillar"))
		return loaded.Opts, nil
	}
	data, err := cachedData(ctx, loaded.Opts, c.minion)
	req.Grains, req.Pillar, req.PillarTree, req.PillarFiles = data.Grains.Clone(), data.Pillar.Clone(), nil, nil
	return loaded.Opts, err
}

func cachedData(ctx context.Context, opts *value.Dict, id string) (data store.MinionData, err error) {
	if _, err := os.Stat(open.SQLitePath(opts)); err != nil && opts.Text(open.Option) == "" { // opening would make an empty one
		return data, fmt.Errorf("--minion reads the master's store, so run it there as the master's user: %w", err)
	}
	db, err := open.Store(ctx, opts)
	if err != nil {
		return data, err
	}
	defer db.Close()
	if data, err = db.MinionData(ctx, id); errors.Is(err, store.ErrNotFound) {
		known, _ := db.Minions(ctx) // only for the hint
		err = diag.Errorf(diag.Argument, diag.Pos{}, "the master has no cached data for '%s'", id).
			WithHint("run: salt '%s' saltutil.refresh_pillar", id).Suggest(id, known)
	}
	return data, err
}

func (c *command) addRoots(req *check.Request) error {
	for _, given := range c.roots {
		env, dir, named := strings.Cut(given, "=")
		if !named {
			env, dir = "", given
		}
		folder, err := c.open(dir)
		if err != nil {
			return err
		}
		req.States = append(req.States, check.Root{FS: folder, Name: filepath.ToSlash(dir), Env: env, Library: true})
	}
	return nil
}

// readData returns a flag's argument if that is a mapping, and otherwise the file that it names.
func readData(flag, given string) (check.File, error) {
	if strings.HasPrefix(strings.TrimSpace(given), "{") || strings.Contains(given, ": ") {
		return check.File{Name: flag, Data: []byte(given)}, nil
	}
	data, err := os.ReadFile(given)
	if err != nil {
		err = fmt.Errorf("%s takes a file, or a mapping such as '{role: web}': %w", flag, err)
	}
	return check.File{Name: filepath.ToSlash(given), Data: data}, err
}

func (c *command) addPillars(req *check.Request) error {
	for _, given := range c.pillars {
		if info, err := os.Stat(given); err != nil || !info.IsDir() {
			file, err := readData("--pillar", given)
			if req.PillarFiles = append(req.PillarFiles, file); err != nil {
				return err
			}
			continue
		}
		folder, err := c.open(given)
		if err == nil {
			_, err = fs.Stat(folder, "top.sls")
		}
		if err != nil {
			return fmt.Errorf("the pillar folder %s needs a top file: %w", given, err)
		}
		req.PillarTree = []check.Root{{FS: folder, Name: filepath.ToSlash(given)}}
	}
	return nil
}

func (c *command) addGrains(req *check.Request) error {
	for _, given := range c.grains {
		file, err := readData("--grains", given)
		if err != nil {
			return err
		}
		source, err := diag.NewSource(file.Name, file.Data)
		if err != nil {
			return err
		}
		data, err := yaml.LoadPlain(source.Text, source, yaml.Limits{})
		grains, ok := data.(*value.Dict)
		if err != nil || !ok {
			return cmp.Or(err, fmt.Errorf("%s holds %s, not a mapping of grains", file.Name, value.Describe(data)))
		}
		if only, ok := value.Sole(grains); ok { // as grains.items prints them, under the minion's id
			if inner, _ := only.Value.(*value.Dict); inner.Has("os_family") {
				grains = inner
			}
		}
		req.Grains.Update(grains)
	}
	return nil
}

func (c *command) addPolicy(req *check.Request, master *value.Dict) error {
	settings, err := policy.SettingsOf(master)
	if settings.Dir, settings.Offline = cmp.Or(c.policyDir, settings.Dir), true; settings.Dir == "" {
		return err
	}
	rules := policy.New(settings)
	c.closers = append(c.closers, rules.Close)
	req.Judge = func(ctx context.Context, shared *value.Dict, states []*value.Dict) ([][]string, error) {
		return rules.Judge(ctx, policy.States, shared, states)
	}
	return err
}
