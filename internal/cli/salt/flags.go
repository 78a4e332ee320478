package salt

import (
	"errors"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/brine-project/brine/client"
	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/cli/login"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS] TARGET FUNCTION [ARGUMENTS]

Run a function on the minions that TARGET matches, which is a glob over their ids unless a flag says otherwise.`

// settings are the options that shape one run, from flags, the Saltfile or the configuration.
type settings struct {
	TargetType string      `arg:"selected_target_option"`
	Delimiter  string      `arg:"delimiter"`
	Separator  string      `arg:"args_separator" default:","`
	NoParse    string      `arg:"no_parse"`
	Metadata   *value.Dict `arg:"metadata"`
	FromStdin  bool        `arg:"args_stdin"`

	Returners      string      `arg:"return"`
	ReturnerConfig string      `arg:"ret_config"`
	ReturnerKwargs *value.Dict `arg:"ret_kwargs"`

	Executors    []string    `arg:"module_executors"`
	ExecutorOpts *value.Dict `arg:"executor_opts"`

	Batch     value.Value   `arg:"batch"`
	BatchWait time.Duration `arg:"batch_wait"`
	SafeLimit int           `arg:"batch_safe_limit"`
	SafeSize  value.Value   `arg:"batch_safe_size" default:"8"`
	FailHard  bool          `arg:"failhard"`
	Subset    int           `arg:"subset"`
	Retries   int           `arg:"retries"`
	RetryWait time.Duration `arg:"retry_wait"`

	Hosts      bool `arg:"list_hosts"`
	Doc        bool `arg:"doc"`
	Async      bool `arg:"async"`
	Preview    bool `arg:"preview_target"`
	DumpConfig bool `arg:"config_dump"`

	Static      bool `arg:"static"`
	Verbose     bool `arg:"verbose"`
	ShowJID     bool `arg:"show_jid"`
	ShowTimeout bool `arg:"show_timeout" default:"true"`
	HideTimeout bool `arg:"hide_timeout"`
	Progress    bool `arg:"progress"`
	NoProgress  bool `arg:"no_progress"`
	Summary     bool `arg:"cli_summary"`
}

func newFlags(stdout, stderr io.Writer) *flags.Set {
	set := flags.New("salt", synopsis, config.Master, stdout, stderr)
	AddTargets(set, "LEGPIJSNC")
	addRollout(set)
	set.Switch("async", "", "async", "print the job's id, and do not wait for returns")
	set.Switch("preview-target", "", "preview_target", "list the minions that the target is expected to match, and run nothing")
	set.Switch("hosts", "H", "list_hosts", "list the accepted minions, and run nothing")
	set.Switch("doc", "d", "doc", "show the documentation of a function, or of all")
	set.Alias("documentation", "doc")
	set.Switch("config-dump", "", "config_dump", "print the master's options")
	set.Text("args-separator", "", "args_separator", "with several functions, `WORD` divides their arguments (default ,)")
	set.Text("no-parse", "", "no_parse", "keep the arguments with these `NAMES`, joined by commas, as text")
	set.Switch("args-stdin", "", "args_stdin", "read further arguments from standard input, one a line")
	set.Checked("metadata", "", "metadata", "keep a YAML `MAPPING` with the job and its returns", mapping)
	set.Text("return", "", "return", "have each minion also give its result to the returners with these `NAMES`, joined by commas")
	set.Text("return_config", "", "ret_config", "tell the returners to use the configuration `NAME`")
	set.Checked("return_kwargs", "", "ret_kwargs", "give the returners a YAML `MAPPING` of options", mapping)
	set.Checked("module-executors", "", "module_executors", "have Salt's minions run the function through this `LIST` of executors",
		func(text string) (value.Value, error) { return args.Value(text), nil })
	set.Checked("executor-opts", "", "executor_opts", "give the executors a YAML `MAPPING` of options", mapping)
	set.Switch("progress", "p", "progress", "show live progress even when the output is not a terminal, and a summary")
	set.Switch("no-progress", "", "no_progress", "show no live progress on a terminal")
	set.Switch("static", "s", "static", "print all returns together, at the end")
	set.Switch("verbose", "v", "verbose", "print the job's id, and name the minions in the summary")
	set.Switch("show-jid", "", "show_jid", "print the job's id")
	set.Switch("hide-timeout", "", "hide_timeout", "say nothing of minions that do not return")
	set.Switch("summary", "", "cli_summary", "count the returns at the end")
	set.Switch("output-diff", "", "state_output_diff", "show only the states that changed something")
	set.AddOutput()
	login.AddFlags(set, "a")
	return set
}

func addRollout(set *flags.Set) {
	set.Text("batch", "b", "batch", "keep at most `SIZE` minions at work at a time: a count, or a share such as 10%")
	set.Alias("batch-size", "batch")
	set.Checked("batch-wait", "", "batch_wait", "wait `SECONDS` after a minion ends, before another takes its place", fraction)
	set.Number("batch-safe-limit", "", "batch_safe_limit", "use batches if `N` or more minions are expected to match")
	set.Text("batch-safe-size", "", "batch_safe_size", "the `SIZE` of those batches (default 8)")
	set.Switch("failhard", "", "failhard", "send no further batch once a minion has failed")
	set.Checked("subset", "", "subset", "run on `N` minions, picked at random from those that answer and have the function", positive)
	set.Number("retries", "", "retries", "try minions that are not connected up to `N` more times")
	set.Checked("retry-wait", "", "retry_wait", "wait `SECONDS` before each such try (default 5)", fraction)
}

// AddTargets adds the flags that say how to reach minions, and those of the types of target that have these letters.
func AddTargets(set *flags.Set, letters string) {
	for _, flag := range []struct {
		name, short string
		kind        client.TargetType
		usage       string
	}{
		{"list", "L", client.IDs, "a list of ids: web1,db1"},
		{"pcre", "E", client.Regex, "a regular expression over ids"},
		{"grain", "G", client.Grain, "a grain and a glob: os:Deb*"},
		{"grain-pcre", "P", client.GrainRegex, "a grain and a regular expression"},
		{"pillar", "I", client.Pillar, "a pillar key and a glob: app:tier:front"},
		{"pillar-pcre", "J", client.PillarRegex, "a pillar key and a regular expression"},
		{"ipcidr", "S", client.Subnet, "an address or a subnet: 10.0.0.0/8"},
		{"nodegroup", "N", client.Nodegroup, "a name from the option nodegroups"},
		{"compound", "C", client.Compound, "an expression: web* and not G@os:Debian"},
	} {
		if !strings.Contains(letters, flag.short) {
			continue
		}
		set.BoolFuncP(flag.name, flag.short, "TARGET is "+flag.usage, func(string) error {
			if chosen := set.Overrides.Text("selected_target_option"); chosen != "" && chosen != string(flag.kind) {
				return errors.New("another flag has already said how to read the target")
			}
			set.Overrides.Set("selected_target_option", string(flag.kind))
			return nil
		})
	}
	set.Refuse("range", "R", "it has no range targets")
	set.Checked("timeout", "t", "timeout", "after `SECONDS`, ask silent minions without the link whether they are still at work (default 5)", seconds)
	set.Text("delimiter", "", "delimiter", "`TEXT` divides the keys of a grain or pillar target (default :)")
}

func seconds(text string) (value.Value, error) {
	n, err := strconv.Atoi(text)
	if err != nil {
		return nil, errors.New("give a whole number of seconds")
	}
	if n <= 0 {
		return nil, nil // as in Salt, the default
	}
	return n, nil
}

func fraction(text string) (value.Value, error) {
	wait, err := time.ParseDuration(text + "s")
	if err != nil {
		return nil, errors.New("give a number of seconds")
	}
	return wait.Seconds(), nil
}

func positive(text string) (value.Value, error) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return nil, errors.New("give a whole number above 0")
	}
	return n, nil
}

func mapping(text string) (value.Value, error) {
	d, ok := args.Value(text).(*value.Dict)
	if !ok {
		return nil, errors.New("give a mapping, such as '{ticket: 12}'")
	}
	return d, nil
}
