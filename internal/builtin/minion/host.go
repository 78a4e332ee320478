package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/packages"
	"github.com/brine-project/brine/internal/host/services"
	"github.com/brine-project/brine/internal/modules/cmd"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/modules/group"
	"github.com/brine-project/brine/internal/modules/service"
	"github.com/brine-project/brine/internal/modules/user"
	"github.com/brine-project/brine/internal/state"
	cmdstates "github.com/brine-project/brine/internal/states/cmd"
	filestates "github.com/brine-project/brine/internal/states/file"
	groupstates "github.com/brine-project/brine/internal/states/group"
	pkgstates "github.com/brine-project/brine/internal/states/pkg"
	servicestates "github.com/brine-project/brine/internal/states/service"
	"github.com/brine-project/brine/internal/states/sshauth"
	userstates "github.com/brine-project/brine/internal/states/user"
)

// host is one job's views of the machine. Making them asks the machine nothing.
type host struct {
	files    *files.FS
	accounts *accounts.DB
	packages *packages.Manager
	services *services.Manager
	sources  *source.Fetcher
	commands *cmd.Runner
	machine  *machine.View
}

func newHost(w *wiring) *host {
	h := &host{files: files.New(), accounts: accounts.New(files.Etc()), packages: packages.New()}
	h.services = services.New(h.files)
	h.machine = &machine.View{FS: h.files, Accounts: h.accounts}
	h.sources = &source.Fetcher{Server: w.Files, Renderer: w.renderer, FS: h.files}
	h.commands = &cmd.Runner{Accounts: h.accounts, Sources: h.sources, Forget: h.outdate}
	h.adapt(w)
	return h
}

// outdate drops what was learnt from the machine. A dry run's assumptions
// stay, since its conditions and templates run commands too.
func (h *host) outdate() {
	h.files.Forget()
	h.accounts.Forget()
	h.packages.Forget()
	h.services.Forget()
}

// Forget drops all that was learnt or assumed, for the state runner.
func (h *host) Forget() {
	h.files.Reset()
	h.accounts.Reset()
	h.packages.Reset()
	h.services.Reset()
	h.machine.Reset()
}

// Exists implements runner.Host.
func (h *host) Exists(path string) bool {
	info, err := h.files.Stat(path)
	return err == nil && info.Exists()
}

func hostModules(w *wiring) fn.Modules[*fn.Function] {
	h := w.host()
	return fn.Modules[*fn.Function]{
		"cmd":     func() []*fn.Function { return cmd.New(h.commands) },
		"file":    func() []*fn.Function { return file.New(h.files, h.accounts) },
		"group":   func() []*fn.Function { return group.New(h.accounts) },
		"service": func() []*fn.Function { return service.New(h.services) },
		"user":    func() []*fn.Function { return user.New(h.accounts) },
	}
}

func hostStates(w *wiring) fn.Modules[*state.Function] {
	h := w.host()
	return fn.Modules[*state.Function]{
		"cmd":      func() []*state.Function { return cmdstates.New(h.commands) },
		"file":     func() []*state.Function { return filestates.New(h.files, h.accounts, h.sources) },
		"group":    func() []*state.Function { return groupstates.New(h.accounts) },
		"pkg":      func() []*state.Function { return pkgstates.New(h.packages, h.sources) },
		"service":  func() []*state.Function { return servicestates.New(h.services) },
		"ssh_auth": func() []*state.Function { return sshauth.New(h.files, h.accounts, h.sources) },
		"user":     func() []*state.Function { return userstates.New(h.accounts, h.files) },
	}
}
