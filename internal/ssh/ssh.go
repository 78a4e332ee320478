// Package ssh runs jobs on hosts that have no minion. It logs in, uploads brine-minion unless
// the host has it, starts that, and answers its requests as a master would.
package ssh

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"net"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/jobs"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/roster"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/ssh/dial"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

// The statuses of a host without a result: Salt's for one that needs an operator's answer, and OpenSSH's.
const (
	statusUnanswered  = 254
	statusUnreachable = 255
)

// Serve answers a request of the host id for files, pillar or the like.
type Serve func(ctx context.Context, id, command string, load *value.Dict) (value.Value, error)

type options struct {
	AtOnce         int    `arg:"ssh_max_procs" default:"25"`
	ConfigFile     string `arg:"ssh_config_file"`
	KnownHosts     string `arg:"known_hosts_file"`
	IgnoreHostKeys bool   `arg:"ignore_host_keys"`
	NoHostKeys     bool   `arg:"no_host_keys"`
	DeployKey      bool   `arg:"ssh_key_deploy"`
	UpdateRoster   bool   `arg:"ssh_update_roster"`
	PreFlight      bool   `arg:"ssh_run_pre_flight"`

	ProgramsDir string `arg:"ssh_programs_dir"`
	CacheDir    string `arg:"cachedir"`
	Reupload    bool   `arg:"regen_thin"`
	Wipe        bool   `arg:"ssh_wipe"`
	RandomDir   bool   `arg:"rand_thin_dir"`

	Grains         *value.Dict `arg:"ssh_grains"`
	MinionOptions  *value.Dict `arg:"ssh_minion_opts"`
	MineFunctions  *value.Dict `arg:"mine_functions"`
	MaxMessageSize int         `arg:"max_message_size" default:"134217728"`
}

// A Job is a Request whose hosts have been found.
type Job struct {
	Request
	hosts    []roster.Host
	unlisted bool

	options  options
	roster   roster.Roster
	log      *slog.Logger
	dialer   *dial.Dialer
	programs *programs
	serve    Serve
	mine     *mine
}

// NewJob looks up the target. The roster's Opts are the job's options.
func NewJob(ctx context.Context, r Request, hosts roster.Roster) (_ *Job, err error) {
	j := &Job{Request: r, roster: hosts, log: hosts.Log}
	if err := bind.Decode(hosts.Opts, &j.options); err != nil {
		return nil, err
	}
	if j.options.AtOnce < 1 {
		return nil, diag.Errorf(diag.Config, hosts.Opts.Pos("ssh_max_procs"), "ssh_max_procs must be at least 1")
	}
	if j.hosts, err = j.findHosts(ctx); err != nil {
		return nil, err
	}
	if key := roster.DefaultKey(hosts.Opts); key != roster.AgentForwarding && j.anyUses(key) {
		if err := dial.EnsureKey(config.ExpandHome(key)); err != nil {
			j.log.Warn("salt-ssh has no key of its own: give --priv, or a pki_dir that this user can write", "error", err)
		}
	}
	j.programs, j.mine = &programs{dir: j.options.ProgramsDir, cacheDir: j.options.CacheDir}, newMine(j)
	j.dialer, err = dial.New(j.options.ConfigFile, j.log)
	return j, err
}

func (j *Job) findHosts(ctx context.Context) ([]roster.Host, error) {
	hosts, err := j.roster.Match(ctx, j.Target, j.Kind)
	if err != nil || len(hosts) > 0 {
		return hosts, err
	}
	address, _ := j.Target.(string)
	if !j.Unlisted || j.Kind != "glob" || address == "" || strings.ContainsAny(address, "*?[/") {
		return nil, ErrNoMatch
	}
	host, err := j.roster.Unlisted(ctx, address)
	if err != nil {
		return nil, err
	}
	if host.ID != address { // user@id
		if hosts, err = j.roster.Match(ctx, host.ID, j.Kind); len(hosts) == 1 {
			hosts[0].User = host.User
			return hosts, err
		}
	}
	if _, err := net.DefaultResolver.LookupHost(ctx, host.Address); err != nil {
		return nil, ErrNoMatch
	}
	j.unlisted = true
	return []roster.Host{host}, nil
}

func (j *Job) anyUses(key string) bool {
	return slices.ContainsFunc(j.hosts, func(h roster.Host) bool { return h.Key == key })
}

// Hosts returns the ids of the hosts.
func (j *Job) Hosts() (ids []string) {
	for _, h := range j.hosts {
		ids = append(ids, h.ID)
	}
	return ids
}

// Load returns the job as a master publishes one.
func (j *Job) Load() *value.Dict {
	load := value.DictOf("jid", j.JID, "fun", j.Function, "arg", jobs.Pack(j.Args), "tgt", j.Target, "tgt_type", j.Kind, "user", j.User)
	if j.Metadata != nil {
		load.Set("metadata", j.Metadata)
	}
	return load
}

// Run yields one Return for each host, as they come. It may be called once.
func (j *Job) Run(ctx context.Context, serve Serve) iter.Seq[Return] {
	return func(yield func(Return) bool) {
		j.serve = serve
		defer j.dialer.Close()
		if j.Function != Raw {
			go j.programs.prepareOwn()
		}
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		j.mine.life = ctx
		returns := make(chan Return)
		go func() {
			eachHost(j.hosts, make(chan struct{}, j.options.AtOnce), func(h roster.Host) { returns <- j.describe(h, j.runOn(ctx, h)) })
			close(returns)
		}()
		wanted := true
		for ret := range returns {
			if wanted = wanted && yield(ret); !wanted {
				cancel()
			}
		}
	}
}

// eachHost calls do for as many hosts at a time as turns has room for.
func eachHost(hosts []roster.Host, turns chan struct{}, do func(roster.Host)) {
	var all sync.WaitGroup
	for _, h := range hosts {
		turns <- struct{}{}
		all.Go(func() {
			defer func() { <-turns }()
			do(h)
		})
	}
	all.Wait()
}

func (j *Job) runOn(ctx context.Context, h roster.Host) Return {
	v, err := j.logIn(ctx, h)
	if err != nil {
		return failure(err, statusUnreachable)
	}
	defer v.conn.Close()
	if err := v.settleIn(); err != nil {
		return failure(err, 1)
	}
	if ret := v.preFlight(); ret.Retcode != 0 {
		return ret
	}
	if j.Function == Raw {
		return v.shell(commandLine(j.Args), nil)
	}
	return v.run(ctx, value.DictOf("job", j.Load()), func(ctx context.Context, command string, load *value.Dict) (value.Value, error) {
		if command == "_mine_get" {
			return j.mine.get(ctx, h, load)
		}
		return j.answer(ctx, h, command, load)
	})
}

// answer does not let a host deny the grains that the roster gives it, as pillar may be aimed by those.
func (j *Job) answer(ctx context.Context, h roster.Host, command string, load *value.Dict) (value.Value, error) {
	switch command {
	case "_pillar", policy.Command:
		j.layGrains(h, load)
	case "_master_tops":
		opts := load.Dict("opts").Clone()
		j.layGrains(h, opts)
		load.Set("opts", opts)
	}
	return j.serve(ctx, h.ID, command, load)
}

// layGrains lays those of ssh_grains and the roster over the field grains.
func (j *Job) layGrains(h roster.Host, fields *value.Dict) {
	grains := fields.Dict("grains").Clone()
	grains.Update(j.options.Grains)
	grains.Update(h.Grains)
	fields.Set("grains", grains.Copy())
}

func (j *Job) logIn(ctx context.Context, h roster.Host) (*visit, error) {
	t := dial.Target{Host: h.Address, Password: h.Password, Passphrase: h.Passphrase, Forwards: target.IDs(h.Forwards)}
	set := func(name, text string, wanted bool) {
		if wanted {
			t.Options = append(t.Options, config.Option{Name: name, Text: proc.Quote(text)})
		}
	}
	_, noKnownHosts := os.Stat(j.options.KnownHosts)
	set("stricthostkeychecking", "no", j.options.IgnoreHostKeys || j.options.NoHostKeys)
	set("userknownhostsfile", os.DevNull, j.options.NoHostKeys)
	set("globalknownhostsfile", os.DevNull, j.options.NoHostKeys)
	set("userknownhostsfile", j.options.KnownHosts, noKnownHosts == nil)
	set("port", strconv.Itoa(h.Port), h.Port != 0)
	set("user", h.User, h.User != "")
	set("identityfile", h.Key, h.Key != "" && h.Key != roster.AgentForwarding)
	set("identitiesonly", "yes", h.IdentitiesOnly)
	for _, line := range h.Options {
		t.Options = append(t.Options, parseOption(line))
	}
	set("connecttimeout", fmt.Sprintf("%.0f", math.Ceil(h.Timeout.Seconds())), h.Timeout > 0)
	conn, err := j.dialer.Dial(ctx, t)
	if ctx.Err() != nil && err != nil {
		err = errors.New("ssh: the job was stopped before the host was reached")
	}
	return &visit{job: j, host: h, conn: conn}, err
}

// parseOption allows for the quotes around a whole option that Salt's shell needs.
func parseOption(line string) config.Option {
	if words, err := proc.Split(line); err == nil && len(words) == 1 && strings.ContainsAny(line[:1], `"'`) {
		line = words[0]
	}
	return config.ParseOption(line)
}

func output(stdout, stderr string, status int) Return {
	return Return{Value: value.DictOf("stdout", stdout, "stderr", stderr, "retcode", status), Retcode: status}
}

func failure(err error, status int) Return {
	ret := output("", err.Error(), status)
	if errors.Is(err, dial.ErrUnknownHost) {
		ret = output(err.Error(), "", statusUnanswered)
	}
	ret.Err = err
	return ret
}

func (j *Job) describe(h roster.Host, ret Return) Return {
	ret.Host, ret.JID = h.ID, j.JID
	ret.Fields = value.DictOf("return", ret.Value, "retcode", ret.Retcode)
	if streams, ok := ret.Value.(*value.Dict); ok && (ret.Err != nil || j.Function == Raw) {
		ret.Fields = streams.Clone()
	}
	ret.Fields.Update(value.DictOf("id", h.ID, "jid", j.JID, "fun", j.Function, "fun_args", jobs.Pack(j.Args)))
	if ret.Outputter != "" {
		ret.Fields.Set("out", ret.Outputter)
	}
	return ret
}
