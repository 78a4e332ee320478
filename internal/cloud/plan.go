package cloud

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// A plan is what it takes to have the wanted machines.
type plan struct {
	existing []string
	// waves has the creations, each after those that it requires.
	waves   [][]*creation
	destroy []found
}

// plan checks every machine before it asks any cloud.
func (c *Cloud) plan(ctx context.Context, wanted []config.Machine, hard bool) (p plan, _ error) {
	creations, errs := make([]*creation, len(wanted)), make([]error, len(wanted))
	for i, m := range wanted {
		creations[i], errs[i] = c.newCreation(m)
	}
	if err := config.Distinct(errs...); err != nil {
		return p, err
	}
	existing, err := c.survey(ctx, sitesOf(wanted))
	if err := withoutMaster(err); err != nil {
		return p, err
	}
	creations = slices.DeleteFunc(creations, func(cr *creation) bool {
		if cr.resumed = len(existing.of(cr.Machine)) > 0; !cr.resumed || cr.record.unfinished() {
			return false
		}
		p.existing = append(p.existing, cr.Name)
		return true
	})
	if hard {
		p.destroy = slices.DeleteFunc(existing.all(sitesOf(wanted)), func(f found) bool {
			return slices.ContainsFunc(wanted, func(m config.Machine) bool { return m.Name == f.Name })
		})
	}
	p.waves, err = inWaves(creations)
	return p, err
}

// withoutMaster lets saltify work while the master is stopped, as installing a minion again does no harm.
func withoutMaster(err error) error {
	return errors.Join(slices.DeleteFunc(diag.Split(err), func(err error) bool { return errors.Is(err, errNoMaster) })...)
}

func inWaves(waiting []*creation) (waves [][]*creation, _ error) {
	for len(waiting) > 0 {
		pending := map[string]bool{}
		for _, cr := range waiting {
			pending[cr.Name] = true
		}
		var wave, later []*creation
		for _, cr := range waiting {
			if slices.ContainsFunc(cr.options.Requires, func(name string) bool { return pending[name] }) {
				later = append(later, cr)
			} else {
				wave = append(wave, cr)
			}
		}
		if wave == nil {
			return nil, driver.Wrong(later[0].Settings, "requires", "of %s leads into a circle", later[0].Name)
		}
		waves, waiting = append(waves, wave), later
	}
	return waves, nil
}

func checkRequires(machines []config.Machine) error {
	var names []string
	for _, m := range machines {
		names = append(names, m.Name)
	}
	for _, m := range machines {
		for _, item := range value.Listed(m.Settings.Get("requires")) {
			if name := value.Str(item); !slices.Contains(names, name) {
				return driver.Wrong(m.Settings, "requires", "names '%s', which is not in the map", name).Suggest(name, names)
			}
		}
	}
	return nil
}

func (p plan) String() string {
	var fresh, resumed []string
	for _, cr := range slices.Concat(p.waves...) {
		if cr.resumed {
			resumed = append(resumed, cr.Name)
		} else {
			fresh = append(fresh, cr.Name)
		}
	}
	return listed("already exist", p.existing) + listed("are set to be created", fresh) +
		listed("were left unfinished, and are set to be finished", resumed) + listed("are set to be destroyed", p.destroy)
}

func listed[T any](what string, machines []T) string {
	if len(machines) == 0 {
		return ""
	}
	var s strings.Builder
	fmt.Fprintf(&s, "The following virtual machines %s:\n", what)
	for _, m := range machines {
		fmt.Fprintf(&s, "  %v\n", m)
	}
	return s.String()
}

func (c *Cloud) planOrder(ctx context.Context, o Order) (plan, error) {
	switch {
	case o.Hard && !c.Config.HardMaps:
		return plan{}, diag.Errorf(diag.Config, diag.Pos{}, "a hard map destroys every machine that it does not list").
			WithHint("allow that with 'enable_hard_maps: True' in the file cloud")
	case o.Hard && (!o.hasMap() || len(o.Names) > 0):
		return plan{}, errors.New("only a whole map can be hard")
	}
	wanted, err := c.wanted(ctx, o)
	if err == nil && o.hasMap() && len(o.Names) == 0 {
		err = checkRequires(wanted)
	}
	if err != nil {
		return plan{}, err
	}
	return c.plan(ctx, wanted, o.Hard)
}

// planCreate says of each machine whether it is "present", "absent" or "unfinished".
func (c *Cloud) planCreate(ctx context.Context, o Order) (*value.Dict, error) {
	p, err := c.planOrder(ctx, o)
	result := &value.Dict{}
	for _, name := range p.existing {
		result.Set(name, "present")
	}
	for _, cr := range slices.Concat(p.waves...) {
		result.Set(cr.Name, map[bool]string{false: "absent", true: "unfinished"}[cr.resumed])
	}
	return result, err
}

func (c *Cloud) create(ctx context.Context, o Order) (*value.Dict, error) {
	p, err := c.planOrder(ctx, o)
	if err != nil {
		return nil, err
	}
	if o.hasMap() && len(p.waves)+len(p.destroy) > 0 && !c.Confirm(p.String()) {
		return nil, ErrDeclined
	}
	return c.carryOut(ctx, p)
}

// bootstrapHost makes a minion of a host that no provider has.
func (c *Cloud) bootstrapHost(ctx context.Context, o Order) (*value.Dict, error) {
	provider := c.Config.NewProvider("bootstrap", value.DictOf("driver", "saltify"), diag.Pos{})
	p, err := c.plan(ctx, []config.Machine{c.Config.MachineAt(provider, o.Names[0], o.Options)}, false)
	if err != nil {
		return nil, err
	}
	return c.carryOut(ctx, p)
}

func alreadyThere() *value.Dict { return value.DictOf("Message", "Already running.") }

// carryOut goes on after a failure, with the machines that do not require the one that failed.
func (c *Cloud) carryOut(ctx context.Context, p plan) (*value.Dict, error) {
	result := &value.Dict{}
	for _, name := range p.existing {
		result.Set(name, alreadyThere())
	}
	var errs []error
	failed := map[string]bool{}
	for _, wave := range p.waves {
		results, failures := make([]*value.Dict, len(wave)), make([]error, len(wave))
		c.each(len(wave), func(i int) { results[i], failures[i] = wave[i].run(ctx, failed) })
		for i, cr := range wave {
			result.Set(cr.Name, results[i])
			failed[cr.Name], errs = failures[i] != nil, append(errs, failures[i])
		}
	}
	if err := errors.Join(errs...); err != nil && p.destroy != nil {
		return result, errors.Join(err, errors.New("nothing was destroyed, as the map is not complete"))
	} else if err != nil || p.destroy == nil {
		return result, err
	}
	destroyed, err := c.actOn(ctx, p.destroy, c.destroyOne)
	result.Set("destroyed", destroyed)
	return result, err
}
