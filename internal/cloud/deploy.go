package cloud

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/brine-project/brine/internal/cloud/bootstrap"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/value"
)

// makeKey refuses to take the id of a minion that answers. One that does not is taken to be gone.
func (cr *creation) makeKey(ctx context.Context) (err error) {
	if cr.key, err = cr.record.minionKey(cr.options.KeySize); err != nil {
		return err
	}
	master := cr.cloud.Master
	if old := master.acceptedKey(cr.id); old == "" || old == cr.key {
		return nil
	}
	if master.isRunning() {
		if _, err := master.Call(ctx, cr.id, "test.ping"); err == nil {
			return diag.Errorf(diag.Argument, diag.Pos{}, "another machine is the minion %s, and answers", cr.id).
				WithHint("choose another name, or remove its key with: salt-key -d %s", cr.id)
		}
	}
	cr.cloud.Log.Warn("The minion " + cr.id + " does not answer, and the new machine's key will replace its own")
	return nil
}

// acceptKey takes the id of the machine that is to have the key, if that is known.
func (cr *creation) acceptKey(machine string) error {
	if err := cmp.Or(cr.record.noteMinion(cr.id), cr.cloud.Master.noteOwner(cr.id, cr.key, machine)); err != nil {
		return err
	}
	return cr.cloud.Master.accept(cr.id, cr.key)
}

func (cr *creation) minion() bootstrap.Minion {
	o := &cr.options
	config := value.DictOf("master", "salt", "log_level", "info", "hash_type", "sha256")
	finger := o.MasterFinger
	if finger == "" && o.MinionTimeout > 0 && !o.Minion.Has("hash_type") { // it is to answer this master, so it need trust no other
		finger = cr.cloud.Master.fingerprint()
	}
	if finger != "" {
		config.Set("master_finger", finger)
	}
	if config.Update(o.Minion); o.ScriptArgs.master != "" {
		config.Set("master", o.ScriptArgs.master)
	}
	config.Set("id", cr.id)
	config.Delete("append_domain") // the id has it
	grains := config.Dict("grains").Clone()
	config.Delete("grains")
	if grains.Update(o.Grains); o.CloudGrains {
		grains.Set("salt-cloud", value.DictOf("driver", cr.Site.Kind.Name, "provider", cr.Site.String(), "profile", cr.Profile, "name", cr.Name))
	}
	return bootstrap.Minion{Extras: o.Extras, Config: config, Grains: grains, KeyDir: cr.record.work()}
}

func (cr *creation) installer() (string, error) {
	builds, err := cr.cloud.builds()
	if err != nil {
		return "", err
	}
	return cr.minion().Script(builds, cr.options.MinionURL)
}

func (cr *creation) withInstaller(userData string) (string, error) {
	script, err := cr.installer()
	if err != nil {
		return "", err
	}
	return bootstrap.UserData(userData, script)
}

func (cr *creation) deploy(ctx context.Context, m driver.Machine) (err error) {
	if cr.options.Method == bySSH {
		err = cr.installOverSSH(ctx, m)
	} else {
		err = cr.acceptKey(m.ID)
	}
	if err != nil {
		return err
	}
	cr.result.Set("deployed", true)
	return cr.awaitMinion(ctx)
}

func (cr *creation) logIn(ctx context.Context, m driver.Machine) (*bootstrap.Session, error) {
	visit := bootstrap.Visit{Login: cr.options.Login, Log: cr.cloud.Log}
	if visit.Host = cr.options.address(m); cr.Site.Kind.Adopts {
		visit.Host = cr.adoptedHost()
	} else {
		visit.NewHostKeys = cr.record.hostKeys()
	}
	for _, users := range [][]string{cr.Site.Kind.Users, {"root"}} {
		if len(visit.Users) == 0 {
			visit.Users = users
		}
	}
	cr.announce("waiting_for_ssh", "waiting for ssh", "ip_address", visit.Host)
	if err := driver.Sleep(ctx, cr.options.Delay); err != nil {
		return nil, err
	}
	return visit.Connect(ctx)
}

// tryLogin is all that is done to a machine that exists and is to get no minion.
func (cr *creation) tryLogin(ctx context.Context, m driver.Machine) error {
	session, err := cr.logIn(ctx, m)
	if err == nil {
		session.Close()
	}
	return err
}

func (cr *creation) installOverSSH(ctx context.Context, m driver.Machine) error {
	session, err := cr.logIn(ctx, m)
	if err != nil {
		return err
	}
	defer session.Close()
	builds, err := cr.cloud.builds()
	if err = cmp.Or(err, cr.acceptKey(m.ID)); err != nil {
		return err
	}
	cr.announce("deploying", "executing deploy script", "host", session.Host)
	output, err := session.Install(cr.minion(), builds)
	if err != nil {
		return err
	}
	if output != "" && cr.options.ShowOutput {
		cr.cloud.Progress(cr.Name, output)
	}
	cr.announce("deploy_script", "deployed the minion at "+session.Host, "host", session.Host)
	return nil
}

func (cr *creation) awaitMinion(ctx context.Context) error {
	master := cr.cloud.Master
	if cr.options.MinionTimeout == 0 {
		return nil
	} else if !master.isRunning() {
		cr.cloud.Log.Warn("No master runs on this host, so nobody has asked whether " + cr.id + " answers")
		return nil
	}
	cr.announce("waiting_for_minion", "waiting for the minion to answer")
	var last error
	patience := time.Second // it grows, as a ping that a minion has just missed is not worth a long wait
	err := driver.Await(ctx, cr.options.MinionTimeout, 5*time.Second, func() (bool, error) {
		patience = min(2*patience, 30*time.Second)
		ctx, cancel := context.WithTimeout(ctx, patience)
		defer cancel()
		_, last = master.Call(ctx, cr.id, "test.ping")
		return last == nil, nil
	})
	if errors.Is(err, driver.ErrTimeout) {
		return diag.Errorf(diag.Execution, diag.Pos{}, "%w for the minion (see wait_for_minion_timeout): %v", err, last).
			WithHint("it looks for its master at %s; run 'brine-minion doctor' on it", value.Str(cr.minion().Config.Get("master")))
	}
	return err
}

// followUp runs the functions that a new minion is to begin with. Their failure leaves a machine that is finished.
func (cr *creation) followUp(ctx context.Context) error {
	if !cr.result.Has("deployed") {
		return nil
	}
	if kind := cr.options.Sync; kind != "" {
		if _, err := cr.cloud.Master.Call(ctx, cr.id, "saltutil.sync_"+kind); err != nil {
			return err
		}
	}
	if function := cr.options.StartAction; function != "" {
		cr.cloud.Progress(cr.Name, "running "+function)
		result, err := cr.cloud.Master.Call(ctx, cr.id, function)
		cr.result.Set("ret", result)
		return err
	}
	return nil
}

// script accepts a key for a machine that is installed by other means, and returns the script that it must run.
func (c *Cloud) script(ctx context.Context, o Order) (*value.Dict, error) {
	wanted, err := c.wanted(ctx, o)
	if err != nil {
		return nil, err
	}
	cr, err := c.newCreation(wanted[0])
	if err != nil {
		return nil, err
	} else if !cr.options.deploys() {
		return nil, diag.Errorf(diag.Config, cr.Pos, "there is no script for a machine that is to get no minion")
	} else if cr.options.MinionURL == "" {
		return nil, diag.Errorf(diag.Config, cr.Pos, "the option 'minion_url' is missing").
			WithHint("it is the folder from which the script downloads brine-minion-linux-ARCH")
	}
	release, err := cr.record.hold()
	if err != nil {
		return nil, err
	}
	defer release()
	if _, err := cr.prepare(ctx); err != nil {
		return nil, err
	}
	script, err := cr.installer()
	if err != nil {
		return nil, err
	}
	return value.DictOf("script", script), cmp.Or(cr.acceptKey(""), cr.record.finish())
}
