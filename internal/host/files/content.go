package files

import (
	"bytes"
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"fmt"
	"hash"
	"io"
	"strings"
)

// inMemory is the size up to which contents are compared byte for byte;
// larger ones are streamed through a digest.
const inMemory = 1 << 20

// Content is what a file holds or is to hold: bytes in memory, or a file on
// disk that is read only when needed. The zero Content is empty.
type Content struct {
	data []byte
	path string
	size int64
}

// Data makes a Content that owns data.
func Data(data []byte) Content { return Content{data: data, size: int64(len(data))} }

// Text makes a Content of text.
func Text(text string) Content { return Data([]byte(text)) }

// Size returns the length in bytes.
func (c Content) Size() int64 { return c.size }

// Bytes returns the whole content, which the caller must not change.
func (c Content) Bytes() ([]byte, error) {
	if c.path == "" {
		return c.data, nil
	}
	return readFile(c.path)
}

// WriteTo copies the content to w.
func (c Content) WriteTo(w io.Writer) (int64, error) {
	if c.path == "" {
		n, err := w.Write(c.data)
		return int64(n), err
	}
	file, err := openFile(c.path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return io.Copy(w, file)
}

// Equal reports whether two contents are the same.
func (c Content) Equal(other Content) (bool, error) {
	read := Content.Bytes // whatever the sizes, as the kernel's files do not tell theirs
	if max(c.size, other.size) > inMemory {
		if c.size != other.size {
			return false, nil
		}
		read = func(c Content) ([]byte, error) { return c.sum(sha256.New()) }
	}
	ours, err := read(c)
	if err != nil {
		return false, err
	}
	theirs, err := read(other)
	return bytes.Equal(ours, theirs), err
}

// Digest returns the content's digest in hexadecimal. form names the
// algorithm, such as "sha256".
func (c Content) Digest(form string) (string, error) {
	h, err := NewHash(form)
	if err != nil {
		return "", err
	}
	sum, err := c.sum(h)
	return hex.EncodeToString(sum), err
}

func (c Content) sum(h hash.Hash) ([]byte, error) {
	_, err := c.WriteTo(h)
	return h.Sum(nil), err
}

// NewHash returns the hash that form names.
func NewHash(form string) (hash.Hash, error) {
	switch strings.ToLower(form) {
	case "md5":
		return md5.New(), nil
	case "sha1":
		return sha1.New(), nil
	case "sha224":
		return sha256.New224(), nil
	case "sha256":
		return sha256.New(), nil
	case "sha384":
		return sha512.New384(), nil
	case "sha512":
		return sha512.New(), nil
	}
	return nil, fmt.Errorf("'%s' is not a known digest; use md5, sha1, sha224, sha256, sha384 or sha512", form)
}

// Reader opens the content for reading in any order. The caller calls done afterwards.
func (c Content) Reader() (r *io.SectionReader, done func() error, err error) {
	if c.path == "" {
		return io.NewSectionReader(bytes.NewReader(c.data), 0, c.size), func() error { return nil }, nil
	}
	file, err := openFile(c.path)
	if err != nil {
		return nil, nil, err
	}
	return io.NewSectionReader(file, 0, c.size), file.Close, nil
}
