package ssh

import (
	"errors"
	"io"
	"strconv"

	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS] TARGET FUNCTION [ARGUMENTS]

Run a function over SSH on the hosts of the roster that TARGET matches. They need no minion and no Python.`

func newFlags(stdout, stderr io.Writer) *flags.Set {
	set := flags.New("salt-ssh", synopsis, config.Master, stdout, stderr)
	set.LogOption = "ssh_log_file"
	addTargets(set)
	set.Switch("raw", "r", "raw_shell", "run a shell command in place of a function")
	set.Alias("raw-shell", "raw")
	set.Number("max-procs", "", "ssh_max_procs", "work on `N` hosts at a time (default 25)")
	set.Text("jid", "", "jid", "give the job this `ID`")
	set.Text("no-parse", "", "no_parse", "keep the arguments with these `NAMES`, joined by commas, as text")
	set.Switch("pre-flight", "", "ssh_run_pre_flight", "run the roster's ssh_pre_flight script even on a host that has been visited")
	set.Switch("wipe", "w", "ssh_wipe", "remove the program and its cache from the host afterwards")
	set.Switch("rand-thin-dir", "W", "rand_thin_dir", "use a new folder on the host, and remove it afterwards")
	set.Switch("regen-thin", "t", "regen_thin", "upload the program even to a host that has it")
	set.Alias("thin", "regen-thin")
	addLogin(set)
	set.Switch("static", "s", "static", "print all returns together, at the end")
	set.Switch("verbose", "v", "verbose", "print the job's id")
	set.AddOutput()
	set.Bool("refresh", false, "changes nothing: grains and pillar are always fresh")
	set.Alias("refresh-cache", "refresh")
	set.String("extra-filerefs", "", "changes nothing: a host can fetch any of the master's `FILES`")
	for _, name := range []string{"min-extra-modules", "thin-extra-modules", "python2-bin", "python3-bin"} {
		set.String(name, "", "changes nothing: no `PYTHON` is sent to a host")
	}
	return set
}

func addTargets(set *flags.Set) {
	for _, flag := range [][4]string{
		{"list", "L", "list", "a list of ids: web1,db1"},
		{"pcre", "E", "pcre", "a regular expression over ids"},
		{"grain", "G", "grain", "one of the roster's grains and a glob: site:north"},
		{"grain-pcre", "P", "grain_pcre", "one of the roster's grains and a regular expression"},
		{"nodegroup", "N", "nodegroup", "a name from the option ssh_list_nodegroups"},
	} {
		set.BoolFuncP(flag[0], flag[1], "TARGET is "+flag[3], func(string) error {
			if chosen := set.Overrides.Text("selected_target_option"); chosen != "" && chosen != flag[2] {
				return errors.New("another flag has already said how to read the target")
			}
			set.Overrides.Set("selected_target_option", flag[2])
			return nil
		})
	}
	set.Refuse("range", "R", "it has no range targets")
	set.Text("delimiter", "", "delimiter", "`TEXT` stands between the keys in a target (default :)")
	set.Switch("hosts", "H", "list_hosts", "list the roster's hosts, and run nothing")
	set.Text("roster", "", "roster", "find hosts in the rosters with these `NAMES`: flat (the default), scan or sshconfig")
	set.Text("roster-file", "", "roster_file", "read the flat roster from `FILE` (default roster, in the configuration folder)")
	set.Switch("update-roster", "", "ssh_update_roster", "add a host that is not in the flat roster to it")
	set.Text("scan-ports", "", "ssh_scan_ports", "scan these `PORTS`, joined by commas (default 22)")
	set.Checked("scan-timeout", "", "ssh_scan_timeout", "give each port so many `SECONDS` (default 0.01)", func(text string) (value.Value, error) {
		seconds, err := strconv.ParseFloat(text, 64)
		if err != nil || seconds <= 0 {
			return nil, errors.New("give a number of seconds above 0")
		}
		return seconds, nil
	})
}

func addLogin(set *flags.Set) {
	set.Text("user", "", "ssh_user", "log in as `NAME`, unless the roster says otherwise (default root)")
	set.Text("priv", "", "ssh_priv", "use the private key in `FILE`, which is made if it is missing")
	set.Text("priv-passwd", "", "ssh_priv_passwd", "unlock it with `PASSPHRASE`")
	set.Switch("identities-only", "", "ssh_identities_only", "do not try the agent's other keys")
	set.Text("passwd", "", "ssh_passwd", "use `PASSWORD` to log in, and for sudo")
	set.Switch("askpass", "", "ssh_askpass", "ask for that password, which keeps it out of the list of processes")
	set.Switch("key-deploy", "", "ssh_key_deploy", "add the key to each host's authorized_keys")
	set.Switch("sudo", "", "ssh_sudo", "run the function through sudo")
	set.Switch("ignore-host-keys", "i", "ignore_host_keys", "trust and remember the key of a new host, and only warn of one that has changed: it still gets its pillar")
	set.Switch("no-host-keys", "", "no_host_keys", "neither check nor remember host keys")
	options := value.NewList()
	set.Checked("ssh-option", "", "ssh_options", "set an `OPTION` as ssh -o does; may be repeated", func(text string) (value.Value, error) {
		options.Append(text)
		return options, nil
	})
	set.Text("remote-port-forwards", "", "ssh_remote_port_forwards", "forward these `PORTS`, joined by commas, as ssh -R does")
}
