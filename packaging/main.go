// Release builds Brine's archives, packages and repositories. scripts/release runs it, and docs/install.md describes the result.
//
// It is a module of its own, so that the packaging libraries are no part of Brine's.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// A release is one run's settings, and its folders.
type release struct {
	source, built, version, maintainer string
	targets                            []target
	programs                           []string
	signer                             *signer // nil for a release without repositories
	// time is that of every file and signature.
	time      time.Time
	work, out string
}

func main() {
	var r release
	flag.StringVar(&r.source, "source", ".", "Brine's checkout")
	flag.StringVar(&r.version, "version", "", "stamp this version, in place of the one in the source")
	flag.StringVar(&r.built, "built", "", "build nothing, and take the programs from `DIR`/OS_ARCH")
	flag.StringVar(&r.maintainer, "maintainer", "The Brine project", "the packages' maintainer")
	targets := flag.String("targets", "linux/amd64,linux/arm64,windows/amd64,darwin/amd64,darwin/arm64,freebsd/amd64", "the systems")
	programs := flag.String("programs", strings.Join(allPrograms(), ","), "the programs")
	key := flag.String("key", "", "sign with the armoured OpenPGP private key in `FILE`; $"+passphraseVariable+" unlocks it")
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "Usage: scripts/release [OPTIONS] DIR")
		flag.PrintDefaults()
	}
	if flag.Parse(); flag.NArg() != 1 {
		flag.Usage()
		os.Exit(2)
	}
	err := r.choose(*targets, *programs, *key)
	if err == nil {
		err = r.publish(flag.Arg(0))
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "release:", err)
		os.Exit(1)
	}
}

func allPrograms() []string {
	return []string{"brine-minion", "brine", "brine-cloud", "brine-policy", "brine-pam"}
}

func (r *release) choose(targets, programs, key string) (err error) {
	for word := range strings.SplitSeq(targets, ",") {
		system, arch, ok := strings.Cut(word, "/")
		if !ok {
			return fmt.Errorf("-targets: %q is not OS/ARCH", word)
		}
		r.targets = append(r.targets, target{system, arch})
	}
	r.programs = strings.Split(programs, ",")
	for _, name := range r.programs {
		if !slices.Contains(allPrograms(), name) {
			return fmt.Errorf("-programs: %q is not one of %s", name, strings.Join(allPrograms(), ", "))
		}
	}
	if !slices.Contains(r.programs, "brine-minion") {
		return errors.New("-programs must have brine-minion, on which the other packages depend")
	}
	if r.time, err = sourceTime(r.source); err != nil || key == "" {
		return err
	}
	r.signer, err = readSigner(key, r.time)
	return err
}

// publish makes dir only once the release is whole.
func (r *release) publish(dir string) (err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return err
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		return fmt.Errorf("%s is not empty", dir)
	}
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	if r.work, err = os.MkdirTemp(filepath.Dir(dir), ".release-"); err != nil {
		return err
	}
	defer os.RemoveAll(r.work)
	r.out = filepath.Join(r.work, "out")
	for _, step := range []func() error{r.build, r.checkVersion, r.writeTargets, r.writeRepositories, r.writeInstaller, r.writeChecksums} {
		if err := step(); err != nil {
			return err
		}
	}
	os.Remove(dir)
	return os.Rename(r.out, dir)
}

// A format writes one kind of file for a target.
type format func(target, manual) error

// formatsOf is the place for a further kind of installer.
func (r *release) formatsOf(t target) []format {
	switch t.system {
	case "linux":
		return []format{r.writeTar, r.writeBarePrograms, r.writePackages}
	case "windows":
		return []format{r.writeZip, r.writeMSI}
	}
	return []format{r.writeTar}
}

func (r *release) writeTargets() error {
	pages, err := r.readManual()
	if err != nil {
		return err
	}
	for _, t := range r.targets {
		for _, write := range r.formatsOf(t) {
			if err := write(t, pages); err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
		}
	}
	return nil
}

// write makes a file of the release.
func (r *release) write(name string, data []byte) error {
	path := filepath.Join(r.out, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	return errors.Join(os.WriteFile(path, data, 0o644), os.Chtimes(path, r.time, r.time))
}
