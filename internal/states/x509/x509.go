// Package x509 holds the states that manage private keys, signing requests and
// certificates, with the arguments of Salt's x509_v2.
package x509

import (
	"cmp"
	"context"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/accounts"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/states/file"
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
			Summary: "Keep a certificate that is signed on this host, and renew it before it expires.",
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
	var content []byte
	for _, der := range blocks {
		if a.Encoding == "pem" {
			der = pem.EncodeToMemory(&pem.Block{Type: label, Bytes: der})
		}
		content = append(content, der...)
	}
	plan, err := m.Plan(ctx, run, a.Name, a.Placement, content)
	if n := len(plan.Steps); n > 0 {
		plan.Steps[n-1].Changes, plan.Steps[n-1].Preview = changes, nil
	}
	return plan, err
}

// load reads a key or a certificate, which an earlier command may yet make.
func load[T any](m module, given string, parse func([]byte) (T, error)) (T, error) {
	parsed, err := certs.Load(m.FS, given, parse)
	if errors.Is(err, fs.ErrNotExist) {
		err = state.Missing("%s does not exist", given)
	}
	return parsed, err
}

type keyArgs struct {
	outputArgs
	Algo       string `arg:"algo" default:"rsa" doc:"rsa, ec or ed25519."`
	KeySize    int    `arg:"keysize" doc:"Its size in bits; by default 2048 for rsa and 256 for ec."`
	Bits       int    `arg:"bits" doc:"An older name for keysize."`
	Passphrase string `arg:"passphrase" doc:"Encrypt the key with this."`
	New        bool   `arg:"new" doc:"Generate a new key on every run, for use with prereq."`
	Overwrite  bool   `arg:"overwrite" doc:"Replace a file that holds no readable key."`
}

func (m module) planKey(ctx context.Context, run *state.Run, a keyArgs) (state.Plan, error) {
	kind, kindErr := certs.NewKey(a.Algo, cmp.Or(a.KeySize, a.Bits))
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

// tidyPEM lays out the first block of a text.
func tidyPEM(data []byte) ([]byte, error) {
	parts := strings.Split(strings.ReplaceAll(string(data), `\n`, "\n"), "-----")
	if len(parts) < 5 || "END "+strings.TrimPrefix(parts[1], "BEGIN ") != parts[3] {
		return nil, errors.New("it has no block from -----BEGIN to -----END")
	}
	der, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(parts[2]), ""))
	return pem.EncodeToMemory(&pem.Block{Type: strings.TrimPrefix(parts[1], "BEGIN "), Bytes: der}), err
}

func (m module) planPEM(ctx context.Context, run *state.Run, a pemArgs) (state.Plan, error) {
	content, err := load(m, a.Text, tidyPEM)
	if err != nil {
		return state.Plan{}, err
	}
	return m.Plan(ctx, run, a.Name, a.Placement, content)
}
