// Package archive holds the state that unpacks tar and zip files.
package archive

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/archive"
	"github.com/brine-project/brine/internal/host/files"
	shared "github.com/brine-project/brine/internal/modules/archive"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	fs      *files.FS
	db      *accounts.DB
	sources *source.Fetcher
}

// New returns the module's states.
func New(view *files.FS, db *accounts.DB, sources *source.Fetcher) []*state.Function {
	return []*state.Function{state.Declare("extracted", module{view, db, sources}.planExtracted, fn.Doc{
		Summary: "Unpack a tar or zip file into a directory, if any of its members is missing there.",
		Example: "/srv/shop:\n  archive.extracted:\n    - source: salt://shop/app-1.0.tar.gz\n    - user: www-data",
	})}
}

type extractedArgs struct {
	Name               string         `arg:"name,required" doc:"Absolute path of the directory."`
	Source             source.List    `arg:"source,required" doc:"A salt://, http(s):// or file:// URL or a local path; or a list, of which the first that exists is used."`
	SourceHash         string         `arg:"source_hash" doc:"The archive's digest, or the URL of a checksum file."`
	SourceHashName     string         `arg:"source_hash_name" doc:"The entry to take from the checksum file."`
	SourceHashUpdate   bool           `arg:"source_hash_update" doc:"Unpack again when the archive differs from the last one unpacked here."`
	SkipFilesList      bool           `arg:"skip_files_list_verify" doc:"Do nothing, not even a download, while source_hash is that of the last archive unpacked here."`
	SkipVerify         bool           `arg:"skip_verify" doc:"Download without a source_hash, on every run."`
	Password           string         `arg:"password,unsupported" doc:"Password of an encrypted zip file."`
	Options            shared.Options `arg:"options" doc:"Options as for tar, such as --strip-components=1 or --exclude=docs. Those that Brine lacks are refused."`
	ListOptions        string         `arg:"list_options" doc:"Makes no difference: the content tells the compression."`
	Force              bool           `arg:"force" doc:"Delete what is in a member's way and of another kind."`
	Overwrite          bool           `arg:"overwrite" doc:"Unpack on every run."`
	Clean              bool           `arg:"clean" doc:"Before unpacking, delete the files and directories at the top of the archive."`
	CleanParent        bool           `arg:"clean_parent" doc:"Before unpacking, delete the whole directory."`
	User               string         `arg:"user" doc:"Owner of what is unpacked, which is checked on every run."`
	Group              string         `arg:"group" doc:"Likewise, its group."`
	IfMissing          string         `arg:"if_missing" doc:"Do nothing if this path exists."`
	TrimOutput         shared.Trim    `arg:"trim_output" doc:"How many names to report; True for 100."`
	UseCmdUnzip        bool           `arg:"use_cmd_unzip" doc:"Makes no difference: Brine unpacks archives itself."`
	ExtractPerms       bool           `arg:"extract_perms" default:"true" doc:"Give a zip file's members the modes that it records."`
	EnforceToplevel    bool           `arg:"enforce_toplevel" default:"true" doc:"Refuse an archive that is not all inside one directory."`
	EnforceOwnershipOn string         `arg:"enforce_ownership_on" doc:"The one path, inside the directory, to which user and group apply."`
	ArchiveFormat      string         `arg:"archive_format" doc:"tar or zip. The content tells it anyway."`
	UseETag            bool           `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
	KeepSource         *bool          `arg:"keep_source" doc:"If False, drop a download from the cache afterwards."`
	Keep               *bool          `arg:"keep" doc:"Another name for keep_source."`
	Extra              *value.Dict    `arg:",extra"`
}

func (a *extractedArgs) validate() error {
	inside, _ := filepath.Rel(a.Name, a.EnforceOwnershipOn)
	switch {
	case !filepath.IsAbs(a.Name):
		return fmt.Errorf("'%s' is not an absolute path; give the directory as the state's ID or as its name", a.Name)
	case len(a.Source) == 0:
		return errors.New("the source is empty")
	case a.Clean && a.CleanParent:
		return errors.New("give only one of clean and clean_parent")
	case a.SkipFilesList && a.SkipVerify:
		return errors.New("give only one of skip_files_list_verify and skip_verify")
	case a.EnforceOwnershipOn != "" && !filepath.IsLocal(inside):
		return fmt.Errorf("enforce_ownership_on must be an absolute path inside %s", a.Name)
	case !slices.Contains([]string{"", "tar", "zip"}, strings.ToLower(a.ArchiveFormat)):
		return fmt.Errorf("archive_format must be tar or zip, not '%s'", a.ArchiveFormat)
	}
	return nil
}

// extraction is one state's planning.
type extraction struct {
	module
	extractedArgs
	job     *fn.Job
	id      string // the state's
	ref     source.Ref
	form    string // of the digest in source_hash
	owner   files.Attrs
	archive archive.Archive
	members []archive.Member
}

func (m module) planExtracted(ctx context.Context, run *state.Run, a extractedArgs) (state.Plan, error) {
	a.Name, a.Options.NoZipModes = filepath.Clean(file.ExpandHome(ctx, m.db, a.Name)), !a.ExtractPerms
	if err := a.validate(); err != nil {
		return state.Plan{}, err
	}
	if a.IfMissing != "" {
		if marker, err := m.fs.Stat(a.IfMissing); err != nil || marker.Exists() {
			return state.Settled("Path %s exists", a.IfMissing), err
		}
	}
	x := &extraction{module: m, extractedArgs: a, job: run.Job, id: run.ID}
	steps, err := x.steps(ctx, run.Saltenv)
	if notFound, ok := errors.AsType[*source.NotFoundError](err); ok && notFound.Local || errors.Is(err, file.ErrNoAccount) || errors.Is(err, exec.ErrNotFound) {
		err = state.Missing("%v", err)
	}
	if keep := cmp.Or(a.KeepSource, a.Keep); keep != nil && !*keep && err == nil {
		discard := func(context.Context) (state.Outcome, error) {
			m.sources.Discard(run.Job, x.ref)
			return state.Outcome{}, nil
		}
		if len(steps) == 0 {
			m.sources.Discard(run.Job, x.ref)
		} else {
			steps = append(steps, state.Step{Report: discard})
		}
	}
	return state.Plan{Steps: steps, Comment: "All of the archive is present in " + a.Name}, err
}

func (x *extraction) steps(ctx context.Context, saltenv string) (steps []state.Step, err error) {
	if x.owner, err = file.Owner(ctx, x.db, x.User, x.Group); err != nil {
		return nil, err
	}
	if known, err := x.fetch(ctx, saltenv); known || err != nil {
		return nil, err
	}
	if tops := x.tops(); x.EnforceToplevel && !x.isOneDirectory(tops) {
		return nil, fmt.Errorf("%s is not all inside one directory, so it would scatter files in %s; set enforce_toplevel to False if that is wanted", x.ref, x.Name)
	}
	missing, misfits, err := x.compare()
	if err != nil {
		return nil, err
	}
	changed, record, err := x.recordSteps()
	if err != nil {
		return nil, err
	}
	if missing || len(misfits) > 0 || x.Overwrite || changed && x.SourceHashUpdate {
		if steps, err = x.unpackSteps(ctx, misfits); err != nil {
			return nil, err
		}
	}
	unpacks := len(steps) > 0
	if unpacks || !changed {
		steps = append(steps, record...)
	}
	if ownership := (ownership{x.fs, x.ownedPaths(), x.owner}); !x.owner.Empty() {
		if wrong, err := ownership.wrong(); err != nil {
			return nil, err
		} else if len(wrong) > 0 || unpacks {
			steps = append(steps, x.ownershipStep(ctx, ownership, len(wrong) > 0))
		}
	}
	return steps, nil
}

// fetch reads the first source that exists, unless it is known to be unpacked already.
func (x *extraction) fetch(ctx context.Context, saltenv string) (known bool, _ error) {
	var absent []error
	for _, x.ref = range x.Source {
		x.ref.Hash, x.ref.HashName, x.ref.Saltenv = cmp.Or(x.ref.Hash, x.SourceHash), x.SourceHashName, saltenv
		x.ref.SkipVerify, x.ref.UseETag = x.SkipVerify, x.UseETag
		if x.SkipFilesList && x.ref.Hash != "" {
			wanted, err := x.sources.Digest(ctx, x.job, x.ref)
			if err != nil || x.recorded() == wanted.String() {
				return true, err
			}
		}
		content, form, err := x.sources.Verified(ctx, x.job, x.ref)
		if errors.Is(err, fs.ErrNotExist) {
			absent = append(absent, err)
			continue
		}
		if err == nil {
			x.form = form
			x.archive, x.members, err = x.Options.Read(ctx, x.job, x.ref, content)
		}
		return false, err
	}
	return false, errors.Join(absent...)
}

// recordPath is the file that holds the digest of the last archive that this state put in this directory.
func (x *extraction) recordPath() string {
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(x.Name+"\x00"+x.id)))
	path, _ := filepath.Abs(filepath.Join(x.job.Opts().Text("cachedir"), "archive_hash", name)) // reading it reports a failure
	return path
}

func (x *extraction) recorded() string {
	data, _ := x.fs.Read(x.recordPath()) // without a record, nothing is known
	return string(data)
}

// recordSteps plans to note the archive's digest, and says whether another was noted.
func (x *extraction) recordSteps() (changed bool, steps []state.Step, err error) {
	if !x.SourceHashUpdate && !x.SkipFilesList {
		return false, nil, nil
	}
	digest := source.Digest{Form: cmp.Or(x.form, "sha256")}
	if digest.Hex, err = x.archive.Content.Digest(digest.Form); err != nil {
		return false, nil, err
	}
	before, path := x.recorded(), x.recordPath()
	if before == digest.String() {
		return false, nil, nil
	}
	return before != "", []state.Step{
		{Effect: files.MakeDir{FS: x.fs, Path: filepath.Dir(path)}},
		{Effect: files.Write{FS: x.fs, Path: path, Content: files.Text(digest.String())}, Would: "Would note the archive's digest", Did: "Noted the archive's digest"},
	}, nil
}
