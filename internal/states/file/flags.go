package file

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

const (
	// settableFlags are chattr's letters. The file system's own, such as e for extents, are left alone.
	settableFlags = "aAcCdDijPsStTu"
	// lockingFlags keep even root from replacing a file, or changing its owner or mode.
	lockingFlags = "ai"
)

// among returns the letters of flags that set has, or with wanted false those that it lacks.
func among(flags, set string, wanted bool) string {
	return strings.Map(func(flag rune) rune {
		if strings.ContainsRune(set, flag) == wanted {
			return flag
		}
		return -1
	}, flags)
}

func readFlags(ctx context.Context, path string) (string, error) {
	out, err := proc.Tool("lsattr", "-d", "--", path).Output(ctx)
	flags, _, _ := strings.Cut(out, " ")
	return among(flags, settableFlags+"e", true), err
}

func changeFlags(ctx context.Context, path, sign, flags string) error {
	if flags == "" {
		return nil
	}
	return proc.Tool("chattr", sign+flags, path).Do(ctx) // the path is absolute
}

func setFlags(ctx context.Context, path, wanted string) error {
	held, err := readFlags(ctx, path)
	if err == nil {
		err = changeFlags(ctx, path, "-", among(held, wanted+"e", false))
	}
	if err != nil {
		return err
	}
	return changeFlags(ctx, path, "+", among(wanted, held+"e", false))
}

// unlocked is an effect on a file whose locking flags are lifted meanwhile, and put back even if it fails.
type unlocked struct {
	state.Effect
	path, locks string
}

func (u unlocked) Apply(ctx context.Context) error {
	if err := changeFlags(ctx, u.path, "-", u.locks); err != nil {
		return err
	}
	return errors.Join(u.Effect.Apply(ctx), changeFlags(context.WithoutCancel(ctx), u.path, "+", u.locks))
}

// withFlags makes a file's steps work in spite of the flags that it has, and end in those that are wanted.
func withFlags(ctx context.Context, steps []state.Step, entry files.Info, wanted string) (_ []state.Step, err error) {
	if unknown := among(wanted, settableFlags+"e", false); unknown != "" {
		return nil, fmt.Errorf("attrs is made of the letters %s, and not of '%s'", settableFlags, unknown)
	}
	if proc.Which(ctx, "lsattr") == "" {
		return nil, state.Missing("attrs needs the program 'lsattr', which is in the package e2fsprogs")
	}
	var held string
	if entry.Kind == files.File && files.Accessible(entry.Path, 0) { // lsattr cannot see what a dry run has assumed
		if held, err = readFlags(ctx, entry.Path); err != nil {
			return nil, err
		}
	}
	for i, s := range steps {
		if s.Effect != nil {
			steps[i].Effect = unlocked{s.Effect, entry.Path, among(held, lockingFlags, true)}
		}
	}
	set := machine.Do(func(ctx context.Context) error { return setFlags(ctx, entry.Path, wanted) })
	if among(held, wanted+"e", false)+among(wanted, held+"e", false) != "" {
		changes := value.DictOf("attrs", value.DictOf("old", held, "new", wanted))
		return append(steps, step("set", "Set", "the flags of "+entry.Path, set, changes)), nil
	}
	if len(steps) > 0 { // a file that is replaced loses its flags
		steps = append(steps, state.Step{Effect: set})
	}
	return steps, nil
}
