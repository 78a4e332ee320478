package cmd

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-project/brine/internal/fn"
	"github.com/brine-project/brine/internal/json"
	"github.com/brine-project/brine/internal/value"
)

type powershellArgs struct {
	Cmd Line `arg:"cmd,required" doc:"The commands, whose output is the result."`
	Options
	Depth     *int        `arg:"depth,keyword" doc:"How many levels of objects to give; by default 2."`
	EncodeCmd bool        `arg:"encode_cmd,keyword" doc:"Makes no difference: no other shell reads the commands."`
	Extra     *value.Dict `arg:",extra"`
}

// The result follows a marker, as the commands may print too. It is in ASCII, which no code page alters.
const (
	resultMarker = "brine-result:"
	printResult  = `if ($json) { [Console]::Out.WriteLine('` + resultMarker + `' + [regex]::Replace($json, '[^ -~]', { '\u{0:x4}' -f [int][char]$args[0].Value })) }`
)

// powershell gives an empty mapping for commands that fail or write nothing, as Salt does.
func (m module) powershell(ctx context.Context, job *fn.Job, a powershellArgs) (value.Value, error) {
	if a.Shell = cmp.Or(a.Shell, "powershell"); a.Shell != "powershell" && a.Shell != "pwsh" {
		return nil, fmt.Errorf("the shell must be powershell or pwsh, not '%s'", a.Shell)
	}
	convert := "ConvertTo-Json -Compress"
	if a.Depth != nil {
		convert += " -Depth " + strconv.Itoa(*a.Depth)
	}
	result, err := call(ctx, job, "powershell", a.Cmd, a.Options, func(o Options) (Result, error) {
		if err := m.runner.render(ctx, job, &a.Cmd, &o); err != nil {
			return Result{}, err
		}
		script := "$ProgressPreference = 'SilentlyContinue'\ntry { $json = & {\n" + a.Cmd.String() + "\n} | " + convert + " } catch { [Console]::Error.WriteLine($_); exit 1 }\n" + printResult
		return m.runner.Run(ctx, job, Line{Words: []string{o.Shell, "-NonInteractive", "-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", script}}, o)
	})
	_, printed, found := strings.Cut(result.Stdout, resultMarker)
	if !found || result.TimedOut {
		return &value.Dict{}, err
	}
	return json.Load(printed, nil)
}
