// Package masking keeps secrets out of what a master stores and announces.
package masking

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pillar"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// formerSecrets is how many values are still masked after they have left a minion's
// pillar. It may hold them yet, or have them in another pillarenv.
const formerSecrets = 200

// A Keeper knows each minion's secret pillar values, and masks them in what the
// master stores and announces. Targets, and a master that has restarted, need the
// real data, so that is stored too: sealed with a key that is not in the store.
type Keeper struct {
	globs []string // pillar_secrets
	key   *wire.Key
	db    Records
	log   *slog.Logger

	mu       sync.Mutex
	byMinion map[string][]string // the latest first; a slice is replaced, never changed
}

// Records is the part of a store that a Keeper reads.
type Records interface {
	MinionData(ctx context.Context, id string) (store.MinionData, error)
}

// NewKeeper takes the option pillar_secrets, and the key that seals minions' data in db.
func NewKeeper(globs []string, key *wire.Key, db Records, log *slog.Logger) *Keeper {
	return &Keeper{globs: globs, key: key, db: db, log: log, byMinion: map[string][]string{}}
}

// secretsOf returns what a minion is known to have. The caller holds mu.
func (k *Keeper) secretsOf(ctx context.Context, id string) []string {
	secrets, loaded := k.byMinion[id]
	if loaded {
		return secrets
	}
	data, err := k.db.MinionData(ctx, id)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		k.log.Error("Cannot read which of a minion's values are secret", "id", id, "error", err)
		return nil
	}
	_, k.byMinion[id] = k.Reveal(data)
	return k.byMinion[id]
}

// Learn takes the secrets of a pillar that was compiled for a minion, and returns all that it is now known to have.
func (k *Keeper) Learn(ctx context.Context, id string, current []string) []string {
	current = slices.Compact(slices.Sorted(slices.Values(current)))
	k.mu.Lock()
	defer k.mu.Unlock()
	former := slices.DeleteFunc(slices.Clone(k.secretsOf(ctx, id)), func(text string) bool {
		_, isCurrent := slices.BinarySearch(current, text)
		return isCurrent
	})
	k.byMinion[id] = slices.Concat(current, former[:min(len(former), formerSecrets)])
	return k.byMinion[id]
}

// Lend adds the secrets that a job hands to minions. They are kept as those that have left a pillar are.
func (k *Keeper) Lend(ctx context.Context, minions, secrets []string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, id := range minions {
		others := slices.DeleteFunc(slices.Clone(k.secretsOf(ctx, id)), func(text string) bool { return slices.Contains(secrets, text) })
		k.byMinion[id] = slices.Concat(secrets, others)
	}
}

// Forget has a minion's secrets read from the store when they are next needed.
func (k *Keeper) Forget(id string) {
	k.mu.Lock()
	defer k.mu.Unlock()
	delete(k.byMinion, id)
}

// Conceal returns a minion's data as it may be stored.
func (k *Keeper) Conceal(data store.MinionData, secrets []string) (store.MinionData, error) {
	if len(secrets) == 0 {
		return data, nil
	}
	plain := value.DictOf("grains", data.Grains, "pillar", data.Pillar, "secrets", value.Strings(secrets))
	sealed, err := k.key.Seal(plain, "")
	masked := Fields(setOf(secrets), plain, "grains", "pillar")
	return store.MinionData{Grains: masked.Dict("grains"), Pillar: masked.Dict("pillar"), Sealed: []byte(sealed)}, err
}

// Reveal undoes Conceal. Data that was sealed under an earlier master key stays masked.
func (k *Keeper) Reveal(data store.MinionData) (_ store.MinionData, secrets []string) {
	plain, err := k.key.OpenDict(value.Bytes(data.Sealed))
	if err != nil {
		return data, nil
	}
	for _, text := range value.Listed(plain.Get("secrets")) {
		secrets = append(secrets, string(wire.Binary(text)))
	}
	return store.MinionData{Grains: plain.Dict("grains"), Pillar: plain.Dict("pillar")}, secrets
}

// Masks returns the secrets of some minions, and those that a pillar among args would give them.
func (k *Keeper) Masks(ctx context.Context, args value.Value, minions ...string) *secret.Set {
	texts := k.overridden(args)
	k.mu.Lock()
	for _, id := range minions {
		texts = append(texts, k.secretsOf(ctx, id)...)
	}
	k.mu.Unlock()
	slices.Sort(texts)
	return setOf(slices.Compact(texts))
}

// overridden finds the secrets in an argument pillar=..., as a job is stored before that is compiled.
func (k *Keeper) overridden(args value.Value) (secrets []string) {
	items, _ := value.Sequence(args)
	for _, item := range items {
		if keywords, ok := item.(*value.Dict); ok {
			secrets = append(secrets, pillar.Secrets(keywords.Dict("pillar"), k.globs)...)
		} else {
			secrets = append(secrets, k.overridden(item)...) // one function's, in a job of several
		}
	}
	return secrets
}

// MaskJob returns a job as it may be stored and announced.
func (k *Keeper) MaskJob(ctx context.Context, job *value.Dict, minions []string) *value.Dict {
	if !value.Truthy(job.Get("arg")) && job.Text("tgt_type") == "glob" && !job.Has("metadata") && !job.Has("ret_kwargs") {
		return job // which spares a ping of the whole fleet the gathering of its secrets
	}
	return Fields(k.Masks(ctx, job.Get("arg"), minions...), job, "arg", "tgt", "metadata", "ret_kwargs")
}

// MaskReturn returns a minion's return as it may be stored, and as it may be announced. The
// event is how an operator gets an answer, so there only the results of state.* are masked.
func (k *Keeper) MaskReturn(ctx context.Context, id string, ret *value.Dict) (stored, announced *value.Dict) {
	masks := k.Masks(ctx, ret.Get("fun_args"), id)
	announced = Fields(masks, ret, "arg", "fun_args", "metadata", "ret_kwargs")
	stored = Fields(masks, announced, "return")
	runsStates := func(function string) bool { return strings.HasPrefix(function, "state.") }
	functions := strings.Split(jobs.FunctionNames(ret), ",")
	stateRuns := slices.DeleteFunc(slices.Clone(functions), func(function string) bool { return !runsStates(function) })
	switch results := ret.Dict("return"); {
	case len(stateRuns) == 0:
	case len(stateRuns) < len(functions) && results != nil:
		announced.Set("return", Fields(masks, results, stateRuns...))
	default:
		announced = stored.Clone()
	}
	return stored, announced
}

func setOf(secrets []string) *secret.Set {
	set := new(secret.Set)
	for _, text := range secrets {
		set.Add(text)
	}
	return set
}

// Fields returns a copy of load with the secrets masked in those of the fields that it has.
func Fields(masks *secret.Set, load *value.Dict, fields ...string) *value.Dict {
	load = load.Clone()
	for _, field := range fields {
		if v, ok := load.Lookup(field); ok {
			load.Set(field, masks.Value(v))
		}
	}
	return load
}
