package saltutil

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// cacheFunctions returns those for what the minion keeps on disk.
func cacheFunctions() []*fn.Function {
	doc := fn.Docs("saltutil")
	return []*fn.Function{
		fn.Acting("clear_cache", clearCache, doc("Empty cachedir, but for what running jobs keep there.", "clear_cache")),
		fn.Acting("clear_job_cache", clearJobCache, doc("Remove the older returns that cache_jobs has kept.", "clear_job_cache hours=12")),
		fn.ReadOnly("find_cached_job", findCachedJob, doc("Show a return that cache_jobs has kept.", "find_cached_job 20260102030405060708")),
		fn.ReadOnly("list_extmods", listExtmods, doc("List the tree's own Python that has been copied to the minion, by kind.", "list_extmods")),
		fn.Acting("regen_keys", regenKeys, doc("Delete the minion's keys. It makes new ones when it restarts, and they must be accepted.", "regen_keys")),
	}
}

func clearCache(_ context.Context, job *fn.Job, _ fn.NoArgs) (bool, error) {
	err := removeEntries(job.Opts().Text("cachedir"), func(entry fs.DirEntry) bool {
		return !slices.Contains([]string{"proc", "state.lock", "state_pause"}, entry.Name())
	})
	return err == nil, err
}

func regenKeys(_ context.Context, job *fn.Job, _ fn.NoArgs) (value.Value, error) {
	return nil, removeEntries(job.Opts().Text("pki_dir"), func(entry fs.DirEntry) bool { return !entry.IsDir() })
}

func removeEntries(dir string, pick func(fs.DirEntry) bool) error {
	entries, err := os.ReadDir(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, entry := range entries {
		if pick(entry) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

type clearJobCacheArgs struct {
	Hours float64 `arg:"hours" default:"24" doc:"Keep those that are younger than this."`
}

func clearJobCache(_ context.Context, job *fn.Job, a clearJobCacheArgs) (bool, error) {
	err := jobs.NewCache(job.Opts().Text("cachedir")).Prune(time.Now().Add(-time.Duration(a.Hours * float64(time.Hour))))
	return err == nil, err
}

func findCachedJob(_ context.Context, job *fn.Job, a jobArgs) (value.Value, error) {
	switch ret, err := jobs.NewCache(job.Opts().Text("cachedir")).Find(value.Str(a.JID)); {
	case !errors.Is(err, fs.ErrNotExist):
		return ret, err
	case value.Truthy(job.Opts().Get("cache_jobs")):
		return "The job " + value.Str(a.JID) + " was not found in the local jobs cache", nil
	}
	return "The job was not found: set cache_jobs on this minion to keep its returns", nil
}

func listExtmods(_ context.Context, job *fn.Job, _ fn.NoArgs) (map[string][]string, error) {
	byKind := map[string][]string{}
	err := fs.WalkDir(os.DirFS(job.Opts().Text("extension_modules")), ".", func(path string, entry fs.DirEntry, err error) error {
		if kind, _, inKind := strings.Cut(path, "/"); err == nil && inKind && !entry.IsDir() {
			if name, _, _ := strings.Cut(entry.Name(), "."); !slices.Contains(byKind[kind], name) {
				byKind[kind] = append(byKind[kind], name)
			}
		}
		return err
	})
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return byKind, err
}
