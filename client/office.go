package client

import (
	"cmp"
	"context"
	"fmt"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// An Order is a runner or wheel function that the master has started.
type Order struct {
	ID string
	// Tag starts the tags of its events. Tag + "/ret" has its result.
	Tag string
}

// A Result is how an Order ended.
type Result struct {
	Order
	Success bool
	// Value is the function's result, or the text of its error.
	Value Value
	// Data is all that the master says of it: fun, jid, user, return, success and more.
	Data *Dict
}

func resultOf(order Order, data *Dict) Result {
	return Result{Order: order, Success: data.Get("success") == true, Value: data.Get("return"), Data: data}
}

// StartRunner has the master start a runner function.
func (c *Client) StartRunner(ctx context.Context, call Call) (Order, error) {
	given, err := call.fields()
	if err != nil {
		return Order{}, err
	}
	load := value.DictOf("fun", call.Function, "kwarg", given)
	reply, err := c.exchange(ctx, "runner", load, load)
	return Order{ID: reply.Text("jid"), Tag: reply.Text("tag")}, err
}

// Runner has the master run a runner function, and waits for it until ctx ends.
func (c *Client) Runner(ctx context.Context, call Call) (Result, error) {
	events, err := c.Listen(jobs.Runner.Tag(""))
	if err != nil {
		return Result{}, err
	}
	defer events.Close()
	order, err := c.StartRunner(ctx, call)
	for err == nil {
		var e Event
		if e, err = events.Next(ctx); e.Tag == order.Tag+"/ret" {
			return resultOf(order, e.Data), nil
		}
	}
	return Result{Order: order}, err
}

// StartWheel has the master start a wheel function. Salt's master answers only when it has ended.
func (c *Client) StartWheel(ctx context.Context, call Call) (Order, error) {
	result, err := c.wheel(ctx, call, true)
	return result.Order, err
}

// Wheel has the master run a wheel function.
func (c *Client) Wheel(ctx context.Context, call Call) (Result, error) {
	return c.wheel(ctx, call, false)
}

func (c *Client) wheel(ctx context.Context, call Call, async bool) (Result, error) {
	load, err := call.fields()
	if err != nil {
		return Result{}, err
	}
	load.Update(value.DictOf("fun", call.Function, "brine_async", async))
	reply, err := c.exchange(ctx, "wheel", load, load)
	order := Order{ID: cmp.Or(reply.Text("jid"), reply.Dict("data").Text("jid")), Tag: reply.Text("tag")}
	return resultOf(order, reply.Dict("data")), err
}

func (call Call) fields() (_ *Dict, err error) {
	defer func() {
		if fault := recover(); fault != nil { // how value.From refuses a type
			err = fmt.Errorf("an argument cannot be sent: %v", fault)
		}
	}()
	return value.DictOf("arg", converted(value.NewList(call.Args...)), "kwarg", converted(call.Kwargs.Clone())), nil
}
