package file

import (
	"context"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// Placement holds the arguments of file.managed for the states of other modules that make a file's content themselves.
type Placement struct {
	ownerArgs
	Mode     file.Mode   `arg:"mode" doc:"Permissions in octal."`
	Makedirs bool        `arg:"makedirs" doc:"Create missing parent directories."`
	DirMode  file.Mode   `arg:"dir_mode" doc:"Permissions of those directories."`
	Backup   value.Value `arg:"backup" doc:"minion, to keep old versions under the cache directory."`
}

// Placer plans files for such states.
type Placer struct {
	FS       *files.FS
	Accounts *accounts.DB
}

// Plan plans the file at path as file.managed does, but never shows its content.
func (p Placer) Plan(ctx context.Context, run *state.Run, path string, how Placement, content []byte) (state.Plan, error) {
	return module{fs: p.FS, accounts: p.Accounts}.planManaged(ctx, run, managedArgs{
		Name: path, exact: new(files.Data(content)), ownerArgs: how.ownerArgs, Mode: how.Mode, Makedirs: how.Makedirs, DirMode: how.DirMode, Backup: how.Backup,
		Replace: true, Create: true, FollowSymlinks: true,
	})
}
