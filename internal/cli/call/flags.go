package call

import (
	"errors"
	"io"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/args"
	"github.com/brine-project/brine/internal/cli/flags"
	"github.com/brine-project/brine/internal/config"
	"github.com/brine-project/brine/internal/value"
)

const synopsis = `[OPTIONS] FUNCTION [ARGUMENTS]

Run one of Salt's functions on this host.`

func newFlags(stdout, stderr io.Writer) *flags.Set {
	s := flags.New("salt-call", synopsis, config.Minion, stdout, stderr)
	s.Switch("local", "", "local", "use this host's file_roots and pillar_roots, and no master")
	s.Text("file-root", "", "file_root", "take the base environment's files from `DIR`")
	s.Text("pillar-root", "", "pillar_root", "take the base environment's pillar from `DIR`")
	s.Text("id", "", "id", "act as the minion `ID`")
	s.Text("master", "", "master", "use the master at `HOST`")
	s.Number("timeout", "t", "auth_timeout", "wait `SECONDS` for the master")
	s.Text("cachedir", "", "cachedir", "keep caches in `DIR`")
	s.Switch("grains", "g", "grains_run", "print the grains")
	s.Switch("doc", "d", "doc", "print the documentation of the functions whose names begin as given")
	s.Alias("documentation", "doc")
	s.Switch("retcode-passthrough", "", "retcode_passthrough", "exit with the function's own status instead of 1")
	s.Switch("metadata", "", "print_metadata", "print the whole return, with its job id and status")
	s.Checked("set-metadata", "", "metadata", "attach `DATA` to the return",
		func(text string) (value.Value, error) { return args.Value(text), nil })
	s.Text("no-parse", "", "no_parse", "keep as text the arguments with these comma-separated `NAMES`")
	s.AddArgsStdin()
	s.Switch("skip-grains", "", "skip_grains", "run without grains")
	s.Bool("refresh-grains-cache", false, "changes nothing: grains are always fresh")
	s.Switch("no-return-event", "", "no_return_event", "do not send the return to the master")
	s.Switch("output-diff", "", "state_output_diff", "show only the states that changed or failed")
	s.AddOutput()
	s.AddProfiling()

	s.Func("module-executors", "", func(list string) error {
		if strings.Trim(list, "[] ") != "direct_call" {
			return errors.New("the only executor is direct_call")
		}
		return nil
	})
	s.Lookup("module-executors").Hidden = true
	s.Refuse("executor-opts", "", "the only executor is direct_call, which has no options")
	s.Text("module-dirs", "m", "module_dirs", "also load Python modules from `DIR`")
	s.Text("states-dir", "", "states_dirs", "also load Python states from `DIR`")
	s.Text("return", "", "return", "also hand the result to these comma-separated `RETURNERS`")
	s.Refuse("proxyid", "", "a device is reached through its salt-proxy: run  salt ID FUNCTION  on the master")
	return s
}

// applyShorthands turns the flags that abbreviate an option into that option.
func applyShorthands(overrides *value.Dict) error {
	if value.Truthy(overrides.Get("local")) {
		overrides.Set("file_client", "local")
	}
	for _, name := range []string{"file_root", "pillar_root"} {
		if dir, ok := overrides.Delete(name); ok {
			root, err := filepath.Abs(value.Str(dir))
			if err != nil {
				return err
			}
			overrides.Set(name+"s", value.DictOf("base", value.NewList(root)))
		}
	}
	return nil
}
