package iptables

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// Store is the file from which a family's tables are restored at boot.
type Store struct {
	Path string

	table   Table
	filters []*pyre.Regexp
}

// Store names the file for all the tables of t's family. The path "" is the distribution's own.
func (t Table) Store(ctx context.Context, job *fn.Job, path string) (Store, error) {
	s := Store{Path: cmp.Or(path, t.usualPath(job.Grains().Text("os_family"))), table: t}
	if s.Path == "" {
		return s, fmt.Errorf("%s has no usual file for its rules: give a path to save them in", job.Grains().Text("os"))
	}
	patterns, err := job.Call(ctx, "config.option", bind.Positional("iptables.save_filters"))
	if err != nil || !value.Truthy(patterns) {
		return s, err
	}
	for _, pattern := range value.Listed(patterns) {
		filter, err := pyre.Compile(value.Str(pattern), 0, pyre.TimeoutFrom(job.Opts()))
		if err != nil {
			return s, fmt.Errorf("iptables.save_filters: %w", err)
		}
		s.filters = append(s.filters, filter)
	}
	return s, nil
}

func (t Table) usualPath(osFamily string) string {
	version, suffix := "4", ""
	if t.program == "ip6tables" {
		version, suffix = "6", "6"
	}
	return map[string]string{
		"Alpine": "/etc/iptables/rules" + suffix + "-save",
		"Arch":   "/etc/iptables/" + t.program + ".rules",
		"Debian": "/etc/iptables/rules.v" + version,
		"Gentoo": "/var/lib/" + t.program + "/rules-save",
		"RedHat": "/etc/sysconfig/" + t.program,
		"Void":   "/etc/iptables/" + t.program + ".rules",
	}[osFamily]
}

// dump returns the running rules, less the lines that a filter matches.
func (s Store) dump(ctx context.Context) ([]string, error) {
	out, err := proc.Tool(s.table.program + "-save").Output(ctx)
	if err != nil {
		return nil, err
	}
	lines := machine.Lines(out)
	for _, filter := range s.filters {
		lines = slices.DeleteFunc(lines, func(line string) bool {
			found, failure := filter.Search(line)
			err = cmp.Or(err, failure)
			return found != nil
		})
	}
	return lines, err
}

// Current reports whether the file holds the running rules.
func (s Store) Current(ctx context.Context) (bool, error) {
	if _, ok := machine.Assumed[bool](s.table.host, s.fact()); ok {
		return true, nil
	}
	file, err := s.table.host.Read(s.Path)
	if err != nil {
		return false, err
	}
	running, err := s.dump(ctx)
	return slices.Equal(lasting(file.Lines), lasting(running)), err
}

// lasting drops the dates and packet counts, which differ from one dump to the next.
func lasting(lines []string) (kept []string) {
	for _, line := range lines {
		if strings.HasPrefix(line, ":") {
			line, _, _ = strings.Cut(line, " [")
		}
		if line != "" && line[0] != '#' {
			kept = append(kept, line)
		}
	}
	return kept
}

func (s Store) fact() string { return "iptables saved in " + s.Path }

// Save writes the rules as they are when the effect is applied.
func (s Store) Save() machine.Effect {
	return s.table.host.Change(s.fact(), true, func(ctx context.Context) error {
		file, err := s.table.host.Read(s.Path)
		if err != nil {
			return err
		}
		if file.Lines, err = s.dump(ctx); err != nil {
			return err
		}
		return file.Save().Apply(ctx)
	})
}
