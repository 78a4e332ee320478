package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/goreleaser/nfpm/v2"
	"github.com/goreleaser/nfpm/v2/deb"
	"github.com/goreleaser/nfpm/v2/files"
	"github.com/goreleaser/nfpm/v2/rpm"
)

// The folders of the .deb and the .rpm files, which are also their repositories.
const aptDir, yumDir = "apt", "yum"

func (r *release) writePackages(t target, pages manual) error {
	packs, err := r.packs(t, pages)
	if err != nil {
		return err
	}
	for _, p := range packs {
		if err := errors.Join(r.writePackage(p, aptDir, deb.Default), r.writePackage(p, yumDir, rpm.DefaultRPM)); err != nil {
			return fmt.Errorf("the package %s: %w", p.name, err)
		}
	}
	return nil
}

func (r *release) writePackage(p pack, dir string, packager nfpm.Packager) error {
	stage, err := newStage(r.work)
	if err != nil {
		return err
	}
	defer os.RemoveAll(stage.dir)
	info := &nfpm.Info{
		Name: p.name, Arch: p.arch, Version: r.version, Release: "1", Section: "admin", Priority: "optional",
		Maintainer: r.maintainer, Description: p.description, MTime: r.time, DisableGlobbing: true,
	}
	info.Depends, info.Conflicts, info.Recommends = p.depends, p.conflicts, p.recommends
	info.Scripts = nfpm.Scripts{PostInstall: stage.put(p.afterInstall), PreRemove: stage.put(p.beforeRemove), PostRemove: stage.put(p.afterRemove)}
	if dir == yumDir {
		info.Scripts.PreInstall, info.RPM.Scripts.PostTrans = stage.put(p.beforeRPM), stage.put(p.afterRPM)
	}
	if info.RPM.BuildHost = "localhost"; r.signer != nil {
		info.RPM.Signature.SignFn = r.signer.sign
	}
	for _, f := range p.files {
		if dir == aptDir { // Debian's zsh looks elsewhere
			f.path = strings.Replace(f.path, "/zsh/site-functions/", "/zsh/vendor-completions/", 1)
		}
		info.Contents = append(info.Contents, r.content(f, stage))
	}
	if stage.err != nil {
		return stage.err
	}
	info = nfpm.WithDefaults(info)
	name := packager.ConventionalFileName(info)
	var packed bytes.Buffer
	if err := packager.Package(info, &packed); err != nil {
		return err
	}
	return r.write(filepath.Join(dir, name), packed.Bytes())
}

func (r *release) content(f file, stage *stage) *files.Content {
	c := &files.Content{Destination: f.path, Source: stage.put(f.data), FileInfo: &files.ContentFileInfo{Mode: f.mode, MTime: r.time}}
	if f.link != "" {
		c.Type, c.Source = files.TypeSymlink, f.link
	} else if f.config {
		c.Type = files.TypeConfigNoReplace
	}
	return c
}

// A stage puts contents on disk, where nfpm wants them.
type stage struct {
	dir   string
	count int
	err   error
}

func newStage(work string) (*stage, error) {
	dir, err := os.MkdirTemp(work, "stage-")
	return &stage{dir: dir}, err
}

// put returns the path of a file with the data, or "" for nil.
func (s *stage) put(data []byte) string {
	if data == nil {
		return ""
	}
	s.count++
	path := filepath.Join(s.dir, fmt.Sprint(s.count))
	s.err = errors.Join(s.err, os.WriteFile(path, data, 0o600))
	return path
}
