package fileservice

import (
	"context"
	"crypto/sha256"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// These bound what a manifest costs. What lies past them is asked for file by file.
const (
	mostManifestNames = 10_000
	mostHashedEach    = 1 << 20
	mostHashedInAll   = 64 << 20
	mostManifestsKept = 32
)

// pinned makes the link's form of a file command. It keeps to the commits that
// the job began with, says which they are, and gives the reason for a failure.
func (s *Service) pinned(run fileHandler) Handler {
	return func(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
		reply, err := s.answerPinned(ctx, run, load)
		if err != nil {
			s.log.Error("Cannot serve files", "id", id, "error", err)
			return value.DictOf("error", err.Error()), nil
		}
		return reply, nil
	}
}

func (s *Service) answerPinned(ctx context.Context, run fileHandler, load *value.Dict) (_ value.Value, err error) {
	view := s.files.Client()
	if pin := load.Text("view"); pin != "" {
		if view, err = s.files.Resume(pin); err != nil {
			return nil, err
		}
	}
	pin, err := view.Pin(ctx)
	if err != nil {
		return nil, err
	}
	result, err := run(ctx, view, load)
	return value.DictOf("result", result, "view", pin, "commits", view.Commits().Clone()), err
}

// manifests lets the minions of one job share the work of listing an environment.
type manifests struct {
	mu     sync.Mutex
	byView map[[2]string]manifest
}

type manifest struct {
	begun  time.Time
	packed value.Bytes // empty if the environment is too large
	digest value.Bytes
}

// manifest replies True if the minion has the manifest already, and False if there is none.
func (s *Service) manifest(ctx context.Context, view *fileserver.View, load *value.Dict) (value.Value, error) {
	saltenv, ok := EnvOf(load, "saltenv")
	if !ok {
		return false, nil
	}
	pin, err := view.Mount(ctx, saltenv)
	if err != nil {
		return nil, err
	}
	m, err := s.manifests.get([2]string{pin, saltenv}, func() ([]byte, error) { return s.packManifest(ctx, view, saltenv) })
	switch {
	case err != nil || m.packed == "":
		return false, err
	case m.digest == value.Bytes(wire.Binary(load.Get("have"))):
		return true, nil
	}
	return m.packed, nil
}

// get reuses only a manifest that was begun after it was asked for, so none is ever stale.
func (all *manifests) get(key [2]string, pack func() ([]byte, error)) (manifest, error) {
	asked := time.Now()
	all.mu.Lock()
	defer all.mu.Unlock()
	if m := all.byView[key]; m.begun.After(asked) {
		return m, nil
	}
	begun := time.Now()
	packed, err := pack()
	if err != nil {
		return manifest{}, err
	}
	if all.byView == nil || len(all.byView) >= mostManifestsKept {
		all.byView = map[[2]string]manifest{}
	}
	digest := sha256.Sum256(packed)
	all.byView[key] = manifest{begun, value.Bytes(packed), value.Bytes(digest[:])}
	return all.byView[key], nil
}

func (s *Service) packManifest(ctx context.Context, view *fileserver.View, saltenv string) ([]byte, error) {
	listing, err := view.List(ctx, saltenv, "", mostManifestNames)
	if err != nil || listing.Cut() {
		return nil, err
	}
	files, budget := value.NewDict(len(listing.Files)), int64(mostHashedInAll)
	for _, name := range listing.Files {
		files.Set(name, s.describe(ctx, view, saltenv, name, &budget))
	}
	return wire.Marshal(value.DictOf(
		"files", files, "dirs", value.Strings(listing.Dirs), "empty_dirs", value.Strings(listing.EmptyDirs),
		"links", linkTargets(listing.Links), "complete", !listing.Hides,
	))
}

// describe gives [mode, size, hash type, hash], or None for a file that is to be asked about by itself, whatever the reason.
func (s *Service) describe(ctx context.Context, view *fileserver.View, saltenv, name string, budget *int64) value.Value {
	found, err := view.Find(ctx, saltenv, name)
	if err != nil {
		return nil
	}
	if found.Blob != "" {
		return value.NewList(unixMode(found.Mode), int(found.Size), "git", found.Blob)
	}
	if found.Size > min(mostHashedEach, *budget) {
		return nil
	}
	*budget -= found.Size
	file, err := opened(ctx, name, found)
	if err != nil {
		return nil
	}
	sum, err := s.hashes.of(file, s.hashType)
	if err != nil {
		return nil
	}
	return value.NewList(unixMode(found.Mode), int(found.Size), s.hashType, sum.Get("hsum"))
}
