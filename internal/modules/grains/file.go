package grains

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	hostgrains "github.com/brine-project/brine/internal/grains"
	"github.com/brine-project/brine/internal/host/files"
	"github.com/brine-project/brine/internal/host/lock"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// editFile changes the grains file. Jobs take turns, so that none undoes another's change.
func editFile(ctx context.Context, opts *value.Dict, edit func(grains *value.Dict)) error {
	release, err := awaitTurn(ctx, opts)
	if err != nil {
		return err
	}
	defer release()
	static, err := hostgrains.ReadFile(opts)
	if err != nil {
		return err
	}
	edit(static)
	text, err := yaml.Dump(static, yaml.Style{Flow: yaml.FlowNever, AllowUnicode: true})
	if err != nil {
		return err
	}
	path := hostgrains.File(opts)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil { // a proxy's is in a folder of its own
		return err
	}
	return files.New().Save(ctx, path, files.Text(text), files.Attrs{})
}

func awaitTurn(ctx context.Context, opts *value.Dict) (release func(), err error) {
	_, waitErr := machine.Poll(ctx, time.Minute, 10*time.Millisecond, func() (bool, error) {
		release, err = lock.Try(filepath.Join(opts.Text("cachedir"), "grains.lock"), "another job has been changing them for a minute")
		return !errors.As(err, new(*lock.HeldError)), nil
	})
	return release, cmp.Or(waitErr, err)
}
