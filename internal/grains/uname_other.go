//go:build !unix

package grains

import (
	"os"
	"runtime"
	"strings"
)

func currentKernel() kernel {
	node, _ := os.Hostname()
	return kernel{name: strings.ToUpper(runtime.GOOS[:1]) + runtime.GOOS[1:], node: node, arch: strings.ToUpper(runtime.GOARCH)}
}
