package proxy

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/value"
)

// keyRetry is how often a master is asked again to take a pod's key, or to drop it.
const keyRetry = 5 * time.Second

// A pod is one id, and whichever pod has it now.
type pod struct {
	*podsDriver
	id     string
	log    *slog.Logger
	object atomic.Pointer[value.Dict] // nil once it has gone
	news   chan struct{}              // object has been set
}

// live runs the minion while there is a pod, and then has its key dropped.
func (p *pod) live(ctx context.Context) {
	var failure string
	dropped := map[string]bool{} // by master
	for ctx.Err() == nil {
		opts, err := p.optionsOf(ctx, p.id)
		if object := p.object.Load(); err == nil && object != nil {
			clear(dropped)
			err = p.serve(ctx, opts, object)
		} else if err == nil {
			if err = p.retire(ctx, opts, dropped); err == nil && p.forget(p) {
				p.log.Info("A pod has gone, and so has its minion")
				return
			}
		}
		if err == nil || ctx.Err() != nil {
			continue
		}
		if failure != err.Error() {
			failure = err.Error()
			p.log.Error("A pod's minion has failed, and will try again", "reason", err)
		}
		pause(ctx, keyRetry)
	}
}

// serve runs the minion until its pod has gone, or another has its name.
func (p *pod) serve(ctx context.Context, opts, object *value.Dict) error {
	var helpers sync.WaitGroup
	defer helpers.Wait()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m := &podMinion{pod: p, opts: opts, first: object}
	helpers.Go(func() {
		defer stop()
		m.followLabels(ctx)
	})
	if accepted := map[string]bool{}; p.enrol(ctx, opts, accepted) != nil {
		helpers.Go(func() {
			for pause(ctx, keyRetry) && p.enrol(ctx, opts, accepted) != nil { //nolint:revive // the condition does the work
			}
		})
	}
	return p.process.minions.Run(ctx, opts, p.log, m)
}

// followLabels returns when the pod has gone.
func (m *podMinion) followLabels(ctx context.Context) {
	for known := m.first.Dict("metadata"); ; {
		select {
		case <-ctx.Done():
			return
		case <-m.news:
		}
		now := m.object.Load().Dict("metadata")
		if now.Text("uid") != known.Text("uid") {
			return
		}
		if !value.Equal(now.Get("labels"), known.Get("labels")) {
			m.refreshGrains()
		}
		known = now
	}
}

func (m *podMinion) refreshGrains() {
	// A minion that does not listen yet has still to gather them.
	_ = event.Send(event.MinionSockets(m.opts.Text("sock_dir"), m.id), event.RefreshGrains, value.NewDict(0))
}

// withEachMaster signs the pod in with the controller's autosign_grains, which are thus never among the pod's own.
// It notes in done the masters with which that and then have worked, and spares them another try.
func (p *pod) withEachMaster(ctx context.Context, opts *value.Dict, done map[string]bool, then func(a *agent.Agent, signIn error) error) (failures error) {
	opts = opts.Clone()
	opts.Set("autosign_grains", value.NewList(p.Autosign.Keys()...))
	masters, err := agent.MastersOf(opts)
	for _, opts := range masters.Each {
		a, err := agent.New(opts, p.Autosign, p.log)
		if err != nil {
			return err
		} else if done[a.Master()] {
			continue
		}
		select {
		case p.signIns <- struct{}{}:
		case <-ctx.Done():
			return ctx.Err()
		}
		err = then(a, a.SignIn(ctx))
		done[a.Master()], failures = err == nil, errors.Join(failures, err)
		a.Close()
		<-p.signIns
	}
	return errors.Join(err, failures)
}

func (p *pod) enrol(ctx context.Context, opts *value.Dict, done map[string]bool) error {
	if p.Autosign.Len() == 0 {
		return nil
	}
	return p.withEachMaster(ctx, opts, done, func(_ *agent.Agent, signIn error) error { return signIn })
}

// retire has each master drop the key, and only then removes the record that they may have it.
func (p *pod) retire(ctx context.Context, opts *value.Dict, done map[string]bool) error {
	err := p.withEachMaster(ctx, opts, done, func(a *agent.Agent, signIn error) error {
		if errors.Is(signIn, agent.ErrPending) || errors.Is(signIn, agent.ErrRejected) {
			p.log.Warn("A pod has gone whose key is not accepted, and so cannot be given back: delete it with salt-key -d", "master", a.Master())
			return nil
		} else if signIn != nil {
			return signIn
		}
		reply, err := a.Request(ctx, "revoke_auth", value.DictOf("preserve_minion_cache", false))
		if err == nil && reply != true {
			err = errors.New("see its option allow_minion_key_revoke")
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the master has not dropped the key of a pod that has gone: %w", err)
	}
	return errors.Join(os.RemoveAll(opts.Text("cachedir")), os.RemoveAll(agent.DataDir(opts)), os.RemoveAll(opts.Text("pki_dir")))
}

// pause reports whether ctx has outlasted it.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}
