package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cloud/config"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// A creation makes one machine, or finishes one that an earlier run began.
type creation struct {
	config.Machine
	cloud   *Cloud
	options Options
	record  record
	resumed bool
	// id and key are the minion's.
	id, key string
	// requested says that the cloud may have made something, and made what it has told of.
	requested bool
	made      []string
	result    *value.Dict
}

// newCreation finds what is wrong with a machine, and changes nothing.
func (c *Cloud) newCreation(m config.Machine) (*creation, error) {
	cr := &creation{Machine: m, cloud: c, record: c.Master.record(m.Site.Provider, m.Name), result: &value.Dict{}}
	if err := c.Config.Check(m); err != nil {
		return nil, err
	}
	o := &cr.options
	if err := bind.Decode(m.Settings, o); err != nil {
		return nil, err
	}
	for _, option := range []string{"userdata", "userdata_file"} {
		if m.Site.Kind.Adopts && m.Settings.Get(option) != nil {
			return nil, driver.Wrong(m.Settings, option, "is of no use to a machine that exists")
		}
	}
	if m.Site.Kind.Adopts && o.Method == byCloudInit {
		return nil, driver.Wrong(m.Settings, "deploy_method", "must be ssh for a machine that exists")
	}
	_, err := cr.ownUserData()
	if cr.id = minionID(m.Name, o.Minion); err == nil && o.deploys() {
		_, err = c.builds()
		err = errors.Join(err, pki.CheckID(cr.id))
	}
	return cr, err
}

func (cr *creation) announce(step, news string, more ...value.Value) {
	cr.cloud.announce(cr.Site.Provider, cr.Name, step, news, append(more, "profile", cr.Profile)...)
}

// run returns a result in any case. After a failure, that says what is left.
func (cr *creation) run(ctx context.Context, failed map[string]bool) (*value.Dict, error) {
	err := context.Cause(ctx)
	if i := slices.IndexFunc(cr.options.Requires, func(name string) bool { return failed[name] }); i >= 0 {
		err = fmt.Errorf("it requires %s, which failed", cr.options.Requires[i])
	}
	if err == nil {
		err = cr.create(ctx)
	}
	if err != nil {
		return cr.result, cr.fail(ctx, err)
	}
	if err := cr.followUp(ctx); err != nil {
		cr.result.Set("Error", err.Error())
		return cr.result, fmt.Errorf("%s was created, but %w", cr.Name, err)
	}
	return cr.result, nil
}

func (cr *creation) fail(ctx context.Context, err error) error {
	cr.result.Set("Error", err.Error())
	if left := cr.left(ctx); len(left) > 0 {
		cr.result.Set("left", value.Strings(left))
		err = fmt.Errorf("%w\n  left: %s\n  run this again to finish it", err, strings.Join(left, "; "))
	}
	cr.announce("failed", "failed to create instance")
	return fmt.Errorf("%s: %w", cr.Name, err)
}

// left asks the cloud what exists now, even after an interruption.
func (cr *creation) left(ctx context.Context) []string {
	left := cr.made
	if cr.requested && !cr.Site.Kind.Adopts {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		machines, err := cr.cloud.at(ctx, cr.Site, cr.Name)
		if err != nil {
			left = append(left, "perhaps the machine, as the cloud cannot be asked")
		}
		for _, f := range machines {
			left = slices.Concat(left, []string{"machine " + f.ID}, f.Parts)
		}
	}
	if cr.key != "" && cr.cloud.Master.acceptedKey(cr.id) == cr.key {
		left = append(left, "accepted key "+cr.id)
	}
	slices.Sort(left)
	return slices.Compact(left)
}

func (cr *creation) create(ctx context.Context) error {
	release, err := cr.record.hold()
	if err != nil {
		return err
	}
	defer release()
	existing, err := cr.cloud.at(ctx, cr.Site, cr.Name) // the plan's answer may be stale
	if err := withoutMaster(err); err != nil {
		return err
	}
	if cr.resumed = len(existing) > 0; cr.resumed && !cr.record.unfinished() {
		cr.result = alreadyThere()
		return nil
	}
	cr.requested = cr.resumed
	cr.announce("creating", "starting create")
	request, err := cr.prepare(ctx)
	if err != nil {
		return err
	}
	machine, err := cr.provide(ctx, request)
	if err != nil {
		return err
	}
	if cr.result = machine.brief(); cr.options.deploys() && cr.powersOn() {
		err = cr.deploy(ctx, machine.Machine)
	} else if cr.Site.Kind.Adopts {
		err = cr.tryLogin(ctx, machine.Machine)
	}
	if err == nil {
		err = cr.record.finish()
	}
	if err != nil {
		return err
	}
	cr.announce("created", "created instance", "instance_id", machine.ID)
	return nil
}

func (cr *creation) powersOn() bool { return cr.Settings.Get("power_on") != false }

// prepare leaves no new record if it fails, or a later run would take another's machine of this name for its own unfinished one.
func (cr *creation) prepare(ctx context.Context) (r driver.Request, err error) {
	if !cr.record.unfinished() {
		defer func() {
			if err != nil {
				err = errors.Join(err, cr.record.finish())
			}
		}()
	}
	r = driver.Request{Name: cr.Name, Profile: cr.Profile, Settings: cr.Settings, Made: func(what string) { cr.made = append(cr.made, what) }}
	if r.Token, err = cr.record.begin(); err != nil {
		return r, err
	}
	if cr.options.deploys() {
		if err := cr.makeKey(ctx); err != nil {
			return r, err
		}
	}
	if r.UserData, err = cr.userData(ctx); err != nil {
		return r, err
	}
	return r, cr.checkSize(r.UserData)
}

// checkSize refuses user data before an interface or an address is made for a machine that the cloud will not take.
func (cr *creation) checkSize(userData string) error {
	kind := cr.Site.Kind
	if cr.resumed || kind.UserDataLimit == 0 || len(userData) <= kind.UserDataLimit {
		return nil
	}
	hint := "shorten it, or have it download the rest"
	if cr.options.deploys() && cr.options.Method == byCloudInit {
		hint = "that includes the script which installs the minion, with its keys and file_map: shorten it, or set deploy_method to ssh"
	}
	return diag.Errorf(diag.Config, cr.Settings.Pos("userdata_file").Or(cr.Settings.Pos("userdata")).Or(cr.Pos),
		"the user data has %d bytes, and %s takes %d", len(userData), kind.Name, kind.UserDataLimit).WithHint("%s", hint)
}

// ownUserData returns what the options give, or nil. As in Salt's openstack, userdata may be a file's name too.
func (cr *creation) ownUserData() (*diag.Source, error) {
	option, file := "userdata_file", cr.options.UserDataFile
	if text := cr.options.UserData; file == "" && filepath.IsAbs(text) && !strings.Contains(text, "\n") {
		option, file = "userdata", text
	} else if file == "" {
		return &diag.Source{Name: "userdata", Text: text}, nil
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, driver.Wrong(cr.Settings, option, "names a file that cannot be read: %v", err)
	}
	return diag.NewSource(file, data)
}

func (cr *creation) userData(ctx context.Context) (string, error) {
	source, err := cr.ownUserData()
	if err != nil {
		return "", err
	}
	text := source.Text
	if renderer := cr.options.UserDataRenderer; text != "" && value.Truthy(renderer) {
		if text, err = cr.cloud.RenderText(ctx, source, value.Str(renderer)); err != nil {
			return "", err
		}
	}
	if cr.options.deploys() && cr.options.Method == byCloudInit {
		return cr.withInstaller(text)
	}
	return text, nil
}

// provide returns the machine once it runs, and has an address if SSH will need one.
func (cr *creation) provide(ctx context.Context, r driver.Request) (machine found, _ error) {
	if cr.Site.Kind.Adopts {
		return found{Machine: driver.Machine{Name: cr.Name, ID: cr.id, Image: cr.Profile, State: "running", Public: []string{cr.adoptedHost()}}}, nil
	}
	d, err := cr.cloud.open(ctx, cr.Site)
	if err == nil && !cr.resumed {
		cr.announce("requesting", "requesting instance")
		_ = os.Remove(cr.record.hostKeys()) // of a machine that has gone since
		cr.requested = true
		err = d.Create(ctx, r)
	}
	if err != nil {
		return machine, err
	}
	cr.announce("querying", "querying instance")
	if finisher, ok := d.(driver.Finisher); ok {
		if machine, err = cr.await(ctx, func(f found) bool { return f.Phase != driver.Changing }); err == nil {
			err = finisher.Finish(ctx, r, machine.Machine)
		}
		if err != nil {
			return machine, err
		}
	}
	needsAddress := cr.options.deploys() && cr.options.Method == bySSH
	return cr.await(ctx, func(f found) bool {
		return !cr.powersOn() || f.Phase == driver.Running && (!needsAddress || cr.options.address(f.Machine) != "")
	})
}

func (cr *creation) adoptedHost() string { return cmp.Or(cr.options.Host, cr.Name) }

// await bears with a cloud that does not list a new machine at once.
func (cr *creation) await(ctx context.Context, ready func(found) bool) (machine found, err error) {
	machine.State = "not listed"
	err = driver.Await(ctx, cr.options.IPTimeout, cr.options.IPInterval, func() (bool, error) {
		same, err := cr.cloud.at(ctx, cr.Site, cr.Name)
		if len(same) > 1 {
			return false, ambiguous(cr.Name, same)
		} else if len(same) == 0 {
			return false, err
		}
		if machine = same[0]; machine.Phase == driver.Broken {
			return false, fmt.Errorf("its state is %s: destroy it, and try again", machine.State)
		}
		return ready(machine), nil
	})
	if errors.Is(err, driver.ErrTimeout) {
		err = fmt.Errorf("%w for it to run and have an address (see wait_for_ip_timeout and ssh_interface); it is %s", err, machine.State)
	}
	return machine, err
}
