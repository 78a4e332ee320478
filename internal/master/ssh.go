package master

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"runtime"
	"strings"
	"sync"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/builtin/minion"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fileserver/git"
	"github.com/brine-project/brine/internal/host/scope"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/master/fileservice"
	"github.com/brine-project/brine/internal/master/masking"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/render"
	rosters "github.com/brine-project/brine/internal/roster"
	"github.com/brine-project/brine/internal/ssh"
	"github.com/brine-project/brine/internal/store"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// This file is the office's work for hosts that are reached over SSH.

// SSH runs a job on the hosts of a roster, records it, and yields their returns as they come.
// An error comes alone, and means that nothing was run.
func (o *Office) SSH(ctx context.Context, r ssh.Request) iter.Seq2[ssh.Return, error] {
	return func(yield func(ssh.Return, error) bool) {
		job, err := o.prepareSSH(ctx, r)
		if err != nil {
			yield(ssh.Return{}, err)
			return
		}
		served, _ := o.forGuests() // the roster has needed it
		record := openSSHRecord(ctx, o, job, served.secrets)
		defer record.close()
		refresh := sync.OnceFunc(func() { o.fetchRemotes(ctx, served) })
		commands := served.commands()
		for ret := range job.Run(ctx, func(ctx context.Context, id, name string, load *value.Dict) (value.Value, error) {
			command, known := commands[name]
			if !known {
				return nil, fmt.Errorf("a host of salt-ssh gets files, pillar and mine.get from the master, and not %.40s", name)
			}
			refresh()
			return command.run(ctx, id, load)
		}) {
			if !yield(record.add(ret), nil) {
				return
			}
		}
	}
}

func (o *Office) prepareSSH(ctx context.Context, r ssh.Request) (*ssh.Job, error) {
	r.JID, r.Kind, r.Metadata = cmp.Or(r.JID, o.ids.Next()), cmp.Or(r.Kind, "glob"), jobs.Caused(ctx, r.Metadata)
	hosts, err := o.Roster(r.Options)
	if err := cmp.Or(err, jobs.CheckID(r.JID)); err != nil {
		return nil, err
	}
	job, err := ssh.NewJob(ctx, r, hosts)
	if err == nil && r.Permit != nil {
		err = r.Permit(job.Hosts())
	}
	if err != nil {
		return nil, err
	}
	served, _ := o.forGuests() // the roster has needed it
	return job, served.judgeSSH(ctx, job)
}

// Roster returns the roster of salt-ssh, under options that are laid over the master's and may be nil.
func (o *Office) Roster(options *value.Dict) (rosters.Roster, error) {
	served, err := o.forGuests()
	opts := o.env.Opts.Clone()
	opts.Update(options)
	return rosters.Roster{Opts: opts, Log: o.env.Log, Render: func(ctx context.Context, source *diag.Source) (value.Value, error) {
		files := served.files.Client()
		job, err := minion.NewJob(minion.Environment{Opts: o.env.Opts, Grains: value.NewDict(0), Pillar: value.NewDict(0), Log: o.env.Log, Files: files})
		if err != nil {
			return nil, err
		}
		defer job.Close()
		return render.New(files, nil).Data(scope.Begin(ctx), job, render.Request{Source: source, Path: source.Name, Saltenv: "base"})
	}}, err
}

// openGuestContent keeps no grains or pillar: a roster's id may be a minion's too.
func (o *Office) openGuestContent() (*content, error) {
	opts, log := o.env.Opts, o.env.Log
	own, optionsErr := readOptions(opts)
	files, filesErr := fileserver.Open(opts, log)
	pillars, err := o.env.Pillars()
	rules, rulesErr := policy.Open(opts)
	context.AfterFunc(o.life, rules.Close)
	own.KeepMinionData = false
	secrets := masking.NewKeeper(own.SecretGlobs, wire.NewKey(), noMinionData{}, log)
	if found, err := o.records(); err == nil { // so that an orchestration masks them too
		secrets = found.roster.secrets
	}
	return &content{
		options: own, opts: opts, files: files, pillars: pillars, rules: rules, office: o, secrets: secrets, log: log,
		fileService: fileservice.New(files, own.HashType, log), renders: newTurns(4 * runtime.GOMAXPROCS(0)),
	}, errors.Join(optionsErr, filesErr, rulesErr, err)
}

// noMinionData stands in for a store that the user of salt-ssh cannot open.
type noMinionData struct{}

func (noMinionData) MinionData(context.Context, string) (store.MinionData, error) {
	return store.MinionData{}, store.ErrNotFound
}

// fetchRemotes does for each job what a daemon, of which there may be none, does now and then.
func (o *Office) fetchRemotes(ctx context.Context, c *content) {
	if _, err := git.UpdateAll(ctx, append(c.files.Remotes(), c.pillars.Remotes()...)); err != nil {
		o.env.Log.Warn("The hosts get what was last fetched", "error", err)
	}
}

// gatherOverSSH is dispatch.Master's SSH.
func (o *Office) gatherOverSSH(ctx context.Context, user string, r dispatch.Request) (all []client.Return, _ error) {
	if r.Batch != "" || r.Subset != 0 || r.Retries != 0 || r.Returners != "" {
		return nil, errors.New("batch, subset, retries and ret cannot be used with ssh: ssh_max_procs limits how many hosts work at a time")
	}
	options := value.NewDict(0)
	for name, text := range map[string]string{"roster": r.Roster, "delimiter": r.Delimiter} {
		if text != "" {
			options.Set(name, text)
		}
	}
	request := ssh.Request{Target: r.Target, Kind: strings.ToLower(r.Kind), Function: r.Function, Args: r.Args, Options: options, User: user, Metadata: r.Metadata}
	for ret, err := range o.SSH(ctx, request) {
		if errors.Is(err, ssh.ErrNoMatch) {
			break
		} else if err != nil {
			return nil, err
		}
		if ret.Err != nil {
			ret.Value = ret.Err.Error()
		}
		all = append(all, client.Return{
			Minion: ret.Host, JID: ret.JID, Outcome: client.Returned, Retcode: ret.Retcode, Value: ret.Value, Outputter: ret.Outputter, Event: ret.Fields,
		})
	}
	return all, nil
}
