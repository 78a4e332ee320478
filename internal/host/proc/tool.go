package proc

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/brine-project/brine/internal/host/scope"
)

// systemPath is searched after PATH, which cron and sudo often leave short.
const systemPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Which returns where a program is on the job's PATH or in the system's folders, or "".
func Which(ctx context.Context, program string) string {
	if isPath(program) {
		path, _ := exec.LookPath(program) // "" says that it failed
		return path
	}
	path, _ := scope.Of(ctx).Env.Lookup("PATH")
	return search(program, path)
}

// Companion is Which for another of Brine's programs: one beside this program comes first.
func Companion(ctx context.Context, program string) string {
	if own, err := os.Executable(); err == nil {
		if beside := Which(ctx, filepath.Join(filepath.Dir(own), program)); beside != "" {
			return beside
		}
	}
	return Which(ctx, program)
}

func isPath(program string) bool { return strings.ContainsAny(program, "/"+string(filepath.Separator)) }

func search(program, path string) string {
	for _, dir := range filepath.SplitList(path + string(filepath.ListSeparator) + systemPath) {
		if filepath.IsAbs(dir) {
			if found, err := exec.LookPath(filepath.Join(dir, program)); err == nil {
				return found
			}
		}
	}
	return ""
}

// Tool describes a run of one of the system's own programs, whose output is
// to be parsed: it starts in the root directory, with untranslated messages.
func Tool(args ...string) Command {
	return Command{Args: args, Dir: "/", Env: []string{"LC_ALL=C.UTF-8", "LANGUAGE=C"}, Daemonizes: true}
}

// ExitError reports a program that ran and failed.
type ExitError struct {
	Program string
	Result
}

func (e *ExitError) Error() string {
	message := fmt.Sprintf("%s exited with status %d", e.Program, e.Code)
	if said := cmp.Or(strings.TrimSpace(e.Stderr), strings.TrimSpace(e.Stdout)); said != "" {
		message += ": " + said
	}
	return message
}

// Output runs c and returns its standard output. Any exit status but 0 is an *ExitError.
func (c Command) Output(ctx context.Context) (string, error) {
	result, err := c.Run(ctx)
	if err == nil && result.Code != 0 {
		err = &ExitError{Program: c.Args[0], Result: result}
	}
	return result.Stdout, err
}

// Do is Output for a command that is run for its effect.
func (c Command) Do(ctx context.Context) error {
	_, err := c.Output(ctx)
	return err
}
