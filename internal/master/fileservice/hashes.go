package fileservice

import (
	"io/fs"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// hashCache remembers the digests of files that have not changed since.
type hashCache struct {
	mu     sync.Mutex
	byPath map[string]hashedFile
}

type hashedFile struct {
	info fs.FileInfo
	sum  string
}

const (
	maxHashedFiles = 200_000
	// A file changed this recently could change again without its time doing so.
	settlingTime = 2 * time.Second
)

func (h *hashCache) of(file *servedFile, hashType string) (*value.Dict, error) {
	h.mu.Lock()
	known, ok := h.byPath[file.local]
	h.mu.Unlock()
	if !ok || !pki.Unchanged(known.info, file.info) {
		settled := time.Since(file.info.ModTime()) > settlingTime
		kind, err := pki.HashType(hashType)
		if err != nil {
			return nil, err
		}
		sum, err := pki.HashFile(kind, file.local)
		if err != nil {
			return nil, err
		}
		if known = (hashedFile{file.info, sum}); settled {
			h.remember(file.local, known)
		}
	}
	return value.DictOf("hsum", known.sum, "hash_type", hashType), nil
}

func (h *hashCache) remember(path string, file hashedFile) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byPath == nil || len(h.byPath) >= maxHashedFiles {
		h.byPath = map[string]hashedFile{}
	}
	h.byPath[path] = file
}
