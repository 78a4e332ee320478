package nr

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/device"
	"github.com/brine-project/brine/internal/device/netconf"
	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/pyre"
	"github.com/brine-project/brine/internal/value"
)

type netconfArgs struct {
	Call   string `arg:"call,required" doc:"get, get_config, edit_config, commit, transaction, rpc...; dir lists all."`
	Plugin string `arg:"plugin,keyword" default:"ncclient" doc:"Whose connection_options to use: ncclient, or scrapli for scrapli_netconf."`
	common
	Arguments *value.Dict `arg:",extra" doc:"The call's, under the names of ncclient or scrapli_netconf."`
}

func (m module) netconf(ctx context.Context, job *fn.Job, a netconfArgs) (value.Value, error) {
	p := protocol[*netconf.Session]{
		function: "nr.nc", connection: "ncclient", task: "ncclient_call", open: netconf.Open, calls: netconfCalls(),
		templates: []string{"rpc", "config", "data", "filter", "filter_", "rpc_command"},
	}
	if err := device.OneOf("plugin", strings.ToLower(a.Plugin), "ncclient", "scrapli"); err != nil {
		return nil, err
	} else if strings.EqualFold(a.Plugin, "scrapli") {
		p.connection, p.task = "scrapli_netconf", "scrapli_netconf_call"
	}
	return p.run(ctx, m, job, a.common, a.Call, a.Arguments)
}

func netconfCalls() map[string]operation[*netconf.Session] {
	discard := readCall(func(ctx context.Context, s *netconf.Session, _ fn.NoArgs) (string, error) { return s.Discard(ctx) }).once()
	return map[string]operation[*netconf.Session]{
		"connected":           readCall(func(_ context.Context, s *netconf.Session, _ fn.NoArgs) (bool, error) { return s.Alive(), nil }),
		"server_capabilities": readCall(ncCapabilities),
		"get":                 readCall(ncGet),
		"get_config":          readCall(ncGetConfig),
		"get_schema":          readCall(ncGetSchema),
		"validate":            readCall(ncValidate),
		"lock":                readCall(ncLocking((*netconf.Session).Lock)).once(),
		"unlock":              readCall(ncLocking((*netconf.Session).Unlock)).once(),
		"discard":             discard,
		"discard_changes":     discard,
		"edit_config":         writeCall(ncEditConfig),
		"copy_config":         writeCall(ncCopyConfig),
		"commit":              writeCall(ncCommit),
		"transaction":         writeCall(ncTransaction),
		"rpc":                 writeCall(ncRPC),
		"dispatch":            writeCall(ncRPC),
	}
}

type datastoreName struct{ netconf.Datastore }

// UnmarshalValue implements bind.Unmarshaler.
func (d *datastoreName) UnmarshalValue(v value.Value) (err error) {
	if d.Datastore, err = netconf.DatastoreNamed(value.Str(v)); err != nil {
		return errors.New("must name a datastore, such as running or candidate")
	}
	return nil
}

type ncCapabilitiesArgs struct {
	Glob string `arg:"capab_filter" default:"*"`
}

func ncCapabilities(_ context.Context, s *netconf.Session, a ncCapabilitiesArgs) ([]string, error) {
	return slices.DeleteFunc(slices.Clone(s.Capabilities()), func(c string) bool { return !pyre.Fnmatch(a.Glob, c) }), nil
}

type ncQueryArgs struct {
	Filter        []string `arg:"filter"`
	Kind          string   `arg:"ftype"`
	ScrapliFilter string   `arg:"filter_"`
	ScrapliKind   string   `arg:"filter_type"`
	WithDefaults  string   `arg:"with_defaults"`
	DefaultType   string   `arg:"default_type"`
}

func (a ncQueryArgs) query() (netconf.Query, error) {
	kind, text := cmp.Or(a.Kind, a.ScrapliKind, "subtree"), a.ScrapliFilter
	switch len(a.Filter) {
	case 0:
	case 1:
		text = a.Filter[0]
	case 2:
		kind, text = a.Filter[0], a.Filter[1]
	default:
		return netconf.Query{}, mistake("'filter' must be a text, or a list of its type and its text")
	}
	filter, err := netconf.NewFilter(kind, text)
	return netconf.Query{Filter: filter, WithDefaults: cmp.Or(a.WithDefaults, a.DefaultType)}, err
}

func ncGet(ctx context.Context, s *netconf.Session, a ncQueryArgs) (string, error) {
	q, err := a.query()
	if err != nil {
		return "", err
	}
	return s.Get(ctx, q)
}

type ncSourceArgs struct {
	Source datastoreName `arg:"source"`
}

type ncGetConfigArgs struct {
	ncSourceArgs
	ncQueryArgs
}

func ncGetConfig(ctx context.Context, s *netconf.Session, a ncGetConfigArgs) (string, error) {
	q, err := a.query()
	if err != nil {
		return "", err
	}
	return s.GetConfig(ctx, cmp.Or(a.Source.Datastore, netconf.Running()), q)
}

type ncSchemaArgs struct {
	Identifier string `arg:"identifier,required"`
	Version    string `arg:"version"`
	Format     string `arg:"format"`
}

func ncGetSchema(ctx context.Context, s *netconf.Session, a ncSchemaArgs) (string, error) {
	return s.GetSchema(ctx, a.Identifier, a.Version, a.Format)
}

func ncValidate(ctx context.Context, s *netconf.Session, a ncSourceArgs) (string, error) {
	return s.Validate(ctx, cmp.Or(a.Source.Datastore, netconf.Candidate()))
}

type ncTargetArgs struct {
	Target datastoreName `arg:"target"`
}

func ncLocking(do func(*netconf.Session, context.Context, netconf.Datastore) (string, error)) func(context.Context, *netconf.Session, ncTargetArgs) (string, error) {
	return func(ctx context.Context, s *netconf.Session, a ncTargetArgs) (string, error) {
		return do(s, ctx, cmp.Or(a.Target.Datastore, netconf.Candidate()))
	}
}

type ncEditOptions struct {
	DefaultOperation string `arg:"default_operation"`
	TestOption       string `arg:"test_option"`
	ErrorOption      string `arg:"error_option"`
	Format           string `arg:"format,unsupported" default:"xml"`
}

type ncEditArgs struct {
	Config string `arg:"config,required"`
	ncTargetArgs
	ncEditOptions
	DryRun bool `arg:"dry_run"`
}

func (a ncEditArgs) edit() (netconf.Edit, error) {
	config, err := netconf.ParseFragment("config", a.Config)
	return netconf.Edit{Target: a.Target.Datastore, Config: config, DefaultOperation: a.DefaultOperation, TestOption: a.TestOption, ErrorOption: a.ErrorOption}, err
}

func ncEditConfig(ctx context.Context, s *netconf.Session, a ncEditArgs) (value.Value, device.Effect, error) {
	edit, err := a.edit()
	if err != nil {
		return nil, device.Effect{}, err
	} else if a.DryRun {
		return transact(ctx, s, netconf.Transaction{Edit: edit, DryRun: true})
	}
	return s.EditConfig(ctx, edit)
}

type ncTransactionArgs struct {
	ncEditArgs
	Validate      bool          `arg:"validate" default:"true"`
	Confirmed     bool          `arg:"confirmed" default:"true"`
	ConfirmWithin int           `arg:"confirm_delay" default:"60"`
	ConfirmAfter  time.Duration `arg:"commit_final_delay" default:"1"`
	EditArguments *value.Dict   `arg:"edit_arg"`
	EditRPC       string        `arg:"edit_rpc,unsupported" default:"edit_config"`
	CommitArgs    *value.Dict   `arg:"commit_arg,unsupported"`
}

func ncTransaction(ctx context.Context, s *netconf.Session, a ncTransactionArgs) (value.Value, device.Effect, error) {
	options := value.DictOf("default_operation", a.DefaultOperation, "test_option", a.TestOption, "error_option", a.ErrorOption)
	options.Update(a.EditArguments)
	err := device.ReadOptions("edit_arg", options, &a.ncEditOptions)
	if a.Confirmed && a.ConfirmAfter >= time.Duration(a.ConfirmWithin)*time.Second {
		err = mistake("commit_final_delay must be shorter than confirm_delay, or the device would undo the commit")
	}
	edit, editErr := a.edit()
	if err = cmp.Or(err, editErr); err != nil {
		return nil, device.Effect{}, err
	}
	return transact(ctx, s, netconf.Transaction{
		Edit: edit, Validate: a.Validate, Confirmed: a.Confirmed, ConfirmWithin: a.ConfirmWithin, ConfirmAfter: a.ConfirmAfter, DryRun: a.DryRun,
	})
}

func transact(ctx context.Context, s *netconf.Session, t netconf.Transaction) (value.Value, device.Effect, error) {
	steps, effect, err := s.Transact(ctx, t)
	shown := value.NewList()
	for _, step := range steps {
		shown.Append(value.DictOf(step.Name, step.Reply))
	}
	if err != nil {
		shown.Append(value.DictOf("error", err.Error()))
	}
	return shown, effect, err
}

type ncCopyArgs struct {
	Source datastoreName `arg:"source,required"`
	Target datastoreName `arg:"target,required"`
}

func ncCopyConfig(ctx context.Context, s *netconf.Session, a ncCopyArgs) (value.Value, device.Effect, error) {
	return s.CopyConfig(ctx, a.Source.Datastore, a.Target.Datastore)
}

type ncCommitArgs struct {
	Confirmed bool   `arg:"confirmed"`
	Timeout   int    `arg:"timeout"`
	Persist   string `arg:"persist"`
	PersistID string `arg:"persist_id"`
}

func ncCommit(ctx context.Context, s *netconf.Session, a ncCommitArgs) (value.Value, device.Effect, error) {
	return s.Commit(ctx, netconf.Commit(a))
}

type ncRPCArgs struct {
	Data    string `arg:"data"`
	RPC     string `arg:"rpc"`
	Command string `arg:"rpc_command"`
	Scrapli string `arg:"filter_"`
}

func ncRPC(ctx context.Context, s *netconf.Session, a ncRPCArgs) (value.Value, device.Effect, error) {
	request, err := netconf.ParseFragment("the RPC", cmp.Or(a.Data, a.RPC, a.Command, a.Scrapli))
	if err != nil {
		return nil, device.Effect{}, err
	}
	reply, err := s.RPC(ctx, request)
	return reply, device.Effect{}, err
}
