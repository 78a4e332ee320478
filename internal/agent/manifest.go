package agent

import (
	"context"
	"crypto"
	"crypto/sha256"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// request sends a file command. On the link it keeps to the commits that the first answer came from.
func (f *remoteFiles) request(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
	if !f.agent.Linked() {
		return f.agent.Request(ctx, command, load)
	}
	f.pinning.Lock()
	pin := f.pin
	if pin == nil {
		defer f.pinning.Unlock() // the others wait to hear the view
	} else {
		f.pinning.Unlock()
	}
	load = load.Clone()
	load.Set("view", pin)
	reply, err := f.agent.requestDict(ctx, "brine"+command, load)
	if err != nil {
		return nil, err
	}
	if reply.Has("error") {
		return nil, errors.New("the master's file server failed: " + reply.Text("error"))
	}
	if pin == nil {
		f.pin = reply.Text("view")
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	f.commits.Merge(reply.Dict("commits"), false)
	return reply.Get("result"), nil
}

// Commits returns {saltenv: {remote: commit}} for what the job has read, or nil if none of it came from Git.
func (f *remoteFiles) Commits() *value.Dict {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.commits.Len() == 0 {
		return nil
	}
	return f.commits.Copy()
}

// manifestFor returns the manifest of q's environment, or nil if q is to be put to the master. The first subject
// in an environment always is: a job may want one file, and a highstate looks for a top file in every branch.
func (f *remoteFiles) manifestFor(ctx context.Context, q question) (*value.Dict, error) {
	first, _ := f.firstSubjects.get(q.saltenv, func() (string, error) { return q.subject, nil })
	if first == q.subject || !f.agent.Linked() {
		return nil, nil
	}
	return f.manifests.get(q.saltenv, func() (*value.Dict, error) { return f.fetchManifest(ctx, q.saltenv) })
}

// fetchManifest keeps a copy, so that the master need not send one that has not changed.
func (f *remoteFiles) fetchManifest(ctx context.Context, saltenv string) (*value.Dict, error) {
	kept := filepath.Join(f.agent.options.CacheDir, "manifests", url.QueryEscape(saltenv)+".msgpack")
	packed, _ := os.ReadFile(kept) // any fault gives another digest
	digest := sha256.Sum256(packed)
	reply, err := f.request(ctx, "_manifest", value.DictOf("saltenv", saltenv, "have", value.Bytes(digest[:])))
	if err != nil || reply == false {
		return nil, err
	}
	if reply != true {
		if packed = wire.Binary(reply); pki.MakePrivateDir(filepath.Dir(kept)) == nil {
			_ = draft.Write(kept, packed) // without a copy it is only sent again
		}
	}
	return wire.UnmarshalDict(packed)
}

// A listedFile is what a manifest says of a file.
type listedFile struct {
	mode int
	sum  checksum
}

// lookUp returns nil if the master has to be asked, and NotFound if the manifest rules the file out.
func (f *remoteFiles) lookUp(ctx context.Context, saltenv, name string) (*listedFile, error) {
	manifest, err := f.manifestFor(ctx, question{saltenv: saltenv, subject: name})
	if manifest == nil {
		return nil, err
	}
	entry, listed := manifest.Dict("files").Lookup(path.Clean(name))
	if !listed && value.Truthy(manifest.Get("complete")) {
		return nil, fileserver.NotFound(saltenv, name)
	}
	fields, _ := value.Sequence(entry)
	if len(fields) < 4 {
		return nil, nil
	}
	file := &listedFile{sum: checksum{hex: value.Str(fields[3])}}
	file.mode, _ = fields[0].(int)
	if fields[2] == "git" {
		file.sum.kind, file.sum.header = crypto.SHA1, fmt.Sprintf("blob %v\x00", fields[1])
	} else {
		file.sum.kind, err = pki.HashType(value.Str(fields[2]))
	}
	return file, err
}

// listFrom gives a manifest's answer to a listing command, for the whole environment.
func listFrom(manifest *value.Dict, command string) value.Value {
	switch command {
	case "_file_list":
		return value.NewList(manifest.Dict("files").Keys()...)
	case "_dir_list":
		return manifest.Get("dirs")
	case "_file_list_emptydirs":
		return manifest.Get("empty_dirs")
	}
	return manifest.Get("links")
}
