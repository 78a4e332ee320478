package docker

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// hub is what Docker calls its own registry, where it keeps logins.
const hub = "https://index.docker.io/v1/"

// registryOf returns the registry that an image comes from.
func registryOf(image string) string {
	if host, _, ok := strings.Cut(image, "/"); ok && (strings.ContainsAny(host, ".:") || host == "localhost") {
		return Registry(host)
	}
	return hub
}

// Registry gives one name to all the ways to write a registry's.
func Registry(spelt string) string {
	host, _, _ := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(spelt, "https://"), "http://"), "/")
	if slices.Contains([]string{"hub", "docker.io", "index.docker.io", "registry-1.docker.io"}, strings.ToLower(host)) {
		return hub
	}
	return host
}

func authHeader(login *value.Dict) string {
	return base64.URLEncoding.EncodeToString([]byte(jsonOf(login.Clone())))
}

// A clientConfig is the config.json of the docker command.
type clientConfig struct {
	path string
	*value.Dict
}

func readClientConfig(ctx context.Context) (clientConfig, error) {
	env := scope.Of(ctx).Env
	home, _ := env.Lookup("HOME")
	if home == "" { // as under systemd
		if account, err := user.Current(); err == nil {
			home = account.HomeDir
		}
	}
	folder, _ := env.Lookup("DOCKER_CONFIG")
	config := clientConfig{filepath.Join(cmp.Or(folder, filepath.Join(cmp.Or(home, "/"), ".docker")), "config.json"), value.NewDict(0)}
	data, err := os.ReadFile(config.path)
	text := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if errors.Is(err, fs.ErrNotExist) || err == nil && text == "" {
		return config, nil
	} else if err != nil {
		return config, err
	}
	parsed, _ := json.Load(text, nil) // its error might quote a login
	if config.Dict = AsDict(parsed); config.Dict == nil {
		return config, fmt.Errorf("%s is not a JSON object: mend or remove it", config.path)
	}
	return config, nil
}

// entryFor returns what a mapping by registries has for one, or None.
func entryFor(byRegistry *value.Dict, registry string) value.Value {
	for name, entry := range byRegistry.All() {
		if Registry(value.Str(name)) == registry {
			return entry
		}
	}
	return nil
}

// helper returns the program that keeps a registry's login, or "".
func (config clientConfig) helper(registry string) string {
	name, _ := entryFor(config.Dict.Dict("credHelpers"), registry).(string)
	if name = cmp.Or(name, config.Text("credsStore")); name == "" {
		return ""
	}
	return "docker-credential-" + name
}

func (config clientConfig) login(ctx context.Context, registry string) (*value.Dict, error) {
	if helper := config.helper(registry); helper != "" {
		return askHelper(ctx, helper, registry)
	}
	entry := AsDict(entryFor(config.Dict.Dict("auths"), registry))
	if entry.Len() == 0 {
		return nil, nil
	}
	pair, err := base64.StdEncoding.DecodeString(entry.Text("auth"))
	if err != nil {
		return nil, fmt.Errorf("in %s, the auth of %s is not base64: log in again", config.path, registry)
	}
	name, password, _ := strings.Cut(string(pair), ":")
	return value.DictOf("username", cmp.Or(name, entry.Text("username")), "password", cmp.Or(password, entry.Text("password")),
		"identitytoken", entry.Text("identitytoken"), "serveraddress", registry), nil
}

func askHelper(ctx context.Context, helper, registry string) (*value.Dict, error) {
	result, err := proc.Command{Args: []string{helper, "get"}, Stdin: registry, Timeout: DefaultTimeout}.Run(ctx)
	if err != nil || strings.Contains(result.Stdout, "credentials not found") {
		return nil, err
	}
	parsed, _ := json.Load(result.Stdout, nil)
	switch found := AsDict(parsed); {
	case found == nil:
		return nil, fmt.Errorf("%s gave no login for %s: run it by hand to see why", helper, registry)
	case found.Text("Username") == "<token>":
		return value.DictOf("identitytoken", found.Text("Secret"), "serveraddress", registry), nil
	default:
		return value.DictOf("username", found.Text("Username"), "password", found.Text("Secret"), "serveraddress", registry), nil
	}
}

// pillarLogin returns nil if pillar has none for the registry.
func (c *Client) pillarLogin(ctx context.Context, registry string) (*value.Dict, error) {
	all, err := c.Logins(ctx)
	entry := entryFor(all, registry)
	if entry == nil {
		return nil, err
	}
	name, password := AsDict(entry).Get("username"), AsDict(entry).Get("password")
	if name == nil || password == nil {
		return nil, fmt.Errorf("in docker-registries, %s needs a username and a password", registry)
	}
	return value.DictOf("username", value.Str(name), "password", value.Str(password), "serveraddress", registry), err
}

// loginFor returns pillar's login, or else the docker command's, or nil.
func (c *Client) loginFor(ctx context.Context, registry string) (*value.Dict, error) {
	if login, err := c.pillarLogin(ctx, registry); login != nil || err != nil {
		return login, err
	}
	config, err := readClientConfig(ctx)
	if err != nil {
		return nil, err
	}
	return config.login(ctx, registry)
}

// allLogins is for a build, which may pull from any registry.
func (c *Client) allLogins(ctx context.Context) (*value.Dict, error) {
	inPillar, pillarErr := c.Logins(ctx)
	config, configErr := readClientConfig(ctx)
	if err := errors.Join(pillarErr, configErr); err != nil {
		return nil, err
	}
	all := value.NewDict(0)
	for _, name := range slices.Concat(inPillar.Names(), config.Dict.Dict("auths").Names(), config.Dict.Dict("credHelpers").Names()) {
		login, err := c.loginFor(ctx, Registry(name))
		if err != nil {
			return nil, err
		}
		all.Set(Registry(name), login.Clone())
	}
	return all, nil
}

// LogIn has the daemon try pillar's login for a registry, and then keeps it where the docker command will find it.
func (c *Client) LogIn(ctx context.Context, name string) error {
	registry := Registry(name)
	login, err := c.pillarLogin(ctx, registry)
	if login == nil {
		return cmp.Or(err, fmt.Errorf("docker-registries has no registry '%s'", name))
	}
	if _, err := c.Post(ctx, "/auth", nil, login); err != nil {
		return err
	}
	config, err := readClientConfig(ctx)
	if err != nil {
		return err
	}
	entry := value.DictOf("auth", base64.StdEncoding.EncodeToString([]byte(login.Text("username")+":"+login.Text("password"))))
	if helper := config.helper(registry); helper != "" {
		kept := value.DictOf("ServerURL", registry, "Username", login.Get("username"), "Secret", login.Get("password"))
		if err := (proc.Command{Args: []string{helper, "store"}, Stdin: jsonOf(kept), Timeout: DefaultTimeout}).Do(ctx); err != nil {
			return err
		}
		entry.Clear()
	}
	config.Merge(value.DictOf("auths", value.NewDict(0)), false)
	config.Dict.Dict("auths").Set(registry, entry)
	if err := os.MkdirAll(filepath.Dir(config.path), 0o700); err != nil {
		return err
	}
	return draft.Write(config.path, []byte(jsonOf(config.Dict)+"\n"))
}
