package saltcache

import (
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// The files in a job's folder, and in that of each minion within it.
const (
	loadFile    = ".load.p"
	minionsFile = ".minions.p"
	returnFile  = "return.p"
	outFile     = "out.p"
	// ownMark is in the folders that Brine has made for Salt's client, and may remove.
	ownMark = ".brine"
)

// A Job is one in the history. Its Load has nothing of what its sender logged in with.
type Job struct {
	store.Job
	cache Cache
	dir   string
}

// Jobs yields those that have changed after a time, in no order.
func (c Cache) Jobs(after time.Time) iter.Seq[Job] {
	return func(yield func(Job) bool) {
		root := filepath.Join(c.Dir, "jobs")
		for _, top := range c.folders(root) {
			for _, rest := range c.folders(filepath.Join(root, top)) {
				dir := filepath.Join(root, top, rest)
				if !changed(dir).After(after) {
					continue
				}
				job, err := c.readJob(dir)
				if c.note(err); err == nil && !yield(job) {
					return
				}
			}
		}
	}
}

func (c Cache) readJob(dir string) (Job, error) {
	path := filepath.Join(dir, loadFile)
	saved, err := c.readDict(path)
	if err != nil {
		return Job{}, err
	}
	jid := saved.Text("jid")
	if err := jobs.CheckID(jid); err != nil {
		return Job{}, fmt.Errorf("%s: %w", path, err)
	}
	load := fieldsOf(saved, "jid", "fun", "arg", "tgt", "tgt_type", "user", "ret", "metadata", "schedule")
	if metadata, ok := saved.Dict("kwargs").Lookup("metadata"); ok && !load.Has("metadata") {
		load.Set("metadata", metadata)
	}
	started, err := time.Parse("20060102150405", jid[:min(len(jid), 14)])
	if err != nil {
		started = changed(path)
	} else if len(jid) >= 20 {
		fraction, _ := time.ParseDuration(jid[14:20] + "us") // an id of a client's own may have none
		started = started.Add(fraction)
	}
	job := store.Job{JID: jid, Function: jobs.FunctionNames(load), User: load.Text("user"), Started: started, Load: load, Minions: c.expected(dir)}
	return Job{job, c, dir}, nil
}

func fieldsOf(all *value.Dict, names ...string) *value.Dict {
	some := value.NewDict(len(names))
	for _, name := range names {
		if v, ok := all.Lookup(name); ok {
			some.Set(name, v)
		}
	}
	return some
}

// expected returns a job's minions, with those that each syndic has added.
func (c Cache) expected(dir string) (ids []string) {
	lists, _ := fs.Glob(os.DirFS(dir), ".minions*.p") // the pattern is sound
	for _, name := range lists {
		list, err := c.read(filepath.Join(dir, name))
		c.note(err)
		ids = append(ids, wire.Texts(list)...)
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Returns yields the job's returns, reading one at a time.
func (j Job) Returns() iter.Seq[store.Return] {
	return func(yield func(store.Return) bool) {
		for _, id := range j.cache.folders(j.dir) {
			ret, err := j.readReturn(id)
			if j.cache.note(err); err == nil && !yield(ret) {
				return
			}
		}
	}
}

func (j Job) readReturn(id string) (store.Return, error) {
	path := filepath.Join(j.dir, id, returnFile)
	saved, err := j.cache.read(path)
	if err != nil {
		return store.Return{}, err
	}
	if err := pki.CheckID(id); err != nil {
		return store.Return{}, fmt.Errorf("%s: %w", path, err)
	}
	load := value.DictOf("jid", j.JID, "id", id, "fun", j.Load.Get("fun"), "fun_args", value.NewList(value.Listed(j.Load.Get("arg"))...), "return", saved)
	if fields, _ := saved.(*value.Dict); fields.Has("return") { // else it is the bare result, as Salt once wrote it
		load.Update(fieldsOf(fields, "return", "retcode", "success"))
	}
	out, err := j.cache.read(filepath.Join(j.dir, id, outFile))
	if j.cache.note(err); err == nil {
		load.Set("out", out)
	}
	return store.Return{JID: j.JID, Minion: id, Function: j.Function, Retcode: jobs.Retcode(load), Received: changed(path), Load: load}, nil
}

func (c Cache) jobDir(jid, hashType string) (string, error) {
	kind, err := pki.HashType(hashType)
	if err != nil {
		return "", err
	}
	hash := kind.New()
	hash.Write([]byte(jid))
	name := hex.EncodeToString(hash.Sum(nil))
	return filepath.Join(c.Dir, "jobs", name[:2], name[2:]), nil
}

// WriteJob puts a job where a Salt with this hash_type looks for it, and leaves alone what is there. The
// master's group may read it, as the users of publisher_acl are in that.
func (c Cache) WriteJob(hashType string, load *value.Dict, minions []string, returns ...store.Return) error {
	dir, err := c.jobDir(load.Text("jid"), hashType)
	if err != nil {
		return err
	}
	if changed(dir).IsZero() {
		if err := os.MkdirAll(dir, 0o750); err != nil {
			return err
		}
		err = errors.Join(os.WriteFile(filepath.Join(dir, ownMark), nil, 0o640), os.WriteFile(filepath.Join(dir, "jid"), []byte(load.Text("jid")), 0o640))
	}
	err = errors.Join(err, writeNew(dir, minionsFile, value.Strings(minions)), writeNew(dir, loadFile, load))
	for _, ret := range returns {
		err = errors.Join(err, writeReturn(dir, ret))
	}
	return err
}

func writeReturn(jobDir string, ret store.Return) error {
	if err := pki.CheckID(ret.Minion); err != nil {
		return err
	}
	dir := filepath.Join(jobDir, ret.Minion)
	err := os.MkdirAll(dir, 0o750)
	if out, ok := ret.Load.Lookup("out"); ok {
		err = errors.Join(err, writeNew(dir, outFile, out))
	}
	return errors.Join(err, writeNew(dir, returnFile, fieldsOf(ret.Load, "return", "retcode", "success")))
}

// writeNew makes a file unless it exists. It appears whole, since Salt reads a return again for as long as that fails.
func writeNew(dir, name string, content value.Value) error {
	path, part := filepath.Join(dir, name), filepath.Join(dir, ".part"+name)
	if !changed(path).IsZero() {
		return nil
	}
	packed, err := wire.Marshal(content)
	if err == nil {
		err = os.WriteFile(part, packed, 0o640)
	}
	if err != nil {
		return err
	}
	return os.Rename(part, path)
}

// Prune removes the jobs that WriteJob made, and that have not changed since before. Salt's own stay.
func (c Cache) Prune(before time.Time) error {
	root := filepath.Join(c.Dir, "jobs")
	marks, err := fs.Glob(os.DirFS(root), "??/*/"+ownMark)
	for _, mark := range marks {
		if dir := filepath.Join(root, filepath.Dir(mark)); changed(dir).Before(before) {
			err = errors.Join(err, os.RemoveAll(dir))
		}
	}
	return err
}
