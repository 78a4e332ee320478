package docker

import (
	"archive/tar"
	"cmp"
	"context"
	"encoding/base64"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/json"
)

func archiveRequest(method, container, name string) Request {
	return Request{Method: method, Path: Container.Path(container, "/archive"), Query: Query("path", name)}
}

// Has reports whether a container has something at a path.
func (c *Client) Has(ctx context.Context, container, name string) (bool, error) {
	_, err := c.Do(ctx, archiveRequest(http.MethodHead, container, name))
	if HasStatus(err, http.StatusNotFound) {
		return false, nil
	}
	return err == nil, err
}

// followed returns where a link leads in the end. Any other path is returned as it is, whether or not it exists.
func (c *Client) followed(ctx context.Context, container, name string) (string, error) {
	response, err := c.send(ctx, archiveRequest(http.MethodHead, container, name))
	if HasStatus(err, http.StatusNotFound) {
		return name, nil
	} else if err != nil {
		return "", err
	}
	defer response.Body.Close()
	text, decodeErr := base64.StdEncoding.DecodeString(response.Header.Get("X-Docker-Container-Path-Stat"))
	stat, err := json.Load(string(text), nil)
	return cmp.Or(AsDict(stat).Text("linkTarget"), name), cmp.Or(decodeErr, err)
}

// readFile hands a regular file to use.
func (c *Client) readFile(ctx context.Context, container, name string, use func(*tar.Header, io.Reader) error) error {
	body, err := c.Open(ctx, archiveRequest(http.MethodGet, container, name))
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
		return fmt.Errorf("%s in %s is not a regular file", name, container)
	}
	return use(header, entries)
}

// GetFile copies a container's file to w, and returns its permissions.
func (c *Client) GetFile(ctx context.Context, container, name string, w io.Writer) (mode fs.FileMode, err error) {
	if name, err = c.followed(ctx, container, name); err != nil {
		return 0, err
	}
	err = c.readFile(ctx, container, name, func(header *tar.Header, content io.Reader) error {
		mode = header.FileInfo().Mode().Perm()
		_, err := io.Copy(w, content)
		return err
	})
	return mode, err
}

// PutFile writes a file in a container, and any folders above it. As under Salt's tee, a link is followed, and a file keeps its mode and owner.
func (c *Client) PutFile(ctx context.Context, container, name string, content *io.SectionReader) error {
	name, err := c.followed(ctx, container, path.Clean(name))
	if err != nil {
		return err
	}
	folder := c.nearestFolder(ctx, container, name) // the daemon writes under no folder that is read-only, as the root may be
	header := &tar.Header{Name: strings.TrimLeft(name[len(folder):], "/"), Mode: 0o644, Size: content.Size(), ModTime: time.Now()}
	err = c.readFile(ctx, container, name, func(former *tar.Header, _ io.Reader) error {
		header.Mode, header.Uid, header.Gid = former.Mode, former.Uid, former.Gid
		return nil
	})
	if err != nil && !HasStatus(err, http.StatusNotFound) {
		return err
	}
	archive, writer := io.Pipe()
	defer archive.Close()
	go func() { writer.CloseWithError(archiveFile(writer, header, content)) }()
	r := archiveRequest(http.MethodPut, container, folder)
	r.Archive = archive
	r.Query.Set("noOverwriteDirNonDir", "1")
	_, err = c.Await(ctx, r)
	return err
}

// nearestFolder returns the last that exists on the way to an absolute path.
func (c *Client) nearestFolder(ctx context.Context, container, name string) string {
	for name = path.Dir(name); name != path.Dir(name); name = path.Dir(name) {
		if found, _ := c.Has(ctx, container, name); found { // a fault shows again in the writing
			break
		}
	}
	return name
}

func archiveFile(w io.Writer, header *tar.Header, content io.Reader) error {
	entries := tar.NewWriter(w)
	if err := entries.WriteHeader(header); err != nil {
		return err
	}
	_, err := io.Copy(entries, content)
	return cmp.Or(err, entries.Close())
}
