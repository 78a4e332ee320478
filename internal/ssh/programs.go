package ssh

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/brine-project/brine/internal/pki"
	"github.com/brine-project/brine/internal/version"
)

const programName = "brine-minion"

// programs are the builds of brine-minion that one job uploads.
type programs struct {
	dir        string
	cacheDir   string
	byPlatform sync.Map // a func() (*program, error)
}

type program struct {
	path, sum  string
	size       int64
	compressed func() ([]byte, error)
}

// name is the one that it has on a host.
func (p *program) name() string { return programName + "-" + p.sum[:32] }

// platformOf gives Go's name, such as linux-arm64, for what uname -sm has printed.
func platformOf(uname string) string {
	system, machine, _ := strings.Cut(strings.ToLower(uname), " ")
	known := map[string]string{
		"x86_64": "amd64", "aarch64": "arm64", "i386": "386", "i586": "386", "i686": "386",
		"armv6l": "arm", "armv7l": "arm", "armv8l": "arm", "loongarch64": "loong64",
	}
	return system + "-" + cmp.Or(known[machine], machine)
}

const ownPlatform = runtime.GOOS + "-" + runtime.GOARCH

// prepareOwn hashes the likeliest program while the first host is dialled.
func (all *programs) prepareOwn() { _, _ = all.of(ownPlatform) }

func (all *programs) of(platform string) (*program, error) {
	get, _ := all.byPlatform.LoadOrStore(platform, sync.OnceValues(func() (*program, error) {
		path, err := all.find(platform)
		if err != nil {
			return nil, err
		}
		return all.read(path)
	}))
	return get.(func() (*program, error))()
}

// find ends, for this machine's platform, with the running program, which can be a minion too.
func (all *programs) find(platform string) (string, error) {
	own, err := os.Executable()
	if err != nil {
		return "", err
	}
	name := programName + "-" + platform
	if strings.ContainsAny(name, `/\`) { // the host has chosen it
		return "", fmt.Errorf("%q is no platform", platform)
	}
	places := []string{filepath.Join(all.dir, name), filepath.Join(filepath.Dir(own), name)}
	if platform == ownPlatform {
		places = append(places, filepath.Join(filepath.Dir(own), programName), own)
	}
	for _, place := range places {
		if _, err := os.Stat(place); err == nil {
			return place, nil
		}
	}
	return "", fmt.Errorf("there is no %s for this host: put that build at %s (see ssh_programs_dir)", programName, places[0])
}

func (all *programs) read(path string) (*program, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	p := &program{path: path, size: info.Size()}
	p.sum, err = all.hash(p, fmt.Sprintln(path, info.Size(), info.ModTime().UnixNano(), version.Brine))
	p.compressed = sync.OnceValues(func() ([]byte, error) {
		var packed bytes.Buffer
		packer, _ := gzip.NewWriterLevel(&packed, gzip.BestSpeed) // the level is valid
		err := cmp.Or(p.copyTo(packer), packer.Close())
		return packed.Bytes(), err
	})
	return p, err
}

// hash remembers the sum of the file that stamp describes, as hashing takes longer than a small job.
func (all *programs) hash(p *program, stamp string) (string, error) {
	memo := filepath.Join(all.cacheDir, "ssh", filepath.Base(p.path)+".sha256")
	known, _ := os.ReadFile(memo)
	if sum, ok := strings.CutPrefix(string(known), stamp); ok && len(sum) == hex.EncodedLen(sha256.Size) {
		return sum, nil
	}
	digest := sha256.New()
	if err := p.copyTo(digest); err != nil {
		return "", err
	}
	sum := hex.EncodeToString(digest.Sum(nil))
	if os.MkdirAll(filepath.Dir(memo), 0o755) == nil {
		_ = pki.WriteFile(memo, []byte(stamp+sum), 0o644) // without it, the file is only hashed again
	}
	return sum, nil
}

func (p *program) copyTo(w io.Writer) error {
	file, err := os.Open(p.path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.Copy(w, file)
	return err
}

// Programs finds builds of brine-minion for a caller that has its own way to a host.
type Programs struct{ all programs }

// NewPrograms looks in dir, which is the option ssh_programs_dir, and then beside the running program.
func NewPrograms(dir, cacheDir string) *Programs {
	return &Programs{programs{dir: dir, cacheDir: cacheDir}}
}

// For returns the file that suits what uname -sm has printed, and a name for it that changes with its content.
func (p *Programs) For(uname string) (path, name string, _ error) {
	found, err := p.all.of(platformOf(uname))
	if err != nil {
		return "", "", err
	}
	return found.path, found.name(), nil
}
