package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/console/rpc"
	"github.com/brine-project/brine/internal/value"
)

// typeScript holds the structs that have been met, by name.
type typeScript map[string]reflect.Type

// tsName avoids the names of the browser's own types.
func tsName(t reflect.Type) string {
	if name := t.Name(); slices.Contains([]string{"Event", "File", "Report", "Request", "Response"}, name) {
		return "Salt" + name
	}
	return t.Name()
}

// result returns the type of what the RPC writes for a Go type.
func (ts typeScript) result(t reflect.Type) string {
	switch zero := reflect.New(t).Interface().(type) {
	case *time.Time:
		return "string | null"
	case **value.Dict:
		return "Record<string, unknown>"
	case interface{ Values() []string }:
		return `"` + strings.Join(zero.Values(), `" | "`) + `"`
	case interface{ TypeScript() string }:
		return zero.TypeScript()
	case *rpc.None:
		return "Record<string, never>"
	}
	switch t.Kind() {
	case reflect.String:
		return "string"
	case reflect.Bool:
		return "boolean"
	case reflect.Interface:
		return "unknown"
	case reflect.Pointer:
		return ts.result(t.Elem()) + " | null"
	case reflect.Slice:
		return "Array<" + ts.result(t.Elem()) + ">"
	case reflect.Map:
		return "Record<string, " + ts.result(t.Elem()) + ">"
	case reflect.Struct:
		return ts.named(t)
	}
	return "number"
}

func (ts typeScript) named(t reflect.Type) string {
	name := tsName(t)
	if strings.HasPrefix(name, "List[") {
		results, _ := t.FieldByName("Results")
		return "List<" + ts.result(results.Type.Elem()) + ">"
	}
	if name == "" {
		return "{ " + ts.fields(t) + " }"
	}
	if known, met := ts[name]; !met {
		ts[name] = t
		ts.fields(t)
	} else if known != t {
		panic(fmt.Sprintf("%s and %s would have one name in TypeScript", known, t))
	}
	return name
}

func (ts typeScript) fields(t reflect.Type) string {
	var all []string
	for _, f := range rpc.Fields(t) {
		all = append(all, f.Name+map[bool]string{true: "?"}[f.Optional]+": "+ts.result(f.Type))
	}
	return strings.Join(all, "; ")
}

func (ts typeScript) interfaces() string {
	text := "export interface List<T> { count: number; limit: number; results: Array<T> }\n"
	for _, name := range slices.Sorted(maps.Keys(ts)) {
		text += fmt.Sprintf("export interface %s { %s }\n", name, ts.fields(ts[name]))
	}
	return text
}

// keywords returns the type of a method's kwarg.
func (ts typeScript) keywords(s *bind.Signature) string {
	var all []string
	for _, f := range reflect.VisibleFields(s.Type()) {
		name, options, _ := strings.Cut(f.Tag.Get("arg"), ",")
		if name == "" {
			continue
		}
		if !strings.Contains(options, "required") {
			name += "?"
		}
		all = append(all, name+": "+ts.argument(f.Type))
	}
	if all == nil {
		return "Record<string, never>"
	}
	return "{ " + strings.Join(all, "; ") + " }"
}

func (ts typeScript) argument(t reflect.Type) string {
	switch t {
	case reflect.TypeFor[rpc.Moment]():
		return "string"
	case reflect.TypeFor[bind.Given]():
		return "unknown"
	}
	return ts.result(t)
}

func (ts typeScript) module(methods []rpc.Method) string {
	var calls, feeds string
	for _, m := range methods {
		entry := fmt.Sprintf("  /** %s */\n  %q: { args: %s; ", m.Summary, m.Name, ts.keywords(m.Signature))
		if m.Topic == "" {
			calls += entry + "result: " + ts.result(m.Result) + " };\n"
		} else {
			feeds += entry + "news: " + ts.result(m.Result) + " };\n"
		}
	}
	return "// Written by `go run ./docs/generate` from the declarations of the RPC's methods.\n\n" + ts.interfaces() +
		"\nexport interface Methods {\n" + calls + "}\n\nexport interface Feeds {\n" + feeds + "}\n"
}
