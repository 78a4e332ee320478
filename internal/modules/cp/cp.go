// Package cp is the execution module that lists the file server's files and
// copies them to this host.
package cp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	*source.Fetcher
	request Request
}

// New returns the module's functions.
func New(sources *source.Fetcher, request Request) []*fn.Function {
	m := module{sources, request}
	doc := fn.Docs("cp")
	return []*fn.Function{
		fn.ReadOnly("envs", m.envs, doc("List the file server's environments.", "envs")),
		fn.ReadOnly("list_master", m.listFiles, doc("List the file server's files.", "list_master prefix=web/")),
		fn.ReadOnly("list_master_dirs", m.listDirs, doc("List the file server's folders.", "list_master_dirs")),
		fn.ReadOnly("list_master_symlinks", m.listSymlinks, doc("Map the file server's links to their targets.", "list_master_symlinks")),
		fn.ReadOnly("list_states", m.listStates, doc("List the SLS files by their dotted names.", "list_states")),
		fn.ReadOnly("list_minion", m.listMinion, doc("List the files in this host's cache.", "list_minion")),
		fn.ReadOnly("is_cached", m.isCached, doc("Return where a file is cached, or an empty string.", "is_cached salt://motd")),
		fn.ReadOnly("stat_file", m.statFile, doc("Return a file's permissions, or None.", "stat_file salt://motd")),
		fn.Acting("hash_file", m.hashFile, doc("Return a file's digest, by the option hash_type.", "hash_file salt://motd")),
		fn.Acting("get_file_str", m.getFileStr, doc("Return a file's text, or False.", "get_file_str salt://motd")),
		fn.Acting("get_file", m.getFile, doc("Copy a file to this host; return its path, or an empty string if there is none.", "get_file salt://motd /etc/motd")),
		fn.Acting("get_dir", m.getDir, doc("Copy a folder into a folder of this host, and return the paths.", "get_dir salt://web/site /srv/www")),
		fn.Acting("get_template", m.getTemplate, doc("Render a template into a file, and return its path.", "get_template salt://motd.j2 /etc/motd owner=ops")),
		fn.Acting("get_url", m.getURL, doc("Copy a URL to this host, or with dest=None return its text.", "get_url https://example.com/a.tgz /srv/a.tgz")),
		fn.Acting("push", m.push, doc("Copy a file to the master, which must have file_recv set.", "push /var/log/syslog")),
		fn.Acting("push_dir", m.pushDir, doc("Copy the files below a folder to the master.", "push_dir /etc/nginx glob='*.conf'")),
		fn.Acting("recv", m.recv, doc("Write the files that salt-cp sends.", "recv '{motd: hello}' /etc")),
		fn.Acting("recv_chunked", m.recvChunked, doc("Write a piece of a file that salt-cp --chunked sends.", "recv_chunked /srv/empty None")),
		fn.Acting("cache_file", m.cacheFile, doc("Copy a file into the cache; return its path there, or False.", "cache_file salt://motd")),
		fn.Acting("cache_files", m.cacheFiles, doc("Copy several files into the cache.", "cache_files salt://motd,salt://issue")),
		fn.Acting("cache_dir", m.cacheDir, doc("Copy a folder into the cache.", "cache_dir salt://web include_pat='*.conf'")),
		fn.Acting("cache_master", m.cacheMaster, doc("Copy a whole environment into the cache.", "cache_master")),
		fn.Acting("cache_local_file", m.cacheLocalFile, doc("Copy a file of this host into the cache.", "cache_local_file /etc/hosts")),
	}
}

type saltenvArg struct {
	Saltenv string `arg:"saltenv" doc:"The environment; by default the option saltenv, or base."`
}

func (a saltenvArg) env(job *fn.Job) string {
	return cmp.Or(a.Saltenv, job.Opts().Text("saltenv"), "base")
}

func (a saltenvArg) ref(job *fn.Job, url string) source.Ref {
	return source.Ref{URL: url, Saltenv: a.env(job), SkipVerify: true}
}

type pathArg struct {
	Path string `arg:"path,required" doc:"The source, such as salt://web/nginx.conf."`
}

type fileArgs struct {
	pathArg
	saltenvArg
}

// orIfMissing replaces the error for a missing source by Salt's result for one.
func orIfMissing(missing, result value.Value, err error) (value.Value, error) {
	if _, ok := errors.AsType[*source.NotFoundError](err); ok {
		return missing, nil
	}
	return result, err
}

func (m module) envs(ctx context.Context, _ *fn.Job, _ fn.NoArgs) ([]string, error) {
	return m.Server.Envs(ctx)
}

type listArgs struct {
	saltenvArg
	Prefix string `arg:"prefix" default:"" doc:"What the paths must begin with."`
}

func (m module) listFiles(ctx context.Context, job *fn.Job, a listArgs) ([]string, error) {
	return m.Server.Files(ctx, a.env(job), fileserver.SaltPrefix(a.Prefix))
}

func (m module) listDirs(ctx context.Context, job *fn.Job, a listArgs) ([]string, error) {
	return m.Server.Dirs(ctx, a.env(job), fileserver.SaltPrefix(a.Prefix))
}

func (m module) listSymlinks(ctx context.Context, job *fn.Job, a listArgs) (map[string]string, error) {
	return m.Server.Symlinks(ctx, a.env(job), fileserver.SaltPrefix(a.Prefix))
}

func (m module) listStates(ctx context.Context, job *fn.Job, a saltenvArg) ([]string, error) {
	return fileserver.SLSNames(ctx, m.Server, a.env(job))
}

func (m module) getFileStr(ctx context.Context, job *fn.Job, a fileArgs) (value.Value, error) {
	data, err := m.Read(ctx, job, a.ref(job, a.Path))
	return orIfMissing(false, strings.ReplaceAll(string(data), "\r\n", "\n"), err)
}

func (m module) hashFile(ctx context.Context, job *fn.Job, a fileArgs) (value.Value, error) {
	content, err := m.Content(ctx, job, a.ref(job, a.Path))
	if err != nil {
		return orIfMissing("", nil, err)
	}
	form := cmp.Or(job.Opts().Text("hash_type"), "sha256")
	digest, err := content.Digest(form)
	return value.DictOf("hsum", digest, "hash_type", form), err
}

type statArgs struct {
	fileArgs
	Octal bool `arg:"octal" default:"true" doc:"Return four digits, not the number that stat gives."`
}

func (m module) statFile(ctx context.Context, job *fn.Job, a statArgs) (value.Value, error) {
	const regularFile = 0o100000
	switch mode, err := m.Mode(ctx, job, a.ref(job, a.Path)); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, nil
	case a.Octal:
		return mode.String(), err
	default:
		return regularFile | int(mode), err
	}
}

// folder splits the URL of a folder on the file server; the path ends in a slash unless it is the root.
func folder(url, saltenv string) (env, path string, err error) {
	env, path, ok := fileserver.ParseURL(url, saltenv)
	if !ok {
		return "", "", fmt.Errorf("'%s' is not a %s URL", url, fileserver.Scheme)
	}
	return env, strings.TrimPrefix(strings.TrimRight(path, "/")+"/", "/"), nil
}

// listed is the source for a path that the file server listed; the bar keeps a '?' in it literal.
func listed(saltenv, path string) source.Ref {
	return source.Ref{URL: fileserver.Scheme + "|" + path, Saltenv: saltenv}
}
