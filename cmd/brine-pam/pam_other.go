//go:build !(linux && (amd64 || arm64))

package main

import "errors"

func check(_, _, _ string) error {
	return errors.New("brine-pam works only on Linux, on amd64 and arm64")
}
