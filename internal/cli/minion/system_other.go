//go:build !windows

package minion

import (
	"context"
	"io"

	"github.com/brine-project/brine/internal/value"
)

func start(ctx context.Context, argv []string, stdout, stderr io.Writer) int {
	return serve(ctx, argv, stdout, stderr)
}

// shutFolders has nothing to do: each folder is given its mode where it is made.
func shutFolders(*value.Dict) error { return nil }
