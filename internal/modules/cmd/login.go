package cmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path"
	"runtime"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
)

// login is whom a command runs as.
type login struct {
	user     *accounts.User // nil for this process's own
	identity *proc.Identity // nil when neither user nor group changes
	home     string
}

func (r *Runner) login(ctx context.Context, o Options) (login, error) {
	job := scope.Of(ctx)
	var l login
	l.home, _ = job.Env.Lookup("HOME")
	var err error
	if name := cmp.Or(o.RunAs, job.User); onWindows {
		if l.home, _ = job.Env.Lookup("USERPROFILE"); name != "" || o.Group != "" {
			return l, errors.New("runas and group are not supported on Windows")
		}
	} else if name != "" {
		if l.user, err = r.Accounts.User(ctx, name); l.user == nil {
			return l, cmp.Or(err, fmt.Errorf("the runas user '%s' does not exist", name))
		}
		l.home = l.user.Home
		if l.identity, err = r.Accounts.Identity(ctx, l.user); err != nil {
			return l, err
		}
	} else if l.home == "" { // systemd sets none
		if self, _ := r.Accounts.User(ctx, fmt.Sprint(os.Geteuid())); self != nil {
			l.home = self.Home
		}
	}
	if o.Group != "" {
		group, err := r.Accounts.Group(ctx, o.Group)
		if group == nil {
			return l, cmp.Or(err, fmt.Errorf("the group '%s' does not exist", o.Group))
		}
		l.identity = cmp.Or(l.identity, &proc.Identity{UID: os.Geteuid()})
		l.identity.GID = group.GID
	}
	return l, nil
}

// environment returns what the user has after logging in. Trees rely on the
// profile, which is where version managers put themselves on PATH.
func (l login) environment(ctx context.Context, log *slog.Logger, shell string) []string {
	if l.user == nil {
		return nil
	}
	own := []string{"USER=" + l.user.Name, "LOGNAME=" + l.user.Name, "HOME=" + l.home}
	if os.Geteuid() != 0 {
		return own // su would ask for a password
	}
	const marker = "--environment--" // a profile may print before it
	const script = "printf %s " + marker + "; exec env -0"
	su := proc.Tool("su", "-s", shell, "-c", script, "-", l.user.Name)
	if runtime.GOOS != "linux" { // the BSDs' su runs only the user's own shell
		if name := path.Base(l.user.Shell); name == "nologin" || name == "false" {
			return own
		}
		su = proc.Tool("su", "-l", l.user.Name, "-c", script)
	}
	su.Env = nil
	out, err := su.Output(ctx)
	_, listing, found := strings.Cut(out, marker)
	if err != nil || !found {
		log.WarnContext(ctx, fmt.Sprintf("The login environment of %s could not be read, so the command runs without it", l.user.Name), "error", err)
		return own
	}
	pairs := slices.DeleteFunc(strings.Split(listing, "\x00"), func(pair string) bool { return !strings.Contains(pair, "=") })
	return append(pairs, own...)
}
