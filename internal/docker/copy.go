package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"
)

// Has reports whether a container has something at a path.
func (c *Client) Has(ctx context.Context, container, path string) (bool, error) {
	_, err := c.Do(ctx, Request{Method: http.MethodHead, Path: Container.Path(container, "/archive"), Query: Query("path", path)})
	if HasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}

// PutFile writes a file in a container, and any folders above it.
func (c *Client) PutFile(ctx context.Context, container, path string, content *io.SectionReader) error {
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() {
		entries := tar.NewWriter(writer)
		err := entries.WriteHeader(&tar.Header{Name: strings.TrimPrefix(path, "/"), Mode: 0o644, Size: content.Size(), ModTime: time.Now()})
		if err == nil {
			_, err = io.Copy(entries, content)
		}
		writer.CloseWithError(cmp.Or(err, entries.Close()))
	}()
	_, err := c.Await(ctx, Request{Method: http.MethodPut, Path: Container.Path(container, "/archive"), Query: Query("path", "/", "noOverwriteDirNonDir", true), Archive: archive})
	return err
}

// GetFile copies a container's regular file to w.
func (c *Client) GetFile(ctx context.Context, container, path string, w io.Writer) error {
	body, err := c.Open(ctx, Request{Method: http.MethodGet, Path: Container.Path(container, "/archive"), Query: Query("path", path)})
	if err != nil {
		return err
	}
	defer body.Close()
	entries := tar.NewReader(body)
	header, err := entries.Next()
	if err != nil {
		return err
	}
	if header.Typeflag != tar.TypeReg {
		return fmt.Errorf("%s in %s is not a regular file", path, container)
	}
	_, err = io.Copy(w, entries)
	return err
}
