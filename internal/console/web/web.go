// Package web holds the console's pages: ES modules that browsers load as they are.
package web

import (
	"embed"
	"io/fs"
)

//go:embed index.html icon.svg app style third_party/*.js third_party/*.LICENSE
var files embed.FS

// Files returns the pages. index.html also answers every link that is no file.
func Files() fs.FS { return files }
