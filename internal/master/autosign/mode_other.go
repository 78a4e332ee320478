//go:build !unix

package autosign

import "io/fs"

// othersCanWrite cannot tell from a file's mode here, and as in Salt trusts the file.
func othersCanWrite(fs.FileInfo, bool) bool { return false }
