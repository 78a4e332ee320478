package pillar

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jinja/py"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

type stackArgs struct {
	Configs []string `arg:",rest"`
	// Each key is "pillar:path", "grains:path" or "opts:path", and maps that value to more configurations.
	Choices *value.Dict `arg:",extra"`
}

// stack is PillarStack: each configuration is a template that lists YAML
// templates, each of which sees what the ones before it have built.
func (b *build) stack(ctx context.Context, a stackArgs, pillar *value.Dict) (value.Value, error) {
	env := cmp.Or(b.req.Pillarenv, b.req.Saltenv, "base")
	for e := range a.Choices.Entries() {
		kind, path, _ := strings.Cut(value.Str(e.Key), ":")
		data, known := map[string]*value.Dict{"pillar": pillar, "grains": b.job.Grains(), "opts": b.job.Opts()}[kind]
		choices, isMapping := e.Value.(*value.Dict)
		if !known || !isMapping {
			return nil, diag.Errorf(diag.Config, e.Pos, "stack cannot choose by '%s'", value.Str(e.Key)).
				WithHint("write `grains:KEY`, `pillar:KEY` or `opts:KEY`, and under it a file for each value")
		}
		chosen, _ := value.Traverse(data, path, ":")
		configs, found := choices.Lookup(chosen)
		if !found && chosen == env {
			configs = choices.Get("__env__")
		}
		for _, config := range value.Listed(configs) {
			a.Configs = append(a.Configs, strings.ReplaceAll(value.Str(config), "__env__", env))
		}
	}
	stack := &value.Dict{}
	for _, config := range a.Configs {
		var err error
		if stack, err = b.stackLayers(ctx, config, stack); err != nil {
			return nil, err
		}
	}
	return stack, nil
}

func (b *build) stackLayers(ctx context.Context, config string, stack *value.Dict) (*value.Dict, error) {
	dir := filepath.Dir(config)
	files, err := fileserver.NewRoots(value.DictOf("roots", value.DictOf("base", dir)), "roots")
	if err != nil {
		return nil, err
	}
	renderer := render.New(files, b.templates)
	defer func() { b.notes.Secrets = append(b.notes.Secrets, renderer.Plaintexts()...) }()
	job := b.job.Fork()
	job.Opts().Set("allow_undefined", true)
	request := func(file string) (render.Request, error) {
		data, err := os.ReadFile(file)
		if err != nil {
			return render.Request{}, err
		}
		source, err := diag.NewSource(file, data)
		return render.Request{Source: source, Saltenv: "base", Pipeline: "jinja|yaml", Context: b.stackContext(job, config, file, stack)}, err
	}
	req, err := request(config)
	if err != nil {
		return nil, err
	}
	req.Pipeline = "jinja"
	listing, err := renderer.Text(ctx, job, req)
	if err != nil {
		return nil, err
	}
	for _, file := range stackFiles(dir, listing) {
		var layer value.Value
		if req, err = request(file); err == nil {
			layer, err = renderer.Data(ctx, job, req)
		}
		if mapping, ok := layer.(*value.Dict); ok {
			stack, err = stackDicts(stack, mapping.Copy())
		}
		if err != nil {
			return nil, err
		}
	}
	return stack, nil
}

func (b *build) stackContext(job *fn.Job, config, file string, stack *value.Dict) *value.Dict {
	traverse := py.Named("traverse", "data key default delimiter", func(c *py.Call) value.Value {
		if found, ok := value.Traverse(c.Arg(0), c.Text(1), c.TextOr(3, ":")); ok {
			return found
		}
		return c.Or(2, nil)
	})
	return value.DictOf(
		"stack", stack, "minion_id", b.req.ID, "pillarenv", job.Opts().Get("pillarenv"), "ymlpath", file,
		"__salt__", render.Functions(job), "__grains__", job.Grains(), "__opts__", job.Opts(),
		"__stack__", value.DictOf("traverse", traverse, "cfg_path", config),
	)
}

// stackFiles expands a configuration's globs, which are a YAML list or one to a line.
func stackFiles(dir, listing string) []string {
	patterns := value.Strings(strings.Split(listing, "\n"))
	if data, err := yaml.Load(listing, nil, yaml.Limits{}); err == nil {
		if list, ok := data.(*value.List); ok {
			patterns = list
		}
	}
	var files []string
	for _, item := range patterns.Items {
		if pattern := strings.TrimSpace(value.Str(item)); pattern != "" {
			matches, _ := filepath.Glob(filepath.Join(dir, pattern)) // a line that is no glob, such as a comment, names nothing
			files = append(files, matches...)
		}
	}
	// Patterns are built from grains, which must not lead out of the stack's folder.
	return slices.DeleteFunc(files, func(file string) bool {
		relative, _ := filepath.Rel(dir, file)
		return !filepath.IsLocal(relative)
	})
}
