package cp

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/value"
)

// An item is a file or an empty folder, and its path on the minions.
type item struct {
	local, remote string
	mode          fs.FileMode
}

func (c *copier) copyInPieces(ctx context.Context) error {
	if c.ChunkSize < 1 {
		return errors.New("salt_cp_chunk_size must be above 0")
	}
	var items []item
	for _, source := range c.sources {
		remote := c.dest
		if name := filepath.Base(source); name != ".." { // which would lead out of it
			remote = path.Join(remote, name)
		}
		found, err := gather(source, remote)
		if err != nil {
			return err
		}
		items = append(items, found...)
	}
	if len(items) == 1 && items[0].local == c.sources[0] && !items[0].mode.IsDir() && !strings.HasSuffix(c.dest, "/") {
		items[0].remote = c.dest
	}
	for _, it := range items {
		if err := c.send(ctx, it); err != nil {
			return err
		}
	}
	return nil
}

// gather lists what is at or below a path. As in Salt it follows links; the system ends a loop of them.
func gather(local, remote string) ([]item, error) {
	info, err := os.Stat(local)
	switch {
	case err != nil:
		return nil, err
	case info.Mode().IsRegular():
		return []item{{local, remote, info.Mode()}}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s is neither a file nor a folder, so nothing was copied", local)
	}
	entries, err := os.ReadDir(local)
	if len(entries) == 0 {
		return []item{{local, remote, info.Mode()}}, err
	}
	var items []item
	for _, entry := range entries {
		found, err := gather(filepath.Join(local, entry.Name()), path.Join(remote, entry.Name()))
		if err != nil {
			return nil, err
		}
		items = append(items, found...)
	}
	return items, err
}

// send gives a further piece only to the minions that took the one before, so that none is left with a gap.
func (c *copier) send(ctx context.Context, it item) error {
	if it.mode.IsDir() {
		_, err := c.sendPiece(ctx, c.target, value.DictOf("dest", it.remote, "chunk", nil))
		return err
	}
	file, err := os.Open(it.local)
	if err != nil {
		return err
	}
	defer file.Close()
	for target, first := c.target, true; ; first = false {
		piece, err := io.ReadAll(io.LimitReader(file, int64(c.ChunkSize)))
		if err != nil || len(piece) == 0 && !first {
			return err
		}
		takers, err := c.sendPiece(ctx, target, value.DictOf(
			"dest", it.remote, "chunk", c.encode(piece), "append", !first, "compressed", !c.Plain, "mode", int(files.ModeOf(it.mode))))
		if err != nil || len(takers) == 0 {
			return err
		}
		target = client.Target{Expression: strings.Join(takers, ","), Type: client.IDs}
	}
}

func (c *copier) encode(piece []byte) string {
	if !c.Plain {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, _ = w.Write(piece) // a buffer takes all
		w.Close()
		piece = packed.Bytes()
	}
	return base64.StdEncoding.EncodeToString(piece)
}

func (c *copier) sendPiece(ctx context.Context, target client.Target, keywords *value.Dict) (takers []string, err error) {
	returns, err := c.call(ctx, target, "cp.recv_chunked", keywords)
	for _, ret := range returns {
		if !c.results.Has(ret.Minion) {
			c.results.Set(ret.Minion, value.NewDict(0))
		}
		if c.results.Dict(ret.Minion).Set(keywords.Get("dest"), ret.Value); ret.Value == true {
			takers = append(takers, ret.Minion)
		} else {
			c.failed = true
		}
	}
	return takers, err
}
