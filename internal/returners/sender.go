package returners

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/brine-project/brine/internal/agent"
	"github.com/brine-project/brine/internal/event"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// RelayCommand asks a Brine master to write a return to a database. Its reply has "stored", or else "declined" with the reason.
const RelayCommand = "brine_returner"

// A Sender gives a minion's returns to their returners.
type Sender struct {
	Job *fn.Job
	// Request asks the master. It is nil without one.
	Request func(ctx context.Context, command string, load *value.Dict) (value.Value, error)
	Outbox  Outbox
}

// Check refuses a list with a name that is no returner's, so that a command can do so before it acts.
func (s Sender) Check(list string) error {
	for _, name := range Names(list) {
		if err := s.check(name); err != nil {
			return err
		}
	}
	return nil
}

func (s Sender) check(name string) error {
	if value.Contains(value.Listed(s.Job.Opts().Get("disable_returners")), name) {
		return fmt.Errorf("the returner '%s' is listed in the option disable_returners", name)
	}
	return Standard().Check(s.Job.Plugins, name, Return)
}

// Send gives a return to each returner in a list. One that fails is logged, and costs the others nothing.
func (s Sender) Send(ctx context.Context, list string, ret *value.Dict) {
	record := ReturnOf(ret, time.Now())
	for _, name := range Names(list) {
		err := s.send(ctx, name, record)
		if err == nil {
			continue
		}
		if !Refused(err) {
			if unkept := s.Outbox.keep(name, record); unkept != nil {
				err = errors.Join(err, fmt.Errorf("and it cannot wait for another try: %w", unkept))
			} else {
				err = fmt.Errorf("%w; the minion daemon will try again", err)
				opts := s.Job.Opts()
				_ = event.Send(event.MinionSockets(opts.Text("sock_dir"), opts.Text("id")), WaitingTag, nil) // a daemon that is down looks when it starts
			}
		}
		s.Job.Log.Error("The returner "+name+" did not take the result: "+err.Error(), "jid", ret.Text("jid"))
	}
}

func (s Sender) send(ctx context.Context, name string, r Record) error {
	if err := s.check(name); err != nil {
		return Refusal{err}
	}
	catalog, to := Standard(), Destination{name, r.Data.Text("ret_config"), r.Data.Dict("ret_kwargs")}
	var declined string
	if driver := catalog[name]; driver.Database && s.Request != nil && !s.Job.Plugins.Provides(pluginKind, name) {
		var err error
		if declined, err = s.relay(ctx, to, driver, r); declined == "" {
			return err
		}
	}
	sink, err := catalog.Open(ctx, s.Job, to)
	if err == nil {
		defer sink.Close()
		err = sink.write(ctx, []Record{r})
	}
	if err != nil && declined != "" {
		return fmt.Errorf("%s, and %w", declined, err)
	}
	return err
}

// relay asks the master to write a return, and returns why it will not, or "".
func (s Sender) relay(ctx context.Context, to Destination, driver Driver, r Record) (declined string, err error) {
	if to.Overrides.Len() > 0 {
		return "a master takes no ret_kwargs for a database", nil
	}
	var profile *value.Dict
	if to.Profile != "" {
		if profile, err = optionsUnder(ctx, s.Job, to.Profile+"."+driver.Section); err != nil {
			return "", err
		}
	}
	reply, err := s.Request(ctx, RelayCommand, value.DictOf("returner", to.Name, "return", r.Data, "has_profile", profile.Len() > 0))
	answer, _ := reply.(*value.Dict)
	switch failure, _ := reply.(string); {
	case errors.Is(err, agent.ErrUnsendable):
		return "", Refusal{err}
	case err != nil || answer.Has("stored"):
		return "", err
	case failure != "":
		return "", errors.New("the master could not store it; its log says why")
	}
	return cmp.Or(answer.Text("declined"), "the master is Salt's"), nil
}
