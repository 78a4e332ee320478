package pillar

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

type fileTreeArgs struct {
	Root        string      `arg:"root_dir,required" doc:"Holds hosts/ID and nodegroups/NAME; a relative one is in pillarenv's roots."`
	FollowLinks bool        `arg:"follow_dir_links" doc:"Enter links to folders."`
	Debug       bool        `arg:"debug" doc:"Log the folders that are read."`
	KeepNewline value.Value `arg:"keep_newline" doc:"Keep a file's last newline: true, or globs of paths."`
	Pipeline    string      `arg:"render_default" doc:"The renderers for a file without a shebang."`
	Blacklist   value.Value `arg:"renderer_blacklist,unsupported"`
	Whitelist   value.Value `arg:"renderer_whitelist,unsupported"`
	Template    bool        `arg:"template" doc:"Render each file."`
}

// fileTree makes a key of each folder and file, with a file's content as its value.
func (b *build) fileTree(ctx context.Context, a fileTreeArgs, _ *value.Dict) (value.Value, error) {
	roots := []string{a.Root}
	if !filepath.IsAbs(a.Root) {
		if b.req.Pillarenv == "" {
			return nil, errors.New("a relative root_dir needs a pillarenv")
		}
		roots = nil
		for _, folder := range b.roots.Folders(b.req.Pillarenv) {
			roots = append(roots, filepath.Join(folder, a.Root))
		}
	} else if _, err := os.Stat(a.Root); err != nil {
		return nil, err
	}
	folders, err := b.ownFolders()
	tree := &value.Dict{}
	for _, root := range roots {
		for _, folder := range folders {
			if a.Debug {
				b.log.Debug("file_tree reads a folder", "path", filepath.Join(root, folder))
			}
			data, readErr := b.readTree(ctx, a, filepath.Join(root, folder), ".")
			tree.Merge(data, false)
			err = errors.Join(err, readErr)
		}
	}
	return tree, err
}

// ownFolders returns the folders of a tree that are for this minion, its own one last.
func (b *build) ownFolders() ([]string, error) {
	var folders []string
	for _, group := range slices.Sorted(slices.Values(b.opts.Dict("nodegroups").Names())) {
		matcher, err := target.Compile("nodegroup", group, b.targetOptions())
		if err != nil {
			return nil, err
		}
		if matcher.Matches(b.minion()) {
			folders = append(folders, filepath.Join("nodegroups", group))
		}
	}
	if !filepath.IsLocal(b.req.ID) {
		return nil, fmt.Errorf("the id '%s' cannot name a folder", b.req.ID)
	}
	return append(folders, filepath.Join("hosts", b.req.ID)), nil
}

func (b *build) readTree(ctx context.Context, a fileTreeArgs, root, dir string) (*value.Dict, error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if dir == "." && errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	tree := value.NewDict(len(entries))
	for i := 0; i < len(entries) && err == nil; i++ {
		name := path.Join(dir, entries[i].Name())
		var data value.Value = &value.Dict{}
		switch info, statErr := os.Stat(filepath.Join(root, name)); {
		case statErr != nil || !info.IsDir() && !info.Mode().IsRegular():
			continue
		case !info.IsDir():
			data, err = b.readLeaf(ctx, a, filepath.Join(root, name), dir+"/"+entries[i].Name())
		case entries[i].IsDir() || a.FollowLinks:
			data, err = b.readTree(ctx, a, root, name)
		}
		tree.Set(entries[i].Name(), data)
	}
	return tree, err
}

func (b *build) readLeaf(ctx context.Context, a fileTreeArgs, file, relative string) (value.Value, error) {
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	text := string(data)
	keeps := func(rule value.Value) bool { return rule == true || pyre.Fnmatch(value.Str(rule), relative) }
	if !slices.ContainsFunc(value.Listed(a.KeepNewline), keeps) {
		text = strings.TrimSuffix(text, "\n")
	}
	switch {
	case !utf8.ValidString(text):
		return value.Bytes(text), nil
	case !a.Template:
		return text, nil
	}
	return b.renderer.Data(ctx, b.job, render.Request{Source: &diag.Source{Name: file, Text: text}, Saltenv: "base", Pipeline: a.Pipeline})
}
