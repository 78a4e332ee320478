// Package top reads top files, which say which minions get which SLS files.
// State trees and pillar trees share the format.
package top

import (
	"context"
	"errors"
	"io/fs"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/value"
)

// File is a top file: its sections, in order.
type File []Section

// Section is the part of a top file under one environment's name.
type Section struct {
	Env     string
	Targets []Target
}

// Target is one expression and what the minions that match it get.
type Target struct {
	Expression string
	Kind       string // the `match` line; "" means compound
	Order      int    // pillar targets are sorted by it
	SLS        []Ref
	Subfilters []Target
	Pos        diag.Pos
}

// Ref names an SLS file, or several by a glob.
type Ref struct {
	Env, Name     string
	IgnoreMissing bool
	Pos           diag.Pos
}

// Reader reads the top files of one tree.
type Reader struct {
	Files  fileserver.Client
	Render func(ctx context.Context, source *diag.Source, saltenv string) (value.Value, error)
}

// Read returns an environment's top file, followed by the sections of those
// that it includes. A missing file is an empty one.
func (r Reader) Read(ctx context.Context, saltenv, path string) (File, error) {
	path = strings.TrimLeft(strings.TrimPrefix(path, fileserver.Scheme), "/")
	source, err := fileserver.ReadSource(ctx, r.Files, saltenv, path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	file, includes, err := r.parse(ctx, source, saltenv)
	errs := []error{err}
	catalog := fileserver.NewCatalog(r.Files)
	for _, include := range includes {
		names, err := catalog.Expand(ctx, saltenv, include.Name)
		errs = append(errs, err)
		for _, name := range names {
			var more File
			if source, err = catalog.Read(ctx, saltenv, name); err == nil {
				more, _, err = r.parse(ctx, source, saltenv)
			}
			file = append(file, more...)
			for _, err := range diag.Split(err) {
				errs = append(errs, diag.At(diag.Compile, include.Pos, err))
			}
		}
	}
	return file, errors.Join(errs...)
}

func (r Reader) parse(ctx context.Context, source *diag.Source, saltenv string) (file File, includes []Ref, err error) {
	data, err := r.Render(ctx, source, saltenv)
	if err != nil || !value.Truthy(data) {
		return nil, nil, err
	}
	sections, ok := data.(*value.Dict)
	if !ok {
		return nil, nil, malformed(diag.Pos{Source: source}, "the top file is %s, not a mapping", value.Describe(data))
	}
	var errs []error
	for e := range sections.Entries() {
		env := value.Str(e.Key)
		if env == "include" {
			for _, name := range value.Listed(e.Value) {
				includes = append(includes, Ref{Name: value.Str(name), Pos: e.Pos})
			}
			continue
		}
		targets, err := parseTargets(env, e)
		file, errs = append(file, Section{env, targets}), append(errs, err)
	}
	return file, includes, errors.Join(errs...)
}

func parseTargets(env string, section value.Entry) ([]Target, error) {
	expressions, ok := section.Value.(*value.Dict)
	if !ok && section.Value != nil {
		return nil, malformed(section.Pos, "'%s' holds %s, not targets", value.Str(section.Key), value.Describe(section.Value))
	}
	var targets []Target
	var errs []error
	for e := range expressions.Entries() {
		target, err := parseTarget(env, e)
		targets, errs = append(targets, target), append(errs, err)
	}
	return targets, errors.Join(errs...)
}

func parseTarget(env string, e value.Entry) (Target, error) {
	t := Target{Expression: value.Str(e.Key), Pos: e.Pos}
	if _, isMapping := e.Value.(*value.Dict); isMapping {
		return t, malformed(e.Pos, "the target '%s' holds a mapping, not a list", t.Expression)
	}
	ignoreMissing := false
	for item, pos := range value.Placed(e.Value, e.Pos) {
		settings, ok := item.(*value.Dict)
		if !ok && item != nil {
			t.SLS = append(t.SLS, Ref{Env: env, Name: value.Str(item), Pos: pos})
		}
		for setting := range settings.Entries() {
			switch key := value.Str(setting.Key); key {
			case "match":
				t.Kind = value.Str(setting.Value)
			case "order":
				t.Order, _ = setting.Value.(int)
			case "ignore_missing":
				ignoreMissing = value.Truthy(setting.Value)
			case "subfilter":
				subfilters, err := parseTargets(env, setting)
				if err != nil {
					return t, err
				}
				t.Subfilters = append(t.Subfilters, subfilters...)
			default: // "- other_env: name"
				t.SLS = append(t.SLS, Ref{Env: key, Name: value.Str(setting.Value), Pos: pos})
			}
		}
	}
	for i := range t.SLS {
		t.SLS[i].IgnoreMissing = ignoreMissing
	}
	return t, nil
}

func malformed(pos diag.Pos, format string, args ...any) error {
	return diag.Errorf(diag.Compile, pos, format, args...).WithHint("a top file reads like  base: {'*': [common]}")
}

// Only returns the sections for one environment.
func (f File) Only(env string) File {
	return slices.DeleteFunc(slices.Clone(f), func(s Section) bool { return s.Env != env })
}
