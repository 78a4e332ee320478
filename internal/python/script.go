package python

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// This file is the other way round: a script has started Brine. lib/brine/program.py is its end.

// programVariable names the program that the salt package starts.
const programVariable = "BRINE_PROGRAM"

// A Service answers one kind of request from a script. It may emit items before its answer.
type Service func(ctx context.Context, asked *value.Dict, emit func(value.Value) error) (value.Value, error)

// An Exception is an error that names the class of salt.exceptions to raise.
type Exception struct {
	Class string
	error
}

// Raise makes an Exception.
func Raise(class string, err error) error { return Exception{class, err} }

// ServeScript answers requests, one to a line, until the script goes. That also stops the one under way.
func ServeScript(ctx context.Context, in io.Reader, out io.Writer, services map[string]Service) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	lines := make(chan string, 1)
	go func() {
		defer stop()
		for reader := bufio.NewReader(in); ; {
			line, err := reader.ReadString('\n')
			if err != nil {
				return
			}
			lines <- line
		}
	}()
	s := script{out: out, services: services}
	defer s.listener.close()
	for {
		select {
		case <-ctx.Done():
			return nil
		case line := <-lines:
			if err := s.answer(ctx, line); err != nil && ctx.Err() == nil {
				return err
			}
		}
	}
}

type script struct {
	out      io.Writer
	services map[string]Service
	listener listener
}

func (s *script) answer(ctx context.Context, line string) error {
	parsed, err := json.Load(line, nil)
	if err != nil {
		return err
	}
	asked, _ := decode(parsed).(*value.Dict)
	result, err := s.serve(ctx, asked)
	if err == nil {
		return s.send(value.DictOf("ok", result))
	}
	class := "SaltClientError"
	if exception, ok := errors.AsType[Exception](err); ok {
		class = exception.Class
	} else if diag.KindOf(err) == diag.Argument {
		class = "SaltInvocationError"
	}
	return s.send(value.DictOf("error", err.Error(), "class", class))
}

func (s *script) serve(ctx context.Context, asked *value.Dict) (value.Value, error) {
	switch op := asked.Text("op"); {
	case op == "fire_event":
		return nil, event.Send(socketsOf(asked), asked.Text("tag"), asked.Dict("data"))
	case op == "next_event":
		next, err := s.listener.next(ctx, asked)
		if err != nil {
			s.listener.close() // so that the next request connects again
		}
		return next, err
	case s.services[op] == nil:
		return nil, fmt.Errorf("unknown request '%s': is the salt package from a later Brine?", op)
	default:
		return s.services[op](ctx, asked, func(item value.Value) error { return s.send(value.DictOf("item", item)) })
	}
}

func (s *script) send(message *value.Dict) error {
	line, err := encodeLine(message)
	if err == nil {
		_, err = io.WriteString(s.out, line)
	}
	return err
}
