package files

import (
	"golang.org/x/sys/unix"
)

func makeNode(path string, node Node) error {
	kind := uint32(unix.S_IFIFO)
	switch node.Type {
	case "char":
		kind = unix.S_IFCHR
	case "block":
		kind = unix.S_IFBLK
	}
	return inParent("create", path, func(dir int, name string) error {
		return unix.Mknodat(dir, name, kind|0o600, int(unix.Mkdev(node.Major, node.Minor)))
	})
}
