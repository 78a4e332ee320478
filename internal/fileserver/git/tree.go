package git

import (
	"context"
	"fmt"
	"io/fs"
	"iter"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/host/proc"
)

const (
	// mostHeldEntries bounds the memory that a remote's trees take.
	mostHeldEntries = 200_000
	mostLinks       = 40
)

// Tree is the content of one commit, without its submodules.
type Tree struct {
	remote  *Remote
	entries []Entry // by path
}

// Entry is a file, folder or symbolic link.
type Entry struct {
	Path string
	Mode fs.FileMode
	Size int64
	// ID is the SHA-1 of "blob SIZE\0" and the content.
	ID string
}

// Tree reads a commit that Refs.Resolve gave.
func (r *Remote) Tree(ctx context.Context, commit string) (*Tree, error) {
	r.mu.Lock()
	tree := r.trees[commit]
	r.mu.Unlock()
	if tree != nil {
		return tree, nil
	}
	name, err := r.saved(ctx, filepath.Join("trees", commit, "list"), "ls-tree", "-r", "-t", "-l", "-z", commit)
	if err != nil {
		return nil, err
	}
	listed, err := os.ReadFile(name)
	if err != nil {
		return nil, r.unreadable(err)
	}
	tree = &Tree{r, parseEntries(string(listed))}
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.held += len(tree.entries); r.trees == nil || r.held > mostHeldEntries {
		r.trees, r.held = map[string]*Tree{}, len(tree.entries)
	}
	r.trees[commit] = tree
	return tree, nil
}

func parseEntries(listed string) []Entry {
	var entries []Entry
	for line := range strings.SplitSeq(listed, "\x00") {
		head, name, _ := strings.Cut(line, "\t")
		fields := strings.Fields(head) // mode, type, id, size
		if len(fields) != 4 || fields[1] == "commit" || !fs.ValidPath(name) {
			continue
		}
		e := Entry{Path: name, Mode: 0o644, ID: fields[2]}
		e.Size, _ = strconv.ParseInt(fields[3], 10, 64) // a folder has none
		switch fields[0] {
		case "040000":
			e.Mode = fs.ModeDir
		case "120000":
			e.Mode = fs.ModeSymlink
		case "100755":
			e.Mode = 0o755
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Path, b.Path) })
	return entries
}

func (t *Tree) search(name string) (int, bool) {
	return slices.BinarySearchFunc(t.entries, name, func(e Entry, name string) int { return strings.Compare(e.Path, name) })
}

// From gives the entries whose paths begin with prefix, in order.
func (t *Tree) From(prefix string) iter.Seq[Entry] {
	return func(yield func(Entry) bool) {
		first, _ := t.search(prefix)
		for _, e := range t.entries[first:] {
			if !strings.HasPrefix(e.Path, prefix) || !yield(e) {
				return
			}
		}
	}
}

// Find returns the file or folder at name. Links are followed inside the commit; one that leaves it leads nowhere.
func (t *Tree) Find(ctx context.Context, name string) (found Entry, ok bool, err error) {
	found = Entry{Path: ".", Mode: fs.ModeDir}
	for parts, links := strings.Split(name, "/"), 0; len(parts) > 0; {
		next := path.Join(found.Path, parts[0])
		parts = parts[1:]
		i, exists := t.search(next)
		switch {
		case next == ".":
			found = Entry{Path: ".", Mode: fs.ModeDir}
		case !exists:
			return Entry{}, false, nil
		case t.entries[i].Mode != fs.ModeSymlink:
			found = t.entries[i]
		default:
			target, err := t.Target(ctx, t.entries[i])
			if links++; err != nil || path.IsAbs(target) || links > mostLinks {
				return Entry{}, false, err
			}
			parts = append(strings.Split(target, "/"), parts...)
		}
	}
	return found, true, nil
}

// Target reads a symbolic link.
func (t *Tree) Target(ctx context.Context, link Entry) (string, error) {
	name, err := t.Local(ctx, link)
	if err != nil {
		return "", err
	}
	target, err := os.ReadFile(name)
	return string(target), err
}

// Local returns the name of a file with the entry's content, which never changes.
func (t *Tree) Local(ctx context.Context, e Entry) (string, error) {
	return t.remote.saved(ctx, filepath.Join("blobs", e.ID, filepath.Base(e.Path)), "cat-file", "blob", e.ID)
}

// saved returns the file in the cache that holds a git command's output, running it if need be.
func (r *Remote) saved(ctx context.Context, name string, args ...string) (string, error) {
	name = filepath.Join(r.dir, name)
	folder := filepath.Dir(name)
	if _, err := os.Stat(name); err == nil {
		_ = os.Chtimes(folder, time.Time{}, time.Now()) // only to put off pruning
		return name, nil
	}
	err := os.MkdirAll(folder, 0o700)
	if err == nil {
		err = draft.Replace(name, func(file *os.File) error {
			var complaint strings.Builder
			git := exec.CommandContext(ctx, proc.Which(ctx, "git"), r.command(args...).Args[1:]...)
			git.Stdout, git.Stderr = file, &complaint
			if err := git.Run(); err != nil {
				return fmt.Errorf("git %s: %w: %s", args[0], err, strings.TrimSpace(complaint.String()))
			}
			return file.Sync()
		})
	}
	if err != nil {
		return "", r.unreadable(err)
	}
	return name, nil
}

// unreadable does not wrap err: a fault in the cache must not pass for a file that the commit lacks.
func (r *Remote) unreadable(err error) error {
	return fmt.Errorf("cannot read the copy of %s in %s, which may be deleted: %s", r.URL, r.dir, err.Error())
}
