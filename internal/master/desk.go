package master

import (
	"cmp"
	"context"
	"crypto/subtle"
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

const cacheCheckInterval = time.Second

// The desk takes the commands of local clients, and of minions that speak as peers, and decides who may do what.
type desk struct {
	options
	publisher *publisher
	log       *slog.Logger
	user      string // the master's own
	secret    string // whoever can read it from cachedir may publish
}

func newDesk(_ *value.Dict, o options, p *publisher, log *slog.Logger) (*desk, error) {
	return &desk{options: o, publisher: p, log: log, user: pki.CurrentUser(), secret: wire.NewKey().Text()}, nil
}

// answer replies to a clear command, if it is one of a client's.
func (d *desk) answer(ctx context.Context, load *value.Dict, local bool) (reply value.Value, known bool) {
	switch load.Text("cmd") {
	case "publish":
		return d.forClient(ctx, load, local, d.publish), true
	case "brine_match":
		return d.forClient(ctx, load, local, d.preview), true
	}
	return nil, false
}

// commands lists what minions may ask of the desk.
func (d *desk) commands() map[string]command { return nil }

// forClient runs a local client's command, if it has the secret. That travels
// unencrypted, so it is taken from this machine alone.
func (d *desk) forClient(ctx context.Context, load *value.Dict, local bool, run func(context.Context, *value.Dict) (*value.Dict, error)) *value.Dict {
	if !local || subtle.ConstantTimeCompare([]byte(load.Text("key")), []byte(d.secret)) != 1 {
		d.log.Warn("Refused a client that is on another machine, or lacks the master's secret")
		return errorReply("AuthenticationError", "Authentication failed: run this on the master, as "+d.user)
	}
	reply, err := run(ctx, load)
	if err != nil {
		return errorReply("SaltInvocationError", err.Error())
	}
	return clearReply(reply)
}

func errorReply(name, message string) *value.Dict {
	return value.DictOf("error", value.DictOf("name", name, "message", message))
}

// preview tells a client which minions a target is expected to match.
func (d *desk) preview(ctx context.Context, load *value.Dict) (*value.Dict, error) {
	minions, _, err := d.publisher.roster.match(ctx, d.publication(load))
	return value.DictOf("minions", value.Strings(minions)), err
}

func (d *desk) publish(ctx context.Context, load *value.Dict) (*value.Dict, error) {
	return d.publisher.publish(ctx, d.publication(load), !load.Has("brine_client"))
}

// publication makes the job that minions see out of a client's request.
func (d *desk) publication(load *value.Dict) *value.Dict {
	job := value.DictOf(
		"fun", load.Get("fun"), "arg", value.NewList(value.Listed(load.Get("arg"))...),
		"tgt", load.Get("tgt"), "tgt_type", cmp.Or(load.Text("tgt_type"), "glob"),
		"jid", cmp.Or(load.Text("jid"), d.publisher.ledger.ids.Next()), "ret", load.Text("ret"), "user", d.user,
	)
	if user := load.Text("user"); user == "root" || strings.HasPrefix(user, "sudo_") { // they can read the secret too
		job.Set("user", user)
	}
	for _, name := range []string{"delimiter", "metadata", "ret_config", "ret_kwargs", "module_executors", "executor_opts"} {
		if v := load.Dict("kwargs").Get(name); value.Truthy(v) {
			job.Set(name, v)
		}
	}
	return job
}

// invite leaves what local clients need: the secret that lets them publish, and
// a file that Salt's client looks for but never opens.
func (d *desk) invite() error {
	return errors.Join(
		pki.WriteFile(pki.ClientKeyFile(d.CacheDir, d.user), []byte(d.secret), 0o600),
		pki.WriteFile(filepath.Join(d.SockDir, "publish_pull.ipc"), nil, 0o600),
	)
}

// keepInvited mends cachedir when an operator has deleted it. A request for a new
// shared key may have gone with it, so one is made before any client can publish again.
func (d *desk) keepInvited(ctx context.Context) {
	for {
		select {
		case <-time.After(cacheCheckInterval):
		case <-ctx.Done():
			return
		}
		if _, err := os.Stat(pki.ClientKeyFile(d.CacheDir, d.user)); !errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err := errors.Join(os.MkdirAll(d.CacheDir, 0o755), pki.RequestRotation(d.CacheDir), d.invite()); err != nil {
			d.log.Error("cachedir was emptied and cannot be restored, so no job can be published", "error", err)
			return
		}
	}
}
