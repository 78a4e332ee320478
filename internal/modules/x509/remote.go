package x509

import (
	"cmp"
	"context"
	"crypto"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/certs"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

// peerKey is a key of which this host has only the public half.
type peerKey struct{ public crypto.PublicKey }

func (k peerKey) Public() crypto.PublicKey { return k.public }

func (peerKey) Sign(io.Reader, []byte, crypto.SignerOpts) ([]byte, error) {
	return nil, errors.New("the key is the CA server's")
}

// asPEM returns a value that crossed the wire, as DER or as PEM, as PEM text. So it is never taken for a path.
func asPEM(label string, v value.Value) string {
	text, isText := v.(string)
	if data, isBytes := v.(value.Bytes); isBytes || !isText {
		text = string(data)
	}
	if blocks := certs.Blocks([]byte(text), label); certs.IsPEM([]byte(text)) && len(blocks) > 0 {
		text = string(blocks[0])
	}
	return string(Encode("pem", label, []byte(text)))
}

// publish calls a function on one other minion, through the master.
func publish(ctx context.Context, job *fn.Job, minion, function string, args ...value.Value) (value.Value, error) {
	result, err := job.Call(ctx, "publish.publish", bind.Args{Positional: []value.Value{minion, function}, Keywords: value.DictOf("arg", value.NewList(args...))})
	answers, _ := result.(*value.Dict)
	for _, answer := range answers.All() {
		return answer, err
	}
	return nil, cmp.Or(err, fmt.Errorf("%s did not answer: the master's option peer must allow %s", minion, function))
}

func (a *Order) askServer(ctx context.Context, job *fn.Job, asked *value.Dict, policyOnly bool) (value.Value, error) {
	answer, err := publish(ctx, job, a.CAServer, "x509.sign_remote_certificate", a.SigningPolicy, asked, policyOnly)
	report, _ := answer.(*value.Dict)
	if err == nil && report.Get("data") == nil {
		err = fmt.Errorf("%s refused: %s", a.CAServer, value.Str(cmp.Or(report.Get("errors"), answer)))
	}
	return report.Get("data"), err
}

// remoteDraft works out from the CA server's policy what it would sign.
func (a *Order) remoteDraft(ctx context.Context, job *fn.Job, view *files.FS, asked *value.Dict) (Draft, error) {
	if !asked.Has("public_key") && !asked.Has("csr") {
		return Draft{}, errors.New("give private_key, public_key or csr, for ca_server to certify")
	}
	answer, err := a.askServer(ctx, job, &value.Dict{}, true)
	if err != nil {
		return Draft{}, err
	}
	rules, _ := answer.(*value.Dict)
	rules = rules.Clone()
	rules.Set("signing_cert", asPEM("CERTIFICATE", rules.Get("signing_cert")))
	issuer, err := certs.ParseCertificate([]byte(rules.Text("signing_cert")))
	if err != nil {
		return Draft{}, fmt.Errorf("the signing_cert of %s's policy: %w", a.CAServer, err)
	}
	order, err := under(rules, asked)
	if err != nil {
		return Draft{}, err
	}
	d, err := order.draft(view, peerKey{issuer.PublicKey})
	d.remote = func(ctx context.Context) ([]byte, error) {
		signed, err := a.askServer(ctx, job, asked, false)
		certificate, parseErr := certs.ParseCertificate([]byte(asPEM("CERTIFICATE", signed)))
		if err = cmp.Or(err, parseErr); err != nil {
			return nil, err
		}
		return certificate.Raw, nil
	}
	return d, err
}

type peerArgs struct {
	Policy     string      `arg:"signing_policy,required" doc:"An entry of x509_signing_policies."`
	Asked      *value.Dict `arg:"kwargs,required" doc:"Arguments of x509.create_certificate, with public_key or csr as PEM or DER."`
	PolicyOnly bool        `arg:"get_signing_policy_only" doc:"Return the policy, without its private key, instead."`
}

func (m module) signForPeer(ctx context.Context, job *fn.Job, a peerArgs) (*value.Dict, error) {
	data, err := m.servePeer(ctx, job, a)
	if err != nil {
		return value.DictOf("data", nil, "errors", value.NewList(err.Error())), nil
	}
	return value.DictOf("data", data, "errors", value.NewList()), nil
}

// admit checks the minion that asks against a policy's minions: a glob, or with an @ a compound target.
func admit(ctx context.Context, job *fn.Job, rules *value.Dict) (err error) {
	target, peer := value.Str(rules.Get("minions")), job.Publication.Text("id")
	var admitted value.Value = !rules.Has("minions") || peer != "" && pyre.Fnmatch(target, peer)
	if peer != "" && strings.Contains(target, "@") {
		admitted, err = publish(ctx, job, peer, "match.compound", target)
	}
	if admitted != true {
		return cmp.Or(err, fmt.Errorf("the minion '%s' may not use this signing policy", peer))
	}
	return err
}

func (m module) servePeer(ctx context.Context, job *fn.Job, a peerArgs) (value.Value, error) {
	rules, err := policy(ctx, job, a.Policy)
	if err != nil {
		return nil, err
	}
	if err := admit(ctx, job, rules); err != nil {
		return nil, err
	}
	issuer, err := Load(m.fs, rules.Text("signing_cert"), certs.ParseCertificate)
	if err != nil {
		return nil, fmt.Errorf("the policy's signing_cert: %w", err)
	}
	if !a.PolicyOnly {
		return m.issue(ctx, rules, a.Asked)
	}
	for _, secret := range []string{"signing_private_key", "signing_private_key_passphrase", "minions"} {
		rules.Delete(secret)
	}
	rules.Set("signing_cert", value.Bytes(issuer.Raw))
	return rules, nil
}

// issue signs for a peer, which names none of this host's files.
func (m module) issue(ctx context.Context, rules, asked *value.Dict) (value.Value, error) {
	asked = asked.Clone()
	for key := range strings.FieldsSeq("signing_private_key signing_private_key_passphrase signing_cert private_key append_certs copypath ca_server signing_policy") {
		asked.Delete(key)
	}
	for key, label := range map[string]string{"public_key": "PUBLIC KEY", "csr": "CERTIFICATE REQUEST"} {
		if asked.Get(key) != nil {
			asked.Set(key, asPEM(label, asked.Get(key)))
		}
	}
	order, err := under(rules, asked)
	if err != nil || order.PublicKey+order.CSR == "" {
		return nil, cmp.Or(err, errors.New("give public_key or csr"))
	}
	draft, err := order.draft(m.fs, nil)
	if err != nil {
		return nil, err
	}
	der, err := draft.Sign(ctx)
	issued, parseErr := x509.ParseCertificate(der)
	if err = cmp.Or(err, parseErr); err == nil && rules.Has("copypath") {
		path := filepath.Join(rules.Text("copypath"), fmt.Sprintf("%x.crt", issued.SerialNumber))
		_, err = m.deliver(ctx, output{Encoding: "pem", Path: path, Overwrite: true}, "CERTIFICATE", der)
	}
	return value.Bytes(der), err
}
