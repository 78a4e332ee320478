// Package rsync is the execution module that runs rsync.
package rsync

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/value"
)

// New returns the module's functions.
func New() []*fn.Function {
	return []*fn.Function{fn.Acting("rsync", rsync, fn.Doc{Summary: "Copy files with rsync -avz.", Example: "salt '*' rsync.rsync /srv/shop/ /backup/shop delete=True"})}
}

// Options are the arguments that the function and the state share.
type Options struct {
	Delete       bool     `arg:"delete" doc:"Delete what the source lacks."`
	Force        bool     `arg:"force" doc:"Let a file replace a directory that is not empty."`
	Update       bool     `arg:"update" doc:"Leave files that are newer than the source's."`
	PasswordFile string   `arg:"passwordfile" doc:"File that holds the password for an rsync daemon."`
	Exclude      []string `arg:"exclude" doc:"Patterns of files to leave out."`
	ExcludeFrom  string   `arg:"excludefrom" doc:"File that holds such patterns, and is used instead."`
	DryRun       bool     `arg:"dryrun" doc:"Only say what would be copied."`
	Additional   []string `arg:"additional_opts,keyword" doc:"More options for rsync."`
}

// Command returns the run of rsync, with any more options.
func (o Options) Command(from, to string, more ...string) (proc.Command, error) {
	if from == "" || to == "" || strings.HasPrefix(from, "salt://") {
		return proc.Command{}, errors.New("rsync needs a source and a destination that it can reach itself; for salt://, use file.recurse")
	}
	args := []string{"rsync", "-avz"}
	add := func(wanted bool, option string) {
		if wanted {
			args = append(args, option)
		}
	}
	add(o.Delete, "--delete")
	add(o.Force, "--force")
	add(o.Update, "--update")
	add(o.DryRun, "--dry-run")
	add(o.PasswordFile != "", "--password-file="+o.PasswordFile)
	add(o.ExcludeFrom != "", "--exclude-from="+o.ExcludeFrom)
	for _, pattern := range o.Exclude {
		add(o.ExcludeFrom == "", "--exclude="+pattern)
	}
	return proc.Tool(slices.Concat(args, o.Additional, more, []string{"--", from, to})...), nil
}

type rsyncArgs struct {
	Src string `arg:"src,required" doc:"The source."`
	Dst string `arg:"dst,required" doc:"The destination."`
	Options
	Rsh string `arg:"rsh" doc:"The remote shell."`
}

func rsync(ctx context.Context, _ *fn.Job, a rsyncArgs) (*value.Dict, error) {
	if a.Rsh != "" {
		a.Additional = append(a.Additional, "--rsh="+a.Rsh)
	}
	command, err := a.Command(a.Src, a.Dst)
	if err != nil {
		return nil, err
	}
	result, err := command.Run(ctx)
	return file.Ran(result), err
}
