// Package winrepo is the runner that fetches the definitions of Windows' packages.
package winrepo

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/runners/salt"
	"github.com/brine-project/brine/internal/value"
)

type runner struct{ local salt.Local }

// New returns the runner's functions.
func New(local salt.Local) []*fn.Function {
	doc := fn.RunnerDocs("winrepo")
	return []*fn.Function{
		fn.Acting("update_git_repos", runner{local}.update, doc("Check out winrepo_remotes_ng in winrepo_dir_ng, and winrepo_remotes in winrepo_dir, discarding local changes.", "update_git_repos")),
	}
}

type updateArgs struct {
	Clean bool `arg:"clean,keyword,unsupported" doc:"Delete the checkouts of remotes that are no longer listed."`
}

func (r runner) update(ctx context.Context, job *fn.Job, _ updateArgs) (*value.Dict, error) {
	updated := &value.Dict{}
	var failures []error
	for _, option := range []struct{ remotes, folder string }{{"winrepo_remotes", "winrepo_dir"}, {"winrepo_remotes_ng", "winrepo_dir_ng"}} {
		for _, remote := range value.Listed(job.Opts().Get(option.remotes)) {
			url, err := r.checkOut(ctx, job, remote, job.Opts().Text(option.folder))
			if err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", option.remotes, err))
			}
			updated.Set(url, true)
		}
	}
	return updated, errors.Join(failures...)
}

// checkOut puts a remote where Salt does.
func (r runner) checkOut(ctx context.Context, job *fn.Job, remote value.Value, folder string) (url string, _ error) {
	text, _ := remote.(string)
	words := append([]string{job.Opts().Text("winrepo_branch")}, strings.Fields(text)...)
	if len(words) < 2 || len(words) > 3 {
		return "", errors.New("a remote must be 'URL' or 'BRANCH URL', without options; git itself finds its credentials")
	}
	rev, url := words[len(words)-2], words[len(words)-1]
	name := strings.TrimSuffix(path.Base(url), ".git")
	if !filepath.IsLocal(name) {
		return url, fmt.Errorf("'%s' does not end in a repository's name", url)
	}
	result, err := r.local(ctx, job, false, "state.single", bind.Args{Keywords: value.DictOf(
		"fun", "git.latest", "name", url, "rev", rev, "branch", "winrepo", "target", filepath.Join(folder, name, "_"),
		"force_checkout", true, "force_reset", true, "force_fetch", true,
	)})
	if err != nil {
		return url, err
	}
	state, _ := value.Sole(result)
	if outcome, ran := state.Value.(*value.Dict); !ran {
		return url, fmt.Errorf("%s: %s", name, value.Str(result))
	} else if outcome.Get("result") != true {
		return url, fmt.Errorf("%s: %s", name, outcome.Text("comment"))
	}
	return url, nil
}
