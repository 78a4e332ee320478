package syndic

import (
	"sync"

	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/value"
)

// An origin is where a job came from: an upper master, or else the master on this machine, which gave this record of it.
type origin struct {
	upper  *upper
	record *value.Dict
}

// origins remembers the latest jobs. It is safe for concurrent use.
type origins struct {
	mu             sync.Mutex
	recent, before map[string]origin
}

// note reports whether the job is new.
func (o *origins) note(jid string, from origin) bool {
	const remembered = 5000
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.recent[jid] != (origin{}) || o.before[jid] != (origin{}) {
		return false
	}
	if o.recent == nil || len(o.recent) >= remembered {
		o.recent, o.before = map[string]origin{}, o.recent
	}
	o.recent[jid] = from
	return true
}

func (o *origins) of(jid string) origin {
	o.mu.Lock()
	defer o.mu.Unlock()
	if from, ok := o.recent[jid]; ok {
		return from
	}
	return o.before[jid]
}

// passUp sends a return to the master that asked for it, and all else to every master.
func (s *syndic) passUp(e event.Event) {
	jid, id := e.Data.Text("jid"), e.Data.Text("id")
	if e.Tag == jobs.NewTag(jid) {
		s.origins.note(jid, origin{record: pick(e.Data, "jid", "fun", "arg", "tgt", "tgt_type", "user")})
	}
	p, to := parcel{event: value.DictOf("tag", e.Tag, "data", e.Data)}, s.uppers
	if e.Tag == jobs.ReturnTag(jid, id) && e.Data.Has("return") {
		from := s.origins.of(jid)
		p = parcel{result: pick(e.Data, "jid", "fun", "out", "master_id")}
		p.result.Update(value.DictOf("id", s.id, "load", from.record.Clone(), "return", value.DictOf(id, pick(e.Data, "return", "retcode", "success", "fun_args"))))
		if from.upper != nil {
			to = []*upper{from.upper}
		}
	} else if e.Data.Has("retcode") { // a copy of a return, under another tag
		return
	}
	for _, u := range to {
		u.send(p)
	}
}

func pick(from *value.Dict, names ...string) *value.Dict {
	picked := value.NewDict(len(names))
	for _, name := range names {
		if from.Has(name) {
			picked.Set(name, from.Get(name))
		}
	}
	return picked
}
