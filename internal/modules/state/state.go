// Package state has the functions that compile and run state trees.
package state

import (
	"context"
	"os"

	"github.com/brine-project/brine/internal/fileserver"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/policy"
	"github.com/brine-project/brine/internal/render"
	"github.com/brine-project/brine/internal/secret"
	"github.com/brine-project/brine/internal/state"
	"github.com/brine-project/brine/internal/state/runner"
	"github.com/brine-project/brine/internal/value"
)

// Data is where a run gets what is not in the state tree.
type Data interface {
	// FreshPillar compiles a pillar for the job's grains and environments.
	FreshPillar(ctx context.Context, job *fn.Job, override *value.Dict) (*value.Dict, error)
	FreshGrains(ctx context.Context, job *fn.Job) (*value.Dict, error)
	// Sync copies the tree's plug-ins of some kinds, or of "all", and returns by kind those that changed.
	Sync(ctx context.Context, envs, kinds []string, allow, deny *value.Dict) (map[string][]string, error)
	// ExternalTops returns master_tops' {saltenv: [name]}.
	ExternalTops(ctx context.Context, job *fn.Job) (*value.Dict, error)
}

// Needs is what the module is made from.
type Needs struct {
	Files    fileserver.Client
	Renderer *render.Renderer
	States   *fn.Registry[*state.Function]
	Host     runner.Host
	Data     Data
	Secrets  *secret.Set
	// Judge returns why a run may not begin, or nil.
	Judge func(context.Context, policy.Hearing) error
}

type module struct{ Needs }

// New returns the module's functions.
func New(needs Needs) []*fn.Function {
	m := module{needs}
	doc := fn.Docs("state")
	running := []*fn.Function{
		fn.Acting("apply", m.apply, doc("Apply SLS files or, without any, the highstate.", "apply web,db test=True")),
		fn.Acting("test", m.dryApply, doc("Show what state.apply would do.", "test web")),
		fn.Acting("highstate", m.highstate, doc("Apply all that the top file gives this minion.", "highstate test=True")),
		fn.Acting("apply_plan", m.applyPlan, doc("Apply states only if state.plan still gives the same seal; brine apply calls it.", "apply_plan web seals='{web1: SEAL}'")),
		fn.Acting("top", m.top, doc("Apply a highstate from another top file.", "top rescue.sls")),
		fn.Acting("sls", m.sls, doc("Apply SLS files.", `sls web pillar='{"port": 8080}'`)),
		fn.Acting("sls_id", m.slsID, doc("Apply one ID of SLS files, and what it requires.", "sls_id nginx web")),
		fn.Acting("single", m.single, doc("Apply one state function.", "single pkg.installed name=curl")),
		fn.Acting("high", m.high, doc("Apply high data.", `high '{"curl": {"pkg": ["installed"]}}'`)),
		fn.Acting("template", m.template, doc("Apply an SLS file that is on the minion.", "template /root/fix.sls")),
		fn.Acting("template_str", m.templateText, doc("Apply an SLS text.", "template_str 'curl: pkg.installed'")),
	}
	for _, f := range running {
		f.ShownAs("highstate")
	}
	running = append(running, brakeFunctions()...)
	// Showing renders templates, which may call anything, so none of these is read-only.
	return append(append(running, eventFunctions(os.Stdout)...),
		fn.Acting("plan", m.plan, doc("Show what state.apply would do, with digests that hold a later run to it; brine plan calls it.", "plan web")),
		fn.Acting("low", m.low, doc("Apply one chunk of low data.", `low '{"state": "pkg", "fun": "installed", "name": "curl"}'`)),
		fn.Acting("show_sls", m.showSLS, doc("Show the high data of SLS files.", "show_sls web")),
		fn.Acting("show_low_sls", m.showLowSLS, doc("Show the states of SLS files, in order.", "show_low_sls web")),
		fn.Acting("show_highstate", m.showHighstate, doc("Show the high data of the highstate.", "show_highstate")),
		fn.Acting("show_lowstate", m.showLowstate, doc("Show the states of the highstate, in order.", "show_lowstate")),
		fn.Acting("show_states", m.showStates, doc("List the SLS files of the highstate.", "show_states")),
		fn.Acting("show_state_usage", m.showUsage, doc("List the SLS files that the top file names, and those that it does not.", "show_state_usage")),
		fn.Acting("show_top", m.showTop, doc("Show what the top file gives this minion.", "show_top")),
		fn.Acting("sls_exists", m.slsExists, doc("Report whether SLS files exist and compile.", "sls_exists web")),
		fn.Acting("id_exists", m.idExists, doc("Report whether SLS files declare all of the IDs.", "id_exists nginx web")),
		fn.ReadOnly("running", underWay, doc("Describe the state run that is under way, if any.", "running")),
		fn.Acting("disable", disable, doc("Refuse SLS files or state functions until they are enabled.", "disable highstate")),
		fn.Acting("enable", enable, doc("Undo state.disable.", "enable highstate")),
		fn.ReadOnly("list_disabled", listDisabled, doc("List what state.disable was given.", "list_disabled")),
	)
}
