package content

import (
	"cmp"
	"context"
	"slices"

	"github.com/google/uuid"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/fleet"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

const (
	maxTargets    = 100
	pillarColumns = "uuid, owner, name, description, targets, latest"
)

func pillarObjects() access.Objects {
	return access.Objects{Noun: "pillar document", Table: "console_pillars"}
}

// A Pillar is a document, for the minions of some saved targets.
type Pillar struct {
	UUID     string         `json:"uuid"`
	Owner    string         `json:"owner_uuid"`
	Name     string         `json:"name"`
	Desc     string         `json:"desc"`
	Targets  []string       `json:"tgt_uuids"`
	Revision int            `json:"revision"`
	Rights   []access.Right `json:"rights"`
}

// A PillarText is a Pillar with one of its versions.
type PillarText struct {
	Pillar
	Edition Edition `json:"version"`
}

type pillarID struct {
	UUID string `arg:"pillar_uuid,required" doc:"The pillar document."`
}

func (id pillarID) load(ctx context.Context, h db.Handle, u *access.User, right access.Right) (Pillar, error) {
	if err := pillarObjects().Check(ctx, h, u, id.UUID, right); err != nil {
		return Pillar{}, err
	}
	return db.One[Pillar](ctx, h, "SELECT "+pillarColumns+" FROM console_pillars WHERE uuid = ?", id.UUID)
}

type pillarFilter struct {
	UUID   string `arg:"pillar_uuid" doc:"One document."`
	Search string `arg:"search" doc:"Part of the name."`
	rpc.Page
}

func (s *Store) pillars(ctx context.Context, u *access.User, a pillarFilter) (rpc.List[Pillar], error) {
	q := pillarObjects().Query(u, access.Discover)
	q.Given("uuid = ?", a.UUID)
	q.Given(db.Like("name"), db.Containing(a.Search))
	list, err := rpc.Select[Pillar](ctx, s.db.Handle, q, pillarColumns, a.Page, rpc.Orders{"": "name", "name": "name"})
	if err != nil {
		return list, err
	}
	var ids []string
	for _, p := range list.Results {
		ids = append(ids, p.UUID)
	}
	rights, err := pillarObjects().RightsTo(ctx, s.db.Handle, u, ids)
	for i := range list.Results {
		p := &list.Results[i]
		if p.Rights = rights[p.UUID]; !slices.Contains(p.Rights, access.Read) {
			p.Desc, p.Targets = "", nil
		}
	}
	return list, err
}

type pillarArgs struct {
	pillarID
	Revision int `arg:"revision" doc:"By default the newest."`
}

func (s *Store) pillar(ctx context.Context, u *access.User, a pillarArgs) (p PillarText, err error) {
	if p.Pillar, err = a.load(ctx, s.db.Handle, u, access.Read); err != nil {
		return p, err
	}
	if p.Edition, err = editionOf(ctx, s.db.Handle, p.UUID, cmp.Or(a.Revision, p.Revision)); err != nil {
		return p, err
	}
	rights, err := pillarObjects().RightsTo(ctx, s.db.Handle, u, []string{p.UUID})
	p.Rights = rights[p.UUID]
	return p, err
}

type savePillarArgs struct {
	Pillar   value.Value `arg:"pillar,required" doc:"The text in YAML, or a mapping."`
	Type     string      `arg:"pillar_type" default:"static" doc:"Only static."`
	Name     string      `arg:"name,required" doc:"Its name. A later one is merged over an earlier."`
	Desc     string      `arg:"desc" doc:"What it is for."`
	Targets  []string    `arg:"tgt_uuids" doc:"The saved targets whose minions get it."`
	UUID     string      `arg:"pillar_uuid" doc:"The one to replace."`
	Revision int         `arg:"revision" doc:"The one that you changed. It is needed with pillar_uuid."`
	Comment  string      `arg:"comment" doc:"Why."`
}

func (s *Store) savePillar(ctx context.Context, u *access.User, a savePillarArgs) (p Pillar, err error) {
	text, isText := a.Pillar.(string)
	if a.Type != "static" || len(a.Targets) > maxTargets {
		return p, fault.Invalid.Errorf("pillar_type must be static, and tgt_uuids is limited to %d", maxTargets)
	} else if !isText {
		text, err = yaml.Dump(a.Pillar, yaml.Style{})
	}
	if err := cmp.Or(err, access.CheckDescribed("pillar document", a.Name, a.Desc)); err != nil {
		return p, err
	}
	for _, id := range a.Targets {
		if _, err := s.Fleet.AimOf(ctx, u, nil, id); err != nil {
			return p, err
		}
	}
	err = s.change(ctx, func(tx db.Handle) error {
		if p = (Pillar{UUID: uuid.NewString(), Owner: u.UUID}); a.UUID != "" {
			if p, err = (pillarID{a.UUID}).load(ctx, tx, u, access.Write); err != nil {
				return err
			}
		}
		p.Name, p.Desc, p.Targets = a.Name, a.Desc, a.Targets
		return p.store(ctx, tx, u, edit{base: a.Revision, text: text, comment: a.Comment})
	})
	return p, err
}

// store saves p with a new version, and counts its Revision up.
func (p *Pillar) store(ctx context.Context, tx db.Handle, u *access.User, e edit) error {
	data, err := readPillar(e.text)
	if err != nil {
		return err
	}
	for _, id := range p.Targets {
		if _, err := fleet.SavedAim(ctx, tx, id); err != nil {
			return err
		}
	}
	if namesakes, err := db.One[int](ctx, tx, "SELECT COUNT(*) FROM console_pillars WHERE name = ? AND uuid <> ?", p.Name, p.UUID); err != nil || namesakes > 0 {
		return cmp.Or[error](err, fault.Invalid.Errorf("there is a pillar document called %s", p.Name).WithHint("choose another name"))
	}
	if err := e.add(ctx, tx, u, p.UUID, p.Revision); err != nil {
		return err
	}
	p.Revision++
	return tx.Insert(ctx, `INSERT INTO console_pillars ROWS ON CONFLICT (uuid) DO UPDATE SET
		name = excluded.name, description = excluded.description, targets = excluded.targets, latest = excluded.latest, data = excluded.data`,
		[][]any{{p.UUID, p.Owner, p.Name, p.Desc, p.Targets, p.Revision, data}})
}

func (s *Store) deletePillar(ctx context.Context, u *access.User, a pillarID) (rpc.None, error) {
	return rpc.None{}, s.change(ctx, func(tx db.Handle) error {
		if err := pillarObjects().Delete(ctx, tx, u, a.UUID); err != nil {
			return err
		}
		return tx.Exec(ctx, "DELETE FROM console_versions WHERE object = ?", a.UUID)
	})
}

type pillarHistoryArgs struct {
	pillarID
	rpc.Page
}

func (s *Store) pillarHistory(ctx context.Context, u *access.User, a pillarHistoryArgs) (list rpc.List[Version], err error) {
	if _, err := a.load(ctx, s.db.Handle, u, access.Read); err != nil {
		return list, err
	}
	return history(ctx, s.db.Handle, a.UUID, a.Page)
}

type pillarDiffArgs struct {
	pillarID
	span
}

func (s *Store) pillarDiff(ctx context.Context, u *access.User, a pillarDiffArgs) (string, error) {
	if _, err := a.load(ctx, s.db.Handle, u, access.Read); err != nil {
		return "", err
	}
	return a.diff(ctx, s.db.Handle, a.UUID)
}

type restorePillarArgs struct {
	pillarID
	restoration
}

func (s *Store) restorePillar(ctx context.Context, u *access.User, a restorePillarArgs) (p Pillar, err error) {
	err = s.change(ctx, func(tx db.Handle) error {
		if p, err = a.load(ctx, tx, u, access.Write); err != nil {
			return err
		}
		e, err := a.edit(ctx, tx, p.UUID)
		if err != nil {
			return err
		}
		return p.store(ctx, tx, u, e)
	})
	return p, err
}

func (s *Store) pillarGrants(ctx context.Context, u *access.User, a pillarID) (access.Grants, error) {
	return pillarObjects().Grants(ctx, s.db.Handle, u, a.UUID)
}

type pillarGrantsArgs struct {
	pillarID
	Grants access.Grants `arg:"access_payload,required" doc:"Rights by role."`
}

func (s *Store) setPillarGrants(ctx context.Context, u *access.User, a pillarGrantsArgs) (rpc.None, error) {
	return rpc.None{}, pillarObjects().SetGrants(ctx, s.db, u, a.UUID, a.Grants)
}
