package minion

import (
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/acl"
	"github.com/brine-project/brine/internal/modules/acme"
	"github.com/brine-project/brine/internal/modules/archive"
	"github.com/brine-project/brine/internal/modules/git"
	"github.com/brine-project/brine/internal/modules/ini"
	"github.com/brine-project/brine/internal/modules/logrotate"
	"github.com/brine-project/brine/internal/modules/rsync"
	"github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/state"
	aclstates "github.com/brine-project/brine/internal/states/acl"
	acmestates "github.com/brine-project/brine/internal/states/acme"
	archivestates "github.com/brine-project/brine/internal/states/archive"
	gitstates "github.com/brine-project/brine/internal/states/git"
	inistates "github.com/brine-project/brine/internal/states/ini"
	logrotatestates "github.com/brine-project/brine/internal/states/logrotate"
	rsyncstates "github.com/brine-project/brine/internal/states/rsync"
	x509states "github.com/brine-project/brine/internal/states/x509"
)

const liveCertificates = "/etc/letsencrypt/live"

func fileModules(w *wiring) fn.Modules[*fn.Function] {
	h := w.host()
	return fn.Modules[*fn.Function]{
		"acl": acl.New,
		"acme": func() []*fn.Function {
			return acme.New(acme.Certbot{FS: h.files, Accounts: h.accounts, Live: liveCertificates})
		},
		"archive":   func() []*fn.Function { return archive.New(h.accounts, h.sources) },
		"git":       func() []*fn.Function { return git.New(git.Host{Accounts: h.accounts, Sources: h.sources}) },
		"ini":       func() []*fn.Function { return ini.New(h.files) },
		"logrotate": func() []*fn.Function { return logrotate.New(h.files) },
		"rsync":     rsync.New,
		"x509":      func() []*fn.Function { return x509.New(h.files) },
	}
}

func fileStates(w *wiring) fn.Modules[*state.Function] {
	h := w.host()
	return fn.Modules[*state.Function]{
		"acl":       func() []*state.Function { return aclstates.New(h.files, h.accounts) },
		"acme":      func() []*state.Function { return acmestates.New(h.files, h.accounts, liveCertificates) },
		"archive":   func() []*state.Function { return archivestates.New(h.files, h.accounts, h.sources) },
		"git":       func() []*state.Function { return gitstates.New(git.Host{Accounts: h.accounts, Sources: h.sources}) },
		"ini":       func() []*state.Function { return inistates.New(h.files) },
		"logrotate": func() []*state.Function { return logrotatestates.New(h.files) },
		"rsync":     func() []*state.Function { return rsyncstates.New(h.files) },
		"x509":      func() []*state.Function { return x509states.New(h.files, h.accounts) },
	}
}
