// Package git keeps local copies of Git remotes, for gitfs and git_pillar, by
// running the git program. Nothing is checked out: trees and files are read by
// their ids, so any number of jobs and processes can use different commits at once.
package git

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"log/slog"
	"net/url"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// Access holds the settings that say how a remote is reached. Its users embed it in their own.
type Access struct {
	Name         string        `arg:"name"`
	Refspecs     []string      `arg:"refspecs"`
	Interval     time.Duration `arg:"update_interval" default:"60"`
	SSLVerify    bool          `arg:"ssl_verify" default:"true"`
	User         string        `arg:"user"`
	Password     string        `arg:"password"`
	InsecureAuth bool          `arg:"insecure_auth"`
	PrivateKey   string        `arg:"privkey"`
	PublicKey    string        `arg:"pubkey"` // ssh derives it from the private one
	Passphrase   string        `arg:"passphrase"`
}

// Describe reads one item of a list of remotes: a text, or a text with a list
// of settings. Those that it leaves out come from the options ROLE_NAME.
func Describe[S any](opts *value.Dict, role string, item value.Value, pos diag.Pos) (text string, settings S, err error) {
	var own *value.Dict
	if e, ok := value.Sole(item); ok {
		item, pos = e.Key, e.Pos.Or(pos)
		own, err = Flatten(e.Value)
	}
	text, ok := item.(string)
	if !ok || err != nil {
		return "", settings, diag.Errorf(diag.Config, pos.Unquoted(), "a %s remote is a URL, or a URL with a colon and a list of settings", role).
			WithHint("indent each setting as `- name: value` under the URL")
	}
	signature, merged := bind.SignatureOf[S](), &value.Dict{}
	for _, name := range signature.Names() {
		if global := role + "_" + name; opts.Has(global) {
			merged.Put(value.Entry{Key: name, Value: opts.Get(global), Pos: opts.Pos(global)})
		}
	}
	for _, name := range own.Names() {
		if !signature.Has(name) {
			return "", settings, diag.Errorf(diag.Config, own.Pos(name).Unquoted(), "a %s remote has no setting '%s'", role, name).
				Suggest(name, signature.Names())
		}
	}
	merged.Update(own)
	return text, settings, bind.Decode(merged, &settings)
}

// Flatten joins a list of mappings, which is how remotes' settings are written, into one.
func Flatten(v value.Value) (*value.Dict, error) {
	all := &value.Dict{}
	for _, item := range value.Listed(v) {
		d, ok := item.(*value.Dict)
		if !ok {
			return nil, errors.New("must be a list of `name: value`")
		}
		all.Update(d)
	}
	return all, nil
}

// Remote is one repository and its cache. It is safe for concurrent use, by several processes too.
type Remote struct {
	// URL has no password in it.
	URL    string
	access Access
	dir    string
	log    *slog.Logger
	// unattended says that no master keeps the cache fresh, so that its first use does.
	unattended bool

	fetching sync.Mutex
	tried    time.Time
	failure  error

	expanded sync.Map // commit ids by their beginnings

	mu     sync.Mutex
	latest *Refs
	trees  map[string]*Tree
	held   int // entries in trees
}

// NewRemote touches neither the disk nor the network. The cache is under cachedir/ROLE.
func NewRemote(opts *value.Dict, role, address string, access Access, log *slog.Logger) (*Remote, error) {
	r := &Remote{URL: address, access: access, log: log, unattended: opts.Text("__role") != "master"}
	if len(access.Refspecs) == 0 {
		r.access.Refspecs = []string{"+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"}
	}
	if err := r.takeLogin(); err != nil {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "%s: %w", role, err)
	}
	if access.Interval <= 0 {
		return nil, diag.Errorf(diag.Config, diag.Pos{}, "%s: the update_interval of %s must be above 0", role, r.URL)
	}
	identity := slices.Concat([]string{r.URL, access.Name, r.access.User, access.PrivateKey}, r.access.Refspecs)
	r.dir = filepath.Join(opts.Text("cachedir"), role, digest(strings.Join(identity, "\n")))
	return r, nil
}

// takeLogin moves a login out of the URL, which is shown in logs and process lists.
func (r *Remote) takeLogin() error {
	if !r.overHTTP() {
		return nil
	}
	parsed, err := url.Parse(r.URL)
	if err != nil {
		return errors.New("a remote's URL is malformed: give a login as the settings user and password")
	}
	login := parsed.User
	parsed.User = nil
	r.URL = parsed.String()
	switch a := &r.access; {
	case login != nil:
		a.User = login.Username()
		if password, ok := login.Password(); ok {
			a.Password = password
		}
	case (a.User == "") != (a.Password == ""):
		return errors.New(r.URL + " needs both user and password, or neither")
	case a.Password != "" && parsed.Scheme == "http" && !a.InsecureAuth:
		return errors.New(r.URL + " would send its password unencrypted: use https, or set insecure_auth")
	}
	return nil
}

func (r *Remote) overHTTP() bool {
	scheme, _, _ := strings.Cut(strings.ToLower(r.URL), "://")
	return scheme == "http" || scheme == "https"
}

// Same reports whether other is this remote, reached in the same way.
func (r *Remote) Same(other *Remote) bool {
	return r.dir == other.dir && reflect.DeepEqual(r.access, other.access)
}

// Label names the remote to users: by its setting name, or else its URL.
func (r *Remote) Label() string {
	if r.access.Name != "" {
		return r.access.Name
	}
	return r.URL
}

// Named returns the remotes that have one of some names or URLs, or all if none is given.
func Named(remotes []*Remote, names []string) []*Remote {
	return slices.DeleteFunc(slices.Clone(remotes), func(r *Remote) bool {
		return len(names) > 0 && !slices.Contains(names, r.Label()) && !slices.Contains(names, r.URL)
	})
}

func digest(text string) string {
	sum := sha256.Sum256([]byte(text))
	return hex.EncodeToString(sum[:16])
}

func isHex(text string) bool {
	return text != "" && strings.Trim(text, "0123456789abcdef") == ""
}
