// Package brine has the functions that manage Brine itself.
package brine

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/upgrade"
	"github.com/brine-project/brine/internal/value"
)

const sumsFile = "SHA256SUMS"

// New returns the module's functions.
func New(files fileserver.Client) []*fn.Function {
	return []*fn.Function{fn.Acting("upgrade", module{files}.upgrade, fn.Docs("brine")(
		"Replace the minion's program with one from the file server. The old one stays unless the new one signs in.", "upgrade salt://brine/0.2.0/"))}
}

type module struct{ files fileserver.Client }

type upgradeArgs struct {
	Source  string        `arg:"source" default:"salt://brine/" doc:"The program; or, ending in a slash, a folder that has brine-minion-linux-ARCH."`
	Sum     string        `arg:"source_hash" doc:"Its SHA-256. Without it, the file SHA256SUMS beside the program must list that."`
	Saltenv string        `arg:"saltenv" default:"base" doc:"The environment of the source."`
	Timeout time.Duration `arg:"timeout" default:"60" doc:"Seconds in which the new program must sign in."`
}

func (m module) upgrade(ctx context.Context, job *fn.Job, a upgradeArgs) (*value.Dict, error) {
	name, served := strings.CutPrefix(a.Source, "salt://")
	if !served || a.Timeout <= 0 {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "source must begin with salt://, and timeout must be above 0")
	}
	u, err := upgrade.Begin(job.Opts())
	if err != nil {
		return nil, err
	}
	defer u.Close()
	if name == "" || strings.HasSuffix(name, "/") {
		name += buildOf(u.Program)
	}
	sum, err := m.sumOf(ctx, a, name)
	if err != nil {
		return nil, err
	}
	file, err := m.files.Fetch(ctx, a.Saltenv, name)
	if err != nil {
		return nil, fmt.Errorf("fetching salt://%s: %w", name, err)
	}
	done, err := u.Install(ctx, file, sum, a.Timeout)
	if err != nil {
		return nil, err
	}
	return value.DictOf("changed", done.Changed, "old", done.Old, "new", done.New, "program", u.Program), nil
}

// buildOf returns the name that a release gives this host's build of a program.
func buildOf(program string) string {
	name := "brine-minion"
	if filepath.Base(program) == "brine" {
		name = "brine"
	}
	return name + "-" + runtime.GOOS + "-" + runtime.GOARCH
}

func (m module) sumOf(ctx context.Context, a upgradeArgs, name string) (string, error) {
	if a.Sum != "" {
		sum := strings.TrimPrefix(strings.ToLower(a.Sum), "sha256=")
		if !regexp.MustCompile(`^[0-9a-f]{64}$`).MatchString(sum) {
			return "", diag.Errorf(diag.Argument, diag.Pos{}, "source_hash must be a SHA-256, in 64 hexadecimal digits")
		}
		return sum, nil
	}
	list := path.Join(path.Dir(name), sumsFile)
	text, err := m.files.Read(ctx, a.Saltenv, list)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("there is no salt://%s: copy it there from the release, or give source_hash", list)
	} else if err != nil {
		return "", err
	}
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\uFEFF")) {
		if words := strings.Fields(line); len(words) == 2 && path.Clean(strings.TrimPrefix(words[1], "*")) == path.Base(name) {
			return strings.ToLower(words[0]), nil
		}
	}
	return "", fmt.Errorf("salt://%s does not list %s", list, path.Base(name))
}
