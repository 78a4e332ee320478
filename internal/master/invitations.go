package master

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/auth"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/wire"
)

const cacheCheckInterval = time.Second

// The invitations are the keys in cachedir by which local users prove who they are:
// the master's secret, and one for each user of publisher_acl. They are new at each start.
type invitations struct {
	options
	user   string // the master's own
	guests []guest
	// owners is by the key's hash, so that the time of a look-up tells nothing of any key.
	owners map[[sha256.Size]byte]string
	// shared says that users other than the master's must be able to read the returns of their jobs.
	shared bool
	log    *slog.Logger
}

type guest struct {
	name, key string
	uid       int
}

func newInvitations(o options, policy *auth.Policy, log *slog.Logger) (*invitations, error) {
	in := &invitations{
		options: o, user: pki.CurrentUser(), owners: map[[sha256.Size]byte]string{},
		shared: policy.Publishers.Len()+policy.External.Len() > 0, log: log,
	}
	users, err := publishers(policy)
	if err != nil {
		return nil, fmt.Errorf("finding the users of publisher_acl: %w", err)
	}
	users[in.user] = os.Getuid()
	for name, uid := range users {
		g := guest{name: name, key: wire.NewKey().Text(), uid: uid}
		in.guests, in.owners[sha256.Sum256([]byte(g.key))] = append(in.guests, g), name
	}
	return in, nil
}

// publishers returns the ids of this machine's users whom publisher_acl gives any rule.
func publishers(policy *auth.Policy) (map[string]int, error) {
	uids := map[string]int{}
	if policy.Publishers.Len() == 0 {
		return uids, nil
	}
	ctx, db := context.Background(), accounts.New("/etc")
	users, err := db.Users(ctx)
	for _, name := range policy.Publishers.Names() { // a directory may not list its users
		if user, _ := db.User(ctx, name); user != nil {
			users = append(users, *user)
		}
	}
	for _, user := range users {
		if len(policy.Publisher(user.Name).Rules) > 0 {
			uids[user.Name] = user.UID
		}
	}
	return uids, err
}

func (in *invitations) ownerOf(key string) (name string, found bool) {
	name, found = in.owners[sha256.Sum256([]byte(key))]
	return name, found
}

func (in *invitations) isMasterSecret(key string) bool {
	owner, found := in.ownerOf(key)
	return found && owner == in.user
}

// send leaves what local clients need: their keys, and a file that Salt's client looks for but never opens.
func (in *invitations) send() error {
	err := pki.WriteFile(filepath.Join(in.SockDir, "publish_pull.ipc"), nil, 0o600)
	if in.shared {
		err = errors.Join(err, os.Chmod(event.MasterSockets(in.SockDir).Pub, 0o660))
	}
	for _, g := range in.guests {
		path := pki.ClientKeyFile(in.CacheDir, g.name)
		if err = errors.Join(err, pki.WriteFile(path, []byte(g.key), 0o600)); err != nil || g.name == in.user {
			continue
		}
		if err := os.Lchown(path, g.uid, -1); err != nil {
			in.log.Warn("A user of publisher_acl cannot be given a key: that takes a master that runs as root", "user", g.name, "error", err)
		}
	}
	return err
}

// keepUp mends cachedir when an operator has deleted it. A request for a new
// shared key may have gone with it, so one is made before any client can publish again.
func (in *invitations) keepUp(ctx context.Context) {
	for {
		select {
		case <-time.After(cacheCheckInterval):
		case <-ctx.Done():
			return
		}
		if _, err := os.Stat(pki.ClientKeyFile(in.CacheDir, in.user)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(os.MkdirAll(in.CacheDir, 0o755), pki.RequestRotation(in.CacheDir), in.send()); err != nil {
			in.log.Error("cachedir was emptied and cannot be restored, so no job can be published", "error", err)
			return
		}
	}
}
