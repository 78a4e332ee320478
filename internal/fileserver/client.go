// Package fileserver serves the files behind salt:// URLs.
package fileserver

import (
	"context"
	"fmt"
	"io/fs"
	"net/url"
	"strings"
)

// Client reads an environment's files, from local roots or from a master.
// Paths are slash-separated and relative; lists are sorted, and a prefix is a
// plain string prefix. A missing file gives an error that is fs.ErrNotExist.
// A Client is made for one job and may remember answers; it is safe for concurrent use.
type Client interface {
	Envs(ctx context.Context) ([]string, error)
	Files(ctx context.Context, saltenv, prefix string) ([]string, error)
	Dirs(ctx context.Context, saltenv, prefix string) ([]string, error)
	EmptyDirs(ctx context.Context, saltenv, prefix string) ([]string, error)
	// Symlinks maps each link to its target.
	Symlinks(ctx context.Context, saltenv, prefix string) (map[string]string, error)
	// Fetch returns the name of a local file with the content, which the caller must not change.
	Fetch(ctx context.Context, saltenv, path string) (string, error)
	// Read returns the content, which the caller must not change.
	Read(ctx context.Context, saltenv, path string) ([]byte, error)
	// Mode returns the permissions that the file has on the server.
	Mode(ctx context.Context, saltenv, path string) (fs.FileMode, error)
}

// SaltPrefix is a prefix as Salt's commands take it: slashes around it do not count, so "web/" also lists "website".
func SaltPrefix(prefix string) string { return strings.Trim(prefix, "/") }

// Scheme begins a file server URL.
const Scheme = "salt://"

// ParseURL splits "salt://path?saltenv=x", and reports whether text is such a
// URL. The environment is saltenv unless the URL names one.
func ParseURL(text, saltenv string) (env, path string, ok bool) {
	path, ok = strings.CutPrefix(text, Scheme)
	if !ok {
		return "", "", false
	}
	env, path = SplitEnv(path, saltenv)
	return env, strings.TrimLeft(path, "/"), true
}

// SplitEnv takes "?saltenv=x" off the end of a path. A leading "|" says that the path has none.
func SplitEnv(path, saltenv string) (env, bare string) {
	if literal, ok := strings.CutPrefix(path, "|"); ok {
		return saltenv, literal
	}
	if bare, query, ok := strings.Cut(path, "?"); ok {
		if values, err := url.ParseQuery(query); err == nil && values.Has("saltenv") {
			return values.Get("saltenv"), bare
		}
	}
	return saltenv, path
}

// NotFound is the error for a file that an environment lacks.
func NotFound(saltenv, path string) error { return notFoundError{saltenv, path} }

type notFoundError struct{ saltenv, path string }

func (e notFoundError) Error() string {
	return fmt.Sprintf("%s%s was not found in saltenv '%s'", Scheme, e.path, e.saltenv)
}

func (notFoundError) Unwrap() error { return fs.ErrNotExist }
