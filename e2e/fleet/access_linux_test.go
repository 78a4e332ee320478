//go:build integration

package fleet

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/transport"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func TestATreesOwnBackend(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, "external_auth: {own: {'ops%': ['@runner']}}")
	f.Write("salt/_auth/own.py", `
def auth(username, password):
    return password == __opts__["interface"]

def groups(username, **kwargs):
    return ["ops"]

def acl(username, **kwargs):
    return ["@wheel"] if username == "bo" and kwargs["password"] else None
`)
	says(t, f.Run("salt-run", "saltutil.sync_auth"), 0, "own")
	for login, want := range map[[2]string]string{{"ana", "127.0.0.1"}: "[@runner] <nil>", {"bo", "127.0.0.1"}: "[@wheel] <nil>", {"ana", "wrong"}: "[] Authentication"} {
		session, err := clientOf(f, fleettest.Master).As(client.Credentials{Backend: "own", Username: login[0], Password: login[1]}).Login(t.Context(), 0)
		if err == nil {
			session, err = bearing(f, session.Token).Session(t.Context())
		}
		if got := fmt.Sprint(session.Permissions, err); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", login, got)
		}
	}
}

func TestOneModuleGivesTheRulesOfEveryBackend(t *testing.T) {
	t.Parallel()
	f := fleettest.New(t, "eauth_acl_module: rights\nsharedsecret: sesame\nexternal_auth: {sharedsecret: {'*': [test.ping]}}")
	f.Write("salt/_auth/rights.py", `
def acl(username, **kwargs):
    return {"ana": ["@wheel"], "bo": [], "cy": None}[username]
`)
	rights := func(name, password string) string {
		session, err := clientOf(f, fleettest.Master).As(client.Credentials{Backend: "sharedsecret", Username: name, Password: password}).Login(t.Context(), 0)
		if err == nil {
			session, err = bearing(f, session.Token).Session(t.Context())
		}
		return fmt.Sprint(session.Permissions, err)
	}
	const refused = "[] Authentication"
	if got := rights("ana", "sesame"); !strings.HasPrefix(got, refused) {
		t.Errorf("without the module: %s", got)
	}
	says(t, f.Run("salt-run", "saltutil.sync_auth"), 0, "rights")
	for login, want := range map[[2]string]string{
		{"ana", "sesame"}: "[@wheel] <nil>", {"bo", "sesame"}: "[] <nil>", {"cy", "sesame"}: "[test.ping] <nil>", {"di", "sesame"}: refused, {"ana", "wrong"}: refused,
	} {
		if got := rights(login[0], login[1]); !strings.HasPrefix(got, want) {
			t.Errorf("%s: %s", login, got)
		}
	}
}

func TestAKeyDecidesWhoItsHolderIs(t *testing.T) {
	const rules = impatient + "sudo_acl: true\npublisher_acl: {'nob.*': [test.ping]}"
	f := fleettest.New(t, rules)
	f.AddMinion("m", "")
	key := string(must(os.ReadFile(pki.ClientKeyFile(f.Options(fleettest.Master).Text("cachedir"), "nobody"))))
	for _, claimed := range []string{"nobody", "root", "sudo_root"} {
		for line, want := range map[string]bool{"publish test.ping": true, "publish cmd.run": false, "wheel key.list_all": false, "runner test.arg": false} {
			command, function, _ := strings.Cut(line, " ")
			r := transport.NewRequester(f.Address, 1<<20)
			load := value.DictOf("cmd", command, "key", key, "user", claimed, "tgt", "m", "fun", function,
				"brine_address", "192.0.2.7", "kwargs", value.DictOf("auth_list", value.NewList(".*"), "id", "ca"))
			reply := must(wire.UnmarshalDict(must(r.Request(t.Context(), must(wire.Marshal(value.DictOf("enc", "clear", "load", load)))))))
			if r.Close(); reply.Has("error") == want {
				t.Errorf("%s %s as %s: %s", command, function, claimed, value.Repr(reply))
			}
			if job, err := storeOf(t, f, fleettest.Master).Job(t.Context(), reply.Dict("load").Text("jid")); want && (err != nil || job.User != "nobody" || job.Load.Has("id")) {
				t.Errorf("the job is %s, %v", value.Repr(job.Load), err)
			}
		}
	}
	for invoker, want := range map[string]error{"nobody": nil, "other": client.ErrForbidden} {
		t.Setenv("SUDO_USER", invoker)
		if _, err := clientOf(f, fleettest.Master).Publish(t.Context(), client.Command{Target: only("m"), Calls: []client.Call{{Function: "test.ping"}}}); !errors.Is(err, want) {
			t.Errorf("under sudo, %s gets %v", invoker, err)
		}
	}
	var trail string
	f.Await("the records", func() bool {
		trail = f.Run("salt-run", "audit.export").Stdout
		return strings.Contains(trail, "sudo_other")
	})
	if strings.Contains(trail, "192.0.2.7") {
		t.Error("a limited user chose the address that is recorded")
	}
}
