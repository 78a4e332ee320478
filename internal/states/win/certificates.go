package win

import (
	"context"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

func (m module) certificateStates() []*state.Function {
	doc := fn.StateDocs("win_pki")
	return []*state.Function{
		state.Declare("import_cert", m.planCertificate, doc("Put a file's certificate in a store.", "salt://ca.cer", "import_cert", "store: Root")),
		state.Declare("remove_cert", m.planNoCertificate, doc("Take a certificate out of a store.", "old-ca", "remove_cert", "thumbprint: AB12CD", "store: Root")),
	}
}

// hasCertificate also returns the name of that fact.
func (m module) hasCertificate(ctx context.Context, store win.CertStore, thumbprint string) (has bool, fact string, err error) {
	fact = factKey("certificate", store.String(), thumbprint)
	has, err = machine.Known(m.View, fact, func() (bool, error) {
		all, err := m.Certificates(ctx, store)
		return slices.ContainsFunc(all, func(c win.Certificate) bool { return strings.EqualFold(c.Thumbprint, thumbprint) }), err
	})
	return has, fact, err
}

func (m module) planCertificate(ctx context.Context, run *state.Run, a win.CertImport) (state.Plan, error) {
	cert, add, err := m.ReadCertificate(ctx, run.Job, a)
	if err != nil {
		return state.Plan{}, err
	}
	has, fact, err := m.hasCertificate(ctx, a.CertStore, cert.Thumbprint)
	if has || err != nil {
		return state.Settled("%s has the certificate %s", a.CertStore, cert.Thumbprint), err
	}
	return state.Steps(step("import", "Imported", cert.Subject+" into "+a.String(), m.View.Change(fact, true, add), value.DictOf("old", nil, "new", cert.Thumbprint))), nil
}

type noCertificateArgs struct {
	win.Named
	win.CertRemoval
}

func (m module) planNoCertificate(ctx context.Context, _ *state.Run, a noCertificateArgs) (state.Plan, error) {
	has, fact, err := m.hasCertificate(ctx, a.CertStore, a.Thumbprint)
	if !has {
		return state.Settled("%s does not have the certificate %s", a.CertStore, a.Thumbprint), err
	}
	remove := m.View.Change(fact, false, func(ctx context.Context) error { return m.RemoveCertificate(ctx, a.CertRemoval) })
	return state.Steps(step("remove", "Removed", a.Thumbprint+" from "+a.String(), remove, value.DictOf("old", a.Thumbprint, "new", nil))), nil
}
