//go:build integration

package engines_test

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/engines"
	"github.com/brine-project/brine/internal/engines/queues"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/host/hosttest"
	"github.com/brine-project/brine/internal/value"
)

// listenWithoutAStore has an engine take what is queued, and fail to store it.
func listenWithoutAStore(t *testing.T, kind string, args *value.Dict) {
	down := errors.New("the store is down")
	listen := queues.Kinds(func(context.Context, []event.Event) error { return down })[kind]
	if err := listen(t.Context(), args, engines.Needs{ID: "m1", Log: slog.New(slog.DiscardHandler)}); !errors.Is(err, down) {
		t.Fatal(err)
	}
}

func TestARedisStream(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	const start = "redis-server --bind 127.0.0.1 --dir /run --appendonly yes --daemonize yes; await redis-cli xlen orders\n"
	const url = "redis://127.0.0.1:6379"
	hosttest.Shell(t, start+"redis-cli xadd orders 1-1 id web1 tag salt/auth; redis-cli xadd orders 2-1 gone soon")
	listenWithoutAStore(t, "redis_stream", value.DictOf("url", url, "stream", "orders"))
	hosttest.Shell(t, "redis-cli xdel orders 2-1; redis-cli xadd orders 3-1 big "+strings.Repeat("x", 100))

	f := newFleet(t, "engines: [{redis_stream: {url: '"+url+"', stream: orders, consumer: m1, max_size: 100}}]")
	f.awaitEvent(`"tag": "salt/engines/redis_stream/orders"}`, `"message_id": "1-1", "redelivered": true, "data": {"id": "web1", "tag": "salt/auth"}`)
	f.Daemon(fleettest.Master).AwaitLog("larger than the engine's max_size", 1)
	settled := func() bool { return hosttest.Shell(t, "redis-cli xpending orders salt") == "0" }
	f.Await("acknowledgements", settled)

	hosttest.Shell(t, "redis-cli shutdown; await test ! -e /run/redis.pid\n"+start+"redis-cli xadd orders 4-1 after restart")
	if events := f.awaitEvent(`{"after": "restart"}`); strings.Count(events, "redis_stream/orders") != 2 {
		t.Errorf("the events were:\n%s", events)
	}
	f.Await("the last acknowledgement", settled)
}

func TestAnAMQPQueue(t *testing.T) {
	if !hosttest.Sandboxed(t) {
		return
	}
	hosttest.Shell(t, `hostname localhost; rm -rf /var/lib/rabbitmq/mnesia
RABBITMQ_NODE_IP_ADDRESS=127.0.0.1 rabbitmq-server >/run/rabbitmq.out 2>&1 &
await grep 'completed with' /run/rabbitmq.out`)
	const url = "amqp://guest:guest@127.0.0.1/"
	f := newFleet(t, "engines: [{amqp: {url: '"+url+"', queue: late, tag: shop/late}}]")
	conn, err := amqp.Dial(url)
	f.Check(err)
	defer conn.Close()
	channel, err := conn.Channel()
	f.Check(err)
	publish := func(queue string, bodies ...string) {
		_, err := channel.QueueDeclare(queue, true, false, false, false, nil)
		f.Check(err)
		for _, body := range bodies {
			f.Check(channel.PublishWithContext(t.Context(), "", queue, false, false, amqp.Publishing{Body: []byte(body), Headers: amqp.Table{"by": "ci"}}))
		}
	}
	f.Daemon(fleettest.Master).AwaitLog("no queue 'late'", 1)
	publish("late", "plain text")
	f.awaitEvent(`"tag": "shop/late"`, `"headers": {"by": "ci"}, "body": "plain text", "data": null`)
	f.Stop()

	publish("orders", `{"n": 0}`)
	listenWithoutAStore(t, "amqp", value.DictOf("url", url, "queue", "orders"))
	publish("orders", strings.Repeat("x", 101), "\xff")
	for n := range 300 {
		publish("orders", fmt.Sprintf(`{"n": %d}`, n+1))
	}
	f.StartMaster("event_return: rawfile_json\nrawfile_json.filename: " + f.events + "\nengines: [{amqp: {url: '" + url + "', queue: orders, max_size: 100}}]")
	f.awaitEvent(`"redelivered": true`, `"data": {"n": 0}`)
	if count := strings.Count(f.awaitEvent(`"data": {"n": 300}`), "salt/engines/amqp/orders"); count != 302 {
		t.Errorf("there were %d events", count)
	}
	hosttest.Shell(t, `settled() { rabbitmqctl -q list_queues name messages | grep -P 'orders\t0'; }; await settled`)
}
