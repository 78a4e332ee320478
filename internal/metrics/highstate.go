package metrics

import (
	"encoding/json"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/host/draft"
	"github.com/brine-project/brine/internal/value"
)

// lastHighstate is kept in a file, as the run has a process of its own and may restart the daemon.
type lastHighstate struct {
	tally
	Passed bool  `json:"passed"`
	At     int64 `json:"at"`
}

func highstateFile(opts *value.Dict) string {
	return filepath.Join(opts.Text("cachedir"), "last_highstate.json")
}

// NoteReturn keeps the sums of a minion's return for its daemon to show, if it is that of a highstate and metrics are wanted.
func NoteReturn(opts, ret *value.Dict) error {
	if !Wanted(opts) {
		return nil
	}
	states := tallyOf(ret.Get("return"))
	if c, _ := callOf(ret); !c.isHighstateIn(ret, states) {
		return nil
	}
	return draft.Replace(highstateFile(opts), func(file *os.File) error {
		return json.NewEncoder(file).Encode(lastHighstate{states, passed(ret, states), time.Now().Unix()})
	})
}

// WriteHighstate writes what NoteReturn has kept, mostly under the names of BonnierNews/saltstack_exporter.
func WriteHighstate(p *Page, opts *value.Dict) {
	var last lastHighstate
	text, _ := os.ReadFile(highstateFile(opts)) // there is none before the first run
	if json.Unmarshal(text, &last) != nil {
		return
	}
	p.Gauge("brine_minion_highstate_success", "1 if the latest highstate compiled, and no state failed.").Flag(last.Passed)
	p.Gauge("saltstack_last_highstate", "When the latest highstate ended, in Unix time.").Sample(float64(last.At))
	if last.States == 0 { // no errors among no states would read as good news
		return
	}
	p.Gauge("saltstack_states_total", "States in the latest highstate.").Count(last.States)
	p.Gauge("saltstack_nonhigh_states", "States that would change, by the latest highstate.").Count(last.Pending)
	p.Gauge("saltstack_error_states", "States that failed in the latest highstate.").Count(last.Failed)
	p.Gauge("brine_minion_highstate_duration_seconds", "The time of all states in the latest highstate.").Sample(last.Seconds)
}
