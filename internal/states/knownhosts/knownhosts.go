// Package knownhosts holds the ssh_known_hosts states, which manage the servers that ssh trusts.
package knownhosts

import (
	"context"
	"errors"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/ssh"
	"github.com/brine-project/brine/internal/state"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{host}
	return []*state.Function{
		state.Declare("present", m.planPresent, fn.Doc{Summary: "Have a server's keys on file.", Example: "git.example.com:\n  ssh_known_hosts.present:\n    - user: deploy\n    - fingerprint: SHA256:Zm9yIGV4YW1wbGUgb25seSwgbm90IGEgcmVhbCBrZXk"}),
		state.Declare("absent", m.planAbsent, fn.Doc{Summary: "Remove a server's keys.", Example: "git.example.com:\n  ssh_known_hosts.absent:\n    - user: deploy"}),
	}
}

type serverArgs struct {
	Name string `arg:"name,required" doc:"The server."`
	User string `arg:"user" doc:"Whose file it is; by default the machine's."`
}

type presentArgs struct {
	serverArgs
	ssh.Wish
}

func (m module) planPresent(ctx context.Context, _ *state.Run, a presentArgs) (state.Plan, error) {
	file, err := ssh.ReadKnownHosts(ctx, m.host, a.User, a.Config)
	if errors.Is(err, ssh.ErrNoUser) {
		err = state.Missing("%v", err)
	}
	if err != nil {
		return state.Plan{}, err
	}
	server := ssh.Server{Host: a.Name, Port: a.Port}
	what, known := server.String()+" in "+file.Path, file.Keys(server)
	ok, keys, err := a.Satisfied(ctx, server, known)
	if _, assumed := machine.Assumed[bool](m.host, "known host "+what); ok || assumed || err != nil {
		return state.Settled("There is a key for %s", what), err
	}
	if a.Key != "" {
		if keys, err = a.Fetch(ctx, server); err != nil {
			return state.Plan{}, err
		}
	}
	var effect machine.Effect
	if keys != nil {
		effect = file.Record(server, keys)
	} else { // a dry run need not reach the server
		effect = m.host.Change("known host "+what, true, func(ctx context.Context) (err error) {
			if keys, err = a.Fetch(ctx, server); err != nil {
				return err
			}
			return file.Record(server, keys).Apply(ctx)
		})
	}
	return state.Steps(
		state.Step{Would: "Would record the key of " + what, Did: "Recorded the key of " + what, Effect: effect},
		state.Step{Report: func(context.Context) (state.Outcome, error) {
			changes, err := a.Changes(known, keys)
			return state.Outcome{Changes: changes}, err
		}},
	), nil
}

type absentArgs struct {
	serverArgs
	Config string `arg:"config" doc:"The file, if not the usual one."`
}

func (m module) planAbsent(ctx context.Context, _ *state.Run, a absentArgs) (state.Plan, error) {
	file, err := ssh.ReadKnownHosts(ctx, m.host, a.User, a.Config)
	if errors.Is(err, ssh.ErrNoUser) {
		return state.Settled("There is no user %s", a.User), nil
	} else if err != nil {
		return state.Plan{}, err
	}
	server := ssh.Server{Host: a.Name}
	what, known := a.Name+" in "+file.Path, file.Keys(server)
	if known == nil {
		return state.Settled("There is no key for %s", what), nil
	}
	changes, err := ssh.Digest{HashType: "sha256"}.Changes(known, nil)
	return state.Steps(state.Step{Would: "Would remove the keys of " + what, Did: "Removed the keys of " + what, Effect: file.Remove(server), Changes: changes}), err
}
