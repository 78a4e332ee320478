package doctor

import (
	"context"
	"log/slog"
	"strings"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// LoadPastRefusals is Load for a host that still runs Salt: after noting the options that Brine refuses, it goes on without them.
func (e *Exam) LoadPastRefusals(ctx context.Context, role config.Role, dir string, overrides *value.Dict) bool {
	without := overrides.Clone()
	for option := range config.Options(role) {
		if option.Support == config.Vital {
			without.Set(option.Name, option.Default())
		}
	}
	if _, err := config.Load(role, dir, without); err != nil {
		return e.Load(ctx, role, dir, overrides)
	}
	_, err := config.Load(role, dir, overrides)
	e.Accept(err)
	return e.Load(ctx, role, dir, without)
}

// MinionMigration lists what would keep Brine from taking over from the Salt minion on this host. It dials nothing.
func (e *Exam) MinionMigration() {
	masters, err := agent.MastersOf(e.Opts)
	e.Accept(err)
	for _, one := range masters.Each {
		_, err := agent.New(one, nil, slog.New(slog.DiscardHandler))
		e.Accept(err)
	}
	e.PassUnlessNoted(Configuration, "Brine takes %s as it is, with the id %s", e.Opts.Text("conf_file"), e.Opts.Text("id"))
	e.Files(agent.DataDir(e.Opts))
	e.OwnKey(pki.MinionPair, "accept the new key on the master")
}

// Connected checks that Brine's minion daemon has signed in, and takes jobs.
func (e *Exam) Connected() {
	const subject, cure = "connection", "run 'brine-minion doctor' for the cause"
	answer, err := event.Ask(event.MinionSockets(e.Opts.Text("sock_dir"), e.Opts.Text("id")), agent.AskMasters, value.NewDict(0))
	switch masters := wire.Texts(answer.Get("masters")); {
	case err != nil:
		e.Note(Failed, subject, cure, "%v", err)
	case len(masters) == 0:
		e.Note(Failed, subject, cure, "the daemon is running, and takes jobs from no master")
	default:
		e.Pass(subject, "the daemon takes jobs from %s", strings.Join(masters, ", "))
	}
}
