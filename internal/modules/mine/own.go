package mine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	shared "github.com/brine-project/brine/internal/mine"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A masterless minion keeps what it shares in a file, and runs any other of its mine_functions when that is asked for.

func ownFile(job *fn.Job) string { return filepath.Join(job.Opts().Text("cachedir"), "mine.p") }

func readOwn(job *fn.Job) (*value.Dict, error) {
	data, err := os.ReadFile(ownFile(job))
	if errors.Is(err, fs.ErrNotExist) {
		return value.NewDict(0), nil
	} else if err != nil {
		return nil, err
	}
	return wire.UnmarshalDict(data)
}

func changeOwnMine(job *fn.Job, command string, load *value.Dict) (err error) {
	kept := value.NewDict(0)
	if command != "_mine_flush" && load.Get("clear") != true {
		if kept, err = readOwn(job); err != nil {
			return err
		}
	}
	kept.Delete(load.Get("fun"))
	kept.Update(load.Dict("data"))
	data, err := wire.Marshal(kept)
	if err := errors.Join(err, os.MkdirAll(filepath.Dir(ownFile(job)), 0o755)); err != nil {
		return err
	}
	return pki.WriteFile(ownFile(job), data, 0o600)
}

func ownMine(ctx context.Context, job *fn.Job, a getArgs) (*value.Dict, error) {
	pillar, pillarErr := job.Pillar(ctx)
	kept, keptErr := readOwn(job)
	matcher, err := target.Compile(a.Kind, a.Target, target.Options{Nodegroups: job.Opts().Dict("nodegroups")})
	if err = errors.Join(pillarErr, keptErr, err); err != nil {
		return nil, err
	}
	id, entries := job.Opts().Text("id"), shared.Functions(job.Opts(), job.Grains(), pillar)
	if !matcher.Matches(target.Minion{ID: id, Grains: job.Grains(), Pillar: pillar}) {
		return value.NewDict(0), nil
	}
	return shared.Gather(a.Functions, func(name string) (_ *value.Dict, err error) {
		stored, found := kept.Lookup(name)
		if !found && !entries.Has(name) {
			return nil, nil
		}
		if !found {
			if stored, err = entryOf(name, entries.Get(name)).run(ctx, job); err != nil {
				return nil, fmt.Errorf("the mine function %s: %w", name, err)
			}
		}
		data, _ := shared.Open(stored) // a minion may always read its own
		return value.DictOf(id, data), nil
	})
}
