// Package source gets the files that a `source` argument names, from the file
// server, the web or the local disk, and renders those that are templates.
package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/value"
)

// Fetcher gets sources for one job. It is safe for concurrent use.
type Fetcher struct {
	Server   fileserver.Client
	Renderer *render.Renderer
	FS       *files.FS

	templates sync.Map // of *diag.Source by serverFile, since many states share one template
}

type serverFile struct{ saltenv, path string }

// Ref names a source. Its other fields concern only a source on the web.
type Ref struct {
	URL     string // salt://, http://, https://, file:// or an absolute path
	Saltenv string

	Hash       string // a digest, or the URL of a list of digests
	HashName   string // the entry to take from such a list
	Dest       string // the file that it is for, whose name may be in the list instead
	SkipVerify bool   // allow it without a Hash
	Insecure   bool   // accept any TLS certificate
	UseETag    bool   // keep the cached copy while the server says that it is current
}

// IsWeb reports whether the source is fetched over HTTP.
func (r Ref) IsWeb() bool {
	return strings.HasPrefix(r.URL, "http://") || strings.HasPrefix(r.URL, "https://")
}

// String gives the URL without any password.
func (r Ref) String() string {
	u, err := url.Parse(r.URL)
	if err == nil && u.User != nil {
		return u.Redacted()
	}
	if scheme, rest, _ := strings.Cut(r.URL, "://"); err != nil && r.IsWeb() && strings.Contains(rest, "@") {
		return scheme + "://xxxxx" + rest[strings.LastIndexByte(rest, '@'):] // often the password's punctuation is the fault
	}
	return r.URL
}

// List is one source or several, each perhaps as a mapping to its digest.
type List []Ref

// UnmarshalValue implements bind.Unmarshaler.
func (l *List) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		if entry, ok := value.Sole(item); ok {
			*l = append(*l, Ref{URL: value.Str(entry.Key), Hash: value.Str(entry.Value)})
		} else if url, ok := item.(string); ok && url != "" {
			*l = append(*l, Ref{URL: url})
		} else if value.Truthy(item) {
			return fmt.Errorf("must be a URL, a path or a list of them, not %s", value.Describe(item))
		}
	}
	return nil
}

// NotFoundError says that a source does not exist. It is an fs.ErrNotExist.
type NotFoundError struct {
	Ref   Ref
	Local bool // it is a file of this host, which an earlier state might make
}

func (e *NotFoundError) Error() string {
	if saltenv, path, ok := fileserver.ParseURL(e.Ref.URL, e.Ref.Saltenv); ok {
		return fmt.Sprintf("Source file %s%s not found in saltenv '%s'", fileserver.Scheme, path, saltenv)
	}
	return fmt.Sprintf("Source file %s not found", e.Ref)
}

// Is makes the error match fs.ErrNotExist.
func (e *NotFoundError) Is(target error) bool { return target == fs.ErrNotExist }

// Locate returns a local file that holds the source, and must not be changed.
func (f *Fetcher) Locate(ctx context.Context, job *fn.Job, ref Ref) (files.Info, error) {
	path, local := strings.TrimPrefix(ref.URL, "file://"), false
	var err error
	if saltenv, name, ok := fileserver.ParseURL(ref.URL, ref.Saltenv); ok {
		if path, err = f.Server.Fetch(ctx, saltenv, name); err == nil {
			path, err = filepath.Abs(path)
		}
	} else if ref.IsWeb() {
		path, err = f.download(ctx, job, ref)
	} else if local = filepath.IsAbs(path); !local {
		return files.Info{}, fmt.Errorf("the source '%s' is neither an absolute path nor a salt://, file://, http:// or https:// URL", ref)
	}
	var info files.Info
	if err == nil {
		info, err = f.FS.Stat(path)
	}
	if errors.Is(err, fs.ErrNotExist) && !ref.IsWeb() || err == nil && !info.Exists() {
		err = &NotFoundError{Ref: ref, Local: local}
	}
	return info, err
}

// Content returns what the source holds.
func (f *Fetcher) Content(ctx context.Context, job *fn.Job, ref Ref) (files.Content, error) {
	info, err := f.Locate(ctx, job, ref)
	if err != nil {
		return files.Content{}, err
	}
	return f.FS.Content(info)
}

// Read returns the source's bytes, which must not be changed.
func (f *Fetcher) Read(ctx context.Context, job *fn.Job, ref Ref) ([]byte, error) {
	content, err := f.Content(ctx, job, ref)
	if err != nil {
		return nil, err
	}
	return content.Bytes()
}

// Mode returns the permissions that the source has where it is kept.
func (f *Fetcher) Mode(ctx context.Context, job *fn.Job, ref Ref) (files.Mode, error) {
	if saltenv, path, ok := fileserver.ParseURL(ref.URL, ref.Saltenv); ok {
		mode, err := f.Server.Mode(ctx, saltenv, path)
		return files.Mode(mode.Perm()), err
	}
	if ref.IsWeb() {
		return 0, fmt.Errorf("%s has no mode to keep; give one, such as '0644'", ref)
	}
	info, err := f.Locate(ctx, job, ref)
	return info.Mode, err
}

// Template says how to render a source.
type Template struct {
	Engine    string // such as "jinja"
	Variables *value.Dict
}

// Render fetches a source and renders it.
func (f *Fetcher) Render(ctx context.Context, job *fn.Job, ref Ref, how Template) (string, error) {
	saltenv, path, onServer := fileserver.ParseURL(ref.URL, ref.Saltenv)
	if !onServer {
		path = ref.String()
	}
	text, known := f.templates.Load(serverFile{saltenv, path})
	if !known {
		data, err := f.Read(ctx, job, ref)
		if err != nil {
			return "", err
		}
		if text, err = diag.NewSource(path, data); err != nil {
			return "", err
		}
		if onServer {
			f.templates.Store(serverFile{saltenv, path}, text)
		}
	}
	return f.RenderText(ctx, job, text.(*diag.Source), ref.Saltenv, how)
}

// RenderText renders a template that is already at hand.
func (f *Fetcher) RenderText(ctx context.Context, job *fn.Job, text *diag.Source, saltenv string, how Template) (string, error) {
	return f.Renderer.Text(ctx, job, render.Request{Source: text, Saltenv: saltenv, Context: how.Variables, Pipeline: how.Engine})
}

// Verified is Content that checks ref.Hash wherever the source is, and names the form of that digest.
func (f *Fetcher) Verified(ctx context.Context, job *fn.Job, ref Ref) (content files.Content, form string, err error) {
	if content, err = f.Content(ctx, job, ref); err != nil || ref.Hash == "" || ref.SkipVerify {
		return content, "", err
	}
	wanted, err := f.Digest(ctx, job, ref)
	if err != nil || ref.IsWeb() { // a download has been checked
		return content, wanted.Form, err
	}
	same, err := wanted.Matches(content)
	if err == nil && !same {
		err = fmt.Errorf("%s does not have the digest %s that source_hash asks for", ref, wanted)
	}
	return content, wanted.Form, err
}
