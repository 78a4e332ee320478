//go:build unix

package states_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/modules/x509"
	"github.com/brine-project/brine/internal/value"
)

type publishArgs struct {
	Target   string        `arg:"tgt"`
	Function string        `arg:"fun"`
	Args     []value.Value `arg:"arg"`
}

// The CA server is another job here, and a function stands in for the master between the two.
func TestSigningByAnotherMinion(t *testing.T) {
	h := newTestHost(t, false)
	h.calls(x509.New(h.view), [][2]string{
		{"create_private_key {algo: ec, path: '@/ca.key'}", "written"}, {"create_private_key {algo: ed25519, path: '@/key'}", "written"},
		{"create_certificate {signing_private_key: '@/ca.key', CN: CA, basicConstraints: 'CA:true', path: '@/ca.crt'}", "written"},
	})
	const signer = "signing_private_key: '@/ca.key', signing_cert: '@/ca.crt', O: Shop, basicConstraints: 'CA:false'"
	policies := h.load("{x509_signing_policies: {www: [{minions: 'web*', copypath: '@/srv'}, {" + signer + "}], db: {minions: 'db*', " + signer + "}}}").(*value.Dict)
	policies.Dict("x509_signing_policies").Set("mail", h.load("{MAIL: ca@shop.test, "+signer+"}"))
	policies.Dict("x509_signing_policies").Set("brief", h.load("{days_valid: 10, "+signer+"}"))
	quiet := slog.New(slog.DiscardHandler)
	server := fn.NewJob(fn.NewRegistry(fn.Modules[*fn.Function]{"x509": func() []*fn.Function { return x509.New(h.view) }}), fn.Data{Opts: policies}, quiet)
	server.Publication = value.DictOf("id", "web1")
	publish := fn.Acting("publish", func(ctx context.Context, _ *fn.Job, a publishArgs) (*value.Dict, error) {
		answer, err := server.Call(ctx, a.Function, bind.Positional(a.Args...))
		if strings.Contains(value.Repr(answer), "ca.key") {
			t.Errorf("the server named its key: %s", value.Repr(answer))
		}
		return value.DictOf(a.Target, answer), err
	}, fn.Doc{})
	h.job = fn.NewJob(fn.NewRegistry(fn.Modules[*fn.Function]{"publish": func() []*fn.Function { return []*fn.Function{publish} }}), fn.Data{Opts: policies}, quiet)

	const asking = "x509.certificate_managed {name: '@/crt', private_key: '@/key', CN: web1, O: Mine, basicConstraints: 'CA:true', signing_policy: "
	h.refuses(example{state: asking + "db, ca_server: ca}", refusal: "'web1' may not use"})
	h.keepsTheContract(example{state: asking + "www, ca_server: ca}", opaque: true, changes: "{created: '@/crt'}"})
	h.sh("cmp crt srv/*.crt")
	h.calls(x509.New(h.view), [][2]string{
		{"read_certificate ['@/crt']", `'subject_str': 'CN=web1,O=Shop'.*'ca': False.*'issuer_str': 'CN=CA'`},
		{"sign_remote_certificate [db, {}]", "may not use"},
	})
	h.keepsTheContract(example{state: "x509.certificate_managed {name: '@/mail', private_key: '@/key', Email: me@shop.test, signing_policy: mail, ca_server: ca}", opaque: true})
	if read, _ := server.Call(h.Context(), "x509.read_certificate", bind.Positional(h.dir+"/mail")); !strings.Contains(value.Repr(read), "ca@shop.test") || strings.Contains(value.Repr(read), "me@") {
		t.Errorf("the policy's address is not the only one in %s", value.Repr(read))
	}
	h.keepsTheContract(example{state: "x509.certificate_managed {name: '@/brief', private_key: '@/key', not_after: '2999-01-01 00:00:00', signing_policy: brief, ca_server: ca}", opaque: true})
	h.calls(x509.New(h.view), [][2]string{{"expires ['@/brief', 11]", "True"}})
	h.keepsTheContract(example{state: asking + "db}", changes: "{}"})
	if answer, _ := server.Call(h.Context(), "x509.sign_remote_certificate", bind.Positional("www", h.load("{public_key: '@/key'}"))); answer.(*value.Dict).Get("data") != nil {
		t.Error("the server read a file that its peer named")
	}
}
