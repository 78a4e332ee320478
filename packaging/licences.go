package main

import (
	"bytes"
	"debug/buildinfo"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const licencesName = "THIRD-PARTY-LICENSES"

// licences returns the terms of Go, and of each library that these programs hold.
func (r *release) licences(t target, programs ...string) ([]byte, error) {
	modules := map[string]bool{}
	for _, name := range programs {
		info, err := buildinfo.ReadFile(r.program(t, name))
		if err != nil {
			return nil, err
		}
		for _, module := range info.Deps {
			modules[module.Path] = true
		}
	}
	goRoot, rootErr := output(r.source, "go", "env", "GOROOT")
	if rootErr != nil {
		return nil, rootErr
	}
	listed, err := output(r.source, append([]string{"go", "list", "-m", "-f", "{{.Path}} {{.Version}}\t{{.Dir}}"}, slices.Sorted(maps.Keys(modules))...)...)
	if err != nil {
		return nil, err
	}
	if slices.Contains(programs, "brine") {
		listed += "The console's pages\t" + filepath.Join(r.source, "internal/console/web/third_party")
	}
	var text bytes.Buffer
	for line := range strings.Lines("Go\t" + goRoot + listed) {
		name, dir, _ := strings.Cut(strings.TrimSpace(line), "\t")
		if err := addTerms(&text, name, dir); err != nil {
			return nil, fmt.Errorf("the licence of %s: %w", name, err)
		}
	}
	return text.Bytes(), nil
}

func addTerms(text *bytes.Buffer, module, dir string) error {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	isTerms, before := regexp.MustCompile(`(?i)licen[cs]e|^(copying|notice|patents)`), text.Len()
	for _, entry := range entries {
		if name := entry.Name(); !entry.IsDir() && isTerms.MatchString(name) && filepath.Ext(name) != ".go" {
			terms, err := os.ReadFile(filepath.Join(dir, name))
			if err != nil {
				return err
			}
			fmt.Fprintf(text, "==== %s: %s ====\n\n%s\n", module, name, terms)
		}
	}
	if text.Len() == before {
		return fmt.Errorf("%s has no file with one", dir)
	}
	return nil
}
