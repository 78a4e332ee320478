// Package temp is the execution module that makes temporary files and folders, which the caller must remove.
package temp

import (
	"cmp"
	"context"
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/fn"
)

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{
		fn.Acting("file", file, fn.Doc{Summary: "Make a private, empty file and return its path.", Example: "salt '*' temp.file suffix=.conf"}),
		fn.Acting("dir", dir, fn.Doc{Summary: "Make a private folder and return its path.", Example: "salt '*' temp.dir prefix=build-"}),
	}
}

type nameArgs struct {
	Suffix string `arg:"suffix" default:"" doc:"The end of its name."`
	Prefix string `arg:"prefix" default:"tmp" doc:"The start of its name."`
	Parent string `arg:"parent" doc:"Where to make it; by default the system's folder for such things."`
}

func (a nameArgs) path() string {
	return filepath.Join(cmp.Or(a.Parent, os.TempDir()), a.Prefix+strings.ToLower(rand.Text()[:12])+a.Suffix)
}

func file(_ context.Context, _ *fn.Job, a nameArgs) (string, error) {
	made, err := os.OpenFile(a.path(), os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return "", err
	}
	return made.Name(), made.Close()
}

func dir(_ context.Context, _ *fn.Job, a nameArgs) (string, error) {
	path := a.path()
	return path, os.Mkdir(path, 0o700)
}
