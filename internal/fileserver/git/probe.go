package git

import (
	"context"
	"errors"
	"os"
	"strings"
)

// Probe asks the remote for its branches and tags as a fetch would, and counts them. It leaves the cache alone.
func (r *Remote) Probe(ctx context.Context) (refs int, err error) {
	scratch, err := os.MkdirTemp("", "brine-git")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	apart := &Remote{URL: r.URL, access: r.access, dir: scratch}
	command, err := apart.remoteCommand(ctx, "ls-remote", "--refs", "--", r.URL)
	if err != nil {
		return 0, err
	}
	listed, err := command.Output(ctx)
	if err == nil && listed == "" {
		err = errors.New("it has no branches or tags")
	}
	return strings.Count(listed, "\trefs/"), err
}
