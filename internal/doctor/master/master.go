// Package master has the checks that only a master needs.
package master

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/doctor"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/reactor"
	"github.com/brine-project/brine/internal/store/open"
	"github.com/brine-project/brine/internal/value"
)

type exam struct{ *doctor.Exam }

// Examine examines a master, which need not be running.
func Examine(ctx context.Context, shared *doctor.Exam) {
	e, opts := exam{shared}, shared.Opts
	_, err := reactor.ReadRules(opts)
	e.Accept(err)
	doors := e.doors()
	e.roots("file_roots")
	e.roots("pillar_roots")
	e.PassUnlessNoted(doctor.Configuration, "%s", opts.Text("conf_file"))
	e.store(ctx)
	e.Files(open.DataDir(opts))
	running := e.Daemon(config.Master, event.MasterSockets(opts.Text("sock_dir")))
	for _, d := range doors {
		e.ports(ctx, d, running)
	}
	e.OwnKey(pki.MasterPair, "delete minion_master.pub on every minion")
	e.minionKeys()
}

// roots checks the folders of a tree. One that was never asked for may be missing.
func (e exam) roots(option string) {
	for _, folders := range e.Opts.Dict(option).All() {
		for _, item := range value.Listed(folders) {
			folder := value.Str(item)
			switch _, err := os.ReadDir(folder); {
			case errors.Is(err, fs.ErrNotExist):
				if e.Opts.Pos(option).Known() && !strings.Contains(folder, "__env__") {
					e.Note(doctor.Warned, doctor.Configuration, "make the folder, or correct the option", "%s has %s, which does not exist", option, folder)
				}
			case err != nil:
				e.Note(doctor.Failed, doctor.Permissions, "make it a folder that "+pki.CurrentUser()+" can read", "%s: %v", option, err)
			}
		}
	}
}
