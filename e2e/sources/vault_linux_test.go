//go:build integration

package sources

import (
	"net/http"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
)

const vaultURL = "http://127.0.0.1:8200"

// put reports whether a server took a request.
func put(url, body string) bool {
	request := must(http.NewRequest(http.MethodPut, url, strings.NewReader(body)))
	request.Header.Set("X-Vault-Token", "root")
	response, err := http.DefaultClient.Do(request)
	return err == nil && response.Body.Close() == nil && response.StatusCode < 300
}

func startVault(t *testing.T, f *fleettest.Fleet) (stop func()) {
	stop = serve(t, f, "8200", "vault server -dev -dev-root-token-id=root -dev-listen-address=127.0.0.1:8200 -dev-no-store-token")
	policy := func(path, may string) string {
		return `{"policy": "path \"` + path + `\" { capabilities = [` + strings.ReplaceAll(may, "'", `\"`) + `] }"}`
	}
	for _, step := range [][2]string{
		{"secret/data/minions/web", `{"data": {"password": "web-hunter2"}}`},
		{"secret/data/minions/db", `{"data": {"password": "db-hunter2"}}`},
		{"sys/mounts/old", `{"type": "kv", "options": {"version": "1"}}`},
		{"old/common", `{"motd": "shared-text"}`},
		{"sys/policies/acl/saltstack/minions", policy("old/*", "'read'")},
		{"sys/policies/acl/saltstack/minion/web", policy("secret/data/minions/web", "'read'")},
		{"sys/policies/acl/master", policy("auth/token/create/minion", "'update'")},
		{"auth/token/roles/minion", `{"allowed_policies_glob": ["saltstack/*"]}`},
		{"sys/auth/approle", `{"type": "approle"}`},
		{"auth/approle/role/master", `{"token_policies": ["master"]}`},
		{"auth/approle/role/master/role-id", `{"role_id": "role"}`},
		{"auth/approle/role/master/custom-secret-id", `{"secret_id": "sesame"}`},
	} {
		f.Await(step[0], func() bool { return put(vaultURL+"/v1/"+step[0], step[1]) })
	}
	return stop
}

func TestVaultWithAHostsOwnLogin(t *testing.T) {
	f := fleettest.New(t, "")
	startVault(t, f)
	f.Configure("alone", "file_client: local\nvault: {url: '"+vaultURL+"', auth: {method: token, token: root}}\nv: {driver: vault, patch: true}\nmotd: sdb://v/old/common/motd")
	for _, mount := range []string{"secret", "old"} {
		lacks(t, call(f, "alone", "vault.write_secret", mount+"/a b/c", "user=app", "n=1"), "failed")
		is(t, call(f, "alone", "sdb.set", "sdb://v/"+mount+"/a b/c/more", "text"), "True")
		is(t, call(f, "alone", "vault.read_secret", mount+"/a b/c"), "{'more': 'text', 'n': 1, 'user': 'app'}")
		is(t, call(f, "alone", "sdb.get", "sdb://v/"+mount+"/a b/c?user"), "app")
		is(t, call(f, "alone", "vault.list_secrets", mount+"/a b"), "{'keys': ['c']}")
		is(t, call(f, "alone", "vault.delete_secret", mount+"/a b/c"), "True")
		has(t, call(f, "alone", "vault.read_secret", mount+"/a b/c"), "failed", "does not exist")
		is(t, call(f, "alone", "vault.read_secret", mount+"/a b/c", "default=none"), "none")
		is(t, call(f, "alone", "sdb.get", "sdb://v/"+mount+"/a b/c/user"), "None")
	}
	is(t, call(f, "alone", "vault.destroy_secret", "secret/a b/c", "1", "2"), "True")
	has(t, call(f, "alone", "vault.read_secret", "secret/data/minions/web", "metadata=True"), "'version': 1")
	is(t, call(f, "alone", "config.get", "motd"), "shared-text")
}

func TestVaultLimitsEachMinion(t *testing.T) {
	f := fleettest.New(t, "")
	stop := startVault(t, f)
	f.Write("pillar/top.sls", "base: {web: [own]}")
	f.Write("pillar/own.sls", "asked: {{ salt['sdb.get']('sdb://v/old/common/motd') }}")
	f.Write("salt/leak.sls", "leak: {test.configurable_test_state: [comment: '{{ pillar.password }} {{ pillar.asked }}']}")
	f.Configure("web", "")
	f.Configure("db", "")
	const rest = `
v: {driver: vault}
peer_run: {web: [vault.generate_token]}
ext_pillar: [{vault: 'path=secret/minions/{minion}'}, {vault: {conf: path=secret/minions/web, nesting_key: other}}, {vault: path=old/none}]`
	for _, login := range []string{
		"vault: {url: '" + vaultURL + "', auth: {method: token, token: root}}",
		"vault: {server: {url: '" + vaultURL + "'}, auth: {method: approle, role_id: role, secret_id: sesame}, " +
			"issue: {token: {role_name: minion, params: {num_uses: 2}}}, policies: {assign: [saltstack/minions, 'saltstack/minion/{minion}']}}",
	} {
		restart(f, login+rest)
		is(t, call(f, "web", "pillar.items"), "{'asked': 'shared-text', 'password': 'web-hunter2', 'other': {'password': 'web-hunter2'}}")
		is(t, call(f, "db", "pillar.items"), "{'other': {}}")
		leaked := call(f, "web", "state.apply", "leak")
		has(t, leaked, "'result': True")
		lacks(t, leaked, "hunter2")
		lacks(t, leaked, "shared-text")
		is(t, call(f, "web", "vault.read_secret", "old/common"), "{'motd': 'shared-text'}")
		has(t, call(f, "web", "vault.read_secret", "secret/minions/db"), "failed", "permission denied")
		has(t, call(f, "db", "vault.read_secret", "old/common"), "failed", "peer_run")
	}
	stop()
	has(t, call(f, "web", "pillar.items"), "_errors", "The pillar source vault failed")
}
