package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"time"
)

const versionVariable = "github.com/brine-project/brine/internal/version.Brine"

type target struct{ system, arch string }

func (t target) String() string { return t.system + "_" + t.arch }

func host() target { return target{runtime.GOOS, runtime.GOARCH} }

// output runs a program in a folder.
func output(dir string, words ...string) (string, error) {
	var stderr bytes.Buffer
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Stderr = dir, &stderr
	text, err := command.Output()
	if err != nil {
		return "", fmt.Errorf("%s: %w\n%s", strings.Join(words, " "), err, &stderr)
	}
	return string(text), nil
}

// sourceTime is $SOURCE_DATE_EPOCH, or else the time of the last commit.
func sourceTime(source string) (_ time.Time, err error) {
	text := os.Getenv("SOURCE_DATE_EPOCH")
	if text == "" {
		if text, err = output(source, "git", "log", "-1", "--format=%ct"); err != nil {
			return time.Time{}, fmt.Errorf("outside a Git checkout, set SOURCE_DATE_EPOCH: %w", err)
		}
	}
	seconds, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil {
		return time.Time{}, fmt.Errorf("SOURCE_DATE_EPOCH: %w", err)
	}
	return time.Unix(seconds, 0).UTC(), nil
}

func (r *release) programsOf(t target) []string {
	return slices.DeleteFunc(slices.Clone(r.programs), func(name string) bool { return name == "brine-pam" && t.system != "linux" })
}

func (r *release) program(t target, name string) string {
	if t.system == "windows" {
		name += ".exe"
	}
	return filepath.Join(r.built, t.String(), name)
}

// build always builds for this machine too: the manual pages come from running the programs.
func (r *release) build() (err error) {
	if r.built != "" {
		r.built, err = filepath.Abs(r.built)
		return err
	}
	r.built = filepath.Join(r.work, "built")
	linker := "-s -w -buildid="
	if r.version != "" {
		linker += " -X " + versionVariable + "=" + r.version
	}
	others := slices.DeleteFunc(slices.Clone(r.targets), func(t target) bool { return t == host() })
	for _, t := range append([]target{host()}, others...) {
		fmt.Fprintln(os.Stderr, "Building for", t)
		words := []string{"build", "-trimpath", "-buildvcs=false", "-ldflags", linker, "-o", filepath.Join(r.built, t.String()) + "/"}
		for _, name := range r.programsOf(t) {
			words = append(words, "./cmd/"+name)
		}
		command := exec.Command("go", words...)
		command.Dir, command.Stderr = r.source, os.Stderr
		command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+t.system, "GOARCH="+t.arch, "GOAMD64=v1", "GOARM64=v8.0", "GOFLAGS=-mod=readonly", "GOWORK=off")
		if err := command.Run(); err != nil {
			return fmt.Errorf("building for %s: %w", t, err)
		}
	}
	return nil
}

// checkVersion takes the version from the minion itself, so that no package has another than its program.
func (r *release) checkVersion() error {
	report, err := output("", r.program(host(), "brine-minion"), "--versions-report")
	if err != nil {
		return err
	}
	var own string
	if _, err := fmt.Sscanf(report, "Brine: %s", &own); err != nil {
		return fmt.Errorf("reading brine-minion's version: %w", err)
	}
	if r.version != "" && r.version != own {
		return fmt.Errorf("the programs are of version %s, not %s", own, r.version)
	}
	if r.version = own; own[0] < '0' || own[0] > '9' {
		return fmt.Errorf("the version %s does not begin with a digit, as packages need", own)
	}
	return nil
}
