package migration

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/brine-project/brine/internal/cli/brine"
	"github.com/brine-project/brine/internal/cli/doctor"
	"github.com/brine-project/brine/internal/cli/fleettest"
)

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "brine-minion" && len(os.Args) > 1 && os.Args[1] == "doctor" {
		os.Exit(doctor.Main(context.Background(), os.Args[2:], os.Stdin, os.Stdout, os.Stderr))
	}
	if name := filepath.Base(os.Args[0]); name == "brine" || name == "salt" {
		os.Exit(brine.Main(context.Background(), os.Args, os.Stdin, os.Stdout, os.Stderr))
	}
	fleettest.ServeJobs()
	os.Exit(m.Run())
}

const autoAccept = "auto_accept: true\n"

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// oneLine makes output easy to compare.
func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// said runs one of the master's commands, and returns all that it printed, with data as JSON.
func said(f *fleettest.Fleet, command string, words ...string) string {
	if strings.HasPrefix(command, "salt") {
		words = append([]string{"--out=json"}, words...)
	}
	r := f.Run(command, words...)
	return oneLine(r.Stdout + r.Stderr)
}

// expect looks for texts in got. One that begins with ! must be missing.
func expect(t *testing.T, got string, texts ...string) {
	t.Helper()
	for _, text := range texts {
		if bare, unwanted := strings.CutPrefix(text, "!"); strings.Contains(got, bare) == unwanted {
			t.Errorf("want %q in:\n%s", text, got)
		}
	}
}
