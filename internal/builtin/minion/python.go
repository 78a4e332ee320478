package minion

import (
	"cmp"
	"context"
	"log/slog"
	"slices"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/grains"
	"github.com/brine-project/brine/internal/python"
	"github.com/brine-project/brine/internal/value"
)

// CollectGrains gathers the host's grains, with those that the tree's own _grains give.
func CollectGrains(ctx context.Context, opts *value.Dict, log *slog.Logger) (*value.Dict, error) {
	return Environment{Opts: opts, Log: log}.CollectGrains(ctx)
}

// CollectGrains gathers them afresh. A proxy has its device's in place of the host's.
func (env Environment) CollectGrains(ctx context.Context) (*value.Dict, error) {
	return grains.Collect(env.Opts, func(core *value.Dict, add func(*value.Dict)) error {
		if env.Device == nil {
			if !python.New(env.Opts, nil).Has("grains") {
				return nil
			}
			env = Environment{Opts: env.Opts, Log: env.Log}
		}
		env.Grains, env.Pillar = core, cmp.Or(env.Pillar, &value.Dict{})
		w, job, err := newJob(env)
		if err != nil {
			return err
		}
		defer job.Close()
		if env.Device != nil {
			found, err := env.Device.Grains(ctx, job)
			if add(found); err != nil {
				job.Log.Error("The device's grains are missing: " + err.Error())
			}
		}
		// A faulty file must not keep the minion from taking the job that mends it.
		names, failures := w.plugins.Names(ctx, "grains")
		for _, name := range names {
			job.SetGrains(core)
			more, err := w.plugins.Call(ctx, job, fn.PluginCall{Kind: "grains", Name: name, Offered: value.DictOf("grains", core, "proxy", nil)})
			if found, ok := more.(*value.Dict); ok {
				add(found)
			} else if err != nil {
				failures = append(failures, err)
			}
		}
		for _, failure := range failures {
			job.Log.Error("Some of the tree's own grains are missing: " + failure.Error())
		}
		return nil
	})
}

// Sync copies the tree's plug-ins of some kinds from some environments. It returns
// the names of those that changed, by kind. Allow and deny may be nil, for the options'.
func (w *wiring) Sync(ctx context.Context, envs, kinds []string, allow, deny *value.Dict) (map[string][]string, error) {
	var o struct {
		Allow *value.Dict `arg:"extmod_whitelist"`
		Deny  *value.Dict `arg:"extmod_blacklist"`
		Clean bool        `arg:"clean_dynamic_modules" default:"true"`
	}
	if err := bind.Decode(w.Opts, &o); err != nil {
		return nil, err
	}
	if allow != nil {
		o.Allow = allow
	}
	if deny != nil {
		o.Deny = deny
	}
	if slices.Contains(kinds, "all") {
		kinds = python.Kinds()
	}
	changed, err := w.plugins.Sync(ctx, python.Sync{Files: w.Files, Envs: envs, Kinds: kinds, Allow: o.Allow, Deny: o.Deny, Clean: o.Clean})
	if len(changed["beacons"]) > 0 {
		if err := event.Send(event.MinionSockets(w.Opts.Text("sock_dir"), w.Opts.Text("id")), event.RefreshBeacons, nil); err != nil {
			w.Log.Debug("No minion daemon was told of the new beacons", "reason", err)
		}
	}
	return changed, err
}
