// Package compliance is the runner that holds minions to a profile of checks.
package compliance

import (
	"context"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/compliance"
	"github.com/brine-project/brine/internal/dispatch"
	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/yaml"
)

// New returns the runner's functions.
func New() []*fn.Function {
	doc := fn.RunnerDocs("compliance")
	return []*fn.Function{
		fn.Acting("assess", act(compliance.Audit.Assess).run, doc("Report how minions stand against a profile of checks, and change nothing.", "assess 'web*'")),
		fn.Acting("remediate", act(compliance.Audit.Remediate).run,
			doc("Apply the states of the checks that minions fail, and report how they then stand.", "remediate 'web*' checks='sshd-*' batch=10%")),
	}
}

type auditArgs struct {
	Target  value.Value   `arg:"tgt,required" doc:"The minions."`
	Profile string        `arg:"profile" default:"linux" doc:"The built-in linux, or NAME for salt://compliance/NAME.yaml."`
	Kind    string        `arg:"tgt_type,keyword" default:"glob" doc:"How to read the target."`
	Checks  []string      `arg:"checks,keyword" doc:"Globs of the only checks to make."`
	All     bool          `arg:"all,keyword" doc:"List the checks that pass, too."`
	Saltenv string        `arg:"saltenv,keyword" default:"base" doc:"The environment of the profile, the exemptions and the states' sources."`
	Batch   string        `arg:"batch,keyword" doc:"How many minions work at a time: 3, or 10%."`
	Timeout time.Duration `arg:"timeout,keyword" doc:"Seconds before a silent minion of Salt's is asked after."`
}

type act func(compliance.Audit, context.Context, dispatch.Aim) (*compliance.Report, error)

func (do act) run(ctx context.Context, job *fn.Job, a auditArgs) (*value.Dict, error) {
	profile, err := a.load(ctx, job)
	if err != nil {
		return nil, err
	}
	audit := compliance.Audit{
		Profile: profile, Gather: dispatch.Of(ctx, job.Opts()).Gather, Manner: dispatch.Manner{Batch: a.Batch, Timeout: a.Timeout},
		Saltenv: a.Saltenv, Now: time.Now(),
	}
	report, err := do(audit, ctx, dispatch.Aim{Target: a.Target, Kind: a.Kind})
	if err != nil {
		return nil, err
	}
	if !report.Compliant() {
		job.SetRetcode(1)
	}
	return report.Value(a.All), nil
}

func (a auditArgs) load(ctx context.Context, job *fn.Job) (*compliance.Profile, error) {
	files, err := fileserver.Open(job.Opts(), job.Log)
	if err != nil {
		return nil, err
	}
	profile, err := compliance.Library{Files: files.Client(), Saltenv: a.Saltenv, Limits: yaml.LimitsFrom(job.Opts())}.Load(ctx, a.Profile)
	if err != nil || len(a.Checks) == 0 {
		return profile, err
	}
	return profile, profile.Narrow(strings.Split(strings.Join(a.Checks, ","), ","))
}
