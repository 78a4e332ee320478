//go:build integration

package states_test

import (
	"testing"

	"github.com/brine-project/brine/internal/modules/rabbitmq"
)

const startRabbitMQ = `rm -rf /var/lib/rabbitmq/mnesia /etc/rabbitmq/enabled_plugins
rabbitmq-server >/run/rabbitmq.out 2>&1 &
for try in $(seq 900); do grep -q 'completed with' /run/rabbitmq.out && break; sleep 0.1; done
`

func TestRabbitMQ(t *testing.T) {
	if !sandboxed(t) {
		return
	}
	h := newTestHost(t, true)
	h.sh("ip link set lo up; hostname localhost")
	const policy = `name: short, vhost: -é, pattern: '^a b$', definition: '{"max-length": 5}'`
	runOnHost(t, "", []example{
		{name: "no server", state: "rabbitmq_vhost.present {name: shop}", refusal: "rabbitmqctl failed"},
		{name: "vhost", setup: startRabbitMQ, state: "rabbitmq_vhost.present {name: -é}", changes: "{old: '', new: -é}"},
		{name: "user", state: `rabbitmq_user.present {name: app, password: "it's é", tags: a b, perms: [{-é: ['', '.*', '^x$']}]}`,
			changes: "{user: {old: '', new: app}, tags: {old: [], new: [a, b]}, perms: {new: {-é: {configure: '', write: '.*', read: '^x$'}}}}"},
		{name: "user changed", state: "rabbitmq_user.present {name: app, password: new, tags: []}",
			changes: "{password: {old: '', new: Set password.}, tags: {old: [a, b], new: []}}", check: "rabbitmqctl authenticate_user app new"},
		{name: "bad perms", state: "rabbitmq_user.present {name: app, perms: [{/: ['.*']}]}", refusal: "three patterns"},
		{name: "policy", state: "rabbitmq_policy.present {" + policy + ", apply_to: queues, priority: 2}", changes: "{old: {}, new: short}"},
		{name: "no policy", state: "rabbitmq_policy.absent {name: short, vhost: -é}", changes: "{old: short, new: ''}"},
		{name: "policy without a vhost", state: "rabbitmq_policy.absent {name: short, vhost: none}", changes: "{}"},
		{name: "plug-in", state: "rabbitmq_plugin.enabled {name: rabbitmq_random_exchange}", changes: "{old: '', new: rabbitmq_random_exchange}"},
		{name: "no plug-in", state: "rabbitmq_plugin.disabled {name: rabbitmq_random_exchange}", check: "! grep random /etc/rabbitmq/enabled_plugins"},
		{name: "no vhost", earlier: []string{"rabbitmq_vhost.present {name: gone}"}, state: "rabbitmq_vhost.absent {name: gone}", changes: "{old: gone, new: ''}"},
		{name: "no user", state: "rabbitmq_user.absent {name: guest}", changes: "{name: {old: guest, new: ''}}"},
	})
	h.returns(rabbitmq.New(h.machine), "list_vhosts {} => '-é'", "list_users {} => {'app': []}",
		"set_policy {vhost: /, name: p, pattern: x, definition: {max-length: 5}} => 'Set'", "list_policies {} => {'/': {'p': {'pattern': 'x', 'apply_to': 'all'",
		"set_permissions {vhost: /, user: app, conf: ''} => 'Permissions Set'", "list_permissions {vhost: /} => {'app': {'configure': '', 'write': '.*'")
}
