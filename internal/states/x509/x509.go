// Package x509 holds the states that manage private keys, signing requests and
// certificates, with the arguments of Salt's x509_v2.
package x509

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/file"
	"github.com/brine-project/brine/internal/states/served"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ file.Placer }

// New returns the module's states.
func New(view *files.FS, db *accounts.DB) []*state.Function {
	m := module{file.Placer{FS: view, Accounts: db}}
	return []*state.Function{
		state.Declare("private_key_managed", m.planKey, fn.Doc{Summary: "Generate a private key, unless the file holds one of that kind.", Example: "/etc/pki/shop.key:\n  x509.private_key_managed:\n    - keysize: 4096"}),
		state.Declare("csr_managed", m.planRequest, fn.Doc{Summary: "Keep a certificate signing request.", Example: "/etc/pki/shop.csr:\n  x509.csr_managed:\n    - private_key: /etc/pki/shop.key\n    - CN: shop.example.com"}),
		state.Declare("certificate_managed", m.planCertificate, fn.Doc{
			Summary: "Keep a certificate, and renew it before it expires.",
			Example: "/etc/pki/shop.crt:\n  x509.certificate_managed:\n    - signing_private_key: /etc/pki/shop.key\n    - CN: shop.example.com\n    - subjectAltName: DNS:shop.example.com",
		}),
		state.Declare("pem_managed", m.planPEM, fn.Doc{Summary: "Write a PEM block to a file, with its lines laid out properly.", Example: "/etc/pki/ca.crt:\n  x509.pem_managed:\n    - text: /mnt/pki/ca.crt"}),
	}
}

type outputArgs struct {
	Name     string `arg:"name,required" doc:"Absolute path of the file."`
	Encoding string `arg:"encoding" default:"pem" doc:"pem or der."`
	file.Placement
}

// current returns what the file holds, and the changes so far: that it is created, or has another encoding.
func (m module) current(a outputArgs) (held []byte, changes *value.Dict, err error) {
	if a.Encoding != "pem" && a.Encoding != "der" {
		return nil, nil, fmt.Errorf("the encoding must be pem or der, not '%s'", a.Encoding)
	}
	changes = value.NewDict(0)
	switch held, err = m.FS.Read(a.Name); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, value.DictOf("created", a.Name), nil
	case certs.IsPEM(held) != (a.Encoding == "pem"):
		changes.Set("encoding", a.Encoding)
	}
	return held, changes, err
}

// onlyIn reports whether all changes are among those named.
func onlyIn(changes *value.Dict, names ...string) bool {
	return !slices.ContainsFunc(changes.Names(), func(name string) bool { return !slices.Contains(names, name) })
}

// write plans the file. With no changes it keeps what it held; otherwise it gets blocks of DER.
func (m module) write(ctx context.Context, run *state.Run, a outputArgs, held []byte, changes *value.Dict, label string, blocks ...[]byte) (state.Plan, error) {
	if changes.Len() == 0 {
		return m.Plan(ctx, run, a.Name, a.Placement, held)
	}
	plan, err := m.Plan(ctx, run, a.Name, a.Placement, x509.Encode(a.Encoding, label, blocks...))
	if n := len(plan.Steps); n > 0 {
		plan.Steps[n-1].Changes, plan.Steps[n-1].Preview = changes, nil
	}
	for i := range plan.Steps {
		plan.Steps[i].Drawn = true
	}
	return plan, err
}

type keyArgs struct {
	outputArgs
	x509.KeyKind
	New       bool `arg:"new" doc:"Generate a new key on every run, for use with prereq."`
	Overwrite bool `arg:"overwrite" doc:"Replace a file that holds no readable key."`
}

func (m module) planKey(ctx context.Context, run *state.Run, a keyArgs) (state.Plan, error) {
	kind, kindErr := a.Key()
	held, changes, err := m.current(a.outputArgs)
	if err = cmp.Or(kindErr, err); err != nil {
		return state.Plan{}, err
	}
	key, err := certs.Unlocking(a.Passphrase)(held)
	switch {
	case changes.Has("created"):
	case a.New || err != nil && a.Overwrite:
		changes = value.DictOf("replaced", a.Name)
	case err != nil:
		return state.Plan{}, fmt.Errorf("%s is left as it is, since %w; set overwrite to True to replace it", a.Name, err)
	case certs.KeyOf(key).Algo != kind.Algo:
		changes.Set("algo", kind.Algo)
	case certs.KeyOf(key) != kind:
		changes.Set("keysize", kind.Size)
	}
	if err == nil && !a.New && certs.IsSealed(held) != (a.Passphrase != "") {
		changes.Set("passphrase", true)
	}
	if !onlyIn(changes, "encoding", "passphrase") {
		if key, err = kind.Generate(); err != nil {
			return state.Plan{}, err
		}
	}
	label, der, err := certs.MarshalPrivateKey(key, a.Passphrase)
	if err != nil {
		return state.Plan{}, err
	}
	if a.Mode.Bits == nil {
		a.Mode.Bits, a.DirMode.Bits = new(files.Mode(0o400)), cmp.Or(a.DirMode.Bits, new(files.Mode(0o700)))
	}
	return m.write(ctx, run, a.outputArgs, held, changes, label, der)
}

type pemArgs struct {
	Name string `arg:"name,required" doc:"Absolute path of the file."`
	Text string `arg:"text,required" doc:"PEM text, which may have lost its line breaks, or the path of a file."`
	file.Placement
}

func (m module) planPEM(ctx context.Context, run *state.Run, a pemArgs) (state.Plan, error) {
	content, err := x509.Load(m.FS, a.Text, x509.TidyPEM)
	if err != nil {
		return state.Plan{}, served.Awaiting(err)
	}
	return m.Plan(ctx, run, a.Name, a.Placement, content)
}
