package beacons

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"math/bits"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"github.com/brine-project/brine/internal/beacon"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

const (
	// maxUnread bounds the reads that wait for a poll. Past it the kernel's own queue fills, and reports that it overflowed.
	maxUnread = 256
	// missingRetry is how often a path that does not exist is looked for.
	missingRetry = time.Second
)

// bitNames names each bit of a mask, from the lowest.
func bitNames() []string {
	return strings.Split("access modify attrib close_write close_nowrite open moved_from moved_to create delete delete_self move_self  unmount q_overflow ignored", " ")
}

// A watchRule is one entry of the setting files.
type watchRule struct {
	Mask    []string      `arg:"mask"`
	Recurse bool          `arg:"recurse"`
	AutoAdd bool          `arg:"auto_add"`
	Exclude []value.Value `arg:"exclude"`

	path     string
	bits     uint32
	patterns []*pyre.Regexp
	prefixes []string // or globs
}

func (r *watchRule) compile(path string) error {
	r.path = filepath.Clean(path)
	if r.Mask == nil {
		r.Mask = []string{"create", "delete", "modify"}
	}
	others := map[string]uint32{"excl_unlink": unix.IN_EXCL_UNLINK, "oneshot": unix.IN_ONESHOT, "onlydir": unix.IN_ONLYDIR, "dont_follow": unix.IN_DONT_FOLLOW}
	for _, name := range r.Mask {
		if i := slices.Index(bitNames(), name); i >= 0 && name != "" {
			r.bits |= 1 << i
		} else if r.bits |= others[name]; others[name] == 0 {
			return diag.Errorf(diag.Config, diag.Pos{}, "the mask of %s has no '%s'", path, name).Suggest(name, bitNames())
		}
	}
	for _, item := range r.Exclude {
		sole, hasOptions := value.Sole(item)
		if !hasOptions {
			sole.Key = item
		}
		if isRegex, _ := value.Child(sole.Value, "regex"); !value.Truthy(isRegex) {
			r.prefixes = append(r.prefixes, value.Str(sole.Key))
			continue
		}
		pattern, err := pyre.Compile(value.Str(sole.Key), 0, 0)
		if err != nil {
			return err
		}
		r.patterns = append(r.patterns, pattern)
	}
	return nil
}

func (r *watchRule) excludes(path string) bool {
	return slices.ContainsFunc(r.prefixes, func(p string) bool { return strings.HasPrefix(path, p) || pyre.Fnmatch(p, path) }) ||
		slices.ContainsFunc(r.patterns, func(p *pyre.Regexp) bool { match, _ := p.Search(path); return match != nil })
}

type watch struct {
	path string
	rule *watchRule
}

// inotify tells of changes to files as the kernel reports them.
type inotify struct {
	rules    []watchRule
	coalesce bool

	fd      int
	file    *os.File // nil before the first poll
	watches map[int32]watch
	unread  chan []byte
	ready   chan struct{}
	closed  chan struct{}
	retry   *time.Timer
}

func newInotify(c beacon.Config) (beacon.Beacon, error) {
	s, err := decode[struct {
		Files    *value.Dict `arg:"files"`
		Coalesce bool        `arg:"coalesce"`
	}](c, "files")
	paths, rules, rulesErr := eachDecoded[watchRule](s.Files)
	for i := range rules {
		err = errors.Join(err, rules[i].compile(paths[i]))
	}
	return &inotify{
		rules: rules, coalesce: s.Coalesce, watches: map[int32]watch{},
		unread: make(chan []byte, maxUnread), ready: make(chan struct{}, 1), closed: make(chan struct{}),
	}, errors.Join(err, rulesErr)
}

func (n *inotify) Ready() <-chan struct{} { return n.ready }

func (n *inotify) wake() {
	select {
	case n.ready <- struct{}{}:
	default:
	}
}

func (n *inotify) wakeLater() {
	if n.retry == nil {
		n.retry = time.AfterFunc(missingRetry, n.wake)
	}
	n.retry.Reset(missingRetry)
}

func (n *inotify) Close() {
	close(n.closed)
	if n.file != nil {
		n.file.Close()
	}
}

func (n *inotify) open() (err error) {
	if n.fd, err = unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK); err != nil {
		n.wakeLater()
		return fmt.Errorf("cannot start inotify (see fs.inotify.max_user_instances): %w", err)
	}
	n.file = os.NewFile(uintptr(n.fd), "inotify")
	go func() {
		for buffer := make([]byte, 4096); ; n.wake() {
			size, err := n.file.Read(buffer)
			if err != nil {
				return
			}
			select {
			case n.unread <- slices.Clone(buffer[:size]):
			case <-n.closed:
				return
			}
		}
	}()
	return nil
}

func (n *inotify) Poll(context.Context) (events []*value.Dict, err error) {
	if n.file == nil {
		if err := n.open(); err != nil {
			return nil, err
		}
	}
	seen := map[[2]string]bool{}
	for range len(n.unread) {
		for data := <-n.unread; len(data) >= unix.SizeofInotifyEvent; {
			descriptor, mask := int32(binary.NativeEndian.Uint32(data)), binary.NativeEndian.Uint32(data[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(data[12:]))
			e, eventErr := n.take(descriptor, mask, unix.ByteSliceToString(data[unix.SizeofInotifyEvent:end]))
			if key := [2]string{e.Text("path"), e.Text("change")}; e != nil && !seen[key] {
				events, seen[key] = append(events, e), n.coalesce
			}
			data, err = data[end:], cmp.Or(err, eventErr)
		}
	}
	return events, cmp.Or(err, n.watchRoots())
}

// take follows one of the kernel's events, and returns the beacon's for it, or nil.
func (n *inotify) take(descriptor int32, mask uint32, name string) (_ *value.Dict, err error) {
	if mask&unix.IN_Q_OVERFLOW != 0 {
		return nil, errors.New("changes came faster than they could be told, and some were lost")
	}
	w, known := n.watches[descriptor]
	path := filepath.Join(w.path, name)
	if !known || w.rule.excludes(path) {
		return nil, nil
	}
	switch {
	case mask&unix.IN_IGNORED != 0:
		delete(n.watches, descriptor)
	case mask&unix.IN_MOVE_SELF != 0 && w.path == w.rule.path: // the path is watched, not what was there
		_, _ = unix.InotifyRmWatch(n.fd, uint32(descriptor)) // IN_IGNORED follows, even if it has gone
	case mask&unix.IN_ISDIR != 0 && mask&(unix.IN_CREATE|unix.IN_MOVED_TO) != 0 && w.rule.AutoAdd:
		err = n.add(path, w.rule, true)
	}
	if mask&(w.rule.bits|unix.IN_IGNORED) == 0 {
		return nil, err
	}
	change := "IN_" + strings.ToUpper(bitNames()[bits.TrailingZeros32(mask)])
	if mask&unix.IN_ISDIR != 0 {
		change += "|IN_ISDIR"
	}
	return value.DictOf("tag", w.path, "path", path, "change", change), err
}

// watchRoots watches each rule's path that is not watched yet, or no longer.
func (n *inotify) watchRoots() (err error) {
	watched := map[*watchRule]bool{}
	for _, w := range n.watches {
		watched[w.rule] = watched[w.rule] || w.path == w.rule.path
	}
	for i := range n.rules {
		if rule := &n.rules[i]; !watched[rule] {
			if _, missing := os.Stat(rule.path); missing != nil {
				n.wakeLater()
			}
			err = errors.Join(err, n.add(rule.path, rule, rule.Recurse))
		}
	}
	return err
}

func (n *inotify) add(path string, rule *watchRule, recurse bool) error {
	mask := rule.bits | unix.IN_MOVE_SELF | unix.IN_MASK_ADD
	if rule.AutoAdd {
		mask |= unix.IN_CREATE | unix.IN_MOVED_TO
	}
	descriptor, err := unix.InotifyAddWatch(n.fd, path, mask)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("cannot watch %s (see fs.inotify.max_user_watches): %w", path, err)
	}
	n.watches[int32(descriptor)] = watch{path, rule}
	if !recurse {
		return nil
	}
	entries, _ := os.ReadDir(path) // a file has none
	for _, entry := range entries {
		if child := filepath.Join(path, entry.Name()); entry.IsDir() && !rule.excludes(child) {
			err = cmp.Or(err, n.add(child, rule, true))
		}
	}
	return err
}
