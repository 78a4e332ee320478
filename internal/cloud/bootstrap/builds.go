package bootstrap

import (
	"crypto"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"github.com/brine-project/brine/internal/pki"
)

const program = "brine-minion"

// A Build is brine-minion for one architecture.
type Build struct {
	name, path string
	unames     []string // what uname -sm prints where it runs
	sum        func() (string, error)
}

// FindBuilds looks for brine-minion-linux-ARCH in dir and beside this program. Plain brine-minion there is for this machine's own.
func FindBuilds(dir string) (builds []Build, _ error) {
	own, err := os.Executable()
	if err != nil {
		return nil, err
	}
	for _, row := range [][]string{
		{"amd64", "x86_64"}, {"arm64", "aarch64"}, {"386", "i386", "i586", "i686"}, {"arm", "armv6l", "armv7l", "armv8l"},
		{"ppc64le", "ppc64le"}, {"s390x", "s390x"}, {"riscv64", "riscv64"},
	} {
		b := Build{name: program + "-linux-" + row[0]}
		for _, machine := range row[1:] {
			b.unames = append(b.unames, "Linux "+machine)
		}
		places := []string{filepath.Join(dir, b.name), filepath.Join(filepath.Dir(own), b.name)}
		if runtime.GOOS == "linux" && runtime.GOARCH == row[0] {
			places = append(places, filepath.Join(filepath.Dir(own), program))
		}
		if i := slices.IndexFunc(places, exists); i >= 0 {
			b.path, b.sum = places[i], sync.OnceValues(func() (string, error) { return pki.HashFile(crypto.SHA256, places[i]) })
			builds = append(builds, b)
		}
	}
	if builds == nil {
		return nil, fmt.Errorf("there is no %s to install: put it beside %s, or %[1]s-linux-ARCH into %[3]s (see ssh_programs_dir)", program, own, dir)
	}
	return builds, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
