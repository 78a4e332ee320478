// Package login gives the operator's commands their flags for external authentication.
package login

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/prompt"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// AddFlags adds them. short is the letter of --auth, or "".
func AddFlags(set *flags.Set, short string) {
	set.Text("auth", short, "eauth", "log in with this `BACKEND` of the master's external_auth")
	set.Alias("eauth", "auth")
	set.Alias("external-auth", "auth")
	set.Switch("make-token", "T", "mktoken", "save a token, so that later commands need no password")
	set.Text("username", "", "username", "log in as `NAME`")
	set.Text("password", "", "password", "log in with this `PASSWORD`, which other users of the machine can see")
}

// Asked reports whether the flags ask for a login.
func Asked(opts *value.Dict) bool {
	return value.Truthy(opts.Get("eauth")) || value.Truthy(opts.Get("mktoken"))
}

type settings struct {
	Backend   string `arg:"eauth"`
	Username  string `arg:"username"`
	Password  string `arg:"password"`
	MakeToken bool   `arg:"mktoken"`
	TokenFile string `arg:"token_file"`
	CacheDir  string `arg:"cachedir"`
}

// Client returns a client that acts as the flags say. It asks on prompts, and reads stdin, for what they leave out.
func Client(ctx context.Context, opts *value.Dict, stdin io.Reader, prompts io.Writer) (*client.Client, error) {
	var s settings
	master, err := client.FromOptions(opts)
	if err := errors.Join(err, bind.Decode(opts, &s)); err != nil {
		return nil, err
	}
	switch {
	case s.Backend == "" && s.MakeToken:
		return nil, errors.New("--make-token needs --auth, to say how to log in")
	case s.Backend == "" && s.hasKey():
		return master, nil
	}
	if saved := s.resume(ctx, master); saved != nil {
		return saved, nil
	}
	if s.Backend == "" {
		return master, nil
	}
	if err := s.complete(ctx, prompt.Prompter{In: stdin, Out: prompts}); err != nil {
		return nil, err
	}
	user := master.As(client.Credentials{Backend: s.Backend, Username: s.Username, Password: s.Password})
	if !s.MakeToken {
		return user, nil
	}
	session, err := user.Login(ctx, 0)
	if err != nil {
		return nil, err
	}
	if err := pki.WriteFile(s.tokenFile(), []byte(session.Token), 0o600); err != nil {
		return nil, fmt.Errorf("saving the token: %w", err)
	}
	return master.As(client.Credentials{Token: session.Token}), nil
}

func (s settings) hasKey() bool {
	user := pki.CurrentUser()
	_, err := os.Stat(pki.ClientKeyFile(s.CacheDir, user))
	return err == nil || user == "root"
}

// tokenFile is where Salt's commands keep it too.
func (s settings) tokenFile() string {
	home, _ := os.UserHomeDir() // without one, the current folder
	if rest, inHome := strings.CutPrefix(s.TokenFile, "~/"); inHome {
		return filepath.Join(home, rest)
	}
	dir := filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), filepath.Join(home, ".config")), "salt")
	if _, err := os.Stat(dir); err != nil {
		dir = home
	}
	return cmp.Or(s.TokenFile, filepath.Join(dir, "salt_token"))
}

// resume returns a client with the saved token, if that still holds and the flags ask for no other login.
func (s settings) resume(ctx context.Context, master *client.Client) *client.Client {
	token, err := os.ReadFile(s.tokenFile())
	if err != nil || s.MakeToken || s.Password != "" {
		return nil
	}
	saved := master.As(client.Credentials{Token: strings.TrimSpace(string(token))})
	session, err := saved.Session(ctx)
	if err != nil || session.Backend != cmp.Or(s.Backend, session.Backend) || session.User != cmp.Or(s.Username, session.User) {
		return nil
	}
	return saved
}

// complete asks for the name and the password, where no flag gave them. A bearer token has its own name.
func (s *settings) complete(ctx context.Context, p prompt.Prompter) (err error) {
	if s.Username == "" && s.Backend != "oidc" {
		if s.Username, err = p.Ask(ctx, "username: "); err != nil && !errors.Is(err, prompt.ErrNoAnswer) {
			return err
		}
		s.Username = cmp.Or(s.Username, pki.CurrentUser())
	}
	if s.Password != "" {
		return nil
	}
	if s.Password, err = p.AskSecret(ctx, "password: "); s.Password == "" && (err == nil || errors.Is(err, prompt.ErrNoAnswer)) {
		return errors.New("authentication needs a password: type it, give it on standard input, or save a token with --make-token")
	}
	return err
}

// Invoker names the user who runs a command without logging in, as jobs do. Ask before giving up root.
func Invoker() string {
	if name := os.Getenv("SUDO_USER"); name != "" {
		return "sudo_" + name
	}
	return pki.CurrentUser()
}
