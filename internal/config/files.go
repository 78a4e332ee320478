package config

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// readWithIncludes reads the main file, then ROLE.d, then any ownDropIns, then `include`. The files
// of one group merge with each other, and replace what an earlier group set.
func readWithIncludes(role Role, main, ownDropIns string) (*value.Dict, error) {
	set, err := readFile(main)
	if errors.Is(err, fs.ErrNotExist) {
		set, err = &value.Dict{}, nil
	}
	if err != nil {
		return nil, err
	}
	groups := []value.Value{cmp.Or(set.Text("default_include"), string(role)+".d/*.conf")}
	if ownDropIns != "" {
		groups = append(groups, ownDropIns)
	}
	for _, patterns := range append(groups, set.Get("include")) {
		group, err := readGroup(patterns, []string{main})
		if err != nil {
			return nil, err
		}
		set.Update(group)
	}
	return set, nil
}

// readGroup reads the files that patterns match; chain is the files that led here, the main one first.
func readGroup(patterns value.Value, chain []string) (*value.Dict, error) {
	group := &value.Dict{}
	for _, pattern := range value.Listed(patterns) {
		names, err := matching(value.Str(pattern), filepath.Dir(chain[0]))
		if err != nil {
			return nil, diag.Errorf(diag.Config, diag.Pos{}, "%s: cannot include '%s': %w", chain[len(chain)-1], value.Str(pattern), err)
		}
		for _, name := range names {
			if slices.Contains(chain, name) {
				continue
			}
			file, err := readFile(name)
			if err != nil {
				return nil, err
			}
			nested, err := readGroup(file.Get("include"), append(slices.Clip(chain), name))
			if err != nil {
				return nil, err
			}
			file.Update(nested)
			group.Merge(file, true)
		}
	}
	return group, nil
}

// matching expands a pattern as a shell would, leaving out editors' hidden files.
func matching(pattern, dir string) ([]string, error) {
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(dir, pattern)
	}
	names, err := filepath.Glob(pattern)
	hidden := func(name string) bool { return filepath.Base(name)[0] == '.' }
	if !hidden(pattern) {
		names = slices.DeleteFunc(names, hidden)
	}
	return names, err
}

func readFile(name string) (*value.Dict, error) {
	data, err := os.ReadFile(name)
	if err != nil {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "cannot read the configuration: %w", err)
	}
	source, err := diag.NewSource(name, data)
	if err != nil {
		return nil, err
	}
	document, err := yaml.LoadPlain(source.Text, source, yaml.Limits{})
	if err != nil {
		return nil, err
	}
	options, ok := document.(*value.Dict)
	if !ok && document != nil {
		return nil, diag.Errorf(diag.Config, diag.Pos{Source: source}, "the file holds %s, not options", value.Describe(document)).
			WithHint("write one 'name: value' on each line, with a space after the colon")
	}
	return options.Clone(), nil
}
