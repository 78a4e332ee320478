package nr

import (
	"cmp"
	"context"
	"errors"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/gnmi"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/nornir"
	"github.com/brine-project/brine/internal/value"
)

type gnmiArgs struct {
	Call   string   `arg:"call,required" doc:"capabilities, get, set, update, replace or delete."`
	Paths  []string `arg:",rest" doc:"The paths, in place of the argument path."`
	File   string   `arg:"filename,keyword" doc:"An SLS file that holds the call's arguments."`
	Plugin string   `arg:"plugin,keyword,unsupported" default:"pygnmi"`
	common
	Arguments *value.Dict `arg:",extra" doc:"The call's, under pygnmi's names; for update and replace, the data."`
}

func (m module) gnmi(ctx context.Context, job *fn.Job, a gnmiArgs) (value.Value, error) {
	if a.Call == "subscribe" {
		return nil, unsupported("nr.gnmi subscribe", "a job has one return; run nr.gnmi get on a schedule")
	}
	given := a.Arguments.Clone()
	if len(a.Paths) > 0 {
		given.Set("path", value.Strings(a.Paths))
	}
	if a.File != "" {
		content, err := m.loadData(ctx, job, a.File, a.Saltenv, "")
		arguments, ok := content.(*value.Dict)
		if err != nil || !ok {
			return nil, cmp.Or[error](err, mistake("%s must hold a mapping of arguments, not %s", a.File, value.Describe(content)))
		}
		given.Update(arguments)
	}
	if paths := value.Listed(given.Get("path")); len(paths) == 1 && (a.Call == "update" || a.Call == "replace") {
		given.Set("path", paths[0])
	}
	p := protocol[*gnmi.Session]{function: "nr.gnmi", connection: "pygnmi", task: "pygnmi_call", open: gnmi.Open}
	p.calls = map[string]operation[*gnmi.Session]{
		"capabilities": readCall(func(ctx context.Context, s *gnmi.Session, _ fn.NoArgs) (*value.Dict, error) {
			return s.Capabilities(ctx)
		}),
		"get": readCall(gnmiGet), "set": writeCall(gnmiSet),
		"update": writeCall(gnmiUpdate), "replace": writeCall(gnmiReplace), "delete": writeCall(gnmiDelete),
	}
	return p.run(ctx, m, job, a.common, a.Call, given)
}

type gnmiScope struct {
	Prefix   string `arg:"prefix"`
	Target   string `arg:"target"`
	Encoding string `arg:"encoding"`
}

type gnmiGetArgs struct {
	Paths nornir.Words `arg:"path"`
	Kind  string       `arg:"datatype" default:"all"`
	gnmiScope
}

func gnmiGet(ctx context.Context, s *gnmi.Session, a gnmiGetArgs) (*value.Dict, error) {
	return s.Get(ctx, gnmi.Scope(a.gnmiScope), a.Kind, a.Paths...)
}

type gnmiUpdates []gnmi.Update

// UnmarshalValue implements bind.Unmarshaler.
func (u *gnmiUpdates) UnmarshalValue(v value.Value) error {
	for _, item := range value.Listed(v) {
		pair, _ := value.Sequence(item)
		if len(pair) != 2 {
			return errors.New("must be a list of pairs, each a path and its value")
		}
		*u = append(*u, gnmi.Update{Path: value.Str(pair[0]), Value: pair[1]})
	}
	return nil
}

type gnmiSetArgs struct {
	Delete  nornir.Words `arg:"delete"`
	Replace gnmiUpdates  `arg:"replace"`
	Update  gnmiUpdates  `arg:"update"`
	gnmiScope
	Extension value.Value `arg:"extension,unsupported"`
}

func gnmiSet(ctx context.Context, s *gnmi.Session, a gnmiSetArgs) (value.Value, device.Effect, error) {
	return s.Set(ctx, gnmi.Scope(a.gnmiScope), gnmi.Edits{Delete: a.Delete, Replace: a.Replace, Update: a.Update})
}

type gnmiDataArgs struct {
	Path string      `arg:"path,required"`
	Data *value.Dict `arg:",extra"`
}

func gnmiUpdate(ctx context.Context, s *gnmi.Session, a gnmiDataArgs) (value.Value, device.Effect, error) {
	return gnmiSet(ctx, s, gnmiSetArgs{Update: gnmiUpdates{{Path: a.Path, Value: a.Data.Clone()}}})
}

func gnmiReplace(ctx context.Context, s *gnmi.Session, a gnmiDataArgs) (value.Value, device.Effect, error) {
	return gnmiSet(ctx, s, gnmiSetArgs{Replace: gnmiUpdates{{Path: a.Path, Value: a.Data.Clone()}}})
}

type gnmiDeleteArgs struct {
	Paths nornir.Words `arg:"path,required"`
}

func gnmiDelete(ctx context.Context, s *gnmi.Session, a gnmiDeleteArgs) (value.Value, device.Effect, error) {
	return gnmiSet(ctx, s, gnmiSetArgs{Delete: a.Paths})
}
