// Package vault is the runner that gives minions their tokens for Vault.
package vault

import (
	"context"
	"encoding/base64"
	"fmt"
	"path/filepath"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/vault"
	"github.com/brine-project/brine/internal/wire"
)

// MinionData returns the grains and pillar that the master has of a minion, or nil for those that it lacks.
type MinionData func(ctx context.Context, id string) (grains, pillar *value.Dict, err error)

type runner struct{ data MinionData }

// New returns the runner's functions. The arguments and result of generate_token are credentials, to be kept out of the store and off the bus.
func New(data MinionData) []*fn.Function {
	r := runner{data}
	return []*fn.Function{
		fn.Acting("generate_token", r.generateToken, fn.Doc{
			Summary: "Issue a token with a minion's policies. Minions call this through peer_run.",
			Example: "salt-run vault.generate_token web1 SIGNATURE",
		}),
		fn.ReadOnly("show_policies", r.showPolicies, fn.Doc{Summary: "List the policies that a minion's tokens have.", Example: "salt-run vault.show_policies web1"}),
	}
}

type minionArg struct {
	ID string `arg:"minion_id,required" doc:"The minion."`
}

func (r runner) prepare(ctx context.Context, job *fn.Job, id string) (*vault.Login, vault.Minion, error) {
	m := vault.Minion{ID: id}
	login, err := vault.NewLogin(job.Opts())
	if err == nil && login.NeedsData() {
		m.Grains, m.Pillar, err = r.data(ctx, id)
	}
	return login, m, err
}

func (r runner) showPolicies(ctx context.Context, job *fn.Job, a minionArg) ([]string, error) {
	login, m, err := r.prepare(ctx, job, a.ID)
	if err != nil {
		return nil, err
	}
	return login.Policies(m)
}

type tokenArgs struct {
	minionArg
	Signature value.Value `arg:"signature,required" doc:"The id, signed with the minion's key, in Base64."`
	ByMaster  bool        `arg:"impersonated_by_master" doc:"It is signed with the master's key instead."`
	TTL       string      `arg:"ttl" doc:"The token's life, under allow_minion_override."`
	Uses      *int        `arg:"uses" doc:"Its number of requests, under allow_minion_override."`
	Upgrade   bool        `arg:"upgrade_request" doc:"Sent by Salt 3007, which takes the same answer."`
}

// generateToken gives a failure as {error}, which is how minions expect it.
func (r runner) generateToken(ctx context.Context, job *fn.Job, a tokenArgs) (*value.Dict, error) {
	issued, err := r.issue(ctx, job, a)
	if err != nil {
		job.Log.Error("Cannot issue a token for Vault", "id", a.ID, "error", err)
		return value.DictOf("error", err.Error()), nil
	}
	return issued, nil
}

func (r runner) issue(ctx context.Context, job *fn.Job, a tokenArgs) (*value.Dict, error) {
	if err := a.verify(job.Opts().Text("pki_dir")); err != nil {
		return nil, fmt.Errorf("the request is not signed with the accepted key of %s: %w", a.ID, err)
	}
	login, m, err := r.prepare(ctx, job, a.ID)
	if err != nil {
		return nil, err
	}
	return login.Issue(ctx, m, a.TTL, a.Uses)
}

func (a tokenArgs) verify(pkiDir string) error {
	if err := pki.CheckID(a.ID); err != nil {
		return err
	}
	name := filepath.Join(pkiDir, string(pki.Accepted), a.ID)
	if a.ByMaster {
		name = filepath.Join(pkiDir, pki.MasterPair+".pub")
	}
	key, err := pki.ReadPublic(name)
	if err != nil {
		return err
	}
	signature, err := base64.StdEncoding.AppendDecode(nil, wire.Binary(a.Signature))
	if err != nil {
		return err
	}
	return key.Verify("", []byte(a.ID), signature)
}
