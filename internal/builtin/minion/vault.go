package minion

import (
	"context"

	"github.com/brine-project/brine/internal/fn"
	vaultmodule "github.com/brine-project/brine/internal/modules/vault"
	"github.com/brine-project/brine/internal/vault"
)

// pillarJob is what sets apart a job that renders a pillar.
type pillarJob struct {
	job *fn.Job
	// login is shared by all that one compiler renders.
	login func() (*vault.Login, error)
	// note tells the compiler of a secret, so that the minion masks it too.
	note func(secret string)
}

func vaultModules(w *wiring) fn.Modules[*fn.Function] {
	return fn.Modules[*fn.Function]{"vault": func() []*fn.Function {
		return vaultmodule.New(vault.Deferred(w.vaultClient), func(secret string) {
			if w.secrets.Add(secret); w.forPillar != nil {
				w.forPillar.note(secret)
			}
		})
	}}
}

// vaultClient never lends a master's own login to a minion's pillar, unless config_location says so.
func (w *wiring) vaultClient() (*vault.Client, error) {
	if w.Request != nil && !vault.IsLocal(w.Opts) {
		return vault.FromMaster(w.Opts, w.Request), nil
	}
	if w.forPillar == nil || !vault.IssuesTokens(w.Opts) {
		login, err := vault.NewLogin(w.Opts)
		if err != nil {
			return nil, err
		}
		return login.Client, nil
	}
	login, err := w.forPillar.login()
	if err != nil {
		return nil, err
	}
	return login.For(func(ctx context.Context) (vault.Minion, error) {
		soFar, err := w.forPillar.job.Pillar(ctx)
		return vault.Minion{ID: w.Opts.Text("id"), Grains: w.Grains, Pillar: soFar}, err
	}), nil
}
