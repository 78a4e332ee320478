package api

import (
	"cmp"
	_ "embed"
	"strings"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/version"
	"github.com/brine-project/brine/internal/yaml"
)

//go:embed openapi.yaml
var description string

// describe gives the OpenAPI description, with the paths that this server has.
func (s *Server) describe(*visit) (value.Value, error) {
	loaded, err := yaml.Load(description, nil, yaml.Limits{})
	if err != nil {
		return nil, err
	}
	document, paths := loaded.(*value.Dict), value.NewDict(0)
	moved := strings.NewReplacer("/hook", s.HookPath, "/app", s.AppPath, "/static", s.StaticPath)
	for _, path := range document.Dict("paths").Names() {
		if item := document.Dict("paths").Dict(path); s.Sessions || !item.Has("x-sessions") {
			paths.Set(moved.Replace(path), item)
		}
	}
	document.Dict("info").Set("version", version.Brine)
	document.Update(value.DictOf("paths", paths, "servers", value.NewList(value.DictOf("url", cmp.Or(s.Prefix, "/")))))
	return document, nil
}
