// Package archive is the execution module that lists and unpacks archives. It
// also holds the arguments that it shares with archive.extracted.
package archive

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/archive"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	db      *accounts.DB
	sources *source.Fetcher
}

// New returns the module's functions.
func New(db *accounts.DB, sources *source.Fetcher) []*fn.Function {
	m := module{db, sources}
	return []*fn.Function{
		fn.Acting("list", m.list, fn.Doc{Summary: "List the members of a tar or zip file.", Example: "salt '*' archive.list salt://shop/app.tar.gz"}),
		fn.Acting("unzip", m.unzip, fn.Doc{Summary: "Unpack a zip file, and list its members.", Example: "salt '*' archive.unzip /tmp/app.zip /srv/shop"}),
		fn.Acting("tar", tar, fn.Doc{Summary: "Run the tar program, and return the lines that it prints.", Example: "salt '*' archive.tar czf /tmp/etc.tar.gz /etc/hosts,/etc/motd"}),
		fn.Acting("gzip", compress, fn.Doc{Summary: "Compress a file in place.", Example: "salt '*' archive.gzip /var/log/old.log"}),
		fn.Acting("gunzip", decompress, fn.Doc{Summary: "Decompress a file in place.", Example: "salt '*' archive.gunzip /var/log/old.log.gz"}),
		fn.Acting("zip", m.zip, fn.Doc{Summary: "Pack files and directories as a zip file, and list its members.", Example: "salt '*' archive.zip /tmp/etc.zip /etc/hosts,/etc/ssh"}),
	}
}

type listArgs struct {
	Name       string `arg:"name,required" doc:"Path or URL of the archive."`
	Format     string `arg:"archive_format" doc:"Makes no difference: the content tells the format."`
	Options    string `arg:"options,unsupported" doc:"A command that decompresses it."`
	Strip      int    `arg:"strip_components" doc:"How many leading directories to drop from each name."`
	Clean      bool   `arg:"clean" doc:"Drop a download from the cache afterwards."`
	Verbose    bool   `arg:"verbose" doc:"Sort the members by kind, and name those at the top."`
	Saltenv    string `arg:"saltenv" default:"base" doc:"Environment of a salt:// URL."`
	SourceHash string `arg:"source_hash" doc:"The archive's digest."`
	UseETag    bool   `arg:"use_etag" doc:"Download again only when the server's ETag changes."`
}

func (m module) read(ctx context.Context, job *fn.Job, ref source.Ref, options Options) (archive.Archive, []archive.Member, error) {
	content, _, err := m.sources.Verified(ctx, job, ref)
	if err != nil {
		return archive.Archive{}, nil, err
	}
	return options.Read(ctx, job, ref, content)
}

// Read opens the archive that came from ref, and lists its members.
func (o Options) Read(ctx context.Context, job *fn.Job, ref source.Ref, content files.Content) (archive.Archive, []archive.Member, error) {
	opened := archive.Archive{Content: content, Strip: o.Strip, Only: o.Only, Exclude: o.Exclude}
	if err := bind.Decode(job.Opts(), &opened.Limits); err != nil {
		return opened, nil, err
	}
	members, err := opened.List(ctx)
	if o.tarOnly != "" && len(members) > 0 && members[0].Owner == nil {
		err = fmt.Errorf("it is a zip file, and Brine lacks unzip's option %s", o.tarOnly)
	}
	if err != nil {
		err = fmt.Errorf("%s cannot be unpacked: %w", ref, err)
	}
	return opened, members, err
}

func (m module) list(ctx context.Context, job *fn.Job, a listArgs) (value.Value, error) {
	ref := source.Ref{URL: a.Name, Saltenv: a.Saltenv, Hash: a.SourceHash, SkipVerify: a.SourceHash == "", UseETag: a.UseETag}
	if a.Clean {
		defer m.sources.Discard(job, ref)
	}
	_, members, err := m.read(ctx, job, ref, Options{Strip: a.Strip})
	if err != nil {
		return nil, err
	}
	var all []string
	listing := value.NewDict(6)
	for kind, group := range []string{files.File: "files", files.Dir: "dirs", files.Link: "links"} {
		var names, top []string
		for _, member := range members {
			if name := member.Path; member.Kind == files.Kind(kind) {
				if member.Kind == files.Dir {
					name += "/"
				}
				if names = append(names, name); !strings.Contains(member.Path, "/") {
					top = append(top, name)
				}
			}
		}
		if all = append(all, names...); group != "" {
			listing.Set(group, value.Strings(slices.Sorted(slices.Values(names))))
			listing.Set("top_level_"+group, value.Strings(slices.Sorted(slices.Values(top))))
		}
	}
	if a.Verbose {
		return listing, nil
	}
	slices.Sort(all)
	return value.Strings(all), nil
}

// commaList is a list, or text with commas between the items.
type commaList []string

// UnmarshalValue implements bind.Unmarshaler.
func (l *commaList) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		if text, isText := v.(string); isText {
			for part := range strings.SplitSeq(text, ",") {
				*l = append(*l, strings.TrimSpace(part))
			}
		} else {
			*l = append(*l, value.Str(item))
		}
	}
	return nil
}

type unzipArgs struct {
	ZipFile      string    `arg:"zip_file,required" doc:"Absolute path of the archive."`
	Dest         string    `arg:"dest,required" doc:"Absolute path of the directory."`
	Excludes     commaList `arg:"excludes" doc:"Members to leave out."`
	Options      Options   `arg:"options" doc:"As for archive.extracted."`
	Template     string    `arg:"template,unsupported" doc:"Engine that renders the paths."`
	Runas        string    `arg:"runas,unsupported" doc:"User who unpacks it."`
	TrimOutput   Trim      `arg:"trim_output" doc:"How many names to return; True for 100."`
	Password     string    `arg:"password,unsupported" doc:"Password of an encrypted archive."`
	ExtractPerms bool      `arg:"extract_perms" default:"true" doc:"Give files the modes that the archive records."`
}

func (m module) unzip(ctx context.Context, job *fn.Job, a unzipArgs) ([]string, error) {
	a.Options.Exclude, a.Options.NoZipModes = append(a.Options.Exclude, a.Excludes...), !a.ExtractPerms
	opened, members, err := m.read(ctx, job, source.Ref{URL: file.ExpandHome(ctx, m.db, a.ZipFile)}, a.Options)
	if err == nil {
		err = files.MakeDir{FS: m.sources.FS, Path: a.Dest}.Apply(ctx)
	}
	if err != nil {
		return nil, err
	}
	extract := archive.Extract{FS: m.sources.FS, Archive: opened, Dir: a.Dest, Attrs: a.Options.Attrs(ctx, m.db, files.Attrs{}), KeepExisting: a.Options.KeepExisting}
	return a.TrimOutput.Names(members), extract.Apply(ctx)
}

type tarArgs struct {
	Options  string    `arg:"options,required" doc:"Options for tar, ending with f."`
	TarFile  string    `arg:"tarfile,required" doc:"The archive."`
	Sources  commaList `arg:"sources" doc:"Files, or globs of them, to pack or unpack."`
	Dest     string    `arg:"dest" doc:"Directory to unpack into."`
	Cwd      string    `arg:"cwd" doc:"Directory to run in."`
	Template string    `arg:"template,unsupported" doc:"Engine that renders the command."`
	Runas    string    `arg:"runas,unsupported" doc:"User who runs it."`
}

func tar(ctx context.Context, _ *fn.Job, a tarArgs) ([]string, error) {
	options, err := proc.Split(a.Options)
	if err != nil {
		return nil, err
	}
	command := proc.Tool(slices.Concat([]string{"tar"}, options, []string{a.TarFile})...)
	if a.Dest != "" {
		command.Args = append(command.Args, "-C", a.Dest)
	}
	command.Args, command.Dir = append(command.Args, "--"), cmp.Or(a.Cwd, command.Dir)
	for _, pattern := range a.Sources {
		matches, _ := files.Glob(pattern) // what is no glob is a name
		if matches == nil || !filepath.IsAbs(pattern) {
			matches = []string{pattern}
		}
		command.Args = append(command.Args, matches...)
	}
	output, err := command.Output(ctx)
	return strings.FieldsFunc(output, func(r rune) bool { return r == '\n' }), err
}
