package content

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/pmezard/go-difflib/difflib"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/db"
	"github.com/brine-project/brine/internal/console/fault"
	"github.com/brine-project/brine/internal/console/rpc"
)

const (
	maxTextSize    = 1 << 20
	maxCommentSize = 1000
	// maxDiffLines bounds a comparison, whose cost grows faster than its input.
	maxDiffLines = 10_000
)

// A Version is one saving of a file or a pillar document.
type Version struct {
	Revision int       `json:"revision"`
	Author   string    `json:"author"`
	At       time.Time `json:"time"`
	Comment  string    `json:"comment"`
	Deleted  bool      `json:"deleted"`
	Size     int       `json:"size"`
}

const versionColumns = "revision, author, at, comment, deleted, size"

// An Edition is a Version with its text.
type Edition struct {
	Version
	Contents string `json:"contents"`
}

func editionOf(ctx context.Context, h db.Handle, object string, revision int) (Edition, error) {
	row, err := db.One[struct {
		Version
		Body []byte
	}](ctx, h, "SELECT "+versionColumns+", body FROM console_versions WHERE object = ? AND revision = ?", object, revision)
	if errors.Is(err, db.ErrNoRow) {
		err = fault.NotFound.Errorf("there is no revision %d", revision)
	}
	return Edition{row.Version, string(row.Body)}, err
}

func checkSize(text string) error {
	if len(text) > maxTextSize {
		return fault.Invalid.Errorf("a text is limited to %d bytes, and this has %d", maxTextSize, len(text)).WithHint("keep large files in a master's own tree")
	}
	return nil
}

// An edit is a new version, made by someone who had read the revision base.
type edit struct {
	base          int
	text, comment string
	deletes       bool
}

// add stores an edit after the revision latest, which is 0 for a new object.
func (e edit) add(ctx context.Context, tx db.Handle, u *access.User, object string, latest int) error {
	if len(e.comment) > maxCommentSize {
		return fault.Invalid.Errorf("a comment is limited to %d bytes", maxCommentSize)
	}
	if err := checkSize(e.text); err != nil {
		return err
	}
	if err := e.checkBase(ctx, tx, object, latest); err != nil {
		return err
	}
	digest := sha256.Sum256([]byte(e.text))
	return tx.Insert(ctx, "INSERT INTO console_versions ROWS",
		[][]any{{object, latest + 1, u.Name, time.Now(), e.comment, e.deletes, len(e.text), hex.EncodeToString(digest[:]), []byte(e.text)}})
}

func (e edit) checkBase(ctx context.Context, tx db.Handle, object string, latest int) error {
	if e.base == latest || latest == 0 {
		return nil
	}
	current, err := editionOf(ctx, tx, object, latest)
	if err != nil || current.Deleted && e.base == 0 {
		return err
	}
	conflict := fault.Conflict.Errorf("%s has saved revision %d, which your change does not start from", current.Author, latest)
	conflict.Current = current
	return conflict.WithHint("merge the two, and give revision %d", latest)
}

func history(ctx context.Context, h db.Handle, object string, p rpc.Page) (rpc.List[Version], error) {
	q := &db.Query{From: "console_versions"}
	q.Where("object = ?", object)
	return rpc.Select[Version](ctx, h, q, versionColumns, p, rpc.Orders{"": "revision DESC"})
}

// Trim is a fleet.Trimmer. It goes by when a version was replaced, so every text that was in force since then stays.
func Trim(ctx context.Context, tx db.Handle, before time.Time) error {
	return tx.Exec(ctx, `DELETE FROM console_versions WHERE EXISTS (SELECT 1 FROM console_versions later
		WHERE later.object = console_versions.object AND later.revision = console_versions.revision + 1 AND later.at < ?)`, before)
}

type span struct {
	Revision int `arg:"revision,required,keyword" doc:"The later version."`
	From     int `arg:"from_revision,keyword" doc:"The earlier one. By default, the one before."`
}

func (s span) diff(ctx context.Context, h db.Handle, object string) (string, error) {
	var before Edition
	after, err := editionOf(ctx, h, object, s.Revision)
	if err == nil && s.From == 0 { // the oldest that is kept has none before it
		s.From, err = db.One[int](ctx, h, "SELECT COALESCE(MAX(revision), 0) FROM console_versions WHERE object = ? AND revision < ?", object, s.Revision)
	}
	if err == nil && s.From != 0 {
		before, err = editionOf(ctx, h, object, s.From)
	}
	if err != nil {
		return "", err
	}
	a, b := linesOf(before.Contents), linesOf(after.Contents)
	if max(len(a), len(b)) > maxDiffLines {
		return "", fault.Invalid.Errorf("texts of more than %d lines are not compared", maxDiffLines).WithHint("read the two versions instead")
	}
	return difflib.GetUnifiedDiffString(difflib.UnifiedDiff{
		A: a, B: b, FromFile: fmt.Sprint("revision ", s.From), ToFile: fmt.Sprint("revision ", s.Revision), Context: 3,
	})
}

func linesOf(text string) (lines []string) {
	for line := range strings.Lines(text) {
		if !strings.HasSuffix(line, "\n") {
			line += "\n\\ No newline at end of file\n"
		}
		lines = append(lines, line)
	}
	return lines
}

type restoration struct {
	From     int `arg:"from_revision,required,keyword" doc:"The version to bring back."`
	Revision int `arg:"revision,required,keyword" doc:"The newest, as you read it."`
}

func (r restoration) edit(ctx context.Context, h db.Handle, object string) (edit, error) {
	old, err := editionOf(ctx, h, object, r.From)
	return edit{base: r.Revision, text: old.Contents, deletes: old.Deleted, comment: fmt.Sprint("Restored revision ", r.From)}, err
}
