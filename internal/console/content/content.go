// Package content keeps the console's files and pillar documents, with all their versions, and gives them to masters.
package content

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/hub"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/console/uplink"
	"github.com/brine-project/brine/internal/value"
)

const firstTables = `
CREATE TABLE console_content (version TEXT NOT NULL);
INSERT INTO console_content VALUES ('');
CREATE TABLE console_versions (
	object TEXT NOT NULL, revision BIGINT NOT NULL, author TEXT NOT NULL, at BIGINT NOT NULL, comment TEXT NOT NULL,
	deleted BOOLEAN NOT NULL, size BIGINT NOT NULL, digest TEXT NOT NULL, body BYTEA, PRIMARY KEY (object, revision));
CREATE INDEX console_versions_by_digest ON console_versions (digest);
CREATE TABLE console_files (uuid TEXT PRIMARY KEY, saltenv TEXT NOT NULL, path TEXT NOT NULL, latest BIGINT NOT NULL, UNIQUE (saltenv, path));
CREATE TABLE console_pillars (
	uuid TEXT PRIMARY KEY, owner TEXT NOT NULL, name TEXT NOT NULL UNIQUE, description TEXT NOT NULL, targets TEXT NOT NULL, latest BIGINT NOT NULL, data BYTEA)`

// A Store is safe for concurrent use. It implements fleet.Content.
type Store struct {
	// Fleet is set before any use.
	Fleet *fleet.Fleet

	db  *db.DB
	hub hub.Hub
	// checking lets one check run at a time.
	checking chan struct{}
}

// New makes a Store.
func New(database *db.DB, h hub.Hub) *Store {
	return &Store{db: database, hub: h, checking: make(chan struct{}, 1)}
}

// Migrate makes the package's tables, or brings them up to date.
func (s *Store) Migrate(ctx context.Context) error { return s.db.Migrate(ctx, "content", firstTables) }

// Methods declares the resources fs and pillar.
func (s *Store) Methods() []rpc.Method {
	return []rpc.Method{
		rpc.Reading("fs.get_envs", access.FileRead, s.environments, "Name the environments that have files."),
		rpc.Reading("fs.get_env", access.FileRead, s.files, "List an environment's files, by path."),
		rpc.Reading("fs.file_exists", access.FileRead, s.fileExists, "Tell whether a file exists."),
		rpc.Reading("fs.get_file", access.FileRead, s.file, "Give a file, as it is or was."),
		rpc.Changing("fs.save_file", access.FileWrite, s.saveFile, "Save a file. A conflict has the other's version as detail.current.").Withholding("contents"),
		rpc.Changing("fs.delete_file", access.FileWrite, s.deleteFile, "Delete a file. Its versions stay."),
		rpc.Reading("fs.get_history", access.FileRead, s.fileHistory, "List a file's versions, the newest first."),
		rpc.Reading("fs.get_diff", access.FileRead, s.fileDiff, "Give a unified diff of two versions."),
		rpc.Changing("fs.restore_file", access.FileWrite, s.restoreFile, "Save an earlier version as the newest."),
		rpc.Reading("fs.check", access.FileRead, s.check, "Give the findings of brine check for an environment, with a draft in place of one file.").Withholding("contents"),

		rpc.Reading("pillar.get_pillars", access.PillarRead, s.pillars, "List pillar documents without their text, by name, which is the order of merging."),
		rpc.Reading("pillar.get_pillar", access.PillarRead, s.pillar, "Give a pillar document, as it is or was."),
		rpc.Changing("pillar.save_pillar", access.PillarWrite, s.savePillar, "Save a pillar document. A conflict has the other's version as detail.current.").Withholding("pillar"),
		rpc.Changing("pillar.delete_pillar", access.PillarWrite, s.deletePillar, "Delete a pillar document, with all its versions."),
		rpc.Reading("pillar.get_history", access.PillarRead, s.pillarHistory, "List a document's versions, the newest first."),
		rpc.Reading("pillar.get_diff", access.PillarRead, s.pillarDiff, "Give a unified diff of two versions."),
		rpc.Changing("pillar.restore_pillar", access.PillarWrite, s.restorePillar, "Save the text of an earlier version as the newest."),
		rpc.Reading("pillar.check", access.PillarRead, checkPillar, "Give what is wrong with a draft, and on which line.").Withholding("pillar"),
		rpc.Reading("pillar.get_pillar_access", access.PillarRead, s.pillarGrants, "Give the roles' rights to a pillar document."),
		rpc.Changing("pillar.save_pillar_access", access.PillarWrite, s.setPillarGrants, "Replace those. It is for the owner, and object-admin."),
	}
}

// change makes one that masters are to hear of.
func (s *Store) change(ctx context.Context, change func(db.Handle) error) error {
	defer s.hub.Announce(fleet.ToMasters)
	return s.db.Write(ctx, fleet.TargetsLock, func(tx db.Handle) error {
		if err := change(tx); err != nil {
			return err
		}
		return renew(ctx, tx)
	})
}

// renew takes a random version, as a count could repeat after the database is restored from a backup.
func renew(ctx context.Context, tx db.Handle) error {
	return tx.Exec(ctx, "UPDATE console_content SET version = ?", uuid.NewString())
}

// Version implements fleet.Content.
func (s *Store) Version(ctx context.Context, _ string) (string, error) {
	return db.One[string](ctx, s.db.Handle, "SELECT version FROM console_content")
}

// For implements fleet.Content. It holds the lock, so that all is of one version.
func (s *Store) For(ctx context.Context, master string) (c uplink.Content, err error) {
	err = s.db.Write(ctx, fleet.TargetsLock, func(tx db.Handle) error {
		if c.Version, err = db.One[string](ctx, tx, "SELECT version FROM console_content"); err != nil {
			return err
		}
		if c.Files, err = db.All[uplink.File](ctx, tx, "SELECT saltenv, path, digest FROM "+latestFiles+" WHERE NOT deleted ORDER BY saltenv, path"); err != nil {
			return err
		}
		c.Pillars, err = pillarsFor(ctx, tx, master)
		return err
	})
	return c, err
}

type attached struct {
	Name    string
	Targets []string
	Data    *value.Dict
}

func pillarsFor(ctx context.Context, tx db.Handle, master string) (pillars []uplink.Pillar, err error) {
	documents, err := db.All[attached](ctx, tx, "SELECT name, targets, data FROM console_pillars ORDER BY name")
	for _, d := range documents {
		p := uplink.Pillar{Name: d.Name, Data: d.Data}
		for _, id := range d.Targets {
			aim, err := fleet.SavedAim(ctx, tx, id)
			if err != nil {
				return nil, err
			}
			if t := aim.On(master); t.Expression != "" {
				p.Targets = append(p.Targets, uplink.Target(t))
			}
		}
		if p.Targets != nil {
			pillars = append(pillars, p)
		}
	}
	return pillars, err
}

// File implements fleet.Content. It never gives a version of a pillar document.
func (s *Store) File(ctx context.Context, _, digest string) ([]byte, error) {
	body, err := db.One[[]byte](ctx, s.db.Handle, "SELECT body FROM console_versions JOIN console_files ON uuid = object WHERE digest = ? LIMIT 1", digest)
	if errors.Is(err, db.ErrNoRow) {
		err = fs.ErrNotExist
	}
	return body, err
}

// Retarget implements fleet.Content. To change a document's target is to choose who gets its secrets.
func (s *Store) Retarget(ctx context.Context, tx db.Handle, u *access.User, target string, deleted bool) error {
	documents, err := db.All[Pillar](ctx, tx, "SELECT "+pillarColumns+" FROM console_pillars")
	documents = slices.DeleteFunc(documents, func(p Pillar) bool { return !slices.Contains(p.Targets, target) })
	if err != nil || len(documents) == 0 {
		return err
	}
	if deleted {
		return fault.Conflict.Errorf("a pillar document is attached to this target").WithHint("take the target off the document first")
	}
	for _, p := range documents {
		if err := pillarObjects().Check(ctx, tx, u, p.UUID, access.Write); fault.IsRefusal(err) || !u.Has(access.PillarWrite) {
			return fault.Forbidden.Errorf("a pillar document that %s may not change is attached to this target", u.Name).WithHint("save a new target instead")
		} else if err != nil {
			return err
		}
	}
	return renew(ctx, tx)
}
