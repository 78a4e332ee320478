package master

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/brine-project/brine/internal/value"
	"github.com/brine-project/brine/internal/wire"
)

// writeSaltJob puts a job where Salt keeps it. Salt's own client looks there,
// and does not wait for the returns of a job that it cannot find. The master's
// group may read it, as the users of publisher_acl are in that.
func writeSaltJob(cacheDir string, job *value.Dict, minions []string) error {
	jid := job.Text("jid")
	name := fmt.Sprintf("%x", sha256.Sum256([]byte(jid)))
	dir := filepath.Join(cacheDir, "jobs", name[:2], name[2:])
	load, loadErr := wire.Marshal(job)
	ids, idsErr := wire.Marshal(value.Strings(minions))
	if err := errors.Join(loadErr, idsErr, os.MkdirAll(dir, 0o750)); err != nil {
		return err
	}
	return errors.Join(
		os.WriteFile(filepath.Join(dir, "jid"), []byte(jid), 0o640),
		os.WriteFile(filepath.Join(dir, ".minions.p"), ids, 0o640),
		os.WriteFile(filepath.Join(dir, ".load.p"), load, 0o640),
	)
}

// pruneSaltJobs removes the jobs in Salt's folder that have not changed since before.
func pruneSaltJobs(cacheDir string, before time.Time) error {
	root := filepath.Join(cacheDir, "jobs")
	dirs, err := fs.Glob(os.DirFS(root), "??/*")
	for _, dir := range dirs {
		path := filepath.Join(root, dir)
		if info, statErr := os.Lstat(path); statErr == nil && info.ModTime().Before(before) {
			err = errors.Join(err, os.RemoveAll(path))
		}
	}
	return err
}
