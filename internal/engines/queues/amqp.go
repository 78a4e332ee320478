package queues

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	amqp "github.com/rabbitmq/amqp091-go"

	"github.com/brine-project/brine/internal/engines"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

type amqpArgs struct {
	URL   string `arg:"url,required"`
	Queue string `arg:"queue,required"`
	Tag   string `arg:"tag"`
	Limit
}

func (store Store) listenToAMQP(ctx context.Context, args *value.Dict, needs engines.Needs) error {
	a, err := engines.Bind[amqpArgs]("amqp", args)
	a.Tag = cmp.Or(a.Tag, "salt/engines/amqp/"+a.Queue)
	if err := cmp.Or(err, event.CheckTag(a.Tag)); err != nil {
		return err
	}
	if _, err := amqp.ParseURI(a.URL); err != nil { // which would repeat the password
		return errors.New("url must be like amqp://USER:PASSWORD@HOST:PORT/VHOST, with any other punctuation percent-encoded")
	}
	conn, err := amqp.Dial(a.URL)
	if err != nil {
		return err
	}
	hangUp := func() { _ = conn.CloseDeadline(time.Now().Add(2 * time.Second)) } // the broker takes back what was not acknowledged
	defer hangUp()
	defer context.AfterFunc(ctx, hangUp)()
	deliveries, err := consume(conn, a.Queue)
	if err != nil {
		return err
	}
	needs.Log.Info("Listening to an AMQP queue", "queue", a.Queue)
	for first := range deliveries {
		if err := store.takeDeliveries(ctx, a, needs, withWaiting(first, deliveries)); err != nil {
			return err
		}
	}
	return errors.New("the connection to the broker was lost, or the queue was deleted")
}

func consume(conn *amqp.Connection, queue string) (<-chan amqp.Delivery, error) {
	channel, err := conn.Channel()
	if err == nil {
		err = channel.Qos(batch, 0, false)
	}
	if err != nil {
		return nil, err
	}
	return channel.Consume(queue, "", false, false, false, false, nil)
}

// withWaiting gathers a burst, so that it is stored together.
func withWaiting(first amqp.Delivery, deliveries <-chan amqp.Delivery) []amqp.Delivery {
	taken, linger := []amqp.Delivery{first}, time.After(2*time.Millisecond)
	for len(taken) < batch {
		select {
		case d, open := <-deliveries:
			if !open {
				return taken
			}
			taken = append(taken, d)
		case <-linger:
			return taken
		}
	}
	return taken
}

func (store Store) takeDeliveries(ctx context.Context, a amqpArgs, needs engines.Needs, deliveries []amqp.Delivery) error {
	var events []event.Event
	var last amqp.Delivery
	for _, d := range deliveries {
		if a.admits(len(d.Body), needs.Log, d.MessageId) {
			events, last = append(events, event.Event{Tag: a.Tag, Data: dataOf(a.Queue, d)}), d
		} else if err := d.Reject(false); err != nil { // to the queue's dead-letter exchange
			return err
		}
	}
	if len(events) == 0 {
		return nil
	}
	if err := store(ctx, events); err != nil {
		return err
	}
	return last.Ack(true)
}

// dataOf keeps the message under keys of its own, so that it cannot pass for a minion's event.
func dataOf(queue string, d amqp.Delivery) *value.Dict {
	headers := value.NewDict(len(d.Headers))
	for _, name := range slices.Sorted(maps.Keys(d.Headers)) {
		headers.Set(name, engines.TextOrBytes(fmt.Sprint(d.Headers[name])))
	}
	body := engines.TextOrBytes(string(d.Body))
	var data value.Value
	if text, ok := body.(string); ok {
		data, _ = json.Load(text, nil) // None unless it is JSON
	}
	return value.DictOf(
		"queue", queue, "routing_key", engines.TextOrBytes(d.RoutingKey), "message_id", engines.TextOrBytes(d.MessageId),
		"redelivered", d.Redelivered, "headers", headers, "body", body, "data", data)
}
