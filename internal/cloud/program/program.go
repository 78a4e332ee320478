// Package program gives orders to brine-cloud, so that neither a master nor a minion links a cloud's SDK.
package program

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

// Name is the program's. Given Flag, it reads a cloud.Order as JSON, whose key "config" is laid
// over the file `cloud`. It asks no question, and writes {"return": ..., "error": ...}.
const (
	Name = "brine-cloud"
	Flag = "order-on-stdin"
)

// ErrMissing means that the program is not installed.
var ErrMissing = errors.New(Name + " is neither beside this program nor in PATH: install it")

// Ask has an order carried out by the configuration in dir. A result may come with an error.
func Ask(ctx context.Context, dir string, order *value.Dict) (*value.Dict, error) {
	path := proc.Companion(ctx, Name)
	if path == "" {
		return nil, ErrMissing
	}
	text, err := json.Dump(order, json.Style{})
	if err != nil {
		return nil, err
	}
	ended, err := proc.Command{Args: []string{path, "--config-dir", dir, "--" + Flag}, Stdin: text}.Run(ctx)
	if err != nil {
		return nil, err
	}
	written, _ := json.Load(ended.Stdout, nil)
	answer, ok := written.(*value.Dict)
	if !ok {
		return nil, fmt.Errorf("%s ended with status %d: %s", Name, ended.Code, strings.TrimSpace(ended.Stderr))
	}
	if failure := answer.Text("error"); failure != "" {
		err = errors.New(failure)
	}
	return answer.Dict("return"), err
}
