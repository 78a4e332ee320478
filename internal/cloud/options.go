package cloud

import (
	"cmp"
	"errors"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/cloud/bootstrap"
	"github.com/brine-project/brine/internal/cloud/driver"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/value"
)

// Options are those of a machine that every driver takes.
type Options struct {
	Deploy       bool        `arg:"deploy" default:"true"`
	MakeMinion   bool        `arg:"make_minion" default:"true"`
	Method       string      `arg:"deploy_method" default:"ssh"`
	MinionURL    string      `arg:"minion_url"`
	Minion       *value.Dict `arg:"minion"`
	Grains       *value.Dict `arg:"grains"`
	CloudGrains  bool        `arg:"enable_cloud_grains" default:"true"`
	MasterFinger string      `arg:"master_finger"`
	KeySize      int         `arg:"keysize" default:"4096"`
	Sync         string      `arg:"sync_after_install"`
	StartAction  string      `arg:"start_action"`
	Requires     []string    `arg:"requires"`
	ShowOutput   bool        `arg:"display_ssh_output" default:"true"`
	// The minion's configuration is always written.
	ForceConfig bool `arg:"force_minion_config"`
	// A new machine's host key is never kept.
	DeleteHostKeys bool `arg:"delete_sshkeys"`

	UserData         string      `arg:"userdata"`
	UserDataFile     string      `arg:"userdata_file"`
	UserDataRenderer value.Value `arg:"userdata_template"`

	Interface     string        `arg:"ssh_interface"`
	AzuresWord    string        `arg:"bootstrap_interface"`
	IPTimeout     time.Duration `arg:"wait_for_ip_timeout" default:"1200"`
	IPInterval    time.Duration `arg:"wait_for_ip_interval" default:"5"`
	Delay         time.Duration `arg:"bootstrap_delay"`
	MinionTimeout time.Duration `arg:"wait_for_minion_timeout" default:"600"`

	Script     string      `arg:"script" default:"bootstrap-salt"`
	ScriptArgs scriptArgs  `arg:"script_args"`
	ScriptEnv  value.Value `arg:"script_env,unsupported"`
	MakeMaster bool        `arg:"make_master,unsupported"`
	MakeSyndic bool        `arg:"make_syndic,unsupported"`
	UseFQDN    bool        `arg:"use_fqdn,unsupported"`
	UseWinRM   bool        `arg:"use_winrm,unsupported"`

	bootstrap.Login
	bootstrap.Extras
}

const (
	bySSH       = "ssh"
	byCloudInit = "cloud-init"
)

func (o *Options) deploys() bool { return o.Deploy && o.MakeMinion }

// Check implements driver.Checker.
func (o *Options) Check(settings *value.Dict) error {
	var errs []error
	wrong := func(is bool, option, format string, args ...any) {
		if is {
			errs = append(errs, driver.Wrong(settings, option, format, args...))
		}
	}
	wrong(o.Method != bySSH && o.Method != byCloudInit, "deploy_method", "must be ssh or cloud-init")
	wrong(o.Method == byCloudInit && o.MinionURL == "", "deploy_method", "needs minion_url: the folder from which machines download brine-minion-linux-ARCH")
	wrong(o.KeySize < pki.MinBits || o.KeySize > pki.MaxBits, "keysize", "must be from %d to %d", pki.MinBits, pki.MaxBits)
	wrong(!slices.Contains([]string{"", "public_ips", "private_ips", "floating_ips", "fixed_ips"}, o.Interface), "ssh_interface", "must be public_ips or private_ips")
	wrong(!slices.Contains([]string{"", "public", "private"}, o.AzuresWord), "bootstrap_interface", "must be public or private")
	wrong(!slices.Contains([]string{"", "all", "modules", "states", "grains"}, o.Sync), "sync_after_install", "must be all, modules, states or grains")
	wrong(o.Sync != "" && o.MinionTimeout == 0, "sync_after_install", "needs a wait_for_minion_timeout")
	wrong(o.StartAction != "" && o.MinionTimeout == 0, "start_action", "needs a wait_for_minion_timeout")
	wrong(o.Script != "" && strings.TrimSuffix(o.Script, ".sh") != "bootstrap-salt", "script", "must be bootstrap-salt: run your own commands with inline_script")
	wrong(o.ScriptArgs.proxied && o.MinionURL != "", "script_args", "has -H, but the download from minion_url uses no proxy of Brine's")
	if o.deploys() {
		errs = append(errs, o.CheckFiles(settings))
	}
	if o.deploys() && o.Method == bySSH {
		errs = append(errs, o.CheckKey(settings))
	}
	return errors.Join(errs...)
}

// address returns the one to log in to, or "" while there is none. IPv4 comes first.
func (o *Options) address(m driver.Machine) string {
	candidates := slices.Concat(m.Public, m.Private)
	switch cmp.Or(o.Interface, o.AzuresWord) {
	case "public_ips", "floating_ips", "public":
		candidates = m.Public
	case "private_ips", "fixed_ips", "private":
		candidates = m.Private
	}
	for _, text := range candidates {
		if address, _ := netip.ParseAddr(text); address.Is4() {
			return cmp.Or(o.Host, text)
		}
	}
	return cmp.Or(o.Host, cmp.Or(candidates...))
}

// minionID returns the id that a machine's minion will have.
func minionID(name string, minion *value.Dict) string {
	if id := minion.Get("id"); id != nil {
		name = value.Str(id)
	}
	if domain := minion.Text("append_domain"); domain != "" {
		name += "." + domain
	}
	return name
}
