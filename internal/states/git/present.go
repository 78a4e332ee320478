package git

import (
	"context"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type presentArgs struct {
	Name           string      `arg:"name,required" doc:"Absolute path of the repository."`
	Force          bool        `arg:"force" doc:"Delete whatever else is in the directory."`
	Bare           bool        `arg:"bare" default:"true" doc:"Make it without a working tree."`
	Template       string      `arg:"template" doc:"Directory of templates for it."`
	SeparateGitDir string      `arg:"separate_git_dir" doc:"Where to keep what would be in .git."`
	Shared         value.Value `arg:"shared" doc:"Who may write to it, as git init --shared takes it."`
	git.UserArgs
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a presentArgs) (state.Plan, error) {
	c, err := m.Client(ctx, a.Name, a.UserArgs)
	if err != nil {
		return state.Plan{}, err
	}
	found, err := m.survey(a.Name)
	if err != nil || found == bareRepository && a.Bare || found == worktree && !a.Bare {
		return state.Settled("%s is a repository", a.Name), err
	}
	args := []string{"init", "--quiet"}
	if a.Bare {
		args = append(args, "--bare")
	}
	if a.Template != "" {
		args = append(args, "--template="+a.Template)
	}
	if a.SeparateGitDir != "" {
		args = append(args, "--separate-git-dir="+a.SeparateGitDir)
	}
	if mode, isMode := a.Shared.(int); isMode {
		args = append(args, "--shared=0"+strconv.Itoa(mode))
	} else if a.Shared != nil {
		args = append(args, "--shared="+strings.ToLower(value.Str(a.Shared)))
	}
	steps, err := m.emptying(a.Name, found, a.Force, "force", "forced init")
	changes := value.DictOf("new", a.Name)
	return state.Steps(append(steps, acting("Would create the repository "+a.Name, "Created the repository "+a.Name, changes, changes, func(ctx context.Context) error {
		_, err := c.In("/").Run(ctx, append(args, "--", a.Name)...)
		return err
	}))...), err
}
