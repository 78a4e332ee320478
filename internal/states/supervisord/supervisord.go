// Package supervisord holds the states for the programs that Supervisor runs.
package supervisord

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/supervisord"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/value"
)

type module struct{ host *machine.View }

// New returns the module's states.
func New(host *machine.View) []*state.Function {
	m := module{host}
	return []*state.Function{
		state.Watchable("running", m.planRunning, m.planRestart, fn.Doc{Summary: "Have Supervisor run a program. A watch restarts it.", Example: "worker:\n  supervisord.running:\n    - update: true"}),
		state.Declare("dead", m.planDead, fn.Doc{Summary: "Have a program stopped.", Example: "worker:\n  supervisord.dead"}),
	}
}

type programArgs struct {
	Name string `arg:"name,required" doc:"A process, or a group followed by a colon."`
	supervisord.Control
	Extra *value.Dict `arg:",extra"`
}

func (a programArgs) name() string { return strings.TrimSuffix(a.Name, "*") }

// count returns how many of the program's processes are up, and how many are not.
func (m module) count(ctx context.Context, a programArgs) (up, down int, _ error) {
	if err := machine.Word("a program's name", a.Name); err != nil {
		return 0, 0, err
	}
	if running, ok := machine.Assumed[bool](m.host, "supervised "+a.name()); ok && running {
		return 1, 0, nil
	} else if ok {
		return 0, 1, nil
	}
	processes, err := a.Status(ctx, m.host, "")
	if err != nil {
		return 0, 0, state.Missing("%v", err)
	}
	for _, p := range processes {
		switch {
		case p.Name != a.name() && (!strings.HasSuffix(a.name(), ":") || !strings.HasPrefix(p.Name, a.name())):
		case p.State == "RUNNING" || p.State == "STARTING":
			up++
		default:
			down++
		}
	}
	return up, down, nil
}

// step runs commands, each a verb with any name, after which the program is running or not.
func (m module) step(a programArgs, running bool, doing string, commands ...[]string) state.Step {
	effect := m.host.Change("supervised "+a.name(), running, func(ctx context.Context) error {
		for _, words := range commands {
			result, err := a.Run(ctx, m.host, words[0], words[1:]...)
			failures := slices.DeleteFunc(machine.Lines(result.Stdout), func(line string) bool {
				return !strings.Contains(line, "ERROR") || strings.Contains(line, "already") || strings.Contains(line, "not running")
			})
			if err == nil && (len(failures) > 0 || result.Code != 0 && !strings.Contains(result.Stdout, "ERROR")) {
				err = fmt.Errorf("supervisorctl %s failed: %s", strings.Join(words, " "), result.Stdout)
			}
			if err != nil {
				return err
			}
		}
		return nil
	})
	return state.Step{Would: "To do: " + doing, Did: doing, Effect: effect, Changes: value.DictOf(a.name(), doing), Sweeping: true}
}

type runningArgs struct {
	programArgs
	Restart *bool `arg:"restart" doc:"Restart it even if it runs; by default only a watch does."`
	Update  bool  `arg:"update" doc:"First put a changed configuration into effect."`
}

func (m module) planRestart(ctx context.Context, run *state.Run, a runningArgs) (state.Plan, error) {
	if a.Restart == nil {
		a.Restart = new(true)
	}
	return m.planRunning(ctx, run, a)
}

func (m module) planRunning(ctx context.Context, _ *state.Run, a runningArgs) (state.Plan, error) {
	up, down, err := m.count(ctx, a.programArgs)
	if err != nil {
		return state.Plan{}, err
	}
	name, kind := a.name(), "service"
	if strings.HasSuffix(name, ":") {
		kind = "group"
	}
	plan, start := state.Settled("%s is running", name), []string{"start", name}
	edited, err := m.edited(ctx, a)
	if len(edited) > 0 {
		plan.Steps = []state.Step{m.step(a.programArgs, true, "Updating supervisor", []string{"update"})}
	}
	group, _, _ := strings.Cut(name, ":")
	switch {
	case slices.Contains(edited, group): // the update restarts it, unless it is not to start by itself
		plan.Steps = []state.Step{m.step(a.programArgs, true, "Updating supervisor", []string{"update"}, start)}
	case up+down == 0:
		plan.Steps = append(plan.Steps, m.step(a.programArgs, true, "Adding service: "+name+" Starting: "+name, []string{"reread"}, []string{"add", name}, start))
	case down > 0:
		plan.Steps = append(plan.Steps, m.step(a.programArgs, true, "Starting "+kind+": "+name, start))
	case a.Restart != nil && *a.Restart:
		plan.Steps = append(plan.Steps, m.step(a.programArgs, true, "Restarting "+kind+": "+name, []string{"restart", name}))
	}
	return plan, err
}

// edited lists the groups that an update would touch. Rereading starts and stops nothing.
func (m module) edited(ctx context.Context, a runningArgs) (groups []string, _ error) {
	if _, assumed := machine.Assumed[bool](m.host, "supervised "+a.name()); assumed || !a.Update {
		return nil, nil
	}
	result, err := a.Run(ctx, m.host, "reread")
	if err == nil && result.Code != 0 {
		return nil, errors.New(result.Stdout)
	}
	for _, line := range machine.Lines(result.Stdout) {
		if group, _, ok := strings.Cut(line, ": "); ok {
			groups = append(groups, group)
		}
	}
	return groups, err
}

func (m module) planDead(ctx context.Context, _ *state.Run, a programArgs) (state.Plan, error) {
	if a.BinEnv == "" && machine.Need(ctx, "supervisorctl") != nil {
		return state.Settled("Supervisor is not installed"), nil
	}
	if up, _, err := m.count(ctx, a); up == 0 {
		return state.Settled("%s is not running", a.Name), err
	}
	return state.Steps(m.step(a, false, "Stopping service: "+a.name(), []string{"stop", a.name()})), nil
}
