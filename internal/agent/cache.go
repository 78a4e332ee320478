package agent

import (
	"context"
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// downloadTries allows for a file that is being edited on the master.
const downloadTries = 3

var errChanged = errors.New("it keeps changing on the master while it is downloaded")

// A checksum is what a file must hash to.
type checksum struct {
	kind crypto.Hash
	hex  string
}

func (c checksum) isSumOf(h hash.Hash) bool { return hex.EncodeToString(h.Sum(nil)) == c.hex }

// cacheFile returns a local copy of a file, downloading it unless the copy is current.
func (a *Agent) cacheFile(ctx context.Context, saltenv, path string) (string, error) {
	if !filepath.IsLocal(saltenv) || !filepath.IsLocal(path) {
		return "", fileserver.NotFound(saltenv, path)
	}
	root := filepath.Join(a.options.CacheDir, "files")
	local := filepath.Join(root, saltenv, path)
	for try := 1; ; try++ {
		want, err := a.checksumOf(ctx, saltenv, path)
		if err != nil {
			return "", err
		}
		if matches(local, want) {
			return local, nil
		}
		if err = makeRoom(root, local); err == nil {
			// Another job may be reading the old copy. It needs no sync: a copy is hashed before every use.
			err = draft.Replace(local, func(file *os.File) error { return a.copyChunks(ctx, file, fileLoad(saltenv, path), want) })
		}
		if err == nil {
			return local, nil
		}
		if !errors.Is(err, errChanged) || try == downloadTries {
			// Not wrapped: a fault in the cache must not pass for a file that the master lacks.
			return "", fmt.Errorf("cannot fetch %s%s: %s", fileserver.Scheme, path, err.Error())
		}
	}
}

func (a *Agent) checksumOf(ctx context.Context, saltenv, path string) (checksum, error) {
	reply, err := a.Request(ctx, "_file_hash", fileLoad(saltenv, path))
	if err != nil {
		return checksum{}, err
	}
	if !value.Truthy(reply) {
		return checksum{}, fileserver.NotFound(saltenv, path)
	}
	fields, ok := reply.(*value.Dict)
	if !ok {
		return checksum{}, unexpected("_file_hash", reply)
	}
	kind, err := pki.HashType(fields.Text("hash_type"))
	return checksum{kind, fields.Text("hsum")}, err
}

func matches(local string, want checksum) bool {
	file, err := os.Open(local)
	if err != nil {
		return false
	}
	defer file.Close()
	h := want.kind.New()
	_, err = io.Copy(h, file)
	return err == nil && want.isSumOf(h)
}

// makeRoom makes the folders above local, clearing away copies of files that
// have become folders on the master, and of folders that have become files.
func makeRoom(root, local string) error {
	if info, err := os.Lstat(local); err == nil && info.IsDir() {
		return os.RemoveAll(local)
	}
	for dir := filepath.Dir(local); len(dir) > len(root); dir = filepath.Dir(dir) {
		if info, err := os.Lstat(dir); err == nil && !info.IsDir() {
			os.Remove(dir) // if this fails, so does MkdirAll
		}
	}
	if err := pki.MakePrivateDir(root); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(local), 0o700)
}

// copyChunks stops as soon as the checksum is met, which saves asking for the empty last chunk.
func (a *Agent) copyChunks(ctx context.Context, dst io.Writer, load *value.Dict, want checksum) error {
	h := want.kind.New()
	for offset := 0; !want.isSumOf(h); {
		load.Set("loc", offset)
		reply, err := a.Request(ctx, "_serve_file", load)
		if err != nil {
			return err
		}
		fields, ok := reply.(*value.Dict)
		if !ok {
			return unexpected("_serve_file", reply)
		}
		chunk := wire.Binary(fields.Get("data"))
		if len(chunk) == 0 {
			return errChanged
		}
		if _, err := io.MultiWriter(dst, h).Write(chunk); err != nil {
			return err
		}
		offset += len(chunk)
	}
	return nil
}
