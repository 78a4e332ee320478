package archive

import (
	"archive/zip"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
)

type gzipOptions struct {
	Template string `arg:"template,unsupported" doc:"Engine that renders the command."`
	Runas    string `arg:"runas,unsupported" doc:"User who runs it."`
	Options  string `arg:"options" doc:"Options for the program."`
}

func (o gzipOptions) run(ctx context.Context, program, path string) ([]string, error) {
	options, err := proc.Split(o.Options)
	if err != nil {
		return nil, err
	}
	result, err := proc.Tool(slices.Concat([]string{program}, options, []string{"--", path})...).Output(ctx)
	return machine.Lines(result), err
}

type gzipArgs struct {
	Path string `arg:"sourcefile,required" doc:"The file."`
	gzipOptions
}

func compress(ctx context.Context, _ *fn.Job, a gzipArgs) ([]string, error) {
	return a.run(ctx, "gzip", a.Path)
}

type gunzipArgs struct {
	Path string `arg:"gzipfile,required" doc:"The file."`
	gzipOptions
}

func decompress(ctx context.Context, _ *fn.Job, a gunzipArgs) ([]string, error) {
	return a.run(ctx, "gunzip", a.Path)
}

type zipArgs struct {
	ZipFile  string    `arg:"zip_file,required" doc:"The archive to make."`
	Sources  commaList `arg:"sources,required" doc:"Files and directories, or globs of them."`
	Template string    `arg:"template,unsupported" doc:"Engine that renders the paths."`
	Cwd      string    `arg:"cwd" doc:"Directory that the sources, and the members' names, are relative to."`
	Runas    string    `arg:"runas,unsupported" doc:"User who makes it."`
	Zip64    bool      `arg:"zip64" doc:"Makes no difference: it is used when it is needed."`
}

// packer adds entries to a zip file.
type packer struct {
	*zip.Writer
	view  *files.FS
	base  string // names are relative to it
	names []string
}

func (p *packer) add(path string) error {
	info, err := p.view.Stat(path)
	if err != nil || info.Kind != files.Dir && info.Kind != files.File {
		return err
	}
	details, detailsErr := files.DetailsOf(info)
	name, nameErr := filepath.Rel(p.base, path)
	header := &zip.FileHeader{Name: filepath.ToSlash(name), Method: zip.Deflate, Modified: details.Modified}
	if header.SetMode(info.Mode.FileMode()); info.Kind == files.Dir {
		header.Name += "/"
		header.SetMode(info.Mode.FileMode() | fs.ModeDir)
	}
	p.names = append(p.names, header.Name)
	member, err := p.CreateHeader(header)
	if err = cmp.Or(detailsErr, nameErr, err); err != nil || info.Kind == files.Dir {
		return err
	}
	content, err := p.view.Content(info)
	if err == nil {
		_, err = content.WriteTo(member)
	}
	return err
}

func (p *packer) addAll(pattern, except string) error {
	if filepath.IsAbs(pattern) != (p.base == "/") {
		return fmt.Errorf("%s: sources are absolute paths, or else relative to cwd", pattern)
	}
	matches, err := files.Glob(filepath.Join(p.base, pattern))
	if len(matches) == 0 {
		return cmp.Or(err, fmt.Errorf("%s does not exist", pattern))
	}
	for _, match := range matches {
		err = cmp.Or(err, filepath.WalkDir(match, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || path == except || path == p.base {
				return err
			}
			return p.add(path)
		}))
	}
	return err
}

func (m module) zip(ctx context.Context, _ *fn.Job, a zipArgs) ([]string, error) {
	scratch, err := os.CreateTemp("", "brine-zip-")
	if err != nil {
		return nil, err
	}
	defer os.Remove(scratch.Name())
	p := &packer{Writer: zip.NewWriter(scratch), view: m.sources.FS, base: filepath.Clean(cmp.Or(a.Cwd, "/"))}
	for i := 0; i < len(a.Sources) && err == nil; i++ {
		err = p.addAll(a.Sources[i], scratch.Name())
	}
	if err = errors.Join(err, p.Close(), scratch.Close()); err != nil {
		return nil, err
	}
	content, err := p.view.Open(scratch.Name())
	if err != nil {
		return nil, err
	}
	return p.names, p.view.Save(ctx, a.ZipFile, content, files.Attrs{})
}
