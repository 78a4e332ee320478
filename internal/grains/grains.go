// Package grains gathers the facts about a host that Salt calls grains. It
// reads a few small files at once; whatever costs more, such as a child process
// or a DNS query, waits until that grain is read.
package grains

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// Collect returns the host's own grains, under those of the grains file, under
// those of the option `grains`. A fact that cannot be learnt is left out or
// empty; only a fault in what the user wrote is an error.
func Collect(opts *value.Dict, custom Custom) (*value.Dict, error) { return collect(opts, "", custom) }

// Custom adds grains over the host's own, which it is shown. It may be nil.
type Custom func(sofar *value.Dict, add func(*value.Dict)) error

func collect(opts *value.Dict, root string, custom Custom) (*value.Dict, error) {
	if value.Truthy(opts.Get("skip_grains")) {
		return &value.Dict{}, nil
	}
	const usualCount = 96
	c := &collector{Dict: value.NewDict(usualCount), opts: opts, root: root}
	c.minion()
	if config.IsProxy(opts) {
		c.proxy()
	} else {
		c.system()
		c.network()
	}
	if custom != nil {
		if err := custom(c.Dict, c.overlay); err != nil {
			return nil, err
		}
	}
	static, err := ReadFile(opts)
	if err != nil {
		return nil, err
	}
	c.overlay(static)
	if err := c.dropBlacklisted(); err != nil {
		return nil, err
	}
	c.overlay(opts.Dict("grains").Copy())
	return c.Dict, nil
}

// File returns the path of the grains file, which lies beside the configuration, or "" without one.
func File(opts *value.Dict) string {
	conf := opts.Text("conf_file")
	if conf == "" {
		return ""
	}
	if info, err := os.Stat(conf); err != nil || !info.IsDir() {
		conf = filepath.Dir(conf)
	}
	if config.IsProxy(opts) {
		conf = filepath.Join(conf, "proxy.d", opts.Text("id"))
	}
	return filepath.Join(conf, "grains")
}

// ReadFile returns the grains in the grains file, which may be missing.
func ReadFile(opts *value.Dict) (*value.Dict, error) {
	path := File(opts)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return &value.Dict{}, nil
	} else if err != nil {
		return nil, fmt.Errorf("reading grains: %w", err)
	}
	source, err := diag.NewSource(path, data)
	if err != nil {
		return nil, err
	}
	loaded, err := yaml.LoadPlain(source.Text, source, yaml.LimitsFrom(opts))
	if err != nil {
		return nil, err
	}
	static, ok := loaded.(*value.Dict)
	if !ok && loaded != nil {
		return nil, diag.Errorf(diag.Config, source.Locate(1, 0), "the grains file holds %s, not a mapping", value.Describe(loaded)).
			WithHint("write each grain as 'name: value'")
	}
	return static.Clone(), nil
}

func (c *collector) overlay(grains *value.Dict) {
	if !value.Truthy(c.opts.Get("grains_deep_merge")) {
		c.Update(grains)
		return
	}
	c.Merge(grains, false)
}

// dropBlacklisted removes the grains that grains_blacklist names, by glob or regular expression.
func (c *collector) dropBlacklisted() error {
	for _, entry := range value.Listed(c.opts.Get("grains_blacklist")) {
		pattern := value.Str(entry)
		re, notRegexp := pyre.Compile(pattern, 0, pyre.TimeoutFrom(c.opts))
		for _, name := range c.Names() {
			matches := pyre.Fnmatch(pattern, name)
			if !matches && notRegexp == nil {
				m, err := re.FullMatch(name)
				if err != nil {
					return err
				}
				matches = m != nil
			}
			if matches {
				c.Set(name, nil) // Delete would work out a lazy value, to return it
				c.Delete(name)
			}
		}
	}
	return nil
}
