package file

import (
	"cmp"
	"context"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type notCachedArgs struct {
	Name    string `arg:"name,required" doc:"A salt:// or http(s):// URL."`
	Saltenv string `arg:"saltenv,keyword" default:"base" doc:"Environment of a salt:// URL."`
}

type cachedArgs struct {
	notCachedArgs
	SourceHash     string `arg:"source_hash" doc:"The file's digest, or the URL of a checksum file."`
	SourceHashName string `arg:"source_hash_name" doc:"The entry to take from the checksum file."`
	SkipVerify     bool   `arg:"skip_verify" doc:"Download without a source_hash, on every run."`
	UseETag        bool   `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
}

// cacheEntry finds the place where cp.is_cached looks. A local file has none.
func (m module) cacheEntry(run *state.Run, a notCachedArgs) (entry files.Info, local bool, err error) {
	path, err := source.CachedAt(run.Job.Opts(), source.Ref{URL: a.Name, Saltenv: a.Saltenv})
	if err != nil || path == "" {
		return entry, err == nil, err
	}
	entry, err = m.fs.Lstat(path)
	return entry, false, err
}

func (m module) planCached(ctx context.Context, run *state.Run, a cachedArgs) (state.Plan, error) {
	entry, local, err := m.cacheEntry(run, a.notCachedArgs)
	if err != nil {
		return state.Plan{}, err
	}
	ref := source.Ref{URL: a.Name, Saltenv: a.Saltenv, Hash: a.SourceHash, HashName: a.SourceHashName, SkipVerify: a.SkipVerify, UseETag: a.UseETag}
	content, form, err := m.sources.Verified(ctx, run.Job, ref)
	if err != nil || local {
		return state.Settled("%s is present on this host", ref), missingSource(err)
	}
	changes, err := m.digestChange(entry, content, cmp.Or(form, run.Job.Opts().Text("hash_type"), "sha256"))
	if err != nil || changes == nil {
		return state.Settled("%s is cached at %s", ref, entry.Path), err
	}
	steps, err := m.parent(entry.Path, true, files.Attrs{Mode: new(files.Mode(0o700))})
	write := files.Write{FS: m.fs, Path: entry.Path, Content: content}
	return state.Steps(append(steps, unpreviewed(step("cache", "Cached", ref.String()+" at "+entry.Path, write, value.DictOf("hash", changes))))...), err
}

func (m module) planNotCached(_ context.Context, run *state.Run, a notCachedArgs) (state.Plan, error) {
	ref := source.Ref{URL: a.Name}
	entry, _, err := m.cacheEntry(run, a)
	if err != nil || entry.Kind != files.File {
		return state.Settled("%s is not cached", ref), err
	}
	remove := step("remove", "Removed", entry.Path, files.Remove{FS: m.fs, Path: entry.Path}, value.DictOf("deleted", true))
	return state.Steps(m.thenDiscard(run, wantedFile{download: &ref}, []state.Step{remove})...), nil
}
