package packages

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// Group is the packages that a group of dnf's or yum's installs.
type Group struct{ Mandatory, Default []string }

// FindGroup describes a group of packages or, with its groups' packages, an environment group.
func FindGroup(ctx context.Context, backend Backend, name string, scope Scope) (Group, error) {
	y, ok := backend.(yum)
	if !ok {
		return Group{}, errors.New("groups of packages are available with dnf and yum only")
	}
	sections, err := y.groupInfo(ctx, name, scope)
	group := Group{sections["Mandatory Packages"], sections["Default Packages"]}
	for _, member := range sections["Mandatory Groups"] {
		inner, innerErr := y.groupInfo(ctx, member, scope)
		group.Mandatory, group.Default = append(group.Mandatory, inner["Mandatory Packages"]...), append(group.Default, inner["Default Packages"]...)
		err = errors.Join(err, innerErr)
	}
	return group, err
}

// groupInfo returns the names under each heading, such as " Default Packages:". yum 3 puts a mark before some.
func (y yum) groupInfo(ctx context.Context, name string, scope Scope) (map[string][]string, error) {
	out, err := run(ctx, y.command(Options{Scope: scope}, "group", "info"), []string{name})
	sections, heading := map[string][]string{}, ""
	for line := range strings.Lines(out) {
		if text := strings.TrimSpace(line); strings.HasPrefix(line, "  ") && text != "" {
			sections[heading] = append(sections[heading], strings.TrimLeft(text, "=+-"))
		} else {
			heading = strings.TrimSuffix(text, ":")
		}
	}
	if err == nil && len(sections) == 0 {
		err = fmt.Errorf("%s lists nothing in a group '%s'", y.program, name)
	}
	return sections, err
}
