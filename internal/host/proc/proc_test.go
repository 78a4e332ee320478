//go:build unix

package proc_test

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/brine-project/brine/internal/host/proc"
	"github.com/brine-project/brine/internal/host/scope"
)

func sh(script string) proc.Command { return proc.Command{Args: []string{"sh", "-c", script}} }

func TestAChildGetsTheJobsScope(t *testing.T) {
	ctx := scope.Begin(t.Context())
	job := scope.Of(ctx)
	job.Env.Set("KEPT", "job")
	job.Env.Set("HIDDEN", "job")
	job.Env.Set("NOTIFY_SOCKET", "/nowhere")
	job.Umask = new(fs.FileMode(0o027))
	command := sh(`echo $KEPT $HIDDEN $NOTIFY_SOCKET $(umask) $(cat); echo oops >&2; exit 3`)
	command.Env, command.Stdin = []string{"HIDDEN=own"}, "fed"
	got, err := command.Run(scope.With(ctx, job))
	if err != nil || got.Stdout != "job own 0027 fed\n" || got.Stderr != "oops\n" || got.Code != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestATimeoutKillsTheWholeGroup(t *testing.T) {
	// Run returns only once the grandchild, which holds the output open, is dead or given up on.
	command := sh(`sleep 600 & echo $!; wait`)
	command.Timeout = 300 * time.Millisecond
	got, err := command.Run(t.Context())
	if err != nil || !got.TimedOut || got.Code != -9 {
		t.Fatalf("got %+v, %v", got, err)
	}
	// The output closes a moment before the process ends.
	for range 100 {
		if stat, err := os.ReadFile("/proc/" + strings.TrimSpace(got.Stdout) + "/stat"); err != nil || strings.Contains(string(stat), ") Z") {
			return
		}
		time.Sleep(20 * time.Millisecond)
	}
	t.Error("the grandchild lives on")
}

func TestCancellingIsAnErrorAndNoTimeout(t *testing.T) {
	ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
	defer cancel()
	if got, err := sh("exec sleep 600").Run(ctx); !errors.Is(err, context.DeadlineExceeded) || got.TimedOut {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAToolsFailureQuotesIt(t *testing.T) {
	for want, tool := range map[string]proc.Command{
		"sh exited with status 2: no such thing": proc.Tool("sh", "-c", "echo no such thing >&2; exit 2"),
		"cannot start no-such-program":           proc.Tool("no-such-program"),
	} {
		if err := tool.Do(t.Context()); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func TestSplit(t *testing.T) {
	for line, want := range map[string][]string{
		` a  'b c'd "e\"f\g" h\ i '' `: {"a", "b cd", `e"f\g`, "h i", ""},
		`$X|* #y`:                      {"$X|*", "#y"},
		`"open`:                        nil,
		`end\`:                         nil,
	} {
		if got, err := proc.Split(line); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("Split(%s) = %q, %v", line, got, err)
		}
	}
}

func TestAQuotedWordReachesTheProgramUnchanged(t *testing.T) {
	for _, word := range []string{"", "plain", "a b", "it's", "a;b", "$(id)", "x\ny", "~", "*"} {
		if got, err := sh("printf %s " + proc.Quote(word)).Output(t.Context()); err != nil || got != word {
			t.Errorf("%q became %q, %v", word, got, err)
		}
	}
}
