package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/pki"
)

// retryPause keeps a fleet's requests from each trying a remote that has never answered.
const retryPause = 5 * time.Second

// Refs are a remote's branches and tags as one fetch found them. They never change.
type Refs struct {
	// ID lets Remote.RefsByID find them again.
	ID             string
	Branches, Tags map[string]string // the commit of each
	remote         *Remote
}

// Refs returns those of the last good fetch. It fetches first if there has been
// none, or if no master does so; a remote that was never fetched is an error.
func (r *Remote) Refs(ctx context.Context) (*Refs, error) {
	if refs, err := r.readLatest(); err != nil || refs != nil && !r.unattended {
		return refs, err
	}
	r.fetching.Lock()
	defer r.fetching.Unlock()
	refs, err := r.readLatest()
	failure := r.failure
	if r.tried.IsZero() || refs == nil && (failure == nil || time.Since(r.tried) > retryPause) {
		_, failure = r.update(ctx)
		if refs, err = r.readLatest(); refs != nil && failure != nil {
			r.warn(failure)
		}
	}
	if refs == nil && err == nil {
		return nil, fmt.Errorf("a Git remote has never been fetched: %w", failure)
	}
	return refs, err
}

// RefsByID returns refs that were in service lately.
func (r *Remote) RefsByID(id string) (*Refs, error) {
	r.mu.Lock()
	latest := r.latest
	r.mu.Unlock()
	if latest != nil && latest.ID == id {
		return latest, nil
	}
	if isHex(id) {
		if text, err := os.ReadFile(filepath.Join(r.dir, "refs", id)); err == nil {
			return r.parseRefs(id, string(text)), nil
		}
	}
	return nil, fmt.Errorf("the commits of %s that the job began with are not in this cache: run it again", r.URL)
}

// readLatest looks at the disk each time, as another process may have fetched. It returns nil if none ever has.
func (r *Remote) readLatest() (*Refs, error) {
	id, err := os.ReadFile(filepath.Join(r.dir, "latest"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	refs, _ := r.RefsByID(string(id)) // a cache that lacks them is as good as new
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = refs
	return refs, nil
}

// publish puts the output of git show-ref in service.
func (r *Remote) publish(shown string) (changed bool, err error) {
	id, latest := digest(shown), filepath.Join(r.dir, "latest")
	kept := filepath.Join(r.dir, "refs", id)
	if os.Chtimes(kept, time.Time{}, time.Now()) != nil {
		if err := errors.Join(os.MkdirAll(filepath.Dir(kept), 0o700), pki.WriteFile(kept, []byte(shown), 0o600)); err != nil {
			return false, err
		}
	}
	if before, _ := os.ReadFile(latest); string(before) == id {
		return false, nil
	}
	return true, pki.WriteFile(latest, []byte(id), 0o600)
}

func (r *Remote) parseRefs(id, shown string) *Refs {
	refs := &Refs{ID: id, Branches: map[string]string{}, Tags: map[string]string{}, remote: r}
	for line := range strings.Lines(shown) {
		commit, name, _ := strings.Cut(strings.TrimSpace(line), " ")
		if tag, ok := strings.CutPrefix(name, "refs/tags/"); ok {
			refs.Tags[strings.TrimSuffix(tag, "^{}")] = commit // an annotated tag's commit follows it
		} else if rest, ok := strings.CutPrefix(name, "refs/remotes/"); ok {
			_, branch, _ := strings.Cut(rest, "/")
			refs.Branches[branch] = commit
		}
	}
	return refs
}

// Resolve returns the commit that a name means as the first of the kinds
// ("branch", "tag", "sha") that fits, or "" if none does.
func (refs *Refs) Resolve(ctx context.Context, name string, kinds []string) (commit string, err error) {
	for _, kind := range kinds {
		switch {
		case kind == "branch":
			commit = refs.Branches[name]
		case kind == "tag":
			commit = refs.Tags[name]
		case IsCommitID(name):
			commit, err = refs.remote.expand(ctx, name)
		}
		if commit != "" || err != nil {
			break
		}
	}
	return commit, err
}

// IsCommitID reports whether name could be a commit's id, or the start of one.
func IsCommitID(name string) bool { return len(name) >= 4 && len(name) <= 40 && isHex(name) }

func (r *Remote) expand(ctx context.Context, short string) (string, error) {
	if commit, ok := r.expanded.Load(short); ok {
		return commit.(string), nil
	}
	result, err := r.command("rev-parse", "--quiet", "--verify", short+"^{commit}").Run(ctx)
	if err != nil || result.Code != 0 {
		return "", err
	}
	commit := strings.TrimSpace(result.Stdout)
	r.expanded.Store(short, commit)
	return commit, nil
}
