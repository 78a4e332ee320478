package source

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
)

// Digest is what a file should hash to.
type Digest struct{ Form, Hex string }

// String gives the digest as `source_hash` takes it.
func (d Digest) String() string { return d.Form + "=" + d.Hex }

// Matches reports whether content has this digest.
func (d Digest) Matches(content files.Content) (bool, error) {
	actual, err := content.Digest(d.Form)
	return actual == d.Hex, err
}

// ParseDigest reads "sha256=HEX", "sha256:HEX" or bare hexadecimal digits,
// whose number then tells the algorithm.
func ParseDigest(text string) (Digest, bool) {
	text = strings.ToLower(strings.TrimSpace(text))
	cut := strings.IndexAny(text, "=:")
	d := Digest{Hex: text[cut+1:]}
	switch len(d.Hex) {
	case 32:
		d.Form = "md5"
	case 40:
		d.Form = "sha1"
	case 56, 64, 96, 128:
		d.Form = fmt.Sprint("sha", len(d.Hex)*4)
	}
	return d, d.Form != "" && strings.Trim(d.Hex, "0123456789abcdef") == "" && (cut < 0 || text[:cut] == d.Form)
}

// Digest returns the digest that ref.Hash gives, or leads to.
func (f *Fetcher) Digest(ctx context.Context, job *fn.Job, ref Ref) (Digest, error) {
	if d, ok := ParseDigest(ref.Hash); ok {
		return d, nil
	}
	if !strings.Contains(ref.Hash, "://") && !strings.HasPrefix(ref.Hash, "/") {
		return Digest{}, fmt.Errorf("the source_hash '%s' is neither a digest, such as sha256=HEX, nor the URL of a list of digests", ref.Hash)
	}
	list := Ref{URL: ref.Hash, Saltenv: ref.Saltenv, SkipVerify: true, Insecure: ref.Insecure}
	text, err := f.Read(ctx, job, list)
	if err != nil {
		return Digest{}, err
	}
	remote := ref.URL
	if u, err := url.Parse(ref.URL); err == nil {
		remote = u.Path
	}
	if d, ok := pickDigest(string(text), ref.HashName, path.Base(ref.Dest), path.Base(remote)); ok {
		return d, nil
	}
	return Digest{}, fmt.Errorf("%s holds no digest", list)
}

// pickDigest finds in a checksum file the digest of the first of names that it
// lists, or else its first digest.
func pickDigest(list string, names ...string) (Digest, bool) {
	for _, name := range names {
		for line := range strings.Lines(list) {
			if d, ok := firstDigest(line); ok && lists(line, name) {
				return d, true
			}
		}
	}
	return firstDigest(list)
}

func lists(line, name string) bool {
	return name != "" && slices.ContainsFunc(strings.Fields(line), func(word string) bool {
		word = strings.Trim(word, "*()")
		return word == name || strings.HasSuffix(word, "/"+name)
	})
}

func firstDigest(text string) (Digest, bool) {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		if d, ok := ParseDigest(word); ok {
			return d, true
		}
	}
	return Digest{}, false
}
