package git

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/pki"
)

const (
	fetchLimit = 15 * time.Minute
	// stallSeconds is how long a server may be silent.
	stallSeconds = "20"
	// keepUnused is how long a job can go on with the refs that it began with.
	keepUnused = 3 * 24 * time.Hour
)

// Update fetches the remote, and reports whether any ref changed. After a failure the cache serves what it did before.
func (r *Remote) Update(ctx context.Context) (changed bool, err error) {
	r.fetching.Lock()
	defer r.fetching.Unlock()
	return r.update(ctx)
}

func (r *Remote) update(ctx context.Context) (changed bool, err error) {
	if changed, err = r.fetch(ctx); err != nil {
		err = fmt.Errorf("cannot fetch %s: %s", r.URL, err.Error()) // not wrapped: it must not pass for a missing file
	}
	if ctx.Err() == nil {
		r.tried, r.failure = time.Now(), err
	}
	return changed, err
}

// KeepFresh updates each remote now and at its update_interval, until ctx ends.
func KeepFresh(ctx context.Context, remotes []*Remote) {
	var all sync.WaitGroup
	for _, r := range remotes {
		all.Go(func() {
			for ctx.Err() == nil {
				if _, err := r.Update(ctx); err != nil && ctx.Err() == nil {
					r.warn(err)
				}
				select {
				case <-ctx.Done():
				case <-time.After(r.access.Interval):
				}
			}
		})
	}
	all.Wait()
}

// UpdateAll updates every remote, even if some fail, and reports whether any changed.
func UpdateAll(ctx context.Context, remotes []*Remote) (changed bool, err error) {
	for _, r := range remotes {
		moved, failure := r.Update(ctx)
		changed, err = changed || moved, errors.Join(err, failure)
	}
	return changed, err
}

func (r *Remote) warn(err error) {
	if refs, _ := r.readLatest(); refs == nil {
		r.log.Error("A Git remote has never been fetched, so whatever needs it fails: " + err.Error())
	} else {
		r.log.Warn("The commits fetched last stay in service: " + err.Error())
	}
}

func (r *Remote) fetch(ctx context.Context) (changed bool, err error) {
	if err := pki.MakePrivateDir(r.dir); err != nil {
		return false, err
	}
	release, err := r.lock(ctx)
	if err != nil {
		return false, err
	}
	defer release()
	r.clearLocks()
	if err := r.command("init", "--quiet", "--bare", "--template=").Do(ctx); err != nil {
		return false, err
	}
	command, err := r.remoteCommand(ctx, append([]string{"fetch", "--quiet", "--prune", "--no-tags", "--", r.URL}, r.access.Refspecs...)...)
	if err == nil {
		err = command.Do(ctx)
	}
	if err != nil {
		return false, err
	}
	shown, err := r.command("show-ref", "--dereference").Run(ctx)
	if err != nil {
		return false, err
	}
	if shown.Code != 0 {
		return false, errors.New("it has no branches or tags " + shown.Stderr)
	}
	defer r.prune()
	return r.publish(shown.Stdout)
}

// lock waits for any other process that is fetching.
func (r *Remote) lock(ctx context.Context) (func(), error) {
	for {
		release, err := lock.Try(filepath.Join(r.dir, "lock"), "a fetch")
		if !errors.As(err, new(*lock.HeldError)) {
			return release, err
		}
		select {
		case <-ctx.Done():
			return nil, ctx.Err()
		case <-time.After(50 * time.Millisecond):
		}
	}
}

// clearLocks removes what a git that was killed has left, which would fail every later fetch.
func (r *Remote) clearLocks() {
	repo := filepath.Join(r.dir, "repo")
	_ = fs.WalkDir(os.DirFS(repo), ".", func(name string, _ fs.DirEntry, _ error) error { // git reports any that remain
		if name == "objects" {
			return fs.SkipDir
		} else if strings.HasSuffix(name, ".lock") {
			os.Remove(filepath.Join(repo, name))
		}
		return nil
	})
}

func (r *Remote) command(args ...string) proc.Command {
	return proc.Tool(append([]string{"git", "--git-dir=" + filepath.Join(r.dir, "repo")}, args...)...)
}

// remoteCommand passes secrets in the environment, which other users cannot read.
func (r *Remote) remoteCommand(ctx context.Context, words ...string) (proc.Command, error) {
	a := r.access
	config := []string{"gc.autoDetach=false", "maintenance.autoDetach=false", "http.lowSpeedLimit=1", "http.lowSpeedTime=" + stallSeconds}
	env := []string{"GIT_TERMINAL_PROMPT=0"}
	if !a.SSLVerify {
		config = append(config, "http.sslVerify=false")
	}
	if address, err := url.Parse(r.URL); err == nil && r.overHTTP() && a.User != "" {
		// The helper is for this server alone, wherever that may redirect to.
		config = append(config, "credential.helper=", "credential."+address.Scheme+"://"+address.Host+
			`.helper=!f() { printf 'username=%s\npassword=%s\n' "$BRINE_GIT_USER" "$BRINE_GIT_SECRET"; }; f`)
		env = append(env, "BRINE_GIT_USER="+a.User, "BRINE_GIT_SECRET="+a.Password)
	}
	if !r.overHTTP() {
		ssh, err := r.sshEnvironment(ctx)
		if err != nil {
			return proc.Command{}, err
		}
		env = append(env, ssh...)
	}
	var args []string
	for _, setting := range config {
		args = append(args, "-c", setting)
	}
	command := r.command(slices.Concat(args, words)...)
	command.Env, command.Timeout = append(command.Env, env...), fetchLimit
	return command, nil
}

// sshEnvironment builds on the user's own ssh command, if Git has one.
func (r *Remote) sshEnvironment(ctx context.Context) ([]string, error) {
	ssh := os.Getenv("GIT_SSH_COMMAND")
	if ssh == "" {
		configured, err := r.command("config", "--default=ssh", "--get", "core.sshCommand").Output(ctx)
		if err != nil {
			return nil, err
		}
		ssh = strings.TrimSpace(configured)
	}
	ssh += " -o StrictHostKeyChecking=yes -o ConnectTimeout=" + stallSeconds + " -o ServerAliveInterval=" + stallSeconds
	if r.access.PrivateKey != "" {
		ssh += " -o IdentitiesOnly=yes -i " + proc.Quote(r.access.PrivateKey)
	}
	if r.access.Passphrase == "" {
		return []string{"GIT_SSH_COMMAND=" + ssh + " -o BatchMode=yes"}, nil
	}
	askpass := filepath.Join(r.dir, "askpass")
	return []string{
		"GIT_SSH_COMMAND=" + ssh + " -o PreferredAuthentications=publickey", "BRINE_GIT_SECRET=" + r.access.Passphrase,
		"SSH_ASKPASS=" + askpass, "SSH_ASKPASS_REQUIRE=force", "DISPLAY=none", // OpenSSH before 8.4 goes by DISPLAY
	}, pki.WriteFile(askpass, []byte("#!/bin/sh\nprintf '%s\\n' \"$BRINE_GIT_SECRET\"\n"), 0o700)
}

// prune removes what has long gone unused. Trees and blobs are read from the repository again on demand.
func (r *Remote) prune() {
	for _, kind := range []string{"refs", "trees", "blobs"} {
		entries, _ := os.ReadDir(filepath.Join(r.dir, kind))
		for _, entry := range entries {
			if info, err := entry.Info(); err == nil && time.Since(info.ModTime()) > keepUnused {
				os.RemoveAll(filepath.Join(r.dir, kind, entry.Name()))
			}
		}
	}
}
