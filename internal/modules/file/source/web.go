package source

import (
	"context"
	"crypto/sha256"
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/value"
)

// webOptions are the minion's options for downloads.
type webOptions struct {
	ConnectTimeout time.Duration `arg:"http_connect_timeout" default:"20"`
	RequestTimeout time.Duration `arg:"http_request_timeout" default:"3600"`
	MaxBody        int64         `arg:"http_max_body" default:"107374182400"`
	ProxyHost      string        `arg:"proxy_host"`
	ProxyPort      string        `arg:"proxy_port"`
	ProxyUsername  string        `arg:"proxy_username"`
	ProxyPassword  string        `arg:"proxy_password"`
	NoProxy        []string      `arg:"no_proxy"`
}

// cachePath names a download by the digest of its URL, which may hold
// anything: a query, a password, or dots that lead elsewhere.
func cachePath(opts *value.Dict, ref Ref) (string, error) {
	return filepath.Abs(filepath.Join(opts.Text("cachedir"), "extrn_files", "by_url", urlDigest(ref)))
}

func urlDigest(ref Ref) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(ref.URL))) }

// Discard removes the cached copy of a source on the web, if there is one.
func (f *Fetcher) Discard(job *fn.Job, ref Ref) {
	if path, err := cachePath(job.Opts(), ref); err == nil {
		_ = os.Remove(path) // it is only a cache
		_ = os.Remove(path + ".etag")
	}
}

// download returns a cached copy of the source. One with the right digest is not fetched again.
func (f *Fetcher) download(ctx context.Context, job *fn.Job, ref Ref) (string, error) {
	path, err := cachePath(job.Opts(), ref)
	if err != nil {
		return "", err
	}
	if ref.SkipVerify || ref.Hash == "" && ref.UseETag {
		return path, get(ctx, job.Opts(), ref, path)
	}
	if ref.Hash == "" {
		return "", fmt.Errorf("%s cannot be verified; give its source_hash, or set skip_verify to True", ref)
	}
	wanted, err := f.Digest(ctx, job, ref)
	if err != nil {
		return "", err
	}
	if actual, err := f.digestOf(path, wanted.Form); err == nil && actual == wanted {
		return path, nil
	}
	if err := get(ctx, job.Opts(), ref, path); err != nil {
		return "", err
	}
	actual, err := f.digestOf(path, wanted.Form)
	if err == nil && actual != wanted {
		f.Discard(job, ref)
		err = fmt.Errorf("%s has the digest %s, but source_hash asks for %s", ref, actual, wanted)
	}
	return path, err
}

func (f *Fetcher) digestOf(path, form string) (Digest, error) {
	content, err := f.FS.Open(path)
	if err != nil {
		return Digest{}, err
	}
	hex, err := content.Digest(form)
	return Digest{Form: form, Hex: hex}, err
}

// get fetches ref into the file at path.
func get(ctx context.Context, opts *value.Dict, ref Ref, path string) error {
	var options webOptions
	if err := bind.Decode(opts, &options); err != nil {
		return err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, ref.URL, nil)
	if err != nil {
		return invalidURL(ref)
	}
	if _, err := os.Stat(path); err == nil && ref.UseETag {
		if etag, err := os.ReadFile(path + ".etag"); err == nil {
			request.Header.Set("If-None-Match", string(etag))
		}
	}
	response, err := options.client(ref.Insecure).Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK:
	case http.StatusNotModified:
		return nil
	case http.StatusNotFound, http.StatusGone:
		return &NotFoundError{Ref: ref}
	default:
		return fmt.Errorf("%s answered %s", ref, response.Status)
	}
	_ = os.Remove(path + ".etag") // there may be none
	if err := store(path, response.Body, options.MaxBody); err != nil {
		return fmt.Errorf("downloading %s: %w", ref, err)
	}
	if etag := response.Header.Get("ETag"); ref.UseETag && etag != "" {
		return os.WriteFile(path+".etag", []byte(etag), 0o600)
	}
	return nil
}

func store(path string, body io.Reader, limit int64) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return draft.Replace(path, func(file *os.File) error {
		size, err := io.Copy(file, io.LimitReader(body, limit+1))
		if err == nil && size > limit {
			return fmt.Errorf("it is larger than the option http_max_body allows (%d bytes)", limit)
		}
		return err
	})
}

func (o webOptions) client(insecure bool) *http.Client {
	return &http.Client{Timeout: o.RequestTimeout, Transport: &http.Transport{
		Proxy:               o.proxy,
		DialContext:         (&net.Dialer{Timeout: o.ConnectTimeout}).DialContext,
		TLSHandshakeTimeout: o.ConnectTimeout,
		TLSClientConfig:     &tls.Config{InsecureSkipVerify: insecure},
		DisableKeepAlives:   true,
		DisableCompression:  true, // some servers call a .tar.gz "gzip-encoded", and its digest is of the packed form
	}}
}

func (o webOptions) proxy(request *http.Request) (*url.URL, error) {
	if o.ProxyHost == "" {
		return http.ProxyFromEnvironment(request)
	}
	if slices.Contains(o.NoProxy, request.URL.Hostname()) {
		return nil, nil
	}
	proxy := &url.URL{Scheme: "http", Host: net.JoinHostPort(o.ProxyHost, o.ProxyPort)}
	if o.ProxyUsername != "" {
		proxy.User = url.UserPassword(o.ProxyUsername, o.ProxyPassword)
	}
	return proxy, nil
}
