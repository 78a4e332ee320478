package spool

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// A Queue keeps batches of returns on disk, in order, for one process. Each is a file with a
// number for its name. One goroutine may Push while another takes them.
type Queue struct {
	dir      string
	maxBytes int64

	mu      sync.Mutex
	waiting []batch
	bytes   int64
	next    int64
}

type batch struct {
	name  string
	bytes int64
}

// OpenQueue takes up what an earlier process has left in dir. maxBytes may be 0, for no limit.
func OpenQueue(dir string, maxBytes int64) (*Queue, error) {
	q := &Queue{dir: dir, maxBytes: maxBytes}
	entries, err := os.ReadDir(dir)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, entry := range entries {
		number, notBatch := strconv.ParseInt(entry.Name(), 10, 64)
		if info, err := entry.Info(); err == nil && notBatch == nil {
			q.waiting, q.bytes, q.next = append(q.waiting, batch{entry.Name(), info.Size()}), q.bytes+info.Size(), number+1
		}
	}
	return q, nil
}

// Len returns how many batches wait.
func (q *Queue) Len() int {
	q.mu.Lock()
	defer q.mu.Unlock()
	return len(q.waiting)
}

// Push returns once the returns would survive a crash. It may fail with ErrFull.
func (q *Queue) Push(returns []value.Value) error {
	data, err := wire.Marshal(value.DictOf("version", version, "returns", value.NewList(returns...)))
	if err != nil {
		return err
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.maxBytes > 0 && q.bytes >= q.maxBytes {
		return ErrFull
	}
	b := batch{fmt.Sprintf("%019d", q.next), int64(len(data))}
	if err := os.MkdirAll(q.dir, 0o700); err != nil {
		return err
	}
	if err := writeSynced(draft.Replace, filepath.Join(q.dir, b.name), data); err != nil {
		return err
	}
	q.waiting, q.bytes, q.next = append(q.waiting, b), q.bytes+b.bytes, q.next+1
	return nil
}

// Take gives the oldest batch to deliver, and deletes it if that succeeds. A file that
// cannot be read is left where it is, and passed over from then on. The queue must not be empty.
func (q *Queue) Take(deliver func(returns []value.Value) error) error {
	q.mu.Lock()
	oldest := q.waiting[0]
	q.mu.Unlock()
	path := filepath.Join(q.dir, oldest.name)
	fields, err := readVersioned(path)
	if err == nil {
		if err := deliver(value.Listed(fields.Get("returns"))); err != nil {
			return err
		}
		err = os.Remove(path)
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.waiting, q.bytes = q.waiting[1:], q.bytes-oldest.bytes
	return err
}
