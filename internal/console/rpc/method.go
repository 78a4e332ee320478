// Package rpc carries calls to the console in Tanzu Salt's envelope, over POST and WebSocket. Each method is declared
// once: its arguments are a struct with the tags of package bind, and its result a type with json tags.
package rpc

import (
	"context"
	"reflect"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/value"
)

// A Handler serves a user who has the method's permission.
type Handler[A, R any] func(ctx context.Context, u *access.User, args A) (R, error)

// None is the arguments or the result of a method that has none.
type None struct{}

// A Method is one thing that can be called.
type Method struct {
	// Name is resource.method.
	Name, Summary string
	Needs         access.Permission
	Signature     *bind.Signature
	// Result is the type of the result, or of a feed's news.
	Result reflect.Type
	// Changes says that every call is audited, and not only one that is refused.
	Changes bool
	// Topic is the hub's news at which a feed looks again. It is "" for any other method.
	Topic string

	withheld []string
	run      func(context.Context, *access.User, bind.Args) (any, error)
}

// Reading declares a method that changes nothing.
func Reading[A, R any](name string, needs access.Permission, handle Handler[A, R], summary string) Method {
	signature := bind.SignatureOf[A]()
	return Method{
		Name: name, Summary: summary, Needs: needs, Signature: signature, Result: reflect.TypeFor[R](),
		run: func(ctx context.Context, u *access.User, given bind.Args) (any, error) {
			var args A
			if err := signature.Bind(name, given, &args); err != nil {
				return nil, err
			}
			return handle(ctx, u, args)
		},
	}
}

// Changing declares a method whose calls are audited, with the arguments masked whose names tell of a secret.
func Changing[A, R any](name string, needs access.Permission, handle Handler[A, R], summary string) Method {
	m := Reading(name, needs, handle, summary)
	m.Changes = true
	return m
}

// Withholding masks further arguments in the audit log.
func (m Method) Withholding(arguments ...string) Method {
	m.withheld = arguments
	return m
}

// A Poll returns what is new since it was last called, for the user as they are now, or nil. It is called again at once unless it returns nil.
type Poll[N any] func(ctx context.Context, u *access.User) (*N, error)

// Feed declares a subscription, which a WebSocket carries. start notes where its news begins.
func Feed[A, N any](name string, needs access.Permission, topic string, start Handler[A, Poll[N]], summary string) Method {
	m := Reading(name, needs, func(ctx context.Context, u *access.User, args A) (Poll[any], error) {
		poll, err := start(ctx, u, args)
		return func(ctx context.Context, u *access.User) (*any, error) {
			news, err := poll(ctx, u)
			if news == nil {
				return nil, err
			}
			return new(any(*news)), err
		}, err
	}, summary)
	m.Topic, m.Result = topic, reflect.TypeFor[N]()
	return m
}

// A Param describes a parameter of a method or of a function.
type Param struct {
	Name     string      `json:"name"`
	Doc      string      `json:"doc"`
	Default  value.Value `json:"default"`
	Required bool        `json:"required"`
	// Keyword says that it cannot be given by position.
	Keyword bool `json:"keyword"`
}

// Params returns those of a signature that can be used.
func Params(s *bind.Signature) (params []Param) {
	for _, p := range s.Params {
		if !p.Unsupported {
			params = append(params, Param{p.Name, p.Doc, p.Default, p.Required, p.Keyword})
		}
	}
	return params
}
