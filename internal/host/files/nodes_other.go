//go:build !linux

package files

import "errors"

func makeNode(string, Node) error { return errors.New("devices and pipes are made only on Linux") }
