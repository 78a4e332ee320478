package source

import (
	"fmt"
	"net/url"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
)

// CachedAt returns Salt's place for a copy of a source, where trees look for it, or "" for a file of this host.
func CachedAt(opts *value.Dict, ref Ref) (string, error) {
	area := "files"
	saltenv, name, onServer := fileserver.ParseURL(ref.URL, ref.Saltenv)
	if onServer && !filepath.IsLocal(name) {
		return "", &NotFoundError{Ref: ref}
	} else if !onServer {
		if !ref.IsWeb() {
			return "", nil
		}
		u, err := url.Parse(ref.URL)
		if err != nil {
			return "", invalidURL(ref)
		}
		area, saltenv, name = "extrn_files", ref.Saltenv, strings.ReplaceAll(u.Host, ":", "")+u.EscapedPath()
		if u.RawQuery != "" {
			name += "-" + u.RawQuery
		}
		if dir, base := filepath.Split(name); base == "" || len(base) > longestName {
			name = dir + urlDigest(ref)
		}
	}
	if !filepath.IsLocal(saltenv) || !filepath.IsLocal(name) {
		return "", fmt.Errorf("%s leads out of the cache", ref)
	}
	return filepath.Abs(filepath.Join(opts.Text("cachedir"), area, saltenv, name))
}

// longestName is the most bytes that file systems allow in one element of a path.
const longestName = 255

// invalidURL stands for the parser's error, which would quote a part of the password.
func invalidURL(ref Ref) error {
	return fmt.Errorf("%s is not a valid URL; percent-encode any punctuation in its password", ref)
}
