package event

import (
	"context"
	"testing"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/value"
)

func TestAnEventHasTheJobsOwnEnvironment(t *testing.T) {
	ctx := scope.Begin(t.Context())
	scope.Of(ctx).Env.Set("RELEASE", "7")
	var sent *value.Dict
	master := Request(func(_ context.Context, _ string, load *value.Dict) (value.Value, error) {
		sent = load.Dict("data")
		return true, nil
	})
	_, err := master.Send(ctx, fn.NewJob(nil, fn.Data{}, nil), SendArgs{"shop/deployed", Content{Environ: value.NewList("RELEASE")}})
	if got := value.Repr(sent); err != nil || got != "{'environ': {'RELEASE': '7'}}" {
		t.Errorf("sent %s, %v", got, err)
	}
}
