package file

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type checkArgs struct {
	CheckCmd []string `arg:"check_cmd" doc:"A command that is given a temporary copy of the new content, and must succeed before the file is written."`
	TmpDir   string   `arg:"tmp_dir" doc:"Directory for that copy."`
	TmpExt   string   `arg:"tmp_ext" doc:"Ending of that copy's name, such as .conf."`
}

// checkSteps plans to try check_cmd on what write would write.
func (a checkArgs) checkSteps(write files.Write) []state.Step {
	if len(a.CheckCmd) == 0 {
		return nil
	}
	return []state.Step{{Effect: contentCheck{checkArgs: a, write: write}}}
}

// contentCheck runs check_cmd. It fails, so that later steps are not taken, or changes nothing.
type contentCheck struct {
	checkArgs
	write files.Write
}

func (c contentCheck) Apply(ctx context.Context) (err error) {
	trial := c.write
	trial.Path = filepath.Join(cmp.Or(c.TmpDir, os.TempDir()), "check-"+rand.Text()[:12]+c.TmpExt)
	trial.Attrs.Mode = cmp.Or(trial.Attrs.Mode, new(files.Mode(0o600)))
	if err := trial.Apply(ctx); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, files.Remove{FS: trial.FS, Path: trial.Path}.Apply(ctx)) }()
	for _, line := range c.CheckCmd {
		line = strings.TrimSpace(line)
		result, err := proc.Command{Args: proc.ShellWords(proc.UsualShell(ctx), line+" "+proc.Word(trial.Path)), Dir: "/", MergeStderr: true}.Run(ctx)
		if err != nil {
			return err
		}
		if result.Code != 0 {
			return fmt.Errorf("check_cmd refused the new content, so %s is unchanged: %w", c.write.Path, &proc.ExitError{Program: "'" + line + "'", Result: result})
		}
	}
	return nil
}

func (contentCheck) Assume() {}

func keepsBackup(mode value.Value) bool { return mode == "minion" || mode == "both" }

// backup copies a file to where, and under the name by which, Salt keeps old versions.
type backup struct {
	fs             *files.FS
	path, cacheDir string
}

func (b backup) Apply(ctx context.Context) error {
	old, err := b.fs.Stat(b.path)
	if err != nil {
		return err
	}
	content, err := b.fs.Content(old)
	if err != nil {
		return err
	}
	stamp := strings.NewReplacer(" ", "_", ".", "_").Replace(time.Now().Format("Mon Jan 02 15:04:05.000000 2006"))
	kept := filepath.Join(b.cacheDir, "file_backup", b.path+"_"+stamp)
	private := files.Attrs{Mode: new(files.Mode(0o700))} // the original's directory may have been all that hid it
	if err := (files.MakeDir{FS: b.fs, Path: filepath.Dir(kept), Attrs: private}).Apply(ctx); err != nil {
		return err
	}
	return files.Write{FS: b.fs, Path: kept, Content: content, Attrs: old.Attrs()}.Apply(ctx)
}

func (backup) Assume() {}
