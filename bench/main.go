//go:build linux

// Bench measures Brine on Linux, beside an installed Salt if there is one, and prints a table in Markdown.
// It works in scratch folders and on loopback. docs/performance.md describes the workloads.
//
//	go run ./bench [flags] [WORKLOAD...]
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/bench/internal/rig"
)

// A workload measures the implementation whose commands are in bin, and fails if any result is wrong.
type workload struct {
	name    string
	measure func(ctx context.Context, bin string) ([]figure, error)
}

func workloads(formulas []string) []workload {
	all := []workload{
		{"start", measureStart}, {"apply", measureApply(1000)}, {"apply10x", measureApply(10000)}, {"files", measureManyFiles},
		{"idle", measureIdle}, {"fleet", measureFleet}, {"reactor", measureReactor}, {"api", measureAPI},
	}
	for _, folder := range formulas {
		all = append(all, workload{"formulas", measureFormula(folder)})
	}
	return all
}

type options struct {
	bin, salt, chart string
	formulas         []string
}

func main() {
	var o options
	flag.StringVar(&o.bin, "bin", "", "`folder` with Brine's commands under Salt's names; by default they are built")
	flag.StringVar(&o.salt, "salt", installedSalt(), "`folder` with Salt's commands, to measure beside Brine")
	flag.StringVar(&o.chart, "chart", "", "draw the ratios in this SVG `file`")
	flag.Func("formula", "also time a dry run of the formula in this `folder`, with its pillar.example; may be repeated", func(folder string) error {
		folder, err := filepath.Abs(folder)
		o.formulas = append(o.formulas, folder)
		return err
	})
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := o.run(ctx, flag.Args())
	if stop(); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

// installedSalt returns the folder of the salt-call on the PATH, unless that is Brine's.
func installedSalt() string {
	path, err := exec.LookPath("salt-call")
	if target, _ := filepath.EvalSymlinks(path); err != nil || strings.HasPrefix(filepath.Base(target), "brine") {
		return ""
	}
	return filepath.Dir(path)
}

func (o options) run(ctx context.Context, names []string) error {
	chosen, err := choose(workloads(o.formulas), names)
	if err != nil {
		return err
	}
	if o.bin == "" {
		if o.bin, err = rig.Build(ctx); err != nil {
			return err
		}
		defer os.RemoveAll(o.bin)
	}
	if o.chart != "" && o.salt == "" {
		return errors.New("a chart compares Brine with Salt: give -salt")
	}
	fmt.Print(tableHead)
	var all []row
	for _, w := range chosen {
		rows, err := o.compare(ctx, w)
		if err != nil {
			return fmt.Errorf("%s: %w", w.name, err)
		}
		for _, r := range rows {
			fmt.Println(r)
		}
		all = append(all, rows...)
	}
	if o.chart != "" {
		return os.WriteFile(o.chart, chart(all), 0o644)
	}
	return nil
}

func choose(all []workload, names []string) ([]workload, error) {
	var known []string
	for _, w := range all {
		known = append(known, w.name)
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fmt.Errorf("there is no workload %q; choose from %s", name, strings.Join(slices.Compact(known), ", "))
		}
	}
	return slices.DeleteFunc(all, func(w workload) bool { return len(names) > 0 && !slices.Contains(names, w.name) }), nil
}

func (o options) compare(ctx context.Context, w workload) ([]row, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Hour)
	defer cancel()
	ours, err := w.measure(ctx, o.bin)
	if err != nil {
		return nil, fmt.Errorf("under Brine: %w", err)
	}
	rows := make([]row, len(ours))
	for i, f := range ours {
		rows[i].figure = f
	}
	if o.salt == "" {
		return rows, nil
	}
	theirs, err := w.measure(ctx, o.salt)
	if err != nil {
		return nil, fmt.Errorf("under Salt: %w", err)
	}
	for i, f := range theirs {
		if f.name != rows[i].name {
			return nil, fmt.Errorf("the work differs: %q under Brine, and %q under Salt", rows[i].name, f.name)
		}
		rows[i].salt = f.value
	}
	return rows, nil
}
