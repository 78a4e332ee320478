package win

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/dacl"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/win"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// access holds the arguments of a file state that say who may use the file.
type access struct {
	Name string `arg:"name"`
	User string `arg:"user"` // stands for win_owner, as in Salt
	win.Access
}

// WithAccessLists gives the file states Windows' owners and access lists, in place of modes.
func WithAccessLists(host win.Host, functions []*state.Function) []*state.Function {
	for _, f := range functions {
		plan, governs := f.Plan, slices.Contains([]string{"managed", "directory", "recurse", "serialize"}, f.Name)
		hasMode := f.Name != "line" // whose mode says what to do
		f.Plan = func(ctx context.Context, run *state.Run, args bind.Args) (state.Plan, error) {
			for _, name := range []string{"mode", "dir_mode", "file_mode"} {
				if hasMode && args.Keywords.Get(name) != nil {
					return state.Plan{}, fmt.Errorf("'%s' is not supported on Windows; use win_perms", name)
				}
			}
			if governs {
				return module{host}.planWithAccess(ctx, run, plan, args)
			}
			if slices.ContainsFunc(args.Keywords.Names(), func(name string) bool {
				return (strings.HasPrefix(name, "win_") || name == "user" || name == "group") && args.Keywords.Get(name) != nil
			}) {
				return state.Plan{}, fmt.Errorf("%s sets no owner or rights on Windows; follow it with file.managed or file.directory", f.Name)
			}
			return plan(ctx, run, args)
		}
	}
	return functions
}

func (m module) planWithAccess(ctx context.Context, run *state.Run, inner state.BoundPlanner, args bind.Args) (state.Plan, error) {
	var a access
	if err := bind.Decode(args.Keywords, &a); err != nil {
		return state.Plan{}, err
	}
	if a.Owner = cmp.Or(a.Owner, a.User); a.Owner != "" && value.Truthy(args.Keywords.Get("recurse")) {
		return state.Plan{}, errors.New("an owner cannot be spread by recurse on Windows; rights spread by applies_to")
	}
	hadGroup := args.Keywords.Get("group") != nil
	args.Keywords = args.Keywords.Clone()
	for _, name := range []string{"user", "group", "win_owner", "win_perms", "win_deny_perms", "win_inheritance", "win_perms_reset"} {
		args.Keywords.Delete(name)
	}
	plan, err := inner(ctx, run, args)
	if hadGroup {
		plan.Warnings = append(plan.Warnings, "'group' has no effect on Windows; use win_perms")
	}
	if err != nil || a.Owner == "" && !a.SetsList() {
		return plan, err
	}
	return m.addAccess(plan, a)
}

func (m module) addAccess(plan state.Plan, a access) (state.Plan, error) {
	view := m.View.FS
	entry, err := view.Stat(a.Name)
	if err != nil || !entry.Exists() && len(plan.Steps) == 0 {
		return plan, err
	}
	have, unread := dacl.Read(entry.Path) // it may exist only after the steps, or in a dry run's view
	if unread != nil && files.Accessible(entry.Path, 0) {
		return plan, unread
	}
	_, changes, err := m.AccessOver(a.Access, have, entry.Kind == files.Dir)
	if err != nil || unread == nil && changes.Len() == 0 {
		return plan, orMissing(err)
	}
	// The rights come before any content, so that nobody reads it who should not.
	secure := machine.Do(func(context.Context) error {
		_, err := m.SetAccess(a.Name, a.Access)
		return err
	})
	report := step("set", "Set", "the owner and rights of "+a.Name, secure, changes)
	if entry.Exists() {
		plan.Steps = slices.Insert(plan.Steps, 0, report)
		return plan, nil
	}
	for i, s := range plan.Steps {
		switch effect := s.Effect.(type) {
		case files.Write:
			if strings.EqualFold(effect.Path, entry.Path) {
				plan.Steps[i].Effect = machine.Effects{files.Write{FS: view, Path: effect.Path}, secure, effect}
			}
		case files.MakeDir:
			if made, _ := view.Stat(effect.Path); made.Path == entry.Path {
				plan.Steps[i].Effect = machine.Effects{effect, secure}
			}
		}
	}
	plan.Steps = append(plan.Steps, report)
	return plan, nil
}
