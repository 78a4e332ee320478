package disk

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/value"
)

func deviceFunctions() []*fn.Function {
	doc := fn.Docs("disk")
	return []*fn.Function{
		fn.Acting("blkid", blkid, doc("Return the labels and types of block devices.", "blkid token=TYPE=ext4")),
		fn.Acting("fstype", fsType, doc("Return the type of file system on a device.", "fstype /dev/sdb")),
		fn.Acting("get_fstype_from_path", fsTypeAt, doc("Return the type of the file system that holds a path.", "get_fstype_from_path /var")),
		fn.Acting("dump", dump, doc("Return what blockdev knows of a device.", "dump /dev/sdb")),
		fn.Acting("tune", tune, doc("Set a device's read-ahead, or whether it can be written.", "tune /dev/sdb read-ahead=1024")),
		fn.Acting("format", format, doc("Make a file system on a device.", "format /dev/sdb xfs")),
		fn.Acting("wipe", onDevice("wipefs", "--all"), doc("Erase the signatures on a device.", "wipe /dev/sdb")),
		fn.Acting("resize2fs", onDevice("resize2fs"), doc("Fit an ext file system to its device.", "resize2fs /dev/sdb")),
	}
}

type deviceArgs struct {
	Device string `arg:"device,required" doc:"The device."`
}

// on runs a program on a device.
func on(ctx context.Context, device string, command ...string) (string, error) {
	if err := cmp.Or(machine.Word("a device", device), machine.Need(ctx, command[0])); err != nil {
		return "", err
	}
	out, err := proc.Tool(append(command, device)...).Output(ctx)
	return strings.TrimSpace(out), err
}

func onDevice(command ...string) fn.Body[deviceArgs, bool] {
	return func(ctx context.Context, _ *fn.Job, a deviceArgs) (bool, error) {
		_, err := on(ctx, a.Device, slices.Clone(command)...)
		return true, err
	}
}

// unlessNothingFound drops blkid's failure for having found nothing.
func unlessNothingFound(err error) error {
	if exit, ok := errors.AsType[*proc.ExitError](err); ok && exit.Code == 2 && exit.Stderr == "" {
		return nil
	}
	return err
}

type blkidArgs struct {
	Device string `arg:"device" doc:"The only device to describe."`
	Token  string `arg:"token" doc:"NAME=VALUE, which the devices must have."`
}

func blkid(ctx context.Context, _ *fn.Job, a blkidArgs) (*value.Dict, error) {
	args := []string{"blkid"}
	if a.Device != "" {
		args = append(args, "--", a.Device)
	} else if a.Token != "" {
		args = append(args, "-t", a.Token)
	}
	out, err := proc.Tool(args...).Output(ctx)
	devices, tag := &value.Dict{}, regexp.MustCompile(`(\w+)="((?:[^"\\]|\\.)*)"`)
	for line := range strings.Lines(out) {
		device, rest, _ := strings.Cut(line, ": ")
		tags := &value.Dict{}
		for _, match := range tag.FindAllStringSubmatch(rest, -1) {
			tags.Set(match[1], match[2])
		}
		devices.Set(device, tags)
	}
	return devices, unlessNothingFound(err)
}

// Signature returns the type of what a device holds, or "". It reads the device, not blkid's cache.
func Signature(ctx context.Context, device string) (string, error) {
	kind, err := on(ctx, device, "blkid", "--probe", "--output=value", "--match-tag=TYPE", "--match-tag=PTTYPE")
	kind, _, _ = strings.Cut(kind, "\n")
	return kind, unlessNothingFound(err)
}

func fsType(ctx context.Context, _ *fn.Job, a deviceArgs) (string, error) {
	kind, err := on(ctx, a.Device, "blkid", "--probe", "--output=value", "--match-tag=TYPE")
	return kind, unlessNothingFound(err)
}

type pathArgs struct {
	Path string `arg:"path,required" doc:"A file or folder."`
}

func fsTypeAt(ctx context.Context, _ *fn.Job, a pathArgs) (string, error) {
	out, err := proc.Tool("findmnt", "--noheadings", "--output=FSTYPE", "--target", a.Path).Output(ctx)
	stacked := append([]string{""}, strings.Fields(out)...)
	return stacked[len(stacked)-1], err
}

// Ask returns the answers to blockdev's questions, such as getra.
func Ask(ctx context.Context, device string, questions ...string) (*value.Dict, error) {
	command := []string{"blockdev"}
	for _, question := range questions {
		if !strings.HasPrefix(question, "get") {
			return nil, fmt.Errorf("%q is not one of blockdev's questions, such as getra", question)
		}
		command = append(command, "--"+question)
	}
	out, err := on(ctx, device, command...)
	answers := &value.Dict{}
	for i, answer := range strings.Fields(out) {
		answers.Set(questions[min(i, len(questions)-1)], answer)
	}
	return answers, err
}

type dumpArgs struct {
	deviceArgs
	Questions []string `arg:"args" doc:"The only figures to return, such as getra."`
}

func dump(ctx context.Context, _ *fn.Job, a dumpArgs) (*value.Dict, error) {
	if len(a.Questions) == 0 {
		a.Questions = strings.Fields("getro getsz getss getpbsz getiomin getioopt getalignoff getmaxsect getsize getsize64 getra getfra")
	}
	return Ask(ctx, a.Device, a.Questions...)
}

// Tuning is what blockdev can set.
type Tuning struct {
	ReadAhead   *int  `arg:"read-ahead,keyword" doc:"The read-ahead, in sectors of 512 bytes."`
	FSReadAhead *int  `arg:"filesystem-read-ahead,keyword" doc:"The file system's read-ahead."`
	ReadOnly    *bool `arg:"read-only,keyword" doc:"Whether writing is refused."`
	ReadWrite   *bool `arg:"read-write,keyword" doc:"Whether writing is allowed."`
}

// Knob is one part of a Tuning.
type Knob struct {
	Name             string // Salt's
	Question, Answer string // blockdev's, once it is set
	options          []string
}

// Knobs returns what is to be set.
func (t Tuning) Knobs() (knobs []Knob) {
	sectors := func(name, letters string, n *int) {
		if n != nil {
			knobs = append(knobs, Knob{name, "get" + letters, strconv.Itoa(*n), []string{"--set" + letters, strconv.Itoa(*n)}})
		}
	}
	access := func(name string, given *bool, meansLocked bool) {
		if given != nil && *given == meansLocked {
			knobs = append(knobs, Knob{name, "getro", "1", []string{"--setro"}})
		} else if given != nil {
			knobs = append(knobs, Knob{name, "getro", "0", []string{"--setrw"}})
		}
	}
	sectors("read-ahead", "ra", t.ReadAhead)
	sectors("filesystem-read-ahead", "fra", t.FSReadAhead)
	access("read-only", t.ReadOnly, true)
	access("read-write", t.ReadWrite, false)
	return knobs
}

// Set sets the knob of a device.
func (k Knob) Set(ctx context.Context, device string) error {
	_, err := on(ctx, device, append([]string{"blockdev"}, k.options...)...)
	return err
}

type tuneArgs struct {
	deviceArgs
	Tuning
}

func tune(ctx context.Context, job *fn.Job, a tuneArgs) (*value.Dict, error) {
	var questions []string
	for _, knob := range a.Knobs() {
		if err := knob.Set(ctx, a.Device); err != nil {
			return nil, err
		}
		questions = append(questions, knob.Question)
	}
	return dump(ctx, job, dumpArgs{a.deviceArgs, questions})
}

// FileSystem describes one to make.
type FileSystem struct {
	Type      string `arg:"fs_type" default:"ext4" doc:"Its type."`
	InodeSize string `arg:"inode_size" doc:"For ext, the bytes for each inode; for xfs, an inode's size."`
	LazyInit  *bool  `arg:"lazy_itable_init" doc:"For ext, whether the kernel fills the inode tables later."`
	FAT       string `arg:"fat" doc:"For FAT, 12, 16 or 32."`
	Force     bool   `arg:"force" doc:"Overwrite what the device holds."`
}

// Make makes the file system on a device.
func (f FileSystem) Make(ctx context.Context, device string) error {
	command := []string{"mkfs." + f.Type}
	add := func(wanted bool, options ...string) {
		if wanted {
			command = append(command, options...)
		}
	}
	ext := strings.HasPrefix(f.Type, "ext")
	add(ext && f.InodeSize != "", "-i", f.InodeSize)
	add(ext && f.LazyInit != nil && *f.LazyInit, "-E", "lazy_itable_init=1")
	add(ext && f.LazyInit != nil && !*f.LazyInit, "-E", "lazy_itable_init=0")
	add(ext && f.Force, "-F")
	add(f.Type == "xfs" && f.InodeSize != "", "-i", "size="+f.InodeSize)
	add((f.Type == "xfs" || f.Type == "btrfs") && f.Force, "-f")
	add(strings.HasSuffix(f.Type, "fat") && f.FAT != "", "-F", f.FAT)
	_, err := on(ctx, device, command...)
	return err
}

type formatArgs struct {
	deviceArgs
	FileSystem
}

func format(ctx context.Context, _ *fn.Job, a formatArgs) (bool, error) {
	return true, a.Make(ctx, a.Device)
}
