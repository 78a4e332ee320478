package api

import (
	"net/http"
	"slices"

	"github.com/brine-project/brine/internal/api/low"
	"github.com/brine-project/brine/internal/value"
)

// An answer is what one command adds to a reply.
type answer struct {
	items    []value.Value // of "return"; a batch gives one for each minion
	outcomes *value.Dict   // by minion, if the command asked for them
}

func single(item value.Value, err error) (answer, error) {
	return answer{items: []value.Value{item}}, err
}

func returned(items ...value.Value) *value.Dict {
	return value.DictOf("return", value.NewList(items...))
}

func welcome(*visit) (value.Value, error) {
	return value.DictOf("return", "Welcome", "clients", value.Strings(clientNames())), nil
}

func (s *Server) runCommands(v *visit) (value.Value, error) {
	commands, err := s.readCommands(v)
	if err != nil {
		return nil, err
	}
	return s.runAll(v, commands...)
}

// runAll runs commands in order, and stops at the first that is refused.
func (s *Server) runAll(v *visit, commands ...*value.Dict) (*value.Dict, error) {
	for _, command := range commands {
		if err := s.checkClient(command); err != nil {
			return nil, err
		}
	}
	var items []value.Value
	outcomes, asked := value.NewList(), false
	for _, command := range commands {
		a, err := s.run(v, command)
		if err != nil {
			return nil, err
		}
		items, asked = append(items, a.items...), asked || a.outcomes != nil
		outcomes.Append(a.outcomes.Clone())
	}
	reply := returned(items...)
	if asked {
		reply.Set("outcomes", outcomes)
	}
	return reply, nil
}

// runOne runs a command that a route has made, and returns its result.
func (s *Server) runOne(v *visit, command *value.Dict) (value.Value, error) {
	reply, err := s.runAll(v, command)
	if err != nil {
		return nil, err
	}
	return value.Listed(reply.Get("return"))[0], nil
}

func (s *Server) checkClient(command *value.Dict) error {
	switch name := low.Text(command, "client"); {
	case !slices.Contains(clientNames(), name):
		return refuse(http.StatusBadRequest, "Invalid client specified: '%.80s'; GET / lists them", name)
	case !slices.Contains(s.Clients, name):
		return refuse(http.StatusBadRequest, "Client disabled: '%s'; the master's option netapi_enable_clients lists those that are allowed", name)
	}
	return s.checkShell(wantsShell(command))
}

func (s *Server) run(v *visit, command *value.Dict) (answer, error) {
	user, err := s.userOf(v, command)
	if err != nil {
		return answer{}, err
	}
	return s.clients()[command.Text("client")](s.life, user, command)
}

// userOf returns who has logged in or, on a route without sessions, who the command says it is from.
func (s *Server) userOf(v *visit, command *value.Dict) (*caller, error) {
	if v.user != nil {
		return v.user, nil
	}
	credentials, found := low.Credentials(command)
	if !found {
		return nil, refuse(http.StatusUnauthorized, "Each command needs token, or username, password and eauth")
	}
	return s.bearing(v, credentials)
}
