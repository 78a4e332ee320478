package file

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

func (m module) inspectFunctions() []*fn.Function {
	return []*fn.Function{
		fn.ReadOnly("file_exists", m.is(files.File), doc("Report whether a path leads to a regular file.", "file_exists /etc/hosts")),
		fn.ReadOnly("directory_exists", m.is(files.Dir), doc("Report whether a path leads to a directory.", "directory_exists /etc")),
		fn.ReadOnly("is_link", m.is(files.Link), doc("Report whether a path is a symbolic link.", "is_link /etc/localtime")),
		fn.ReadOnly("path_exists_glob", m.pathExistsGlob, doc("Report whether a glob matches anything.", "path_exists_glob '/etc/*.conf'")),
		fn.ReadOnly("access", m.access, doc("Report whether the minion may read, write or run a file.", "access /etc/hosts w")),
		fn.ReadOnly("read", m.read, doc("Return a file's content.", "read /etc/hostname")),
		fn.ReadOnly("readlink", m.readlink, doc("Return a link's target.", "readlink /etc/localtime")),
		fn.ReadOnly("readdir", m.readdir, doc("List a directory, with . and ..", "readdir /etc")),
		fn.ReadOnly("stats", m.stats, doc("Describe a file: type, owner, mode, size and times.", "stats /etc/hosts")),
		fn.ReadOnly("get_mode", m.getMode, doc("Return a file's permissions in octal.", "get_mode /etc/hosts")),
		fn.ReadOnly("get_hash", m.getHash, doc("Return a file's digest in hexadecimal.", "get_hash /etc/hosts form=sha512")),
		fn.ReadOnly("get_sum", m.getHash, doc("Another name for file.get_hash.", "get_sum /etc/hosts md5")),
		fn.ReadOnly("check_hash", m.checkHash, doc("Report whether a file has a digest.", "check_hash /etc/hosts md5:d41d8cd98f00b204e9800998ecf8427e")),
		fn.Acting("find", m.find, doc("List the paths below a directory that meet some tests.", "find /var/log name='*.gz' type=f mtime=+30d")),
	}
}

// is answers as Python's os.path does: what cannot be reached is not there.
func (m module) is(kind files.Kind) fn.Body[pathArgs, bool] {
	return func(ctx context.Context, _ *fn.Job, a pathArgs) (bool, error) {
		info, err := m.lookup(ctx, a.Path, kind != files.Link)
		if errors.Is(err, files.ErrUnsafeLink) { // nothing is read or changed, so the link does no harm
			onDisk, err := os.Stat(ExpandHome(ctx, m.db, a.Path))
			return err == nil && (kind == files.Dir && onDisk.IsDir() || kind == files.File && onDisk.Mode().IsRegular()), nil
		}
		return info.Kind == kind, nil
	}
}

func (m module) pathExistsGlob(ctx context.Context, _ *fn.Job, a pathArgs) (bool, error) {
	matches, err := m.glob(ctx, a.Path)
	return len(matches) > 0, err
}

func (m module) glob(ctx context.Context, pattern string) ([]string, error) {
	return files.Glob(ExpandHome(ctx, m.db, pattern))
}

type accessArgs struct {
	pathArgs
	Mode string `arg:"mode,required" doc:"One of f (exists), r, w and x."`
}

func (m module) access(ctx context.Context, _ *fn.Job, a accessArgs) (bool, error) {
	bits, known := map[string]files.Mode{"f": 0, "r": 4, "w": 2, "x": 1}[a.Mode]
	if !known {
		return false, fmt.Errorf("the mode must be f, r, w or x, not '%s'", a.Mode)
	}
	return files.Accessible(ExpandHome(ctx, m.db, a.Path), bits), nil
}

func (m module) content(ctx context.Context, name string) (files.Content, error) {
	info, err := m.existing(ctx, name, true)
	if err != nil {
		return files.Content{}, err
	}
	return m.fs.Content(info)
}

type readArgs struct {
	pathArgs
	Binary bool `arg:"binary" doc:"Return bytes instead of text."`
}

func (m module) read(ctx context.Context, _ *fn.Job, a readArgs) (value.Value, error) {
	content, err := m.content(ctx, a.Path)
	if err != nil {
		return nil, err
	}
	data, err := content.Bytes()
	if a.Binary || err != nil {
		return value.Bytes(data), err
	}
	if !utf8.Valid(data) {
		return nil, fmt.Errorf("%s is not UTF-8 text; give binary=True to read it", a.Path)
	}
	return string(data), nil
}

type readlinkArgs struct {
	pathArgs
	Canonicalize bool `arg:"canonicalize" doc:"Return the absolute path at the end of all links."`
}

func (m module) readlink(ctx context.Context, _ *fn.Job, a readlinkArgs) (string, error) {
	info, err := m.lookup(ctx, a.Path, a.Canonicalize)
	if a.Canonicalize || err != nil {
		return info.Path, err
	}
	if info.Kind != files.Link {
		return "", fmt.Errorf("%s is not a symbolic link", a.Path)
	}
	return info.Target, nil
}

func (m module) readdir(ctx context.Context, _ *fn.Job, a pathArgs) ([]string, error) {
	dir, err := m.existing(ctx, a.Path, true)
	if err != nil {
		return nil, err
	}
	entries, err := m.fs.List(dir)
	names := []string{".", ".."}
	for _, entry := range entries {
		names = append(names, filepath.Base(entry.Path))
	}
	return names, err
}

type statArgs struct {
	pathArgs
	FollowSymlinks bool `arg:"follow_symlinks" default:"true" doc:"Describe what a link leads to."`
}

type statsArgs struct {
	pathArgs
	HashType       string `arg:"hash_type" doc:"Also give this digest, as sum."`
	FollowSymlinks bool   `arg:"follow_symlinks" default:"true" doc:"Describe what a link leads to."`
}

func (m module) stats(ctx context.Context, _ *fn.Job, a statsArgs) (*value.Dict, error) {
	info, err := m.existing(ctx, a.Path, a.FollowSymlinks)
	if err != nil {
		return nil, err
	}
	details, detailsErr := files.DetailsOf(info)
	user, userErr := m.db.UserName(ctx, info.UID)
	group, groupErr := m.db.GroupName(ctx, info.GID)
	final, finalErr := m.lookup(ctx, a.Path, true)
	stats := value.DictOf(
		"inode", value.From(details.Inode), "uid", info.UID, "gid", info.GID, "group", group, "user", user,
		"atime", seconds(details.Accessed), "mtime", seconds(details.Modified), "ctime", seconds(details.Changed),
		"size", int(info.Size), "mode", info.Mode.String(), "type", details.Type, "target", final.Path,
	)
	if err = errors.Join(detailsErr, userErr, groupErr, finalErr); err == nil && a.HashType != "" {
		var sum string
		sum, err = m.getHash(ctx, nil, getHashArgs{pathArgs: a.pathArgs, Form: a.HashType})
		stats.Set("sum", sum)
	}
	return stats, err
}

func (m module) getMode(ctx context.Context, _ *fn.Job, a statArgs) (string, error) {
	info, err := m.existing(ctx, a.Path, a.FollowSymlinks)
	return info.Mode.String(), err
}

type getHashArgs struct {
	pathArgs
	Form      string `arg:"form" default:"sha256" doc:"Digest name, such as sha512."`
	ChunkSize int    `arg:"chunk_size" default:"65536" doc:"Makes no difference to the digest."`
}

func (m module) getHash(ctx context.Context, _ *fn.Job, a getHashArgs) (string, error) {
	content, err := m.content(ctx, a.Path)
	if err != nil {
		return "", err
	}
	return content.Digest(a.Form)
}

type checkHashArgs struct {
	pathArgs
	FileHash string `arg:"file_hash,required" doc:"The digest, with or without its name."`
}

func (m module) checkHash(ctx context.Context, _ *fn.Job, a checkHashArgs) (bool, error) {
	digest, ok := source.ParseDigest(a.FileHash)
	if !ok {
		return false, fmt.Errorf("'%s' is not a digest, such as sha256=HEX", a.FileHash)
	}
	content, err := m.content(ctx, a.Path)
	if err != nil {
		return false, err
	}
	return digest.Matches(content)
}
