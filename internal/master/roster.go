package master

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// The roster says which minions are expected to answer a job. Each minion
// decides for itself whether it does, as what is known here can be stale.
type roster struct {
	keys     pki.Registry
	accepted *pki.Listing
	db       store.Store
	targets  jobs.Targets
	secrets  *masking.Keeper
	keepData bool
	narrow   bool
	cluster  *cluster
	// changed is told of each minion whose data may have; with "", of any.
	changed func(id string)

	mu sync.Mutex
	// loaded holds the data that targets have needed so far; nil means that a minion has none.
	loaded map[string]*store.MinionData
}

func newRoster(opts *value.Dict, o options, keys pki.Registry, db store.Store, secrets *masking.Keeper, c *cluster) (*roster, error) {
	targets, err := jobs.NewTargets(opts)
	return &roster{
		keys: keys, accepted: keys.Listing(pki.Accepted), db: db, targets: targets, secrets: secrets, keepData: o.KeepMinionData, narrow: o.NarrowTargets, cluster: c,
		loaded: map[string]*store.MinionData{}, changed: func(string) {},
	}, err
}

// match returns the accepted minions that a job's target may mean, and the ids
// in a list target that are not accepted.
func (r *roster) match(ctx context.Context, job *value.Dict) (minions, missing []string, err error) {
	matcher, err := r.targets.Of(job)
	if err != nil {
		return nil, nil, err
	}
	ids, err := r.accepted.IDs()
	if err != nil {
		return nil, nil, err
	}
	for _, id := range ids {
		matches, err := r.mayMatch(ctx, matcher, id)
		if err != nil {
			return nil, nil, err
		}
		if matches {
			minions = append(minions, id)
		}
	}
	if job.Text("tgt_type") == "list" {
		missing = slices.DeleteFunc(target.IDs(job.Get("tgt")), func(id string) bool {
			_, found := slices.BinarySearch(ids, id)
			return found || id == ""
		})
	}
	return minions, missing, nil
}

// An aim is whom a job is for. The lists are sorted, and never changed.
type aim struct {
	expected []string
	possible []string // all who must get it, to judge for themselves
	missing  []string
	byID     bool
}

func (r *roster) aim(ctx context.Context, job *value.Dict) (aim, error) {
	expected, missing, err := r.match(ctx, job)
	if err != nil {
		return aim{}, err
	}
	a, err := r.around(job, expected)
	a.missing = missing
	return a, err
}

// around widens the expected minions to all, unless the target names ids or narrow_targets trusts the cache.
func (r *roster) around(job *value.Dict, expected []string) (a aim, err error) {
	a = aim{expected: expected, possible: expected, byID: jobs.AimedAtIDs(job)}
	if a.byID = a.byID || job.Has(narrowField); !a.byID && !r.narrow {
		a.possible, err = r.accepted.IDs()
	}
	return a, err
}

func (r *roster) mayMatch(ctx context.Context, matcher *target.Matcher, id string) (bool, error) {
	if !matcher.ReadsGrains && !matcher.ReadsPillar {
		return matcher.Matches(target.Minion{ID: id}), nil
	}
	data, err := r.dataOf(ctx, id)
	if data == nil {
		return true, err
	}
	return matcher.Matches(target.Minion{ID: id, Grains: data.Grains, Pillar: data.Pillar}), nil
}

func (r *roster) dataOf(ctx context.Context, id string) (*store.MinionData, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if data, ok := r.loaded[id]; ok || !r.keepData {
		return data, nil
	}
	data, err := r.db.MinionData(ctx, id)
	switch {
	case errors.Is(err, store.ErrNotFound):
		r.loaded[id] = nil
	case err != nil:
		return nil, err
	default:
		data, _ = r.secrets.Reveal(data)
		r.loaded[id] = &data
	}
	return r.loaded[id], nil
}

func (r *roster) remember(ctx context.Context, id string, data store.MinionData, secrets []string) error {
	data, err := r.secrets.Conceal(data, secrets)
	if err != nil {
		return err
	}
	defer r.cluster.tell(ctx, relayedData, value.DictOf("id", id))
	defer r.unload(id)
	return r.db.SetMinionData(ctx, id, data)
}

func (r *roster) forget(ctx context.Context, id string) error {
	defer r.unload(id)
	defer r.secrets.Forget(id)
	return r.db.ForgetMinion(ctx, id)
}

func (r *roster) unload(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.loaded, id)
	r.changed(id)
}

func (r *roster) unloadAll() {
	r.mu.Lock()
	defer r.mu.Unlock()
	clear(r.loaded)
	r.changed("")
}
