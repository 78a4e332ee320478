//go:build linux

package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
)

func measureStart(ctx context.Context, bin string) ([]figure, error) {
	site, err := rig.New(bin, nil)
	if err != nil {
		return nil, err
	}
	defer site.Close()
	elapsed, err := pingTime(ctx, site, 1, "salt-call", "--local")
	return []figure{took("`salt-call test.ping`", elapsed)}, err
}

func measureApply(states int) func(context.Context, string) ([]figure, error) {
	return func(ctx context.Context, bin string) ([]figure, error) {
		return measureTree(ctx, bin, fmt.Sprint(states, " states"), hostingTree(states), hostingChanges(states))
	}
}

// hostingChanges is how the first run of hostingTree ends: only the edit finds nothing to do.
func hostingChanges(states int) tally {
	return tally{All: states, Changed: states - states/statesPerSite}
}

func measureManyFiles(ctx context.Context, bin string) ([]figure, error) {
	name := fmt.Sprintf("a tree of %d files", services*(filesPerFolder+2))
	return measureTree(ctx, bin, name, manyFilesTree(), tally{All: 2 * services, Changed: 2 * services})
}

func measureTree(ctx context.Context, bin, name string, tree map[string]string, want tally) ([]figure, error) {
	site, err := rig.New(bin, tree)
	if err != nil {
		return nil, err
	}
	defer site.Close()
	first, later, err := converge(ctx, site, want, "salt-call", "--local")
	return []figure{
		took("First apply of "+name, first.elapsed),
		took("No-change apply of "+name, later.elapsed),
		held("Peak memory of that", later.peak),
	}, err
}

// measureFormula times dry runs, since a formula's states would change the machine.
func measureFormula(folder string) func(context.Context, string) ([]figure, error) {
	return func(ctx context.Context, bin string) ([]figure, error) {
		example, err := os.ReadFile(filepath.Join(folder, "pillar.example"))
		if err != nil {
			return nil, err
		}
		site, err := rig.New(bin, map[string]string{
			"conf/minion.d/formula.conf": fmt.Sprintf("file_roots: {base: [%q]}", folder),
			"pillar/top.sls":             "base: {'*': [example]}",
			"pillar/example.sls":         string(example),
		})
		if err != nil {
			return nil, err
		}
		defer site.Close()
		var counted tally
		elapsed, err := median(func() (time.Duration, error) {
			o, err := run(ctx, site, "salt-call", "--local", "state.apply", strings.TrimSuffix(filepath.Base(folder), "-formula"), "test=True")
			if err == nil {
				counted, err = o.states()
			}
			return o.elapsed, err
		})
		return []figure{took(fmt.Sprintf("Dry run of %s, %d states", filepath.Base(folder), counted.All), elapsed)}, err
	}
}
