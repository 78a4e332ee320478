package accounts

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

type record interface{ key() (name string, id int) }

// source is where the system keeps one kind of record.
type source[R record] interface {
	// read returns the host's own records, and names the directory services that may have more.
	read(ctx context.Context) (local []R, others []string, err error)
	// ask has the system look up a name or a decimal id, or with "" list all that it will.
	ask(ctx context.Context, key string) ([]R, error)
}

// table is one kind of record: the local ones, and then those that had to be asked for.
type table[R record] struct {
	source source[R]

	loaded  bool
	others  []string
	local   []R
	found   map[string]*R // by name and by decimal id; nil for a key that no source has
	assumed map[string]*R // by name; nil for one that a dry run removed
}

func (t *table[R]) load(ctx context.Context) (err error) {
	if t.loaded {
		return nil
	}
	if t.local, t.others, err = t.source.read(ctx); err != nil {
		return err
	}
	t.found, t.loaded = map[string]*R{}, true
	for i := range slices.Backward(t.local) { // the first of two entries wins
		name, id := t.local[i].key()
		t.found[name], t.found[strconv.Itoa(id)] = &t.local[i], &t.local[i]
	}
	return nil
}

// find returns the record with a name or a decimal id, or nil.
func (t *table[R]) find(ctx context.Context, key string) (*R, error) {
	if r, ok := t.assumed[key]; ok {
		return r, nil
	}
	r, err := t.findOnHost(ctx, key)
	if err != nil || len(t.assumed) == 0 {
		return r, err
	}
	if r != nil {
		if name, _ := (*r).key(); !t.isAssumed(name) {
			return r, nil
		}
	}
	if wanted, err := strconv.Atoi(key); err == nil {
		for _, r := range t.assumedRecords() {
			if _, id := r.key(); id == wanted {
				return &r, nil
			}
		}
	}
	return nil, nil
}

func (t *table[R]) findOnHost(ctx context.Context, key string) (*R, error) {
	if err := t.load(ctx); err != nil {
		return nil, err
	}
	r, asked := t.found[key]
	if asked || len(t.others) == 0 || key == "" {
		return r, nil
	}
	records, err := t.source.ask(ctx, key)
	if err != nil {
		return nil, err
	}
	if len(records) > 0 {
		r = &records[0]
	}
	t.found[key] = r
	return r, nil
}

// all lists every record that the sources are willing to list.
func (t *table[R]) all(ctx context.Context) ([]R, error) {
	if err := t.load(ctx); err != nil || len(t.others) == 0 {
		return t.withAssumed(t.local), err
	}
	records, err := t.source.ask(ctx, "")
	return t.withAssumed(records), err
}

// withAssumed returns a copy of records as a dry run has left them.
func (t *table[R]) withAssumed(records []R) []R {
	kept := slices.DeleteFunc(slices.Clone(records), func(r R) bool {
		name, _ := r.key()
		return t.isAssumed(name)
	})
	return append(kept, t.assumedRecords()...)
}

func (t *table[R]) isAssumed(name string) bool {
	_, ok := t.assumed[name]
	return ok
}

func (t *table[R]) assumedRecords() []R {
	var records []R
	for _, name := range slices.Sorted(maps.Keys(t.assumed)) {
		if r := t.assumed[name]; r != nil {
			records = append(records, *r)
		}
	}
	return records
}

func (t *table[R]) assume(name string, r *R) {
	if t.assumed == nil {
		t.assumed = map[string]*R{}
	}
	t.assumed[name] = r
}

// freeID returns the first id that no local account has, from firstOrdinary up, or for the system's down from below it.
func (t *table[R]) freeID(ctx context.Context, firstOrdinary int, system bool) (int, error) {
	err := t.load(ctx)
	taken := map[int]bool{}
	for _, r := range t.withAssumed(t.local) {
		_, id := r.key()
		taken[id] = true
	}
	id, step := firstOrdinary, 1
	if system {
		id, step = firstOrdinary/100*100-1, -1
	}
	for taken[id] {
		id += step
	}
	return id, err
}

// checkFree refuses an id that is another account's, for the tools that do not.
func checkFree[R record](ctx context.Context, find func(context.Context, string) (*R, error), id int, name string) error {
	holder, err := find(ctx, strconv.Itoa(id))
	if holder != nil {
		if other, _ := (*holder).key(); other != name {
			return fmt.Errorf("the id %d belongs to %s", id, other)
		}
	}
	return err
}
