package events

import (
	"testing"

	"github.com/brine-project/brine/internal/cli/fleettest"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// BenchmarkReactions is for profiles. bench/reactions has the figures beside Salt's.
func BenchmarkReactions(b *testing.B) {
	f := fleettest.Start(b.TempDir(), "auto_accept: true\nlog_level_logfile: warning\nreactor: [bench: salt://echo.sls]", b.Fatal)
	defer f.Stop()
	f.Write("salt/echo.sls", "echo:\n  local.test.echo:\n    - tgt: m\n    - arg: [{{ data.n }}]\n")
	f.AddMinion("m", "").Stop()
	bus := event.MasterSockets(f.Options(fleettest.Master).Text("sock_dir"))
	reader, err := event.Dial(bus)
	f.Check(err)
	defer reader.Close()
	const burst = 1000
	for b.Loop() {
		for n := range burst {
			f.Check(event.Send(bus, "bench", value.DictOf("n", n)))
		}
		for left := burst; left > 0; {
			e, err := reader.Next(jobs.TagPrefix)
			if f.Check(err); e.Data.Has("tgt") {
				left--
			}
		}
	}
	b.ReportMetric(float64(b.N*burst)/b.Elapsed().Seconds(), "events/s")
}
