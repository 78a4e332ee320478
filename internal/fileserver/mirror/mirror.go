// Package mirror is a master's copy of the files and pillar in a console's database, which it serves
// whether or not the console is there. One file lists everything, and is replaced at once. The others
// are named by their digests, so no name from the console is ever a path on the master.
package mirror

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"sync"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const (
	indexName  = "index"
	blobFolder = "files"
)

// A Snapshot is one version of the content. It must not be changed.
type Snapshot struct {
	Version string
	// Files has the SHA-256 of each file in hexadecimal, by environment and path.
	Files map[string]map[string]string
	// Pillars are in the order in which they are merged.
	Pillars []Pillar
}

// A Pillar is plain data, for the minions that any of its targets match.
type Pillar struct {
	Name    string
	Data    *value.Dict
	Targets []Target
}

// A Target chooses minions, as tgt and tgt_type do.
type Target struct{ Expression, Type string }

// A Mirror is safe for concurrent use. Any number of processes may read it, and one may write.
type Mirror struct {
	dir string

	mu       sync.Mutex
	index    fs.FileInfo
	snapshot *Snapshot
}

// Open returns the mirror of the master with these options. It does not touch the disk.
func Open(opts *value.Dict) *Mirror {
	return &Mirror{dir: filepath.Join(opts.Text("root_dir"), "var", "lib", "brine", "master", "console-mirror"), snapshot: &Snapshot{}}
}

// Current returns the latest snapshot: the same one until there is a newer, and an empty one before the first.
func (m *Mirror) Current() (*Snapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	path := filepath.Join(m.dir, indexName)
	info, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		if m.index != nil {
			m.index, m.snapshot = nil, &Snapshot{}
		}
		return m.snapshot, nil
	} else if err != nil {
		return nil, err
	}
	if m.index != nil && os.SameFile(m.index, info) && m.index.ModTime().Equal(info.ModTime()) {
		return m.snapshot, nil
	}
	packed, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	index, err := wire.UnmarshalExact(packed)
	if err != nil {
		return nil, fmt.Errorf("%s is damaged (%w): delete it, and the console will send it again", path, err)
	}
	m.index, m.snapshot = info, snapshotOf(index)
	return m.snapshot, nil
}

// Path returns the local name of the file with a digest of a Snapshot's.
func (m *Mirror) Path(digest string) string { return filepath.Join(m.dir, blobFolder, digest) }

func snapshotOf(index *value.Dict) *Snapshot {
	s := &Snapshot{Version: index.Text("version"), Files: map[string]map[string]string{}}
	for _, saltenv := range index.Dict("files").Names() {
		s.Files[saltenv] = map[string]string{}
		for path, digest := range index.Dict("files").Dict(saltenv).All() {
			s.Files[saltenv][value.Str(path)] = value.Str(digest)
		}
	}
	for _, item := range value.Listed(index.Get("pillars")) {
		fields, _ := item.(*value.Dict)
		p := Pillar{Name: fields.Text("name"), Data: fields.Dict("data")}
		for _, item := range value.Listed(fields.Get("targets")) {
			target, _ := item.(*value.Dict)
			p.Targets = append(p.Targets, Target{Expression: target.Text("tgt"), Type: target.Text("tgt_type")})
		}
		s.Pillars = append(s.Pillars, p)
	}
	return s
}

func (s *Snapshot) asIndex() *value.Dict {
	files, pillars := value.NewDict(len(s.Files)), value.NewList()
	for saltenv, digests := range s.Files {
		files.Set(saltenv, value.From(digests))
	}
	for _, p := range s.Pillars {
		targets := value.NewList()
		for _, t := range p.Targets {
			targets.Append(value.DictOf("tgt", t.Expression, "tgt_type", t.Type))
		}
		pillars.Append(value.DictOf("name", p.Name, "data", p.Data, "targets", targets))
	}
	return value.DictOf("version", s.Version, "files", files, "pillars", pillars)
}
