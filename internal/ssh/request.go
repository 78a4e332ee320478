package ssh

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-project/brine/internal/bind"
	"github.com/brine-project/brine/internal/roster"
	"github.com/brine-project/brine/internal/value"
)

// Raw is the Function of a shell command. Its arguments are joined by spaces, as ssh joins them.
const Raw = "ssh._raw"

// commandLine makes the command of a Raw job. JSON and forms make a number of a word such as 5.
func commandLine(args bind.Args) string {
	var words []string
	for _, arg := range args.Positional {
		words = append(words, value.Str(arg))
	}
	for name, arg := range args.Keywords.All() {
		words = append(words, value.Str(name)+"="+value.Str(arg))
	}
	return strings.Join(words, " ")
}

// ErrNoMatch has Salt's words, which scripts search for.
var ErrNoMatch = errors.New("No matching targets found in roster.") //nolint:revive,staticcheck // see above

// A Request is a job for the hosts of a roster.
type Request struct {
	Target   value.Value
	Kind     string // how to read Target; "" means glob
	Function string
	Args     bind.Args
	// Options are laid over the master's. Those of a remote caller must come from CallerOptions.
	Options *value.Dict
	// Unlisted lets a Target that no roster matches be the name or address of a host.
	Unlisted bool

	JID      string // "" for a new one
	User     string
	Metadata *value.Dict
	// Permit, if set, is asked before any host is dialled.
	Permit func(hosts []string) error
}

// A Return is how a job ended on one host.
type Return struct {
	Host, JID string
	// Value is the function's result. A shell command, and any failure to get a result, give {stdout, stderr, retcode}.
	Value     value.Value
	Retcode   int
	Outputter string
	// Err says why there is no result.
	Err error
	// Fields is the return as Salt's SSH client gives it.
	Fields *value.Dict
}

// CallerOptions picks the options of a job out of the fields that a remote caller has sent. It refuses
// those by which the caller could run a command on the master, read its files or scan its network.
func CallerOptions(opts, fields *value.Dict) (*value.Dict, error) {
	allowed := strings.Fields(`ssh_user ssh_passwd ssh_port ssh_sudo ssh_sudo_user ssh_priv_passwd ssh_identities_only ssh_max_procs
		ssh_timeout ssh_wipe ssh_run_pre_flight rand_thin_dir regen_thin ignore_host_keys no_host_keys roster delimiter`)
	refused := strings.Fields("ssh_priv ssh_options ssh_remote_port_forwards ssh_key_deploy ssh_update_roster ssh_askpass ssh_log_file rosters saltfile")
	picked := value.NewDict(0)
	for _, name := range fields.Names() {
		if slices.Contains(allowed, name) {
			picked.Set(name, fields.Get(name))
		} else if slices.Contains(refused, name) && value.Truthy(fields.Get(name)) {
			return nil, fmt.Errorf("a remote caller may not set %s: put it in the roster or the master's configuration", name)
		}
	}
	if kind := cmp.Or(picked.Get("roster"), value.Value(roster.Flat)); kind != roster.Flat && kind != roster.SSHConfig {
		return nil, errors.New("a remote caller may choose only the roster flat or sshconfig")
	}
	if name := fields.Text("roster_file"); name != "" {
		file, err := findRoster(value.Listed(opts.Get("rosters")), strings.Trim(name, "/"))
		picked.Set("roster_file", file)
		return picked, err
	}
	return picked, nil
}

func findRoster(folders []value.Value, name string) (string, error) {
	for _, folder := range folders {
		file := filepath.Join(value.Str(folder), name)
		if _, err := os.Stat(file); err == nil && filepath.IsLocal(name) {
			return file, nil
		}
	}
	return "", fmt.Errorf("no folder in the master's option rosters has the roster '%s'", name)
}
