package agent

import (
	"context"
	"crypto"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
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
	// header is hashed before the content, as Git does.
	header string
}

func (c checksum) begin() hash.Hash {
	h := c.kind.New()
	h.Write([]byte(c.header))
	return h
}

// A localCopy is a file in the cache, as it was when it was checked.
type localCopy struct {
	name string
	info fs.FileInfo
}

func (c localCopy) replaced() bool {
	now, err := os.Stat(c.name)
	return err != nil || !os.SameFile(c.info, now) || !now.ModTime().Equal(c.info.ModTime())
}

func (c checksum) isSumOf(h hash.Hash) bool { return hex.EncodeToString(h.Sum(nil)) == c.hex }

// cacheFile returns a local copy of a file, downloading it unless the copy is current.
func (f *remoteFiles) cacheFile(ctx context.Context, saltenv, path string) (localCopy, error) {
	if !filepath.IsLocal(saltenv) || !filepath.IsLocal(path) {
		return localCopy{}, fileserver.NotFound(saltenv, path)
	}
	root := filepath.Join(f.agent.options.CacheDir, "files")
	local := filepath.Join(root, saltenv, path)
	for try := 1; ; try++ {
		want, err := f.checksumOf(ctx, saltenv, path, try == 1)
		if err != nil {
			return localCopy{}, err
		}
		info, ok := matches(local, want)
		if ok {
			return localCopy{local, info}, nil
		}
		if err = makeRoom(root, local); err == nil {
			// Another job may be reading the old copy. It needs no sync: a copy is hashed before every use.
			err = draft.Replace(local, func(file *os.File) (err error) {
				if err = f.copyChunks(ctx, file, fileLoad(saltenv, path), want); err == nil {
					info, err = file.Stat()
				}
				return err
			})
		}
		if err == nil {
			return localCopy{local, info}, nil
		}
		if !errors.Is(err, errChanged) || try == downloadTries {
			// Not wrapped: a fault in the cache must not pass for a file that the master lacks.
			return localCopy{}, fmt.Errorf("cannot fetch %s%s: %s", fileserver.Scheme, path, err.Error())
		}
	}
}

func (f *remoteFiles) checksumOf(ctx context.Context, saltenv, path string, trustManifest bool) (checksum, error) {
	if listed, err := f.lookUp(ctx, saltenv, path); err != nil {
		return checksum{}, err
	} else if listed != nil && trustManifest {
		return listed.sum, nil
	}
	reply, err := f.request(ctx, "_file_hash", fileLoad(saltenv, path))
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
	return checksum{kind: kind, hex: fields.Text("hsum")}, err
}

func matches(local string, want checksum) (fs.FileInfo, bool) {
	file, err := os.Open(local)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	h := want.begin()
	if _, err := io.Copy(h, file); err != nil || !want.isSumOf(h) {
		return nil, false
	}
	info, err := file.Stat()
	return info, err == nil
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
func (f *remoteFiles) copyChunks(ctx context.Context, dst io.Writer, load *value.Dict, want checksum) error {
	h := want.begin()
	for offset := 0; !want.isSumOf(h); {
		load.Set("loc", offset)
		reply, err := f.request(ctx, "_serve_file", load)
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
