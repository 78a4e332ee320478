// Package plan is the commands brine plan and brine apply.
package plan

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/cli/salt"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/plan"
	"github.com/brine-project/brine/internal/target"
	"github.com/brine-project/brine/internal/value"
)

const exitFailure = 1

const planSynopsis = `[OPTIONS] TARGET [SLS] [KEY=VALUE]... [-o FILE]

Show what applying SLS names, joined by commas, or else the highstate would change on the minions that TARGET
matches, and save that for brine apply. The keys are saltenv, pillarenv, exclude, pillar, pillar_enc and queue.`

type planArgs struct {
	Target    string      `arg:"TARGET,required"`
	SLS       value.Value `arg:"mods"`
	Saltenv   string      `arg:"saltenv,keyword"`
	Pillarenv string      `arg:"pillarenv,keyword"`
	Exclude   string      `arg:"exclude,keyword"`
	Pillar    *value.Dict `arg:"pillar,keyword"`
	PillarEnc string      `arg:"pillar_enc,keyword"`
	Queue     bool        `arg:"queue,keyword"`
}

// Main runs brine plan with the words after its name, and returns the exit status.
func Main(ctx context.Context, argv []string, stdin io.Reader, stdout, stderr io.Writer) int {
	set := flags.New("brine plan", planSynopsis, config.Master, stdout, stderr)
	file := set.StringP("out-file", "o", "", "save the plan in `FILE`")
	risk := set.Bool("risk", false, "show each state's risk of failing, as learnt from the history of jobs")
	newFiles := set.Bool("new-files", false, "show the text of files that would be created, which the history of jobs then has too")
	salt.AddTargets(set, "LEGPIJSNC")
	set.Switch("no-color", "", "no_color", "never use colour")
	set.Switch("force-color", "", "force_color", "use colour even when not on a terminal")
	login.AddFlags(set, "a")
	if status, done := set.Parse(argv); done {
		return status
	}
	request, err := readRequest(set.Args())
	if err != nil {
		return set.Usagef("%v", err)
	}
	loaded, err := set.Load(ctx)
	if err != nil {
		return set.Fail(flags.ExitUsage, err)
	}
	defer loaded.Close()
	request.NewFiles = *newFiles
	request.Target.Type, request.Target.Delimiter = client.TargetType(loaded.Opts.Text("selected_target_option")), loaded.Opts.Text("delimiter")
	master, err := login.Client(ctx, loaded.Opts, stdin, stderr)
	if err != nil {
		return set.Fail(exitFailure, err)
	}
	proposal, err := plan.Make(ctx, master, request)
	if err != nil {
		return salt.Conclude(set, err, stdout, stderr)
	}
	show := newPrinter(stdout, loaded.Opts)
	if *risk {
		if show.risks, err = plan.Assess(ctx, master, proposal.Plan); err != nil {
			err = fmt.Errorf("the risks are unknown: %w", err)
		}
	}
	show.proposal(proposal)
	return salt.Conclude(set, errors.Join(err, save(proposal.Plan, *file, stdout), faultsOf(proposal)), stdout, stderr)
}

func readRequest(words []string) (plan.Request, error) {
	if len(words) == 0 {
		return plan.Request{}, errors.New("give a target, such as: brine plan 'web*' nginx -o nginx.plan")
	}
	given := args.Parse(words[1:], []string{"saltenv", "pillarenv", "exclude"})
	given.Positional = slices.Insert(given.Positional, 0, value.Value(words[0]))
	var a planArgs
	if err := bind.SignatureOf[planArgs]().Bind("brine plan", given, &a); err != nil {
		return plan.Request{}, err
	}
	request := plan.Request{
		Target:    client.Target{Expression: a.Target},
		States:    plan.Selection{Saltenv: a.Saltenv, Pillarenv: a.Pillarenv},
		Arguments: plan.Arguments{Pillar: a.Pillar, PillarEnc: a.PillarEnc, Queue: a.Queue},
	}
	if value.Truthy(a.SLS) {
		request.States.SLS = target.IDs(a.SLS)
	}
	if strings.ContainsAny(a.Exclude, "[{") {
		return request, errors.New("exclude takes SLS names, joined by commas")
	} else if a.Exclude != "" {
		request.States.Exclude = strings.Split(a.Exclude, ",")
	}
	return request, nil
}

func save(p *plan.Plan, path string, stdout io.Writer) error {
	switch {
	case path == "":
		return nil
	case len(p.Minions) == 0:
		return fmt.Errorf("no minion made a plan, so %s was not written", path)
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("the plan cannot be saved, as %s is not a file", path)
	}
	data, err := p.Encode()
	if err == nil {
		err = pki.WriteFile(path, data, 0o644)
	}
	if err != nil {
		return fmt.Errorf("the plan cannot be saved in %s: %w", path, err)
	}
	fmt.Fprintf(stdout, "Saved. To carry it out: brine apply %s\n", path)
	return nil
}

func faultsOf(p *plan.Proposal) (err error) {
	if len(p.Unplanned) > 0 {
		err = fmt.Errorf("the plan leaves out %s", count(len(p.Unplanned), "minion"))
	}
	if slices.ContainsFunc(p.Groups, func(g plan.Group) bool { return slices.ContainsFunc(g.Changes, plan.Change.Fails) }) {
		err = errors.Join(err, errors.New("some states would fail"))
	}
	return err
}
