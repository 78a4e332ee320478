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
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// access holds the arguments of a file state that say who may use the file.
type access struct {
	Name        string `arg:"name"`
	User        string `arg:"user"` // stands for win_owner, as in Salt
	Owner       string `arg:"win_owner"`
	Grant       Rights `arg:"win_perms"`
	Deny        Rights `arg:"win_deny_perms"`
	Inheritance *bool  `arg:"win_inheritance"`
	Reset       bool   `arg:"win_perms_reset"`
}

func (a access) setsList() bool {
	return a.Grant != nil || a.Deny != nil || a.Inheritance != nil || a.Reset
}

// WithAccessLists gives the file states Windows' owners and access lists, in place of modes.
func WithAccessLists(view *files.FS, functions []*state.Function) []*state.Function {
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
				return planWithAccess(ctx, run, view, plan, args)
			}
			if slices.ContainsFunc(args.Keywords.Names(), func(name string) bool { return strings.HasPrefix(name, "win_") }) {
				return state.Plan{}, fmt.Errorf("%s sets no owner or rights on Windows; follow it with file.managed or file.directory", f.Name)
			}
			return plan(ctx, run, args)
		}
	}
	return functions
}

func planWithAccess(ctx context.Context, run *state.Run, view *files.FS, inner state.BoundPlanner, args bind.Args) (state.Plan, error) {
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
	if err != nil || a.Owner == "" && !a.setsList() {
		return plan, err
	}
	return a.addTo(plan, view)
}

func (a access) addTo(plan state.Plan, view *files.FS) (state.Plan, error) {
	entry, err := view.Stat(a.Name)
	if err != nil || !entry.Exists() && len(plan.Steps) == 0 {
		return plan, err
	}
	have, unread := dacl.Read(entry.Path) // it may exist only after the steps, or in a dry run's view
	if unread != nil && files.Accessible(entry.Path, 0) {
		return plan, unread
	}
	_, changes, err := a.over(have, entry.Kind == files.Dir)
	if err != nil || unread == nil && changes.Len() == 0 {
		return plan, err
	}
	// The rights come before any content, so that nobody reads it who should not.
	secure := machine.Do(func(context.Context) error { return a.apply(view) })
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

func (a access) apply(view *files.FS) error {
	entry, err := view.Stat(a.Name)
	if err != nil {
		return err
	}
	have, err := dacl.Read(entry.Path)
	if err != nil {
		return err
	}
	want, _, err := a.over(have, entry.Kind == files.Dir)
	if err == nil && want.Owner != have.Owner {
		err = dacl.SetOwner(entry.Path, want.Owner)
	}
	if err != nil || !a.setsList() {
		return err
	}
	return want.Write(entry.Path)
}

// over returns what have becomes under the arguments, and how that differs.
func (a access) over(have dacl.Security, isDir bool) (want dacl.Security, changes *value.Dict, err error) {
	want, changes = dacl.Security{Owner: have.Owner, Protected: have.Protected}, &value.Dict{}
	if a.Owner != "" {
		if want.Owner, err = dacl.SID(a.Owner); err != nil {
			return want, nil, state.Missing("%v", err)
		} else if want.Owner != have.Owner {
			changes.Set("owner", a.Owner)
		}
	}
	if a.Inheritance != nil && *a.Inheritance == have.Protected {
		want.Protected = !*a.Inheritance
		changes.Set("inheritance", *a.Inheritance)
	}
	if want.Entries, err = a.entries(have, isDir, changes); err != nil {
		return want, nil, err
	}
	named, removed := slices.Clone(want.Entries), &value.Dict{}
	for _, e := range have.Entries {
		if want.Protected {
			e = e.Own()
		}
		replaced := slices.ContainsFunc(named, func(other dacl.Entry) bool { return other.SID == e.SID && other.Deny == e.Deny })
		switch {
		case e.Inherited() || replaced:
		case a.Reset:
			removed.Set(dacl.Name(e.SID), map[bool]string{false: "grant", true: "deny"}[e.Deny])
			changes.Set("remove_perms", removed)
		default:
			want.Entries = append(want.Entries, e)
		}
	}
	return want, changes, nil
}

// entries returns those that the arguments name, and notes in changes the accounts that have others.
func (a access) entries(have dacl.Security, isDir bool, changes *value.Dict) (entries []dacl.Entry, _ error) {
	for i, rights := range []Rights{a.Grant, a.Deny} {
		changed := &value.Dict{}
		for _, right := range rights {
			sid, err := dacl.SID(right.Account)
			if err != nil {
				return nil, state.Missing("%v", err)
			}
			entry := dacl.Entry{SID: sid, Deny: i == 1, Mask: right.Mask}
			if isDir {
				entry.Flags = right.AppliesTo
			}
			own := slices.DeleteFunc(slices.Clone(have.Entries), func(e dacl.Entry) bool { return e.Inherited() || e.SID != sid || e.Deny != entry.Deny })
			if entries = append(entries, entry); len(own) != 1 || own[0] != entry {
				changed.Set(right.Account, value.DictOf("permissions", right.Perms))
				changes.Set([]string{"grant_perms", "deny_perms"}[i], changed)
			}
		}
	}
	return entries, nil
}
