package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// planDestroy returns the ids of the named machines that exist.
func (c *Cloud) planDestroy(ctx context.Context, o Order) (*value.Dict, error) {
	machines, _, err := c.named(ctx, o)
	result := &value.Dict{}
	for _, f := range machines {
		result.Set(f.Name, f.ID)
	}
	return result, err
}

func (c *Cloud) destroy(ctx context.Context, o Order) (*value.Dict, error) {
	machines, absent, err := c.named(ctx, o)
	if err != nil {
		return nil, err
	}
	for _, name := range absent {
		if c.Progress(name, "there is no such machine"); c.Master.owner(name) != "" {
			c.Progress(name, "its key is still accepted: if the machine has gone, remove that with salt-key -d")
		}
	}
	if len(machines) > 0 && !c.Confirm(listed("are set to be destroyed", machines)) {
		return nil, ErrDeclined
	}
	return c.actOn(ctx, machines, c.destroyOne)
}

// actOn goes on after a failure.
func (c *Cloud) actOn(ctx context.Context, machines []found, act func(context.Context, found, *value.Dict) error) (*value.Dict, error) {
	results, errs := make([]*value.Dict, len(machines)), make([]error, len(machines))
	c.each(len(machines), func(i int) {
		results[i] = value.DictOf("id", machines[i].ID)
		if err := act(ctx, machines[i], results[i]); err != nil {
			results[i].Set("Error", err.Error())
			errs[i] = fmt.Errorf("%s: %w", machines[i].Name, err)
		}
	})
	result := &value.Dict{}
	for i, f := range machines {
		f.fileIn(result, results[i])
	}
	return result, errors.Join(errs...)
}

func (c *Cloud) destroyOne(ctx context.Context, f found, result *value.Dict) error {
	record := c.Master.record(f.site.Provider, f.Name)
	release, err := record.hold()
	if err != nil {
		return err
	}
	defer release()
	c.announce(f.site.Provider, f.Name, "destroying", "destroying instance", "instance_id", f.ID)
	kept, err := f.driver.Destroy(ctx, f.Machine)
	if len(kept) > 0 {
		result.Set("kept", value.Strings(kept))
	}
	if err != nil {
		return err
	}
	result.Set("destroyed", true)
	c.announce(f.site.Provider, f.Name, "destroyed", "destroyed instance", "instance_id", f.ID)
	id := cmp.Or(record.minion(), minionID(f.Name, f.wanted.Dict("minion")))
	if f.site.Kind.Adopts {
		id = f.ID
	} else if owner := c.Master.owner(id); owner != "" && !strings.EqualFold(owner, f.ID) { // Azure's ids vary in case
		result.Set("kept", value.Strings(append(kept, "key "+id+", which belongs to the machine "+owner)))
		return nil
	} else if owner == "" && c.hasNamesake(ctx, f) {
		result.Set("kept", value.Strings(append(kept, "key "+id+", as another machine has this name")))
		return nil
	}
	if pki.CheckID(id) == nil {
		removed, err := c.Master.removeKeys(id, pki.States()...)
		if err != nil {
			return err
		} else if removed {
			result.Set("key_removed", id)
		}
	}
	return errors.Join(c.Master.forgetOwner(id), record.forget())
}

func (c *Cloud) hasNamesake(ctx context.Context, f found) bool {
	same, _ := c.at(ctx, f.site, f.Name)
	return slices.ContainsFunc(same, func(other found) bool { return other.ID != f.ID })
}

func (c *Cloud) act(ctx context.Context, o Order) (*value.Dict, error) {
	actions := []string{string(driver.Start), string(driver.Stop), string(driver.Reboot), "show_instance"}
	if !slices.Contains(actions, o.Action) {
		return nil, diag.Errorf(diag.Argument, diag.Pos{}, "Brine does not support the action '%s'", o.Action).
			WithHint("the actions are %s", strings.Join(actions, ", "))
	}
	machines, absent, err := c.named(ctx, o)
	if err != nil {
		return nil, err
	} else if len(absent) > 0 && !o.hasMap() {
		return nil, fmt.Errorf("there is no machine called %s", strings.Join(absent, " or "))
	}
	if o.Action == "show_instance" {
		return c.actOn(ctx, machines, func(_ context.Context, f found, result *value.Dict) error {
			result.Update(f.full())
			return nil
		})
	}
	if len(machines) > 0 && !c.Confirm(listed(fmt.Sprintf("are set to be actioned with %q", o.Action), machines)) {
		return nil, ErrDeclined
	}
	return c.actOn(ctx, machines, func(ctx context.Context, f found, result *value.Dict) error {
		return c.power(ctx, f, driver.Action(o.Action), result)
	})
}

func (c *Cloud) power(ctx context.Context, f found, action driver.Action, result *value.Dict) error {
	if action == driver.Start && f.Phase == driver.Running || action == driver.Stop && f.Phase == driver.Stopped {
		result.Set("Message", "Already "+f.State+".")
		return nil
	}
	stem := map[driver.Action]string{driver.Start: "start", driver.Stop: "stopp", driver.Reboot: "reboot"}[action]
	c.announce(f.site.Provider, f.Name, stem+"ing", stem+"ing instance", "instance_id", f.ID)
	if err := f.driver.Power(ctx, f.Machine, action); err != nil {
		return err
	}
	result.Set(stem+"ed", true)
	c.announce(f.site.Provider, f.Name, stem+"ed", stem+"ed instance", "instance_id", f.ID)
	return nil
}
