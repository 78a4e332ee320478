package git

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/state"
)

// Host is what running git needs.
type Host struct {
	Accounts *accounts.DB
	Sources  *source.Fetcher
}

// UserArgs say who runs git.
type UserArgs struct {
	User           string `arg:"user" doc:"User to run git as."`
	Password       string `arg:"password" doc:"That user's password, which only Windows needs."`
	OutputEncoding string `arg:"output_encoding,keyword,unsupported" default:"utf-8" doc:"Only UTF-8 is supported."`
}

// AuthArgs say how git signs in to a remote.
type AuthArgs struct {
	Identity  []string `arg:"identity" doc:"SSH private keys without a passphrase: paths or salt:// URLs."`
	HTTPSUser string   `arg:"https_user" doc:"User for an https:// remote."`
	HTTPSPass string   `arg:"https_pass" doc:"That user's password or token."`
}

// Client runs git in one directory, as one user.
type Client struct {
	Dir  string
	as   *proc.Identity
	env  []string
	keys [][]byte
}

// Client prepares to run git in dir. A missing user or program is a state.MissingError.
func (h Host) Client(ctx context.Context, dir string, who UserArgs) (Client, error) {
	c := Client{Dir: dir, env: []string{"GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0"}}
	switch {
	case !filepath.IsAbs(dir):
		return c, fmt.Errorf("'%s' is not an absolute path", dir)
	case proc.Which(ctx, "git") == "":
		return c, state.Missing("the program 'git' is not installed")
	}
	user, err := h.Accounts.User(ctx, cmp.Or(who.User, strconv.Itoa(os.Geteuid())))
	if user == nil && who.User != "" {
		return c, cmp.Or[error](err, state.Missing("the user '%s' does not exist", who.User))
	}
	if _, hasHome := scope.Of(ctx).Env.Lookup("HOME"); user != nil && (who.User != "" || !hasHome) {
		c.env = append(c.env, "HOME="+user.Home, "USER="+user.Name, "LOGNAME="+user.Name, "XDG_CONFIG_HOME=")
	}
	if user != nil && user.UID != os.Geteuid() {
		c.as, err = h.Accounts.Identity(ctx, user)
	}
	return c, err
}

// SignIn gives a client credentials. They reach git through its environment, and are never stored in the repository.
func (h Host) SignIn(ctx context.Context, job *fn.Job, c *Client, saltenv, remote string, auth AuthArgs) error {
	for _, identity := range auth.Identity {
		key, err := h.Sources.Read(ctx, job, source.Ref{URL: identity, Saltenv: saltenv})
		if errors.Is(err, fs.ErrNotExist) {
			return state.Missing("the identity %s does not exist", identity)
		} else if err != nil {
			return err
		}
		c.keys = append(c.keys, key)
	}
	if auth.HTTPSUser == "" && auth.HTTPSPass == "" {
		return nil
	}
	address, err := url.Parse(remote)
	if err != nil || address.Scheme != "https" {
		return errors.New("https_user and https_pass need an https:// URL")
	}
	basic := base64.StdEncoding.EncodeToString([]byte(auth.HTTPSUser + ":" + auth.HTTPSPass))
	// This is how git hands its option -c to its children. GIT_CONFIG_COUNT, its documented kin, means nothing before 2.31.
	c.env = append(c.env, "GIT_CONFIG_PARAMETERS="+proc.Quote("http.https://"+address.Host+"/.extraHeader=Authorization: Basic "+basic))
	return nil
}

// Redact returns a URL without its password or token.
func Redact(remote string) string {
	scheme, _, _ := strings.Cut(remote, "://")
	if at := strings.LastIndex(remote, "@"); at >= 0 && (scheme == "http" || scheme == "https") { // not parsed, as an odd password may prevent that
		return scheme + "://<redacted>" + remote[at:]
	}
	return remote
}

// NoOptions refuses names that git would take for options.
func NoOptions(names ...string) error {
	for _, name := range names {
		if strings.HasPrefix(name, "-") {
			return fmt.Errorf("'%s' cannot be a name in git, as it begins with '-'", name)
		}
	}
	return nil
}

// In returns the client for another directory.
func (c Client) In(dir string) Client {
	c.Dir = dir
	return c
}

// Run returns what git prints, without the last line break.
func (c Client) Run(ctx context.Context, args ...string) (string, error) {
	command := proc.Tool(append([]string{"git", "-C", c.Dir}, args...)...)
	command.As, command.Env = c.as, append(command.Env, c.env...)
	output, err := command.Output(ctx)
	if failed, ok := errors.AsType[*proc.ExitError](err); ok {
		failed.Program = "git " + args[0]
		for _, arg := range args {
			failed.Stderr = strings.ReplaceAll(failed.Stderr, arg, Redact(arg))
		}
	}
	return strings.TrimSuffix(output, "\n"), err
}

// Ask is Run for a question, to which git says no by the exit status 1.
func (c Client) Ask(ctx context.Context, args ...string) (answer string, yes bool, err error) {
	answer, err = c.Run(ctx, args...)
	if failed, ok := errors.AsType[*proc.ExitError](err); ok && failed.Code == 1 {
		return "", false, nil
	}
	return answer, err == nil, err
}

// Dial is Run for a command that reaches a remote. ssh gets private copies of the keys while it lasts.
func (c Client) Dial(ctx context.Context, args ...string) (string, error) {
	ssh := "GIT_SSH_COMMAND=ssh -oBatchMode=yes -oIdentitiesOnly=yes -oStrictHostKeyChecking=accept-new"
	for _, key := range c.keys {
		file, err := os.CreateTemp("", "brine-identity-")
		if err != nil {
			return "", err
		}
		defer os.Remove(file.Name())
		if _, err = file.Write(key); err == nil && c.as != nil {
			err = file.Chown(c.as.UID, -1)
		}
		if err = errors.Join(err, file.Close()); err != nil {
			return "", err
		}
		ssh += " -i " + proc.Quote(file.Name())
	}
	if len(c.keys) > 0 {
		c.env = append(slices.Clip(c.env), ssh)
	}
	return c.Run(ctx, args...)
}

// Commit returns the commit that rev names, or "" if there is none here.
func (c Client) Commit(ctx context.Context, rev string) (string, error) {
	commit, _, err := c.Ask(ctx, "rev-parse", "--quiet", "--verify", rev+"^{commit}")
	return commit, err
}

// Branch returns the branch that is checked out, or "" if there is none.
func (c Client) Branch(ctx context.Context) (string, error) {
	ref, _, err := c.Ask(ctx, "symbolic-ref", "--quiet", "HEAD")
	return strings.TrimPrefix(ref, "refs/heads/"), err
}

// Refs maps names such as refs/tags/v1 to object ids.
type Refs map[string]string

// ParseRefs reads what ls-remote and show-ref print. The key "ref: HEAD" holds what --symref says of HEAD.
func ParseRefs(listing string) Refs {
	refs := Refs{}
	for line := range strings.Lines(listing) {
		if words := strings.Fields(line); len(words) == 2 {
			refs[words[1]] = words[0]
		} else if len(words) == 3 {
			refs["ref: "+words[2]] = words[1]
		}
	}
	return refs
}
