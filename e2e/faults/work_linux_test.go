//go:build integration

package faults

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/jobs"
)

const (
	fileSize     = 200_000
	fileVersions = 3
)

// witnessScript is read by the shell of each job that acts. It writes what it does to a file that no fault touches.
// The job's id is the last word of its process's command line. If that process has just been killed, the shell does nothing.
const witnessScript = `job=$(tr '\0' '\n' </proc/$PPID/cmdline | tail -n 1)
case $job in '' | *[!0-9]*) exit 1 ;; esac
witness() { echo "$1 $job $` + nodeVariable + ` $2" >>%q; }
begin() { witness began "$1"; }
end() { witness ended "$1"; echo "finished $job"; }
`

const siteSLS = `begin: {cmd.run: [name: '. %s; begin']}
%s/{{ grains.id }}/managed: {file.managed: [source: 'salt://version{{ pillar.version }}']}
end: {cmd.run: [name: '. %[1]s; end']}
`

const schedulePillar = `schedule:
  tick: {function: cmd.run, seconds: 3, args: ['. %s; begin scheduled; end scheduled'], kwargs: {python_shell: true}}
`

func (f *fleet) script() string      { return filepath.Join(f.dir, "witness.sh") }
func (f *fleet) witnessPath() string { return filepath.Join(f.logs, "witness") }

func (f *fleet) writeTree() {
	write(f.witnessPath(), "")
	write(f.script(), fmt.Sprintf(witnessScript, f.witnessPath()))
	write(f.dir+"/salt/site.sls", fmt.Sprintf(siteSLS, f.script(), f.dir))
	write(f.dir+"/pillar/top.sls", "base: {'*': [schedule]}")
	write(f.dir+"/pillar/schedule.sls", fmt.Sprintf(schedulePillar, f.script()))
	for version := range fileVersions {
		text := strings.Repeat(fmt.Sprintln("version", version), fileSize/10+version)
		write(fmt.Sprint(f.dir, "/salt/version", version), text)
		f.history.Versions = append(f.history.Versions, digest([]byte(text)))
	}
}

// shell is a call that runs a command between the witness's two marks.
func (f *fleet) shell(command string) client.Call {
	return client.Call{Function: "cmd.run", Args: []client.Value{fmt.Sprintf(". %s; begin; %s; end", f.script(), command)}}
}

func (f *fleet) drawCommand(random *rand.Rand) client.Command {
	calls := []client.Call{
		{Function: "test.ping"},
		f.shell("true"),
		f.shell(fmt.Sprintf("sleep %.1f", 2*random.Float64())),
		{Function: "state.sls", Args: []client.Value{"site"}, Kwargs: client.DictOf("concurrent", true, "pillar", client.DictOf("version", random.IntN(fileVersions)))},
	}
	targets := []client.Target{{Expression: "*"}, {Expression: "role:web", Type: client.Grain}, {Expression: f.minions[random.IntN(len(f.minions))].name}}
	return client.Command{Target: targets[random.IntN(len(targets))], Calls: []client.Call{calls[random.IntN(len(calls))]}}
}

// streamJobs publishes through any master until ctx ends, and then waits for the outcomes.
func (f *fleet) streamJobs(ctx context.Context, random *rand.Rand) {
	const interval, mostAtOnce = 150 * time.Millisecond, 100
	var clients sync.WaitGroup
	defer clients.Wait()
	places := make(chan struct{}, mostAtOnce)
	for ; ctx.Err() == nil; time.Sleep(interval) {
		master, command := f.masters[random.IntN(len(f.masters))], f.drawCommand(random)
		places <- struct{}{}
		clients.Go(func() {
			f.ask(master, command)
			<-places
		})
	}
}

// ask runs a command as salt does, and puts it in the history. A master that is down gives no Publication.
func (f *fleet) ask(master *node, command client.Command) (p Publication) {
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	run, err := must(client.New(master.configDir())).Run(ctx, command)
	if err != nil {
		return p
	}
	defer run.Close()
	p = Publication{Job: run.ID, Acts: command.Calls[0].Function != "test.ping", Targets: run.Minions}
	for ret, err := range run.Returns(ctx) {
		if err == nil {
			p.Outcomes = append(p.Outcomes, Outcome{ret.Minion, jobs.Outcome(ret.Outcome)})
		}
	}
	f.note(func(h *History) { h.Published = append(h.Published, p) })
	return p
}
