//go:build !unix

package guest

import "errors"

func outliveConnection() {}

func setUmask(int) {}

func claimDataDir(string) (string, error) { return "", errors.New("salt-ssh manages only Unix hosts") }
