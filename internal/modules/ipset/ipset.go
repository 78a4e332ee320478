// Package ipset reads and changes the kernel's sets of addresses and ports.
package ipset

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's functions.
func New(host *machine.View) []*fn.Function {
	m, doc := module{host}, fn.Docs("ipset")
	return []*fn.Function{
		fn.ReadOnly("version", version, doc("Return the version of ipset.", "version")),
		fn.ReadOnly("list_sets", listSets, doc("Describe every set.", "list_sets")),
		fn.ReadOnly("check_set", m.checkSet, doc("Report whether a set exists.", "check_set office")),
		fn.ReadOnly("check", m.check, doc("Report whether a set holds an entry.", "check office 10.0.0.1")),
		fn.ReadOnly("test", m.check, doc("The same as check.", "test office 10.0.0.1")),
		fn.Acting("new_set", m.newSet, doc("Create a set.", "new_set office hash:ip timeout=300")),
		fn.Acting("delete_set", m.deleteSet, doc("Delete a set.", "delete_set office")),
		fn.Acting("rename_set", renameSet, doc("Rename a set.", "rename_set office branch")),
		fn.Acting("flush", flush, doc("Empty a set, or with none given all of them.", "flush office")),
		fn.Acting("add", m.change(true), doc("Add an entry.", "add office 10.0.0.1")),
		fn.Acting("delete", m.change(false), doc("Delete an entry.", "delete office 10.0.0.1")),
	}
}

// AnyFamily takes an argument that Salt takes, and that the set itself decides.
type AnyFamily struct {
	Family string `arg:"family" default:"ipv4" doc:"Has no effect: a set's family is fixed when it is made."`
}

type named struct {
	Name string `arg:"name,required" doc:"The set."`
}

type setArgs struct {
	named
	AnyFamily
}

func version(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (string, error) {
	out, err := ipset("--version").Output(ctx)
	number, _, _ := strings.Cut(strings.TrimPrefix(out, "ipset "), " ")
	return number, err
}

func listSets(ctx context.Context, _ *fn.Job, _ AnyFamily) (sets []*value.Dict, err error) {
	out, err := ipset("list", "-t").Output(ctx)
	for block := range strings.SplitSeq(out, "\n\n") {
		set := &value.Dict{}
		for _, line := range machine.Lines(block) {
			key, text, _ := strings.Cut(line, ":")
			set.Set(key, strings.TrimSpace(text))
		}
		sets = append(sets, set)
	}
	return sets, err
}

func (m module) checkSet(ctx context.Context, _ *fn.Job, a setArgs) (bool, error) {
	set, err := Open(ctx, m.host, a.Name)
	return set.Exists, err
}

type newArgs struct {
	named
	Kind
}

func (m module) newSet(ctx context.Context, _ *fn.Job, a newArgs) (bool, error) {
	set, err := Open(ctx, m.host, a.Name)
	create, kindErr := set.Create(a.Kind)
	if err = cmp.Or(err, kindErr); err != nil {
		return false, err
	}
	return true, create.Apply(ctx)
}

func (m module) deleteSet(ctx context.Context, _ *fn.Job, a setArgs) (bool, error) {
	set, err := Open(ctx, m.host, a.Name)
	if err != nil {
		return false, err
	}
	return true, set.Destroy().Apply(ctx)
}

type renameArgs struct {
	named
	NewName string `arg:"new_set,required" doc:"Its new name."`
	AnyFamily
}

func renameSet(ctx context.Context, _ *fn.Job, a renameArgs) (bool, error) {
	if err := cmp.Or(machine.Word("a set's name", a.Name), machine.Word("a set's name", a.NewName)); err != nil {
		return false, err
	}
	return true, ipset("rename", a.Name, a.NewName).Do(ctx)
}

type flushArgs struct {
	Name string `arg:"name" doc:"The set."`
	AnyFamily
}

func flush(ctx context.Context, _ *fn.Job, a flushArgs) (bool, error) {
	if a.Name == "" {
		return true, ipset("flush").Do(ctx)
	}
	if err := machine.Word("a set's name", a.Name); err != nil {
		return false, err
	}
	return true, ipset("flush", a.Name).Do(ctx)
}

type entryArgs struct {
	named
	Entry Entry `arg:"entry,required" doc:"The member, and then any options."`
	AnyFamily
	Options *value.Dict `arg:",extra" doc:"Options of ipset add, such as timeout and comment."`
}

func (m module) open(ctx context.Context, a entryArgs) (Set, error) {
	set, err := Open(ctx, m.host, a.Name)
	if len(a.Entry) == 0 {
		err = cmp.Or(err, fmt.Errorf("give an entry of %s", a.Name))
	}
	return set, cmp.Or(err, set.Require())
}

func (m module) check(ctx context.Context, _ *fn.Job, a entryArgs) (bool, error) {
	set, err := m.open(ctx, a)
	if err != nil {
		return false, err
	}
	return set.Has(ctx, a.Entry)
}

func (m module) change(add bool) fn.Body[entryArgs, string] {
	return func(ctx context.Context, _ *fn.Job, a entryArgs) (string, error) {
		set, err := m.open(ctx, a)
		if err != nil {
			return "", err
		}
		if add && len(a.Entry) == 1 && set.members[a.Entry[0]] {
			return fmt.Sprintf("Warn: Entry %s already exists in set %s", a.Entry[0], a.Name), nil
		}
		return "Success", set.Change(add, []Entry{a.Entry}, a.Options).Apply(ctx)
	}
}
