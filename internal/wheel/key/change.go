package key

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/keyring"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// change acts on the keys that match, and returns where their ids then are.
func change(job *fn.Job, action keyring.Action, a matchArgs, also keyring.Include) (*value.Dict, error) {
	ring, groups, err := find(job, action.Sources(also), a)
	changed := map[string]bool{}
	for _, g := range groups {
		for _, id := range g.IDs {
			err, changed[id] = errors.Join(err, ring.Change(action, g.State, id, job.Publication.Text("user"))), true
		}
	}
	if err != nil {
		return nil, err
	}
	groups, err = ring.Find(pki.States(), func(state pki.State, id string) bool { return changed[id] || a.takes(state, id) })
	return byState(groups, false), err
}

type acceptArgs struct {
	matchArgs
	Rejected bool `arg:"include_rejected" doc:"Take rejected keys too."`
	Denied   bool `arg:"include_denied" doc:"Take denied keys too."`
}

func accept(_ context.Context, job *fn.Job, a acceptArgs) (*value.Dict, error) {
	return change(job, keyring.Accept, a.matchArgs, keyring.Include{Rejected: a.Rejected, Denied: a.Denied})
}

type rejectArgs struct {
	matchArgs
	Accepted bool `arg:"include_accepted" doc:"Take accepted keys too."`
	Denied   bool `arg:"include_denied" doc:"Take denied keys too."`
}

func reject(_ context.Context, job *fn.Job, a rejectArgs) (*value.Dict, error) {
	return change(job, keyring.Reject, a.matchArgs, keyring.Include{Accepted: a.Accepted, Denied: a.Denied})
}

func remove(_ context.Context, job *fn.Job, a matchArgs) (*value.Dict, error) {
	return change(job, keyring.Delete, a, keyring.Include{})
}

type generateArgs struct {
	ID   string `arg:"id_" doc:"The minion's id."`
	Bits int    `arg:"keysize" default:"2048" doc:"The size of the key."`
}

func generate(_ context.Context, job *fn.Job, a generateArgs) (*value.Dict, error) {
	const name, fewestBits, mostBits = "new", 2048, 16384
	if a.Bits < fewestBits || a.Bits > mostBits {
		return nil, fmt.Errorf("keysize must be from %d to %d", fewestBits, mostBits)
	}
	dir, err := os.MkdirTemp(job.Opts().Text("pki_dir"), ".gen")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	if err := pki.CreatePair(dir, name, a.Bits); err != nil {
		return nil, err
	}
	private, privateErr := os.ReadFile(filepath.Join(dir, name+".pem"))
	public, publicErr := os.ReadFile(filepath.Join(dir, name+".pub"))
	return value.DictOf("priv", string(private), "pub", string(public)), errors.Join(privateErr, publicErr)
}

type generateAcceptedArgs struct {
	generateArgs
	Force bool `arg:"force" doc:"Replace a key that is accepted."`
}

func generateAccepted(ctx context.Context, job *fn.Job, a generateAcceptedArgs) (*value.Dict, error) {
	ring, err := keyring.Open(job.Opts())
	if err := errors.Join(err, pki.CheckID(a.ID)); err != nil {
		return nil, err
	}
	if _, err := ring.Registry().Stat(pki.Accepted, a.ID); err == nil && !a.Force {
		return value.NewDict(0), nil
	}
	pair, err := generate(ctx, job, a.generateArgs)
	if err != nil {
		return nil, err
	}
	return pair, ring.Seed(a.ID, pair.Text("pub"), job.Publication.Text("user"))
}
