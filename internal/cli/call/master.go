package call

import (
	"context"
	"errors"

	builtin "github.com/brine-project/brine/internal/builtin/minion"
)

func (c *command) runWithMaster(context.Context, builtin.Environment) (int, error) {
	return 0, errors.New("this build cannot use a master: give --local")
}
