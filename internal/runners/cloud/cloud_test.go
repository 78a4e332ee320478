package cloud

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

func TestAMapThatIsNotUsedEarnsAWarning(t *testing.T) {
	ended, end := context.WithCancel(t.Context())
	end() // so that brine-cloud is not started
	data := value.DictOf("small", "web1")
	for _, c := range []struct {
		args mapArgs
		want string
	}{
		{mapArgs{Data: data}, ""},
		{mapArgs{Path: "web.map", Data: data}, "map_data is not used"},
		{mapArgs{Path: "web.map", Name: "web"}, "map_pillar is not used"},
		{mapArgs{Data: data, Name: "web"}, "map_pillar is not used"},
	} {
		var log strings.Builder
		job := fn.NewJob(nil, fn.Data{Opts: value.DictOf("config_dir", t.TempDir())}, slog.New(slog.NewTextHandler(&log, nil)))
		_, _ = mapRun(ended, job, c.args)
		if got := log.String(); !strings.Contains(got, c.want) || c.want == "" && got != "" {
			t.Errorf("%+v logged %q, want %q", c.args, got, c.want)
		}
	}
}
