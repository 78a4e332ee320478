package file

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/modules/selinux"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

// label is an SELinux context. A part that is "" may be anything.
type label struct {
	User  string `arg:"seuser"`
	Role  string `arg:"serole"`
	Type  string `arg:"setype"`
	Range string `arg:"serange"`
}

func readLabel(ctx context.Context, path string) (label, error) {
	out, err := proc.Tool("stat", "--format=%C", "--", path).Output(ctx)
	parts := strings.SplitN(strings.TrimSpace(out), ":", 4)
	if err != nil || len(parts) < 3 {
		return label{}, fmt.Errorf("%s has no SELinux context: see that SELinux is enabled, or leave selinux out", path)
	}
	parts = append(parts, "")
	return label{parts[0], parts[1], parts[2], parts[3]}, nil
}

// against reports the parts that a file's label lacks, or nil.
func (l label) against(held label) *value.Dict {
	var before, after []string
	for _, part := range [][3]string{{"User", held.User, l.User}, {"Role", held.Role, l.Role}, {"Type", held.Type, l.Type}, {"Range", held.Range, l.Range}} {
		if part[2] != "" && part[2] != part[1] {
			before, after = append(before, part[0]+": "+part[1]), append(after, part[0]+": "+part[2])
		}
	}
	if after == nil {
		return nil
	}
	return value.DictOf("selinux", value.DictOf("Old", strings.Join(before, " "), "New", strings.Join(after, " ")))
}

// set also gives the policy a rule, so that the label outlasts a relabelling.
func (l label) set(ctx context.Context, path string) (*value.Dict, error) {
	held, err := readLabel(ctx, path)
	changes := l.against(held)
	if err != nil || changes == nil {
		return nil, err
	}
	rule := selinux.FileRule{Pattern: regexp.QuoteMeta(path), Kind: "a", Type: cmp.Or(l.Type, held.Type), User: l.User, Level: l.Range}
	found, err := rule.Find(ctx)
	if err == nil {
		err = rule.Command(selinux.Setting(found != nil)).Do(ctx)
	}
	if err == nil {
		parts := []string{cmp.Or(l.User, held.User), cmp.Or(l.Role, held.Role), rule.Type, cmp.Or(l.Range, held.Range)}
		err = proc.Tool("chcon", "--", strings.TrimSuffix(strings.Join(parts, ":"), ":"), path).Do(ctx)
	}
	if err != nil {
		return nil, err
	}
	return changes, nil
}

// withLabel makes a file's steps end in the label that is wanted.
func withLabel(ctx context.Context, steps []state.Step, entry files.Info, parts *value.Dict) ([]state.Step, error) {
	var wanted, held label
	err := bind.SignatureOf[label]().Bind("selinux", bind.Args{Keywords: parts}, &wanted)
	if err == nil && entry.Kind == files.File && files.Accessible(entry.Path, 0) { // stat cannot see what a dry run has assumed
		held, err = readLabel(ctx, entry.Path)
	}
	preview := wanted.against(held)
	if err != nil || preview == nil {
		return steps, err
	}
	changes := &value.Dict{} // a new file's label is known only once it exists
	labelling := step("label", "Labelled", entry.Path, machine.Do(func(ctx context.Context) error {
		made, err := wanted.set(ctx, entry.Path)
		changes.Update(made)
		return err
	}), changes)
	labelling.Preview = preview
	return append(steps, labelling), nil
}
