// Package admin has the resources api, test, auth and audit.
package admin

import (
	"context"
	"runtime"
	"strings"

	"github.com/brine-project/brine/internal/console/access"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
)

// API declares the methods that describe a server.
func API(server *rpc.Server) []rpc.Method {
	discover := func(context.Context, *access.User, rpc.None) (map[string]map[string]MethodInfo, error) {
		return describe(server.Methods()), nil
	}
	return []rpc.Method{
		rpc.Reading("api.discover", access.Anyone, discover, "Describe every method, by resource and name."),
		rpc.Reading("api.get_versions", access.Anyone, versions, "Give the versions of the console's parts."),
		rpc.Reading("test.echo", access.Anyone, echo, "Give back the message."),
	}
}

// MethodInfo describes a method.
type MethodInfo struct {
	Summary    string            `json:"summary"`
	Permission access.Permission `json:"permission"`
	Changes    bool              `json:"changes"`
	Feed       bool              `json:"feed"`
	Params     []rpc.Param       `json:"params"`
}

func describe(methods []rpc.Method) map[string]map[string]MethodInfo {
	all := map[string]map[string]MethodInfo{}
	for _, m := range methods {
		resource, name, _ := strings.Cut(m.Name, ".")
		if all[resource] == nil {
			all[resource] = map[string]MethodInfo{}
		}
		all[resource][name] = MethodInfo{m.Summary, m.Needs, m.Changes, m.Topic != "", rpc.Params(m.Signature)}
	}
	return all
}

func versions(context.Context, *access.User, rpc.None) (map[string]string, error) {
	return map[string]string{"brine": version.Brine, "go": runtime.Version()}, nil
}

type echoArgs struct {
	Message value.Value `arg:"message" doc:"Anything."`
}

func echo(_ context.Context, _ *access.User, a echoArgs) (value.Value, error) { return a.Message, nil }
