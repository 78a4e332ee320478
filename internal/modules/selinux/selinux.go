// Package selinux reads and changes SELinux's mode, booleans, modules and labels.
package selinux

import (
	"cmp"
	"context"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/host/machine"
	"github.com/brine-project/brine/internal/modules/file/source"
	"github.com/brine-project/brine/internal/value"
)

type module struct {
	Policy
	sources *source.Fetcher
}

// New returns the module's functions. Those that run semanage are not read-only, as it takes seconds.
func New(host *machine.View, sources *source.Fetcher) []*fn.Function {
	m, doc := module{Policy{host}, sources}, fn.Docs("selinux")
	return []*fn.Function{
		fn.ReadOnly("selinux_fs_path", m.fsPath, doc("Return where SELinux's file system is mounted.", "selinux_fs_path")),
		fn.ReadOnly("getenforce", mode(m.Running), doc("Return the running mode.", "getenforce")),
		fn.ReadOnly("getconfig", mode(m.Configured), doc("Return the mode for the next boot.", "getconfig")),
		fn.Acting("setenforce", m.setEnforce, doc("Set the mode, now and for later boots.", "setenforce enforcing")),
		fn.Acting("list_sebool", all(Booleans), doc("Describe every boolean.", "list_sebool")),
		fn.Acting("getsebool", getBoolean, doc("Describe a boolean.", "getsebool virt_use_usb")),
		fn.Acting("setsebool", setBoolean, doc("Set a boolean.", "setsebool virt_use_usb off")),
		fn.Acting("setsebools", setBooleans, doc("Set several booleans.", "setsebools '{virt_use_usb: on}'")),
		fn.Acting("list_semod", all(Modules), doc("Describe every policy module.", "list_semod")),
		fn.Acting("getsemod", getModule, doc("Describe a policy module.", "getsemod mysql")),
		fn.Acting("setsemod", setModule, doc("Enable or disable a policy module.", "setsemod nagios Disabled")),
		fn.Acting("install_semod", m.installModule, doc("Install a policy module from a file.", "install_semod salt://shop.pp")),
		fn.Acting("remove_semod", removeModule, doc("Remove a policy module.", "remove_semod shop")),
		fn.ReadOnly("filetype_id_to_string", fileKind, doc("Spell out the letter of a kind of file.", "filetype_id_to_string d")),
		fn.Acting("fcontext_get_policy", getFileRule, doc("Describe the rule for a pattern of paths.", "fcontext_get_policy /srv/www")),
		fn.Acting("fcontext_add_policy", addFileRule, doc("Add or change the rule for a pattern of paths.", "fcontext_add_policy /srv/www sel_type=etc_t")),
		fn.Acting("fcontext_delete_policy", deleteFileRule, doc("Delete the rule for a pattern of paths.", "fcontext_delete_policy /srv/www")),
		fn.Acting("fcontext_policy_is_applied", wrongLabels, doc("List the files whose labels are not the policy's.", "fcontext_policy_is_applied /srv/www")),
		fn.Acting("fcontext_apply_policy", relabel, doc("Give files the labels that the policy has for them.", "fcontext_apply_policy /srv/www")),
		fn.Acting("port_get_policy", getPortRule, doc("Describe the type that has a port.", "port_get_policy tcp/80")),
		fn.Acting("port_add_policy", addPortRule, doc("Give a port a type.", "port_add_policy tcp/8080 http_port_t")),
		fn.Acting("port_delete_policy", deletePortRule, doc("Delete the local rule for a port.", "port_delete_policy tcp/8080")),
	}
}

// OrNone makes None of a nil dict.
func OrNone(d *value.Dict) value.Value {
	if d == nil {
		return nil
	}
	return d
}

func textOrNone(text string) value.Value {
	if text == "" {
		return nil
	}
	return text
}

func (m module) fsPath(context.Context, *fn.Job, fn.NoArgs) (value.Value, error) {
	return textOrNone(m.mountPoint()), nil
}

func mode(read func() (Mode, error)) fn.Body[fn.NoArgs, value.Value] {
	return func(context.Context, *fn.Job, fn.NoArgs) (value.Value, error) {
		found, err := read()
		return textOrNone(string(found)), err
	}
}

type modeArgs struct {
	Mode Mode `arg:"mode,required" doc:"enforcing, permissive or disabled."`
}

func (m module) setEnforce(ctx context.Context, job *fn.Job, a modeArgs) (value.Value, error) {
	effects, err := m.SetMode(a.Mode)
	if err = cmp.Or(err, effects.Apply(ctx)); err != nil {
		return nil, err
	}
	return mode(m.Running)(ctx, job, fn.NoArgs{})
}

func all(list func(context.Context) (*value.Dict, error)) fn.Body[fn.NoArgs, *value.Dict] {
	return func(ctx context.Context, _ *fn.Job, _ fn.NoArgs) (*value.Dict, error) { return list(ctx) }
}

type booleanArgs struct {
	Name string `arg:"boolean,required" doc:"The boolean."`
}

func getBoolean(ctx context.Context, _ *fn.Job, a booleanArgs) (*value.Dict, error) {
	booleans, err := Booleans(ctx)
	return booleans.Dict(a.Name).Clone(), err
}

// Lasting says whether a boolean is set for later boots too.
type Lasting struct {
	Persist bool `arg:"persist" doc:"Keep the setting for later boots."`
}

type setBooleanArgs struct {
	booleanArgs
	Value Switch `arg:"value,required" doc:"on or off."`
	Lasting
}

func setBoolean(ctx context.Context, _ *fn.Job, a setBooleanArgs) (bool, error) {
	return true, SetBooleans(ctx, value.DictOf(a.Name, a.Value.String()), a.Persist)
}

type setBooleansArgs struct {
	Pairs *value.Dict `arg:"pairs,required" doc:"Booleans and their settings."`
	Lasting
}

func setBooleans(ctx context.Context, _ *fn.Job, a setBooleansArgs) (bool, error) {
	return true, SetBooleans(ctx, a.Pairs, a.Persist)
}

type moduleArgs struct {
	Name string `arg:"module,required" doc:"The module."`
}

func getModule(ctx context.Context, _ *fn.Job, a moduleArgs) (*value.Dict, error) {
	modules, err := Modules(ctx)
	return modules.Dict(a.Name).Clone(), err
}

type setModuleArgs struct {
	moduleArgs
	State Switch `arg:"state,required" doc:"Enabled or Disabled."`
}

func setModule(ctx context.Context, _ *fn.Job, a setModuleArgs) (bool, error) {
	return true, Semodule(a.State.Verb(), a.Name).Do(ctx)
}

func removeModule(ctx context.Context, _ *fn.Job, a moduleArgs) (bool, error) {
	return true, Semodule("remove", a.Name).Do(ctx)
}

type installArgs struct {
	Path string `arg:"module_path,required" doc:"A file of this host, or a salt:// URL."`
}

func (m module) installModule(ctx context.Context, job *fn.Job, a installArgs) (bool, error) {
	return true, Install(ctx, job, m.sources, source.Ref{URL: a.Path, Saltenv: cmp.Or(job.Opts().Text("saltenv"), "base")})
}

// Install installs the policy module in a file.
func Install(ctx context.Context, job *fn.Job, sources *source.Fetcher, ref source.Ref) error {
	file, err := sources.Locate(ctx, job, ref)
	if err != nil {
		return err
	}
	return Semodule("install", file.Path).Do(ctx)
}

type kindArgs struct {
	Letter string `arg:"filetype" default:"a" doc:"One of the letters afdcbslp."`
}

func fileKind(_ context.Context, _ *fn.Job, a kindArgs) (string, error) { return FileKind(a.Letter) }

func getFileRule(ctx context.Context, _ *fn.Job, a FileRule) (value.Value, error) {
	found, err := a.Find(ctx)
	if a.Unmet(found).Len() > 0 {
		return nil, err
	}
	return OrNone(found), err
}

func addFileRule(ctx context.Context, _ *fn.Job, a FileRule) (*value.Dict, error) {
	a.Kind = cmp.Or(a.Kind, "a")
	found, err := a.Find(ctx)
	if err != nil {
		return nil, err
	}
	return runAll(ctx, a.Command(Setting(found != nil)))
}

func deleteFileRule(ctx context.Context, _ *fn.Job, a FileRule) (*value.Dict, error) {
	return runAll(ctx, a.Command("delete"))
}

func wrongLabels(ctx context.Context, _ *fn.Job, a Labelling) (string, error) {
	report, _, err := a.Pending(ctx)
	return report, err
}

func relabel(ctx context.Context, _ *fn.Job, a Labelling) (*value.Dict, error) {
	_, changes, err := a.Pending(ctx)
	if err != nil {
		return nil, err
	}
	result, err := runAll(ctx, a.Command())
	if err == nil && changes.Len() > 0 {
		result.Set("changes", changes)
	}
	return result, err
}

func getPortRule(ctx context.Context, _ *fn.Job, a PortRule) (value.Value, error) {
	rule, err := a.Resolved()
	if err != nil {
		return nil, err
	}
	found, _, err := rule.Find(ctx)
	return OrNone(found), err
}

func addPortRule(ctx context.Context, _ *fn.Job, a PortRule) (*value.Dict, error) {
	rule, err := a.Resolved()
	if err != nil {
		return nil, err
	}
	_, taken, err := rule.Find(ctx)
	if err != nil {
		return nil, err
	}
	return runAll(ctx, rule.Command(Setting(taken)))
}

type deletePortArgs struct {
	Name     string `arg:"name,required" doc:"PROTOCOL/PORT, or a label if they are given apart."`
	Protocol string `arg:"protocol" doc:"tcp or udp."`
	Port     string `arg:"port" doc:"The port or range."`
}

func deletePortRule(ctx context.Context, _ *fn.Job, a deletePortArgs) (*value.Dict, error) {
	rule, err := PortRule{Name: a.Name, Protocol: a.Protocol, Port: a.Port}.Resolved()
	if err != nil {
		return nil, err
	}
	return runAll(ctx, rule.Command("delete"))
}
