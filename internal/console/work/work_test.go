package work

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/console/hub"
)

func TestATaskThatPanicsOnlyFails(t *testing.T) {
	kinds := []Kind{{Name: "broken", Do: func(context.Context, string) error { panic("a flaw") }}}
	if err := do(t.Context(), slog.New(slog.DiscardHandler), kinds, hub.Task{Kind: "broken"}); err == nil || !strings.Contains(err.Error(), "a flaw") {
		t.Errorf("got %v", err)
	}
}
