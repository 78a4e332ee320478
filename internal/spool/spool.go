// Package spool is a minion's record, on disk, of each job that acts: that it was
// begun, so that it never runs twice, and its return, until a master has stored that.
//
// A job is the file open/JID, which is synced at both steps, and afterwards the empty
// file done/JID. Whoever runs it or sends its return holds the lock locks/JID.
//
// A syndic runs no jobs, and keeps the returns of others in a Queue.
package spool

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// remembered is how long a finished job is known. A master sends one again for seconds at most.
const remembered = time.Hour

// Why Begin refuses a job.
var (
	ErrSeen = errors.New("the job has been taken before")
	ErrFull = errors.New("the returns that wait for a master have reached spool_max_size")
)

// A Spool is a folder that a daemon shares with its jobs' processes.
type Spool struct {
	Dir      string
	MaxBytes int64
}

// An Entry is an open job. After Mark it has no Master, and of the Job only the id.
type Entry struct {
	Master string
	Job    *value.Dict
	Return *value.Dict // nil until the job has ended
}

func (s Spool) path(folder, jid string) string { return filepath.Join(s.Dir, folder, jid) }

// Begin records that a job is about to run.
func (s Spool) Begin(master string, job *value.Dict) error {
	jid := job.Text("jid")
	if err := jobs.CheckID(jid); err != nil {
		return err
	}
	for _, folder := range []string{"open", "done", "locks"} {
		if err := os.MkdirAll(s.path(folder, ""), 0o700); err != nil {
			return err
		}
	}
	for _, folder := range []string{"open", "done"} { // the order in which it passes through them
		if _, err := os.Lstat(s.path(folder, jid)); err == nil {
			return ErrSeen
		}
	}
	if s.MaxBytes > 0 && s.size() >= s.MaxBytes {
		return ErrFull
	}
	err := s.write(draft.Create, jid, Entry{Master: master, Job: job})
	if errors.Is(err, fs.ErrExist) {
		return ErrSeen
	}
	return err
}

func (s Spool) size() (total int64) {
	for _, jid := range s.Open() {
		if info, err := os.Lstat(s.path("open", jid)); err == nil {
			total += info.Size()
		}
	}
	return total
}

func (s Spool) write(place func(string, func(*os.File) error) error, jid string, e Entry) error {
	fields := value.DictOf("version", version, "master", e.Master, "job", e.Job)
	if e.Return != nil {
		fields.Set("return", e.Return)
	}
	data, err := wire.Marshal(fields)
	if err != nil {
		return err
	}
	return writeSynced(place, s.path("open", jid), data)
}

// Mark is for a job that Begin had no room for. It records the id alone, in an empty file, which a full disk still takes.
func (s Spool) Mark(jid string) error {
	if err := jobs.CheckID(jid); err != nil {
		return err
	}
	return writeSynced(draft.Create, s.path("open", jid), nil)
}

// Open returns the ids of the jobs that are running, or whose returns wait.
func (s Spool) Open() (jids []string) {
	entries, _ := os.ReadDir(s.path("open", "")) // there is no folder before the first job
	for _, entry := range entries {
		if jobs.CheckID(entry.Name()) == nil {
			jids = append(jids, entry.Name())
		}
	}
	return jids
}

// Tidy forgets the jobs that finished long ago, and what a crash left half written.
func (s Spool) Tidy() {
	for _, pattern := range []string{"done/*", "open/.*"} {
		names, _ := fs.Glob(os.DirFS(s.Dir), pattern) // the patterns are valid
		for _, name := range names {
			if info, err := os.Lstat(s.path(name, "")); err == nil && time.Since(info.ModTime()) > remembered {
				os.Remove(s.path(name, ""))
			}
		}
	}
}

// A Claim is the sole right to an open job.
type Claim struct {
	Entry
	// Release gives the claim up. So does the end of the process.
	Release func()

	spool Spool
	jid   string
}

// Claim takes an open job. It fails with a *lock.HeldError while another has it, and with fs.ErrNotExist once it is done.
func (s Spool) Claim(jid string) (*Claim, error) {
	release, err := lock.Try(s.path("locks", jid), "")
	if err != nil {
		return nil, err
	}
	entry, err := s.read(jid)
	if errors.Is(err, fs.ErrNotExist) {
		os.Remove(s.path("locks", jid))
	}
	if err != nil {
		release()
		return nil, err
	}
	return &Claim{Entry: entry, Release: release, spool: s, jid: jid}, nil
}

func (s Spool) read(jid string) (Entry, error) {
	fields, err := readVersioned(s.path("open", jid))
	if fields == nil {
		return Entry{Job: value.DictOf("jid", jid)}, err
	}
	return Entry{fields.Text("master"), fields.Dict("job"), fields.Dict("return")}, nil
}

// Keep stores the job's return.
func (c *Claim) Keep(ret *value.Dict) error {
	c.Return = ret
	return c.spool.write(draft.Replace, c.jid, c.Entry)
}

// Done closes the job. It needs no sync: a return that is sent again is stored once.
func (c *Claim) Done() error {
	done := c.spool.path("done", c.jid)
	if err := os.Rename(c.spool.path("open", c.jid), done); err != nil { // which works on a full disk, too
		return err
	}
	os.Remove(c.spool.path("locks", c.jid))
	return os.Truncate(done, 0)
}
