// Package swarm is the command brine swarm: many minions in one process, for testing a master's capacity.
package swarm

import (
	"context"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/args"
	builtin "github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/grains"
	"github.com/brine-project/brine/internal/host/memory"
	"github.com/brine-project/brine/internal/minion/crowd"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `--minions N [OPTIONS]

Run N minions in this process, to see what a master can take. They find their
master in the minion's configuration, and refuse whatever would change this host.`

type settings struct {
	minions, keys, stateRuns int
	prefix                   string
}

// Main runs a swarm until ctx ends, given the words after the command's name, and returns the exit status.
func Main(ctx context.Context, argv []string, _ io.Reader, stdout, stderr io.Writer) int {
	var s settings
	set := flags.New("brine swarm", synopsis, config.Minion, stdout, stderr)
	set.IntVar(&s.minions, "minions", 0, "run `N` minions")
	set.StringVar(&s.prefix, "prefix", "swarm-", "begin each id with `TEXT`, before its number")
	set.IntVar(&s.keys, "keys", 4, "share `N` key pairs among them")
	set.IntVar(&s.stateRuns, "state-runs", 64, "let `N` state runs be under way at once")
	if status, done := set.Parse(argv); done {
		return status
	}
	switch {
	case set.NArg() > 0:
		return set.Usagef("unexpected argument '%s'", set.Arg(0))
	case min(s.minions, s.keys, s.stateRuns) < 1:
		return set.Usagef("--minions, --keys and --state-runs must each be 1 or more")
	}
	if err := pki.CheckID(s.id(s.minions)); err != nil {
		return set.Usagef("--prefix: %v", err)
	}
	if err := s.checkDescriptors(); err != nil {
		return set.Fail(1, err)
	}
	set.Overrides.Set("id", s.id(1)) // so that the host's own is neither looked up nor used
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	if err := checkHasMaster(loaded.Opts); err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	if err := s.run(ctx, loaded.Opts, loaded.Log, stdout); err != nil {
		return set.Fail(1, err)
	}
	return 0
}

func (s settings) id(n int) string { return fmt.Sprintf("%s%05d", s.prefix, n) }

// checkDescriptors counts one for each connection, and a few for each state run.
func (s settings) checkDescriptors() error {
	const besides = 100
	if needed, limit := s.minions+3*s.stateRuns+besides, descriptorLimit(); uint64(needed) > limit {
		return fmt.Errorf("%d minions need %d descriptors, and this process may have %d: raise 'ulimit -n', or run several swarms, each with its own --prefix",
			s.minions, needed, limit)
	}
	return nil
}

// checkHasMaster also keeps pillar templates, which may run anything, off this host.
func checkHasMaster(opts *value.Dict) error {
	for _, setting := range [][2]string{{"file_client", "local"}, {"master_type", "disable"}} {
		if name, text := setting[0], setting[1]; opts.Text(name) == text {
			return diag.Errorf(diag.Config, opts.Pos(name), "a swarm takes its files and pillar from a master, so %s cannot be %s", name, text).
				WithHint("give it a configuration of its own with -c")
		}
	}
	return nil
}

func (s settings) run(ctx context.Context, opts *value.Dict, log *slog.Logger, out io.Writer) error {
	facts, err := grains.Collect(opts, nil)
	if err != nil {
		return err
	}
	memory.CollectSeldom() // to leave the processors to the master
	var ready atomic.Int64
	began := time.Now()
	return crowd.Crowd{
		Log: log, Parse: args.Parse, StateRuns: s.stateRuns,
		Furnish: func(env *builtin.Environment) { env.Harmless = true },
		Ready: func(string) {
			if ready.Add(1) == int64(s.minions) {
				fmt.Fprintf(out, "All %d minions are ready for jobs, after %.1f s.\n", s.minions, time.Since(began).Seconds())
			}
		},
	}.Run(ctx, s.members(opts, facts))
}

// members gives each minion folders of its own, apart from those of a real minion with the same configuration.
func (s settings) members(opts, facts *value.Dict) iter.Seq[crowd.Member] {
	return func(yield func(crowd.Member) bool) {
		root := filepath.Join(opts.Text("cachedir"), "swarm")
		for n := 1; n <= s.minions; n++ {
			m, id := crowd.Member{Opts: opts.Clone(), Grains: facts.Clone()}, s.id(n)
			own := filepath.Join(root, "minions", id)
			m.Opts.Update(value.DictOf(
				"id", id, "root_dir", root, "cachedir", own, "sock_dir", own, "extension_modules", filepath.Join(own, "extmods"),
				"pki_dir", filepath.Join(opts.Text("pki_dir"), "swarm", strconv.Itoa(n%s.keys)),
			))
			m.Grains.Update(value.DictOf("id", id, "swarm_number", n))
			if !yield(m) {
				return
			}
		}
	}
}
