package pillar

import (
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

// ShowTop returns the top file as it is rendered for a minion, by environment and target.
func (c *Compiler) ShowTop(ctx context.Context, req Request) (*value.Dict, error) {
	b, err := c.newBuild(req)
	if err != nil {
		return nil, err
	}
	defer b.job.Close()
	b.show(b.Configured)
	shown := value.NewDict(0)
	for _, section := range b.readTops(scope.Begin(ctx)) {
		targets := value.NewDict(len(section.Targets))
		for _, t := range section.Targets {
			items := value.NewList()
			if t.Kind != "" {
				items.Append(value.DictOf("match", t.Kind))
			}
			for _, ref := range t.SLS {
				items.Append(ref.Name)
			}
			targets.Set(t.Expression, items)
		}
		shown.Set(section.Env, targets)
	}
	if len(b.errs) > 0 {
		return nil, errors.New(strings.Join(b.errs, "\n"))
	}
	return shown, nil
}

// Uncache drops a minion's pillar from the pillar cache.
func (c *Compiler) Uncache(id string) { c.cache.drop(id) }
