// Package cloud is the runner that does what salt-cloud does, without asking first.
package cloud

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/cloud/program"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/value"
)

// New returns the runner's functions.
func New() []*fn.Function {
	doc := fn.RunnerDocs("cloud")
	return []*fn.Function{
		fn.Acting("list_images", list("list_images"), doc("List a provider's images.", "list_images my-ec2")),
		fn.Acting("list_sizes", list("list_sizes"), doc("List a provider's sizes of machine.", "list_sizes my-ec2")),
		fn.Acting("list_locations", list("list_locations"), doc("List a provider's locations.", "list_locations my-ec2")),
		fn.Acting("query", query("list_nodes"), doc("List the machines.", "query")),
		fn.Acting("full_query", query("list_nodes_full"), doc("List the machines in full.", "full_query")),
		fn.Acting("select_query", query("list_nodes_select"), doc("List the fields of the machines that query.selection names.", "select_query")),
		fn.Acting("profile", profile, doc("Create machines from a profile.", "profile small web1,web2")),
		fn.Acting("create", create, doc("Create machines without a profile.", "create my-ec2 web1 image=ami-12345678 size=t3.micro")),
		fn.Acting("map_run", mapRun, doc("Create the machines of a map that do not exist.", "map_run /etc/salt/web.map")),
		fn.Acting("destroy", destroy, doc("Destroy machines, and remove their keys.", "destroy web1,web2")),
		fn.Acting("action", action, doc("Start, stop, reboot or show machines.", "action reboot instance=web1")),
	}
}

// ask keeps the result of an order that failed in part, as it says what is left.
func ask(ctx context.Context, job *fn.Job, order ...value.Value) (*value.Dict, error) {
	result, err := program.Ask(ctx, job.Opts().Text("config_dir"), value.DictOf(order...))
	if err != nil && result.Len() > 0 {
		job.SetRetcode(1)
		job.Log.Error(err.Error())
		return result, nil
	}
	return result, err
}

// orNone keeps a nil dict out of an order.
func orNone(d *value.Dict) value.Value {
	if d == nil {
		return nil
	}
	return d
}

// names reads lists of names, any of which may hold several with commas between them.
func names(lists ...[]string) (*value.List, error) {
	all := strings.FieldsFunc(strings.Join(slices.Concat(lists...), ","), func(r rune) bool { return r == ',' })
	if len(all) == 0 {
		return nil, errors.New("no machine is named")
	}
	return value.Strings(all), nil
}

type listArgs struct {
	Provider string `arg:"provider" default:"all" doc:"The provider."`
}

func list(what string) fn.Body[listArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a listArgs) (*value.Dict, error) {
		return ask(ctx, job, "do", what, "provider", a.Provider)
	}
}

type queryArgs struct {
	Type string `arg:"query_type" doc:"list_nodes, list_nodes_full or list_nodes_select."`
}

func query(usual string) fn.Body[queryArgs, *value.Dict] {
	return func(ctx context.Context, job *fn.Job, a queryArgs) (*value.Dict, error) {
		if a.Type == "" {
			a.Type = usual
		} else if !slices.Contains([]string{"list_nodes", "list_nodes_full", "list_nodes_select"}, a.Type) {
			return nil, fmt.Errorf("query_type must be list_nodes, list_nodes_full or list_nodes_select, not '%s'", a.Type)
		}
		return ask(ctx, job, "do", a.Type)
	}
}

type profileArgs struct {
	Prof      string      `arg:"prof" doc:"The profile."`
	Instances []string    `arg:"instances" doc:"The machines' names."`
	Opts      *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
	Profile   string      `arg:"profile,keyword" doc:"Another name for prof."`
	Names     []string    `arg:"names,keyword" doc:"Another name for instances."`
	Overrides *value.Dict `arg:"vm_overrides,keyword" doc:"Options laid over the profile."`
	Parallel  bool        `arg:"parallel,keyword" doc:"Create them at the same time."`
	Options   *value.Dict `arg:",extra" doc:"More options laid over the profile."`
}

func withParallel(opts *value.Dict, parallel bool) *value.Dict {
	if opts = opts.Clone(); parallel {
		opts.Set("parallel", true)
	}
	return opts
}

func profile(ctx context.Context, job *fn.Job, a profileArgs) (*value.Dict, error) {
	machines, err := names(a.Instances, a.Names)
	if err != nil {
		return nil, err
	}
	options := a.Overrides.Clone()
	options.Update(a.Options)
	return ask(ctx, job, "do", "create", "profile", cmp.Or(a.Prof, a.Profile), "names", machines, "options", options, "config", withParallel(a.Opts, a.Parallel))
}

type createArgs struct {
	Provider  string      `arg:"provider,required" doc:"The provider."`
	Instances []string    `arg:"instances,required" doc:"The machines' names."`
	Opts      *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
	Options   *value.Dict `arg:",extra" doc:"What a profile would say."`
}

func create(ctx context.Context, job *fn.Job, a createArgs) (*value.Dict, error) {
	machines, err := names(a.Instances)
	if err != nil {
		return nil, err
	}
	return ask(ctx, job, "do", "create", "provider", a.Provider, "names", machines, "options", orNone(a.Options), "config", orNone(a.Opts))
}

type mapArgs struct {
	Path     string      `arg:"path" doc:"The map's file, or a salt:// URL."`
	Opts     *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
	Data     *value.Dict `arg:"map_data,keyword" doc:"The map itself, if there is no path."`
	Name     string      `arg:"map_pillar,keyword" doc:"The name of a map under maps, in opts or the file cloud, if there is neither path nor map_data."`
	Parallel bool        `arg:"parallel,keyword" doc:"Create the machines at the same time."`
	Hard     bool        `arg:"hard,keyword" doc:"Also destroy the machines that it does not list."`
}

func mapRun(ctx context.Context, job *fn.Job, a mapArgs) (*value.Dict, error) {
	if a.Path == "" && a.Data == nil && a.Name == "" {
		return nil, errors.New("give path, map_data or map_pillar")
	}
	if a.Path != "" && a.Data != nil {
		job.Log.Warn("map_data is not used, as path is given too")
	}
	if a.Name != "" && (a.Path != "" || a.Data != nil) {
		job.Log.Warn("map_pillar is not used, as path or map_data is given too")
	}
	return ask(ctx, job, "do", "create", "map", a.Path, "map_data", orNone(a.Data), "map_pillar", a.Name, "hard", a.Hard, "config", withParallel(a.Opts, a.Parallel))
}

type destroyArgs struct {
	Instances []string    `arg:"instances,required" doc:"The machines' names."`
	Opts      *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
}

func destroy(ctx context.Context, job *fn.Job, a destroyArgs) (*value.Dict, error) {
	machines, err := names(a.Instances)
	if err != nil {
		return nil, err
	}
	return ask(ctx, job, "do", "destroy", "names", machines, "config", orNone(a.Opts))
}

type actionArgs struct {
	Action    string      `arg:"func,required" doc:"start, stop, reboot or show_instance."`
	Map       string      `arg:"cloudmap" doc:"A map, whose machines are meant."`
	Instances []string    `arg:"instances" doc:"The machines' names."`
	Provider  string      `arg:"provider" doc:"Look only at this provider."`
	Instance  []string    `arg:"instance" doc:"One machine's name."`
	Opts      *value.Dict `arg:"opts" doc:"Options laid over the file cloud."`
}

func action(ctx context.Context, job *fn.Job, a actionArgs) (*value.Dict, error) {
	machines, err := names(a.Instances, a.Instance)
	if err != nil && a.Map == "" {
		return nil, err
	}
	return ask(ctx, job, "do", "action", "action", a.Action, "map", a.Map, "names", cmp.Or(machines, value.NewList()), "provider", a.Provider, "config", orNone(a.Opts))
}
