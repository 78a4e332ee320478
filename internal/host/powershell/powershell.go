// Package powershell runs Brine's own scripts. A script is a constant, and all that varies reaches
// it as data on standard input, so that no name is read as code and no password shows in a command line.
package powershell

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-project/brine/internal/host/proc"
)

// Runner runs a program, as proc.Command.Run does.
type Runner func(proc.Command, context.Context) (proc.Result, error)

// Script is PowerShell 5.1 that finds its data in $in. What it writes is its result.
type Script string

// Data is a script's input.
type Data map[string]any

// Both ways the JSON travels in base64, which no code page alters.
const (
	marker   = "brine-reply:"
	prologue = `$ErrorActionPreference = 'Stop'; $ProgressPreference = 'SilentlyContinue'
$in = [Text.Encoding]::UTF8.GetString([Convert]::FromBase64String([Console]::In.ReadToEnd())) | ConvertFrom-Json
function Splat($object) { $table = @{}; foreach ($p in $object.PSObject.Properties) { $table[$p.Name] = $p.Value }; $table }
try { $reply = @{Out = @(& {
`
	epilogue = `
})} } catch { $reply = @{Error = $_.Exception.Message} }
[Console]::Out.WriteLine('` + marker + `' + [Convert]::ToBase64String([Text.Encoding]::UTF8.GetBytes((ConvertTo-Json $reply -Depth 6 -Compress))))`
)

// Ask runs a script and returns the objects that it wrote.
func Ask[T any](ctx context.Context, run Runner, script Script, in Data) ([]T, error) {
	input, err := json.Marshal(in)
	if err != nil {
		return nil, err
	}
	command := proc.Tool("powershell", "-NonInteractive", "-NoProfile", "-ExecutionPolicy", "Bypass", "-Command", prologue+string(script)+epilogue)
	command.Stdin = base64.StdEncoding.EncodeToString(input)
	result, err := run(command, ctx)
	if err != nil {
		return nil, err
	}
	_, encoded, found := strings.Cut(result.Stdout, marker)
	if !found {
		return nil, fmt.Errorf("PowerShell gave no answer: %w", &proc.ExitError{Program: "it", Result: result})
	}
	encoded, _, _ = strings.Cut(encoded, "\n")
	var reply struct {
		Out   []T
		Error *string
	}
	if err := json.NewDecoder(base64.NewDecoder(base64.StdEncoding, strings.NewReader(encoded))).Decode(&reply); err != nil {
		return nil, fmt.Errorf("reading PowerShell's answer: %w", err)
	}
	if reply.Error != nil {
		return nil, errors.New(*reply.Error)
	}
	return reply.Out, nil
}

// First is Ask for a script that writes one object or none, which is nil.
func First[T any](ctx context.Context, run Runner, script Script, in Data) (*T, error) {
	all, err := Ask[T](ctx, run, script, in)
	if len(all) == 0 {
		return nil, err
	}
	return &all[0], nil
}

// Do is Ask for a script that is run for its effect.
func Do(ctx context.Context, run Runner, script Script, in Data) error {
	_, err := Ask[any](ctx, run, script, in)
	return err
}
