package file

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/modules/file"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type hardlinkArgs struct {
	Name     string `arg:"name,required" doc:"Absolute path of the link."`
	Target   string `arg:"target,required" doc:"Absolute path of the file."`
	Force    bool   `arg:"force" doc:"Replace a file that is in the way."`
	Makedirs bool   `arg:"makedirs" doc:"Create missing parent directories, owned by user and group."`
	ownerArgs
	DirMode file.Mode   `arg:"dir_mode" doc:"Permissions of those directories."`
	Extra   *value.Dict `arg:",extra"`
}

func (m module) planHardlink(ctx context.Context, _ *state.Run, a hardlinkArgs) (state.Plan, error) {
	names := renameArgs{Name: a.Name, Source: a.Target}
	target, link, err := m.ends(ctx, &names, true)
	switch {
	case err != nil:
		return state.Plan{}, err
	case !target.Exists():
		return state.Plan{}, state.Missing("the target %s does not exist", a.Target)
	case target.Kind == files.Dir || link.Kind == files.Dir:
		return state.Plan{}, fmt.Errorf("%s cannot be linked to %s, as a directory has no hard links", a.Name, a.Target)
	}
	dirAttrs, err := m.attrs(ctx, a.ownerArgs, a.DirMode)
	if err != nil {
		return state.Plan{}, err
	}
	changes := value.DictOf("new", names.Name)
	if link.Exists() {
		ours, err := files.DetailsOf(link)
		theirs, _ := files.DetailsOf(target) // a file that a dry run has assumed has none
		switch {
		case err != nil || ours.Inode == theirs.Inode && ours.Device == theirs.Device:
			return planOf("Hard link", names.Name, nil), nil
		case ours.Links == 1 && !a.Force:
			return state.Plan{}, fmt.Errorf("%s is %s already; set force to True to replace it", a.Name, link.Kind)
		case ours.Links == 1:
			changes.Set("forced", "File for hard link was forcibly replaced")
		}
	}
	steps, err := m.parent(link.Path, a.Makedirs, dirAttrs)
	effect := files.HardLink{FS: m.fs, Path: link.Path, Target: target.Path}
	return state.Steps(append(steps, step("link", "Linked", names.Name+" to "+a.Target, effect, changes))...), err
}

type mknodArgs struct {
	Name  string `arg:"name,required" doc:"Absolute path."`
	Type  string `arg:"ntype,required" doc:"c for a character device, b for a block device, p for a named pipe."`
	Major int    `arg:"major" default:"0" doc:"The device's major number."`
	Minor int    `arg:"minor" default:"0" doc:"Its minor number."`
	ownerArgs
	Mode file.Mode `arg:"mode" default:"0600" doc:"Permissions in octal."`
}

func (a mknodArgs) node() (files.Node, string, error) {
	device := files.Node{Major: uint32(a.Major), Minor: uint32(a.Minor)}
	switch a.Type {
	case "c":
		device.Type = "char"
		return device, "Character device", nil
	case "b":
		device.Type = "block"
		return device, "Block device", nil
	case "p":
		return files.Node{Type: "pipe"}, "Fifo pipe", nil
	}
	return device, "", fmt.Errorf("ntype must be c, b or p, not '%s'", a.Type)
}

func (m module) planMknod(ctx context.Context, _ *state.Run, a mknodArgs) (state.Plan, error) {
	node, kind, err := a.node()
	if err != nil {
		return state.Plan{}, err
	}
	path, info, err := m.find(ctx, a.Name, true)
	if err != nil {
		return state.Plan{}, err
	}
	attrs, err := m.attrs(ctx, a.ownerArgs, a.Mode)
	if err != nil {
		return state.Plan{}, err
	}
	if !info.Exists() {
		create := files.MakeNode{FS: m.fs, Path: info.Path, Node: node, Attrs: attrs}
		return state.Steps(unpreviewed(step("create", "Created", path, create, value.DictOf("new", kind+" "+path+" created.")))), nil
	}
	// A node that a dry run has assumed has no details.
	if has, err := files.DetailsOf(info); info.Kind != files.Special || err == nil && has.Node != node {
		return state.Plan{}, fmt.Errorf("%s exists, and is not that %s; remove it first", path, strings.ToLower(kind))
	}
	return planOf(kind, path, m.attrSteps(&managedArgs{Name: path, ownerArgs: a.ownerArgs}, info, attrs)), nil
}
