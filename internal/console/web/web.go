// Package web holds the console's pages.
package web

import (
	"embed"
	"io/fs"
)

//go:embed index.html
var files embed.FS

// Files returns the pages. index.html also answers every link that is no file.
func Files() fs.FS { return files }
