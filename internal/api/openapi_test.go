package api

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

func describedBy(t *testing.T, o ownOptions) (*Server, *value.Dict) {
	s := &Server{options: options{ownOptions: o}}
	document, err := s.describe(nil)
	if err != nil {
		t.Fatal(err)
	}
	return s, document.(*value.Dict)
}

func TestTheDescriptionHasExactlyTheRoutes(t *testing.T) {
	for _, o := range []ownOptions{
		{HookPath: "/hook", AppPath: "/app", StaticPath: "/static", Sessions: true},
		{HookPath: "/in/coming", AppPath: "/static", StaticPath: "/app"},
	} {
		s, document := describedBy(t, o)
		var served, described []string
		for _, r := range s.routes() {
			path, method := strings.NewReplacer("{$}", "", "...", "").Replace(r.path), strings.ToLower(r.method)
			served = append(served, method+" "+path)
			if r.entry != anyone && document.Dict("paths").Dict(path).Dict(method).Has("security") {
				t.Errorf("%s %s needs a session, and is described otherwise", method, path)
			}
		}
		for _, path := range document.Dict("paths").Names() {
			for _, name := range document.Dict("paths").Dict(path).Names() {
				if name != "parameters" && name != "x-sessions" {
					described = append(described, name+" "+path)
				}
			}
		}
		slices.Sort(served)
		if slices.Sort(described); !slices.Equal(served, described) {
			t.Errorf("served:    %v\ndescribed: %v", served, described)
		}
	}
}

func TestTheDescriptionHasTheClientsAndAllThatItRefersTo(t *testing.T) {
	_, document := describedBy(t, ownOptions{})
	if names, _ := value.Traverse(document, "components/schemas/Command/properties/client/enum", "/"); !slices.Equal(wire.Texts(names), clientNames()) {
		t.Errorf("it names the clients %v", wire.Texts(names))
	}
	for _, reference := range regexp.MustCompile(`'#/([^']*)'`).FindAllStringSubmatch(description, -1) {
		if _, found := value.Traverse(document, reference[1], "/"); !found {
			t.Errorf("there is no %s", reference[1])
		}
	}
}
