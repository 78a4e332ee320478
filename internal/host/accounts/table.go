package accounts

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// getentNotFound is getent's exit status for a key that no source has.
const getentNotFound = 2

type record interface{ key() (name string, id int) }

// table is one NSS database: its file, then getent for what the file lacks.
type table[R record] struct {
	etc, database string
	parse         func(fields []string) (R, bool)

	loaded  bool
	sources []string // besides the file, as nsswitch.conf names them
	inFile  []R
	found   map[string]*R // by name and by decimal id; nil for a key that no source has
	assumed map[string]*R // by name; nil for one that a dry run removed
}

func (t *table[R]) load() error {
	if t.loaded {
		return nil
	}
	data, err := os.ReadFile(filepath.Join(t.etc, t.database))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	t.inFile, t.found = t.parseAll(string(data)), map[string]*R{}
	for i := range slices.Backward(t.inFile) { // the first of two entries wins
		name, id := t.inFile[i].key()
		t.found[name], t.found[strconv.Itoa(id)] = &t.inFile[i], &t.inFile[i]
	}
	t.sources, t.loaded = otherSources(t.etc, t.database), true
	return nil
}

func (t *table[R]) parseAll(text string) []R {
	var records []R
	for line := range strings.Lines(text) {
		if r, ok := t.parse(strings.Split(strings.TrimRight(line, "\n"), ":")); ok && !strings.ContainsAny(line[:1], "#+-") {
			records = append(records, r)
		}
	}
	return records
}

// otherSources returns what nsswitch.conf names for a database, besides its file.
func otherSources(etc, database string) []string {
	conf, _ := os.ReadFile(filepath.Join(etc, "nsswitch.conf")) // without it there are only files
	for line := range strings.Lines(string(conf)) {
		line, _, _ = strings.Cut(line, "#")
		if name, sources, _ := strings.Cut(line, ":"); strings.TrimSpace(name) == database {
			return slices.DeleteFunc(strings.Fields(sources), func(word string) bool {
				return word == "files" || strings.ContainsAny(word, "[=]")
			})
		}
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
	if err := t.load(); err != nil {
		return nil, err
	}
	r, asked := t.found[key]
	if asked || len(t.sources) == 0 || key == "" {
		return r, nil
	}
	records, err := t.getent(ctx, "--", key)
	if err != nil {
		return nil, err
	}
	if len(records) > 0 {
		r = &records[0]
	}
	t.found[key] = r
	return r, nil
}

func (t *table[R]) getent(ctx context.Context, args ...string) ([]R, error) {
	out, err := proc.Tool(append([]string{"getent", t.database}, args...)...).Output(ctx)
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == getentNotFound {
		return nil, nil
	}
	return t.parseAll(out), err
}

// all lists every record that the sources are willing to list.
func (t *table[R]) all(ctx context.Context) ([]R, error) {
	if err := t.load(); err != nil || len(t.sources) == 0 {
		return t.withAssumed(t.inFile), err
	}
	records, err := t.getent(ctx)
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

// freeID guesses the id that a new account would get.
func (t *table[R]) freeID(system bool) int {
	const firstOrdinary = 1000
	_ = t.load() // a guess needs no file
	taken := map[int]bool{}
	for _, r := range t.withAssumed(t.inFile) {
		_, id := r.key()
		taken[id] = true
	}
	id, step := firstOrdinary, 1
	if system {
		id, step = firstOrdinary-1, -1
	}
	for taken[id] {
		id += step
	}
	return id
}
