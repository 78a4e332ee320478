// Package minion lists the minions of a master that runs on the same host.
package minion

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{fn.ReadOnly("list", list, fn.Docs("minion")("List the keys that this host's master has, by their state.", "list"))}
}

func list(_ context.Context, job *fn.Job, _ fn.NoArgs) (*value.Dict, error) {
	keys, folder := &value.Dict{}, strings.ReplaceAll(job.Opts().Text("pki_dir"), "minion", "master")
	for _, state := range []string{"minions", "minions_pre", "minions_rejected", "minions_denied"} {
		entries, err := os.ReadDir(filepath.Join(folder, state))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		var ids []string
		for _, entry := range entries {
			if !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".") {
				ids = append(ids, entry.Name())
			}
		}
		slices.SortStableFunc(ids, func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) })
		keys.Set(state, value.Strings(ids))
	}
	return keys, nil
}
