package cp

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

type destArg struct {
	Dest string `arg:"dest,required" doc:"Where to put it; an empty string means the cache."`
}

type makeDirsArg struct {
	MakeDirs bool `arg:"makedirs" doc:"Create the folders above dest."`
}

type transferArgs struct {
	Template string      `arg:"template" doc:"A renderer, such as jinja, to apply to path and dest themselves."`
	Gzip     value.Value `arg:"gzip" doc:"Changes nothing: files travel as they are."`
}

// renderNames renders the source's and the destination's names in place.
func (m module) renderNames(ctx context.Context, job *fn.Job, engine, saltenv string, names ...*string) (err error) {
	for _, name := range names {
		if engine != "" && err == nil {
			*name, err = m.RenderText(ctx, job, &diag.Source{Name: "<path>", Text: *name}, saltenv, source.Template{Engine: engine})
		}
	}
	return err
}

// write puts content at dest, unless it is there already.
// What goes in the cache is private, as the file server may hold secrets.
func (m module) write(ctx context.Context, job *fn.Job, dest string, content files.Content, makeDirs bool) error {
	dest, err := filepath.Abs(dest)
	if err != nil {
		return err
	}
	var attrs files.Attrs
	if cache, err := filepath.Abs(inCache(job)); err == nil && files.Within(dest, cache) {
		attrs.Mode = new(files.Mode(0o600))
	}
	if old, err := m.FS.Open(dest); err == nil {
		if same, err := old.Equal(content); same || err != nil {
			return err
		}
	}
	if parent, err := m.FS.Stat(filepath.Dir(dest)); err != nil {
		return err
	} else if !parent.Exists() {
		if !makeDirs {
			return fmt.Errorf("the folder %s does not exist; give makedirs=True to create it", filepath.Dir(dest))
		}
		if err := (files.MakeDir{FS: m.FS, Path: filepath.Dir(dest)}).Apply(ctx); err != nil {
			return err
		}
	}
	return m.FS.Save(ctx, dest, content, attrs)
}

// copy fetches a source to dest, or into it if it names a folder, and returns the file's path.
func (m module) copy(ctx context.Context, job *fn.Job, ref source.Ref, dest string, makeDirs bool) (string, error) {
	if dest == "" {
		return m.cache(ctx, job, ref)
	}
	content, err := m.Content(ctx, job, ref)
	if err != nil {
		return "", err
	}
	if strings.HasSuffix(dest, "/") {
		name, _, _ := strings.Cut(ref.URL, "?")
		dest += path.Base(name)
	}
	return dest, m.write(ctx, job, dest, content, makeDirs)
}

type getFileArgs struct {
	pathArg
	destArg
	saltenvArg
	makeDirsArg
	transferArgs
}

func (m module) getFile(ctx context.Context, job *fn.Job, a getFileArgs) (value.Value, error) {
	if err := m.renderNames(ctx, job, a.Template, a.env(job), &a.Path, &a.Dest); err != nil {
		return nil, err
	}
	dest, err := m.copy(ctx, job, a.ref(job, a.Path), a.Dest, a.MakeDirs)
	return orIfMissing("", dest, err)
}

type getDirArgs struct {
	pathArg
	Dest string `arg:"dest,required" doc:"The folder to put it in."`
	saltenvArg
	transferArgs
}

func (m module) getDir(ctx context.Context, job *fn.Job, a getDirArgs) ([]string, error) {
	if err := m.renderNames(ctx, job, a.Template, a.env(job), &a.Path, &a.Dest); err != nil {
		return nil, err
	}
	saltenv, dir, err := folder(a.Path, a.env(job))
	if err != nil {
		return nil, err
	}
	parent, _ := path.Split(strings.TrimSuffix(dir, "/"))
	return m.copyTree(ctx, job, treeCopy{saltenv: saltenv, dir: dir, strip: parent, dest: a.Dest, emptyDirs: true})
}

// treeCopy asks for the files below dir to be put under dest, without the start of their paths that strip gives.
type treeCopy struct {
	saltenv, dir, strip, dest string
	emptyDirs                 bool
	wanted                    func(path string) (bool, error) // nil for all
}

func (t treeCopy) target(name string) (string, error) {
	if !filepath.IsLocal(name) {
		return "", fmt.Errorf("the file server listed '%s', which lies outside its environment", name)
	}
	return filepath.Join(t.dest, strings.TrimPrefix(name, t.strip)), nil
}

func (m module) copyTree(ctx context.Context, job *fn.Job, t treeCopy) (made []string, _ error) {
	names, err := m.Server.Files(ctx, t.saltenv, t.dir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		if t.wanted != nil {
			if wanted, err := t.wanted(name); err != nil {
				return nil, err
			} else if !wanted {
				continue
			}
		}
		dest, err := t.target(name)
		if err == nil {
			_, err = m.copy(ctx, job, listed(t.saltenv, name), dest, true)
		}
		if err != nil {
			return nil, err
		}
		made = append(made, dest)
	}
	if !t.emptyDirs {
		return made, nil
	}
	dirs, err := m.copyEmptyDirs(ctx, t)
	return slices.Sorted(slices.Values(append(made, dirs...))), err
}

func (m module) copyEmptyDirs(ctx context.Context, t treeCopy) (made []string, _ error) {
	names, err := m.Server.EmptyDirs(ctx, t.saltenv, t.dir)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		dest, err := t.target(name)
		if err == nil {
			err = files.MakeDir{FS: m.FS, Path: dest}.Apply(ctx)
		}
		if err != nil {
			return nil, err
		}
		made = append(made, dest)
	}
	return made, nil
}

type getTemplateArgs struct {
	pathArg
	destArg
	Template string `arg:"template" default:"jinja" doc:"The renderer."`
	saltenvArg
	makeDirsArg
	Variables *value.Dict `arg:",extra" doc:"Variables for the template."`
}

func (m module) getTemplate(ctx context.Context, job *fn.Job, a getTemplateArgs) (value.Value, error) {
	ref := a.ref(job, a.Path)
	if _, err := m.Locate(ctx, job, ref); err != nil {
		return orIfMissing("", nil, err)
	}
	text, err := m.Render(ctx, job, ref, source.Template{Engine: a.Template, Variables: a.Variables})
	if err != nil {
		return nil, err
	}
	_, name, _ := strings.Cut(ref.String(), "://")
	dest := cmp.Or(a.Dest, inCache(job, "extrn_files", a.env(job), name))
	return dest, m.write(ctx, job, dest, files.Text(text), a.MakeDirs || a.Dest == "")
}

type hashArg struct {
	Hash string `arg:"source_hash" doc:"The digest that a download must have."`
}

func (a hashArg) verify(ref source.Ref) source.Ref {
	ref.Hash, ref.SkipVerify = a.Hash, a.Hash == ""
	return ref
}

type getURLArgs struct {
	pathArg
	Dest *string `arg:"dest" default:"" doc:"Where to put it; by default the cache. None returns its text."`
	saltenvArg
	makeDirsArg
	hashArg
}

func (m module) getURL(ctx context.Context, job *fn.Job, a getURLArgs) (value.Value, error) {
	ref := a.verify(a.ref(job, a.Path))
	if a.Dest == nil {
		data, err := m.Read(ctx, job, ref)
		return orIfMissing(false, string(data), err)
	}
	dest, err := m.copy(ctx, job, ref, *a.Dest, a.MakeDirs)
	return orIfMissing(false, dest, err)
}
