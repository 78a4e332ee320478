//go:build !linux

package upgrade

import (
	"errors"
	"os/exec"
)

const supported = false

func runTied(*exec.Cmd) error { return errors.ErrUnsupported }

func replaceProcess(string) error { return errors.ErrUnsupported }

func reap(int) {}
