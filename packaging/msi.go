package main

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
)

// writeMSI has wixl build the minion's installer, which is for amd64 alone.
func (r *release) writeMSI(t target, _ manual) error {
	if t.arch != "amd64" {
		return nil
	}
	numbers := regexp.MustCompile(`^\d+(\.\d+){0,2}`).FindString(r.version) // all that Windows compares
	source, err := filepath.Abs(filepath.Join(r.source, "packaging", "minion.wxs"))
	if err != nil {
		return err
	}
	dir, program := filepath.Split(r.program(t, "brine-minion")) // wixl takes only a relative path
	built := filepath.Join(r.work, "minion.msi")
	if _, err := output(dir, "wixl", "-a", "x64", "-D", "Version="+numbers, "-D", "Maintainer="+r.maintainer, "-D", "Program="+program, "-o", built, source); err != nil {
		return fmt.Errorf("building the MSI, which needs Debian's wixl: %w", err)
	}
	data, err := os.ReadFile(built)
	if err != nil {
		return err
	}
	return r.write("brine-minion_"+r.version+"_"+t.String()+".msi", data)
}
