package connector

import (
	"context"
	"errors"
	"fmt"

	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/fileserver/mirror"
)

// errUnwritable is a fault of the master's own. Commands are then refused, rather than run with old files or left waiting.
var errUnwritable = errors.New("the master cannot mirror the console's files and pillar")

func (c *Connector) mirroredVersion() string {
	snapshot, err := c.mirror.Current()
	if err != nil { // then the content is sent again
		return ""
	}
	return snapshot.Version
}

// keepMirrored returns the version of the content that the master has afterwards.
func (c *Connector) keepMirrored(ctx context.Context, had, latest string) (string, error) {
	if had == latest || !c.Brine {
		return latest, nil
	}
	content, err := c.Console.Content(ctx)
	if err != nil {
		return had, err
	}
	var unfetched error
	err = c.mirror.Replace(c.snapshotOf(content), func(digest string) (data []byte, _ error) {
		data, unfetched = c.Console.File(ctx, digest)
		return data, unfetched
	})
	switch {
	case unfetched != nil:
		return had, err
	case err != nil:
		return had, fmt.Errorf("%w: %w", errUnwritable, err)
	}
	c.Log.Info("Mirrored the console's files and pillar", "version", content.Version, "files", len(content.Files), "pillars", len(content.Pillars))
	return content.Version, nil
}

func (c *Connector) snapshotOf(content uplink.Content) *mirror.Snapshot {
	s := &mirror.Snapshot{Version: content.Version, Files: map[string]map[string]string{}}
	for _, f := range content.Files {
		if !mirror.CanServe(f.Saltenv, f.Path) {
			c.Log.Warn("A file of the console's is not served, as its name leaves its environment", "saltenv", f.Saltenv, "path", f.Path)
			continue
		}
		if s.Files[f.Saltenv] == nil {
			s.Files[f.Saltenv] = map[string]string{}
		}
		s.Files[f.Saltenv][f.Path] = f.Digest
	}
	for _, p := range content.Pillars {
		document := mirror.Pillar{Name: p.Name, Data: p.Data.Clone()}
		for _, t := range p.Targets {
			document.Targets = append(document.Targets, mirror.Target(t))
		}
		s.Pillars = append(s.Pillars, document)
	}
	return s
}
