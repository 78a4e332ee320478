package files

import "time"

// Details are what the disk knows of an entry beyond its Info. A dry run assumes none.
type Details struct {
	Node                        // whose Type may also be file, dir, link or socket
	Device, Inode, Links        uint64
	Accessed, Modified, Changed time.Time
}

// DetailsOf reads an entry's details from the disk.
func DetailsOf(entry Info) (Details, error) { return details(entry.Path) }

// Accessible reports whether this process may use path in the ways that the
// lowest three bits of a mode stand for. With none, it need only exist.
func Accessible(path string, bits Mode) bool { return accessible(path, bits) }
