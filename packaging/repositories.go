package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

const keyName, sumsName = "brine.asc", "SHA256SUMS"

func (r *release) writeRepositories() error {
	if r.signer == nil {
		fmt.Fprintln(os.Stderr, "Without -key nothing is signed, and there are no repositories.")
		return nil
	}
	key, err := r.signer.publicKey()
	if err = errors.Join(err, r.write(keyName, key)); err != nil || !slices.ContainsFunc(r.targets, func(t target) bool { return t.system == "linux" }) {
		return err
	}
	return errors.Join(r.writeAptIndex(), r.writeYumIndex())
}

// writeAptIndex makes a flat repository, which serves every release of Debian and Ubuntu.
func (r *release) writeAptIndex() error {
	index, err := output(filepath.Join(r.out, aptDir), "dpkg-scanpackages", "--multiversion", ".")
	if err != nil {
		return err
	}
	signed, err := r.signer.signInline(fmt.Appendf(nil, "Origin: Brine\nLabel: Brine\nDate: %s\nSHA256:\n %x %d Packages\n",
		r.time.Format(time.RFC1123), sha256.Sum256([]byte(index)), len(index)))
	return errors.Join(err, r.write(aptDir+"/Packages", []byte(index)), r.write(aptDir+"/InRelease", signed))
}

func (r *release) writeYumIndex() error {
	_, err := output(filepath.Join(r.out, yumDir), "createrepo_c", "--no-database", "--general-compress-type=gz",
		fmt.Sprint("--revision=", r.time.Unix()), "--set-timestamp-to-revision", ".")
	if err != nil {
		return err
	}
	return r.writeSignature(yumDir + "/repodata/repomd.xml")
}

func (r *release) writeSignature(name string) error {
	data, err := os.ReadFile(filepath.Join(r.out, name))
	if err != nil {
		return err
	}
	signature, err := r.signer.signArmoured(data)
	return errors.Join(err, r.write(name+".asc", signature))
}

// checksums lists the release's files whose names begin with prefix, as sha256sum does.
func (r *release) checksums(prefix string) (string, error) {
	var list strings.Builder
	out := os.DirFS(r.out)
	err := fs.WalkDir(out, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !strings.HasPrefix(path.Base(name), prefix) {
			return err
		}
		data, err := fs.ReadFile(out, name)
		fmt.Fprintf(&list, "%x  %s\n", sha256.Sum256(data), name)
		return err
	})
	return list.String(), err
}

func (r *release) writeInstaller() error {
	sums, err := r.checksums("brine-minion-linux-")
	if err != nil || sums == "" {
		return err
	}
	var key []byte
	if r.signer != nil {
		key, err = r.signer.publicKey()
	}
	script := asset("install.sh", "@KEY@\n", string(key), "@SUMS@\n", sums, "@UNIT@\n", string(asset("systemd/brine-minion.service")))
	return errors.Join(err, r.write("install.sh", script))
}

func (r *release) writeChecksums() error {
	sums, err := r.checksums("")
	if err = errors.Join(err, r.write(sumsName, []byte(sums))); err != nil || r.signer == nil {
		return err
	}
	return r.writeSignature(sumsName)
}
