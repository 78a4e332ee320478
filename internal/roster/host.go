package roster

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/diag"
	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/sdb"
	"github.com/brine-project/brine/internal/ssh/config"
	"github.com/brine-project/brine/internal/value"
)

// AgentForwarding is the Key of a Host that is offered only the agent's keys and OpenSSH's usual ones.
const AgentForwarding = "agent-forwarding"

// A Host is one entry of a roster, with the defaults filled in.
type Host struct {
	ID             string        `arg:"id"`
	Address        string        `arg:"host"`
	Port           int           `arg:"port"`
	User           string        `arg:"user"`
	Password       string        `arg:"passwd"`
	Key            string        `arg:"priv"`
	Passphrase     string        `arg:"priv_passwd"`
	IdentitiesOnly bool          `arg:"identities_only"`
	Timeout        time.Duration `arg:"timeout"`
	Options        []string      `arg:"ssh_options"`
	Forwards       string        `arg:"remote_port_forwards"`

	Sudo     bool   `arg:"sudo"`
	SudoUser string `arg:"sudo_user"`
	Terminal bool   `arg:"tty"`
	Path     string `arg:"set_path"`
	Umask    *Umask `arg:"cmd_umask"`
	Dir      string `arg:"thin_dir"`
	NoWipe   bool   `arg:"disable_wipe"`
	WinRM    bool   `arg:"winrm"`

	PreFlight     string      `arg:"ssh_pre_flight"`
	PreFlightArgs value.Value `arg:"ssh_pre_flight_args"`

	Grains        *value.Dict `arg:"grains"`
	MinionOptions *value.Dict `arg:"minion_opts"`
	MineFunctions *value.Dict `arg:"mine_functions"`
}

// A Umask is a number, or Python's text for one, such as 0o027.
type Umask int

// UnmarshalValue implements bind.Unmarshaler.
func (u *Umask) UnmarshalValue(v value.Value) error {
	mask, err := strconv.ParseUint(value.Str(v), 0, 9)
	if err != nil {
		return errors.New("must be a umask, such as 0o027")
	}
	*u = Umask(mask)
	return nil
}

// DefaultKey returns the key of hosts that name none.
func DefaultKey(opts *value.Dict) string {
	if key := opts.Text("ssh_priv"); key != "" {
		return key
	}
	home := config.ExpandHome("~/.ssh/id_rsa")
	if _, err := os.Stat(home); err == nil && value.Truthy(opts.Get("ssh_use_home_key")) {
		return home
	}
	return filepath.Join(opts.Text("pki_dir"), "ssh", "salt-ssh.rsa")
}

// defaults are what the options ssh_* and their flags say, under roster_defaults.
func (r Roster) defaults() *value.Dict {
	defaults := value.DictOf("priv", DefaultKey(r.Opts), "ssh_options", r.Opts.Get("ssh_options"))
	for _, name := range strings.Fields("user port passwd priv_passwd timeout sudo sudo_user identities_only remote_port_forwards") {
		defaults.Put(value.Entry{Key: name, Value: r.Opts.Get("ssh_" + name), Pos: r.Opts.Pos("ssh_" + name)})
	}
	defaults.Update(r.Opts.Dict("roster_defaults"))
	return defaults
}

// hostOf reads an entry, which is a mapping or just an address.
func (r Roster) hostOf(ctx context.Context, e value.Entry) (h Host, err error) {
	id, fields := value.Str(e.Key), r.defaults()
	if err := pki.CheckID(id); err != nil {
		return h, diag.At(diag.Config, e.Pos, err)
	}
	switch given := e.Value.(type) {
	case *value.Dict:
		r.warnOfMisspelling(given)
		fields.Update(given)
	case string:
		if strings.ContainsAny(given, " \t") {
			return h, diag.Errorf(diag.Config, e.Pos, "'%s' is no address for %s", given, id).WithHint("write each setting as `name: value`")
		}
		fields.Set("host", given)
	default:
		return h, diag.Errorf(diag.Config, e.Pos, "%s must have an address or a mapping, not %s", id, value.Describe(given)).
			WithHint("indent its host, user and other settings beneath it")
	}
	for _, name := range fields.Names() {
		if ref, ok := sdb.Find(fields.Get(name), r.Opts); ok {
			found, err := ref.Get(ctx)
			if err != nil {
				return h, diag.At(diag.Config, fields.Pos(name), err)
			}
			fields.Set(name, found)
		}
	}
	if err := bind.Decode(fields, &h); err != nil {
		return h, err
	}
	if h.ID, h.Address = id, strings.Trim(h.Address, "[]"); h.Address == "" {
		h.Address = id
	}
	if h.WinRM {
		return h, diag.Errorf(diag.Config, fields.Pos("winrm"), "Brine does not support winrm: install a minion on %s", id)
	}
	if h.Port < 0 || h.Port > 65535 {
		return h, diag.Errorf(diag.Config, fields.Pos("port"), "the port of %s must be from 1 to 65535", id)
	}
	return h, nil
}

// warnOfMisspelling lets other keys be, as rosters carry data for other tools.
func (r Roster) warnOfMisspelling(given *value.Dict) {
	known := bind.SignatureOf[Host]().Names()
	elsewhere := map[string]string{"password": "passwd", "hostname": "host", "username": "user"}
	for _, name := range given.Names() {
		if nearest := cmp.Or(elsewhere[name], diag.Nearest(name, known)); nearest != "" && !slices.Contains(known, name) {
			r.Log.Warn(given.Pos(name).String() + ": a roster has no setting '" + name + "': did you mean '" + nearest + "'?")
		}
	}
}
