package master

import (
	"errors"
	"net/netip"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/metrics"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// CheckOptions refuses the daemon's own options where Run would, and starts nothing.
func CheckOptions(opts *value.Dict) error {
	_, err := readOptions(opts)
	return errors.Join(err, bind.Decode(opts, new(routineOptions)), bind.Decode(opts, new(metrics.Limits)))
}

// answerPing echoes the load, as Salt does. To a doctor it adds how a key stands, without filing
// it: of that, nothing that signing in would not tell.
func (s dispatcher) answerPing(load *value.Dict, from netip.Addr) (value.Value, error) {
	inquiry := load.Dict(agent.InquiryField)
	if inquiry == nil {
		return load, nil
	}
	answer := value.DictOf(
		"time", int(time.Now().UnixMilli()), "ttl", int(s.RequestTTL.Seconds()), "publish_port", s.publishPort,
		"minimum_version", s.MinimumVersion, "pub_key", s.gate.own.Public().PEM(), "link", s.Link)
	if err := s.gate.vouch(answer, pki.Signing(inquiry.Text("sig_algo"))); err != nil {
		return nil, err
	}
	id := inquiry.Text("id")
	if key, err := pki.ParsePublic(inquiry.Text("pub")); err == nil && pki.CheckID(id) == nil {
		held, err := s.gate.holdings(id, key)
		if err != nil {
			return nil, err
		}
		s.log.Info("A doctor asked after a key", "id", id, "peer", from)
		answer.Set("key", string(s.gate.standing(id, held)))
	}
	return value.DictOf(agent.AnswerField, answer), nil
}

func (g *gate) standing(id string, held map[pki.State]holding) agent.KeyStanding {
	switch {
	case !g.seats.freeFor(id):
		return agent.KeyTurnedAway
	case g.OpenMode:
		return agent.KeyAccepted
	case held[pki.Rejected] != noKey:
		return agent.KeyRejected
	case held[pki.Accepted] == sameKey:
		return agent.KeyAccepted
	case held[pki.Accepted] == otherKey, held[pki.Pending] == otherKey:
		return agent.KeyDenied
	case held[pki.Pending] == sameKey:
		return agent.KeyPending
	}
	return agent.KeyUnknown
}
