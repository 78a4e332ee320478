package master

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

const syndicNeeds = "needs order_masters on the master above, and its id in the option syndics if that is set"

// syndics takes what a syndic says for the minions below it. It speaks for
// others only under order_masters, and never for an id that is accepted here.
type syndics struct {
	options struct {
		Allowed []string `arg:"syndics"` // none means every accepted minion
	}
	keys   pki.Registry
	ledger *ledger
}

// extend adds to what minions may ask for.
func (s *syndics) extend(table map[string]command) {
	table["_syndic_return"] = command{run: s.takeReturns, failure: failed}
	events := table["_minion_event"]
	ordinary := events.run
	events.run = func(ctx context.Context, id string, load *value.Dict) (value.Value, error) {
		switch {
		case !s.includes(id):
		case load.Text("pretag") == "syndic/"+id && load.Has("events"):
			return nil, s.takeEvents(ctx, id, load)
		case load.Text("tag") == "salt/syndic/"+id+"/start":
			s.register(id)
			s.ledger.bus.Fire(load.Text("tag"), load)
			return nil, nil
		}
		return ordinary(ctx, id, load)
	}
	table["_minion_event"] = events
}

func (s *syndics) includes(id string) bool {
	return s.ledger.OrderMasters && (len(s.options.Allowed) == 0 || slices.Contains(s.options.Allowed, id))
}

func (s *syndics) maySpeakFor(syndic, id string) bool {
	_, err := s.keys.Stat(pki.Accepted, id)
	return id == syndic || errors.Is(err, fs.ErrNotExist)
}

// register leaves the file by which clients know not to wait for a syndic's own return.
func (s *syndics) register(id string) {
	path := filepath.Join(s.ledger.CacheDir, "syndics", id)
	if _, err := os.Stat(path); err == nil {
		return
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, nil, 0o644)); err != nil {
		s.ledger.log.Warn("Clients will take a syndic for a silent minion", "id", id, "error", err)
	}
}

// takeReturns fails only where sending again could help: a return that is refused is logged instead.
func (s *syndics) takeReturns(ctx context.Context, id string, load *value.Dict) (_ value.Value, err error) {
	if !s.includes(id) {
		return nil, errors.New("it sent the returns of others, which " + syndicNeeds)
	}
	s.register(id)
	batch, isBatch := value.Sequence(load.Get("load"))
	if !isBatch {
		batch = []value.Value{load}
	}
	for _, item := range batch {
		job, _ := item.(*value.Dict)
		err = errors.Join(err, s.takeJob(ctx, id, job))
	}
	return nil, err
}

func (s *syndics) takeJob(ctx context.Context, syndic string, job *value.Dict) (err error) {
	if err := jobs.CheckID(job.Text("jid")); err != nil {
		s.ledger.log.Warn("Refused a syndic's returns", "syndic", syndic, "reason", err)
		return nil
	}
	var returns []*value.Dict
	var minions []string
	for _, id := range job.Dict("return").Names() {
		result := job.Dict("return").Dict(id)
		if !s.maySpeakFor(syndic, id) || !result.Has("return") {
			s.ledger.log.Warn("Refused a syndic's return: it has no result, or its id is malformed or accepted here", "syndic", syndic, "id", fmt.Sprintf("%.80s", id))
			continue
		}
		ret := value.DictOf("cmd", "_return", "id", id, "jid", job.Get("jid"))
		copyFields(ret, job, "fun", "fun_args", "out", "master_id")
		copyFields(ret, result, "return", "retcode", "success", "fun_args", "out")
		returns, minions = append(returns, ret), append(minions, id)
	}
	if record := job.Dict("load"); record.Len() > 0 && len(minions) > 0 { // of a job that was published below; a known one is kept as it is
		known := value.DictOf("jid", job.Get("jid"))
		copyFields(known, record, "fun", "arg", "tgt", "tgt_type", "user")
		_, err = s.ledger.addJob(ctx, s.ledger.secrets.MaskJob(ctx, known, minions), minions)
	}
	for _, ret := range returns {
		_, unstored := s.ledger.takeReturn(ctx, ret.Text("id"), ret)
		err = errors.Join(err, unstored)
	}
	return err
}

func copyFields(to, from *value.Dict, names ...string) {
	for _, name := range names {
		if from.Has(name) {
			to.Set(name, from.Get(name))
		}
	}
}

// takeEvents fires each event under the syndic's prefix, and also bare if a minion below could have fired it itself.
func (s *syndics) takeEvents(ctx context.Context, syndic string, load *value.Dict) error {
	s.register(syndic)
	for _, item := range value.Listed(load.Get("events")) {
		e, _ := item.(*value.Dict)
		tag, data := e.Text("tag"), e.Dict("data")
		// Salt's client takes a prefixed event for the return of the id in it.
		if tag == "" || data == nil || data.Has("id") && !s.maySpeakFor(syndic, data.Text("id")) {
			continue
		}
		if prefixed := "syndic/" + syndic + "/" + tag; data.Has("minions") { // for a client, which may be on another master
			s.ledger.announce(ctx, prefixed, data)
		} else {
			s.ledger.bus.Fire(prefixed, data)
		}
		if owner := ownerOf(tag, syndic); mayFire(owner, tag) && s.maySpeakFor(syndic, owner) && !data.Has("minions") {
			s.ledger.bus.Fire(tag, data)
		}
	}
	return nil
}

// ownerOf returns the minion that a tag names, if it names one.
func ownerOf(tag, otherwise string) string {
	switch parts := strings.Split(tag, "/"); {
	case len(parts) > 2 && parts[0] == "salt" && (parts[1] == "minion" || parts[1] == "beacon"):
		return parts[2]
	case len(parts) > 4 && strings.HasPrefix(tag, jobs.TagPrefix):
		return parts[4]
	}
	return otherwise
}
