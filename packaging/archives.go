package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"errors"
	"path/filepath"
	"slices"
)

func (r *release) archiveName(t target) string { return "brine_" + r.version + "_" + t.String() }

func (r *release) archiveFiles(t target, pages manual) ([]file, error) {
	terms, err := r.licences(t, r.programsOf(t)...)
	if err != nil {
		return nil, err
	}
	files := []file{plain(licencesName, terms)}
	for _, name := range r.programsOf(t) {
		program, err := r.programFile(t, name, filepath.Base(r.program(t, name)))
		if err != nil {
			return nil, err
		}
		if files = append(files, program); t.system != "windows" {
			files = append(files, pageFiles("man/man1/", pages[name])...)
		}
	}
	return append(files, r.serviceFiles(t)...), nil
}

// serviceFiles start the minion on a system for which there is no package.
func (r *release) serviceFiles(t target) []file {
	const job, script = "launchd/brine-minion.plist", "rc.d/brine_minion"
	switch {
	case !slices.Contains(r.programs, "brine-minion"):
	case t.system == "darwin":
		return []file{plain(job, asset(job))}
	case t.system == "freebsd":
		return []file{{path: script, data: asset(script), mode: 0o755}}
	}
	return nil
}

func (r *release) writeTar(t target, pages manual) error {
	files, err := r.archiveFiles(t, pages)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := tar.NewWriter(&packed)
	for _, f := range files {
		if err := w.WriteHeader(&tar.Header{Name: r.archiveName(t) + "/" + f.path, Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: r.time}); err != nil {
			return err
		}
		if _, err := w.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(w.Close(), r.write(r.archiveName(t)+".tar.gz", compressed(packed.Bytes())))
}

func (r *release) writeZip(t target, pages manual) error {
	files, err := r.archiveFiles(t, pages)
	if err != nil {
		return err
	}
	var packed bytes.Buffer
	w := zip.NewWriter(&packed)
	for _, f := range files {
		entry, err := w.CreateHeader(&zip.FileHeader{Name: r.archiveName(t) + "/" + f.path, Method: zip.Deflate, Modified: r.time})
		if err != nil {
			return err
		}
		if _, err := entry.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(w.Close(), r.write(r.archiveName(t)+".zip", packed.Bytes()))
}

// writeBarePrograms writes those that can be a minion, by the names that brine.upgrade, salt-ssh and salt-cloud look for.
func (r *release) writeBarePrograms(t target, _ manual) error {
	for _, name := range []string{"brine-minion", "brine"} {
		if !slices.Contains(r.programs, name) {
			continue
		}
		program, err := r.programFile(t, name, name+"-"+t.system+"-"+t.arch)
		if err == nil {
			err = r.write(program.path, program.data)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
