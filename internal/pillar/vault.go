package pillar

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/vault"
)

type vaultArgs struct {
	Conf       string `arg:"conf" doc:"path=PATTERN"`
	NestingKey string `arg:"nesting_key" doc:"A key to put the secrets under."`
	Strategy   string `arg:"merge_strategy" doc:"How the secrets of one pattern are merged."`
	MergeLists bool   `arg:"merge_lists" doc:"Join their lists."`
	Path       string `arg:"path" doc:"The pattern, as Salt 3007 takes it."`
}

func (a vaultArgs) pattern() string {
	for word := range strings.FieldsSeq(a.Conf) {
		if pattern, ok := strings.CutPrefix(word, "path="); ok {
			return pattern
		}
	}
	return cmp.Or(a.Path, a.Conf)
}

// vault passes over what is missing, and what the minion's policies deny: they are a way to say who gets what.
func (b *build) vault(ctx context.Context, a vaultArgs, pillar *value.Dict) (value.Value, error) {
	if a.pattern() == "" {
		return nil, errors.New("it needs path=PATH")
	}
	strategy := cmp.Or(a.Strategy, b.Strategy)
	if !IsStrategy(strategy) {
		return nil, errors.New("there is no merge_strategy '" + strategy + "'")
	}
	paths, err := vault.Expand(a.pattern(), vault.Minion{ID: b.req.ID, Grains: b.req.Grains, Pillar: pillar})
	if err != nil {
		return nil, err
	}
	all := &value.Dict{}
	for _, path := range paths {
		read, err := b.job.Call(ctx, "vault.read_secret", bind.Positional(path))
		switch {
		case errors.Is(err, vault.ErrDenied) && vault.IssuesTokens(b.opts):
			b.log.Warn("A minion's policies deny it a pillar source in Vault", "id", b.req.ID, "path", path)
		case err != nil && !errors.Is(err, vault.ErrNotFound):
			return nil, err
		}
		secret, _ := read.(*value.Dict)
		MergeBy(strategy, a.MergeLists || b.MergeLists, all, secret)
	}
	if a.NestingKey != "" {
		return value.DictOf(a.NestingKey, all), nil
	}
	return all, nil
}
