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

	"golang.org/x/term"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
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
	if err := s.complete(stdin, prompts); err != nil {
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
func (s *settings) complete(stdin io.Reader, prompts io.Writer) (err error) {
	if s.Username == "" && s.Backend != "oidc" {
		fmt.Fprint(prompts, "username: ")
		s.Username = cmp.Or(readLine(stdin), pki.CurrentUser())
	}
	if s.Password != "" {
		return nil
	}
	fmt.Fprint(prompts, "password: ")
	defer fmt.Fprintln(prompts)
	if file, ok := stdin.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		typed, err := term.ReadPassword(int(file.Fd()))
		s.Password = string(typed)
		return err
	}
	if s.Password = readLine(stdin); s.Password == "" {
		return errors.New("authentication needs a password: type it, give it on standard input, or save a token with --make-token")
	}
	return nil
}

// readLine takes no more than the line, as the command may read the rest.
func readLine(r io.Reader) string {
	var line []byte
	for next := make([]byte, 1); r != nil; line = append(line, next[0]) {
		if _, err := io.ReadFull(r, next); err != nil || next[0] == '\n' {
			break
		}
	}
	return strings.TrimSuffix(string(line), "\r")
}
